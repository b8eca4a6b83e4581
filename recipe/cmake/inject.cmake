# Entry point, passed to MLIR's own build as CMAKE_PROJECT_mlir_INCLUDE.
# The work is deferred until upstream has declared every target.

set(FEEDSTOCK_DIR "${CMAKE_CURRENT_LIST_DIR}")
include("${FEEDSTOCK_DIR}/targets.cmake")
include("${FEEDSTOCK_DIR}/sources.cmake")
include("${FEEDSTOCK_DIR}/optimise.cmake")
include("${FEEDSTOCK_DIR}/precompile.cmake")
include("${FEEDSTOCK_DIR}/layout.cmake")
include("${FEEDSTOCK_DIR}/helpers.cmake")
include("${FEEDSTOCK_DIR}/ship.cmake")
include("${FEEDSTOCK_DIR}/gpu.cmake")

cmake_language(DEFER CALL feedstock_sources)
cmake_language(DEFER CALL feedstock_optimise)
cmake_language(DEFER CALL feedstock_precompile)
cmake_language(DEFER CALL feedstock_layout)
cmake_language(DEFER CALL feedstock_helpers)
cmake_language(DEFER CALL feedstock_ship)
cmake_language(DEFER CALL feedstock_gpu)
