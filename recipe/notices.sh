#!/usr/bin/env bash
# notices.sh SUPPORT FOLDER: write the notices of the code in LLVM's Support library that has a licence of its own.
# SUPPORT is upstream's llvm/lib/Support. recipe.yaml declares these licences.
set -euo pipefail
support=$1 folder=$2

# notice NAME FILE: the first block comment, from its start to its end, that names a copyright holder.
notice() {
  awk '/\/\*/ { text = "" } { text = text $0 "\n" }
    /\*\// && text ~ /Copyright/ { printf "%s", text; found = 1; exit }
    END { if (!found) { print "error: " FILENAME " has no copyright notice" >"/dev/stderr"; exit 1 } }' \
    "$support/$2" >"$folder/LICENSE.$1.txt"
}

cp "$support/COPYRIGHT.regex" "$folder/LICENSE.regex.txt"
cp "$support/BLAKE3/LICENSE" "$folder/LICENSE.BLAKE3.txt"
notice ConvertUTF ConvertUTF.cpp
notice MD5 MD5.cpp
notice strlcpy regstrlcpy.c
notice unicode-names UnicodeNameToCodepointGenerated.cpp
notice xxHash xxhash.cpp
