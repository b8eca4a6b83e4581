#!/usr/bin/env bash
# The one compile: configure, train, build and install all of MLIR but the
# Python extension modules.
set -euo pipefail

# shellcheck source=recipe/toolchain.sh
source "$RECIPE_DIR/toolchain.sh"

if [[ ${CONDA_BUILD_CROSS_COMPILATION:-0} == 1 ]]; then
  echo "error: the compile runs what it builds. Build on a $target_platform machine." >&2
  exit 1
fi

found=$(sed -n -E 's/.*set\(LLVM_VERSION_(MAJOR|MINOR|PATCH) ([0-9]+)\).*/\2/p' \
  cmake/Modules/LLVMVersion.cmake | paste -s -d. -)
if [[ $found != "$MLIR_VERSION" ]]; then
  echo "error: the source is LLVM $found, but the recipe builds $MLIR_VERSION" >&2
  exit 1
fi

cp -R "$RECIPE_DIR/src/." .
bash "$RECIPE_DIR/apply_patches.sh" "$RECIPE_DIR"/patches{,"/${MLIR_VERSION%%.*}","/$MLIR_BUILD_KIND"}

# The precompiled headers' paths are part of every ccache key. A copy keeps
# them the same wherever the recipe is.
cp -R "$RECIPE_DIR/cmake" feedstock

python "$RECIPE_DIR/inputs_digest.py" >inputs.sha256

licences=stage/share/licenses/mlir
mkdir -p "$licences"
cp mlir/LICENSE.TXT "$licences/"
cp "$RECIPE_DIR/linkcheck/LICENSE.txt" "$licences/LICENSE.mlir-feedstock.txt"
bash "$RECIPE_DIR/notices.sh" "$MLIR_NOTICES" "$licences"

# Our libLLVM has the name of conda-forge's, so that a process loads only one of them. Its folder comes first.
llvm=lib/mlir${MLIR_VERSION%%.*}/libLLVM.so.${MLIR_VERSION%.*}
if [[ $target_platform == linux-* ]]; then
  mkdir -p "stage/${llvm%/*}" "$PREFIX/${llvm%/*}"
  # shellcheck disable=SC2016 # for the loader, which may open the library through a link in lib/
  bash "$RECIPE_DIR/link_llvm.sh" "$PREFIX" "$PREFIX/$llvm" "$CXX" -L"$PREFIX/lib" -lz -lzstd \
    -Wl,--disable-new-dtags,-rpath,'$ORIGIN/..:$ORIGIN'
  cp "$PREFIX/$llvm" "stage/$llvm"
  LDFLAGS="-Wl,-rpath,$PREFIX/${llvm%/*} $LDFLAGS"
fi

configure() {
  cmake -S mlir -B build "${cmake_args[@]}" \
    -C feedstock/options.cmake \
    -DCMAKE_PROJECT_mlir_INCLUDE="$SRC_DIR/feedstock/inject.cmake" \
    -DFEEDSTOCK_LTO_CACHE="${MLIR_BUILD_CACHE:+$MLIR_BUILD_CACHE/thinlto}" \
    -DCMAKE_INSTALL_MESSAGE=NEVER \
    -DLLVM_DIR="$PREFIX/lib/cmake/llvm" \
    -DCMAKE_AR="$BUILD_PREFIX/bin/llvm-ar" \
    -DCMAKE_RANLIB="$BUILD_PREFIX/bin/llvm-ranlib" \
    "$@"
}

compile() {
  ninja -j "$CPU_COUNT" -C "$@"
}

if [[ $MLIR_BUILD_KIND == assertions ]]; then
  profile='' rest="everything else, with assertions"
  echo "-- stage: compiling the generators"
  configure
  compile build mlir-linalg-ods-yaml-gen
else
  profile=$SRC_DIR/mlir.profdata rest="the optimised hot code, the JIT, the C API and the tools"
  # Instrumented generators run during the build; their counts are not wanted.
  export LLVM_PROFILE_FILE=/dev/null
  echo "-- stage: compiling, with the hot code instrumented"
  configure -DFEEDSTOCK_PROFILE=generate
  compile build mlir-opt mlir-linalg-ods-yaml-gen
  echo "-- stage: training"
  bash "$RECIPE_DIR/train.sh" build "$profile"
fi
mkdir -p native/bin
cp build/bin/mlir-linalg-ods-yaml-gen native/bin/
configure -DFEEDSTOCK_PROFILE="$profile" -DMLIR_LINALG_ODS_YAML_GEN="$SRC_DIR/native/bin/mlir-linalg-ods-yaml-gen"
echo "-- stage: compiling $rest"
compile build feedstock-ship

for component in feedstock mlir-headers mlir-python-sources; do
  cmake --install build --prefix "$SRC_DIR/stage" --component "$component" "${install_args[@]}"
done
if [[ $target_platform == linux-* && $MLIR_BUILD_KIND == release ]]; then
  for file in stage/lib/libMLIR*.so.*; do
    bash "$RECIPE_DIR/name_frames.sh" "build/${file#stage/}" "$file"
  done
  llvm-strip "stage/$llvm"
  bash "$RECIPE_DIR/name_frames.sh" "$PREFIX/$llvm" "stage/$llvm"
fi
# What lit suites call. llvmdev keeps them where no suite looks.
cp "$PREFIX"/libexec/llvm/{FileCheck,not,count,split-file} stage/bin/
cp -RP stage/. "$PREFIX/"

# This folder is saved, and restored for every output, so only what they need stays.
(cd stage && find . ! -type d | cut -c3- | sort) >installed.txt
cp "$licences"/* .
find . -mindepth 1 -maxdepth 1 -type d -exec rm -rf {} +
