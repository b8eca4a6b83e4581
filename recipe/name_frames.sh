#!/usr/bin/env bash
# name_frames.sh UNSTRIPPED STRIPPED: give an ELF library the names of its internal
# functions, compressed, in the section where gdb looks for them (MiniDebugInfo).
set -euo pipefail
export LC_ALL=C
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

functions() {
  llvm-nm --defined-only --format=posix "$@" | awk '$2 ~ /^[TtW]$/ { sub(/@.*/, "", $1); print $1 }' | sort -u
}

comm -23 <(functions "$1") <(functions --dynamic "$1") >"$scratch/internal"
llvm-objcopy --only-keep-debug "$1" "$scratch/all"
llvm-objcopy --strip-all --keep-symbols="$scratch/internal" "$scratch/all" "$scratch/names"
xz "$scratch/names"
llvm-objcopy --add-section .gnu_debugdata="$scratch/names.xz" "$2"
