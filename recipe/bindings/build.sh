#!/usr/bin/env bash
# The per-Python build: only the extension modules are compiled.
set -euo pipefail

# shellcheck source=recipe/toolchain.sh
source "$RECIPE_DIR/toolchain.sh"

cmake -S "$RECIPE_DIR/bindings" -B build "${cmake_args[@]}" \
  -DCMAKE_INSTALL_MESSAGE=NEVER \
  -DMLIR_DIR="$PREFIX/lib/cmake/mlir" \
  -DPython_EXECUTABLE="$PYTHON" \
  -DSITE_PACKAGES="$SP_DIR"
ninja -j "$CPU_COUNT" -C build
cmake --install build --component modules "${install_args[@]}"

"$PYTHON" -B "$RECIPE_DIR/bindings/module_stubs.py" "$SP_DIR" "${PKG_VERSION%%.*}"
"$PYTHON" "$RECIPE_DIR/bindings/dialect_stubs.py" "$SP_DIR"
"$PYTHON" "$RECIPE_DIR/bindings/finish.py" "$PREFIX" "$SP_DIR" "$PKG_VERSION"
cp "$PREFIX/share/licenses/mlir/LICENSE.TXT" .
