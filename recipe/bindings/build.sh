#!/usr/bin/env bash
# The per-Python build: only the extension modules are compiled.
# shellcheck disable=SC2154 # rattler-build sets target_platform
set -euo pipefail

# shellcheck source=recipe/toolchain.sh
source "$RECIPE_DIR/toolchain.sh"

cp "$PREFIX"/share/licenses/mlir/* .
cp "$SP_DIR"/nanobind-*.dist-info/licenses/LICENSE LICENSE.nanobind.txt
sed '/\*\//q' "$SP_DIR/nanobind/ext/robin_map/include/tsl/robin_map.h" >LICENSE.robin-map.txt

cmake -S "$RECIPE_DIR/bindings" -B build "${cmake_args[@]}" \
  -DCMAKE_INSTALL_MESSAGE=NEVER \
  -DMLIR_DIR="$PREFIX/lib/cmake/mlir" \
  -DPython_EXECUTABLE="$PYTHON" \
  -DSITE_PACKAGES="$SP_DIR"
ninja -j "$CPU_COUNT" -C build
cmake --install build --component modules "${install_args[@]}"
if [[ $target_platform == linux-* && $MLIR_BUILD_KIND == release ]]; then
  for file in "$SP_DIR"/mlir/_mlir_libs/*.so; do
    bash "$RECIPE_DIR/name_frames.sh" "build/${file#"$SP_DIR"/}" "$file"
  done
fi

"$PYTHON" -B "$RECIPE_DIR/bindings/module_stubs.py" "$SP_DIR" "${PKG_VERSION%%.*}"
"$PYTHON" "$RECIPE_DIR/bindings/dialect_stubs.py" "$SP_DIR"
"$PYTHON" "$RECIPE_DIR/bindings/finish.py" "$PREFIX" "$SP_DIR" "$PKG_VERSION" "$MLIR_LICENCES"
