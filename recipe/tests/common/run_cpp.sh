#!/usr/bin/env bash
# run_cpp.sh SOURCE: build a C++ program with plain -l flags, and run it.
set -euo pipefail

# shellcheck disable=SC2086 # each variable holds several flags
$CXX -std=c++17 $CXXFLAGS -O0 -DNDEBUG "$1" $LDFLAGS -lMLIRExecutionEngineShared -lMLIR -lLLVM -o program
./program
