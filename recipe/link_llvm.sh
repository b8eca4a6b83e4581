#!/usr/bin/env bash
# link_llvm.sh LLVMDEV OUTPUT COMPILER [ARGUMENT...]: link conda-forge's libLLVM again, from the archives in the
# prefix LLVMDEV, so that it can share a process with another LLVM. OUTPUT's name is libLLVM.so.MAJOR.MINOR.
# The arguments must supply zlib and zstd; python, llvm-nm and lld must be on the PATH.
set -euo pipefail
llvmdev=$1 output=$2 here=$(dirname "${BASH_SOURCE[0]}")
shift 2
name=${output##*/}
scratch=$(mktemp -d "$output.XXXXXX")
trap 'rm -r "$scratch"' EXIT

archives=()
for archive in "$llvmdev"/lib/libLLVM*.a; do
  case ${archive##*/libLLVM} in
  # Parts of LLVM's tools, which its own libLLVM leaves out too; and the one user of libxml2.
  CFIVerify* | Debuginfod* | Diff* | Exegesis* | OptDriver* | TableGen* | WindowsManifest*) ;;
  *) archives+=("$archive") ;;
  esac
done

"$1" -c -std=c++17 -Os -fPIC -fno-exceptions -fvisibility-inlines-hidden -DNDEBUG -isystem "$llvmdev/include" \
  "$here/src/llvm/NoManifestMerger.cpp" -o "$scratch/manifest.o"
python "$here/cmake/isolate.py" "LLVM_${name#*.so.}" "$@" -fuse-ld=lld -shared -o "$output" \
  -Wl,--whole-archive "${archives[@]}" -Wl,--no-whole-archive "$scratch/manifest.o" -lrt -ldl -lpthread \
  -Wl,-soname,"$name",--gc-sections,--hash-style=gnu,-O2,-z,defs,-z,nodelete,-z,now
