# Two ways to run the dialect's passes from a shell, and the lit suite that tests both.

add_executable(fixed-opt Opt.cpp)
target_link_libraries(fixed-opt PRIVATE Fixed MLIRArithDialect MLIRFuncDialect MLIROptLib MLIRTransforms)

add_library(FixedPlugin MODULE Plugin.cpp)
set_target_properties(FixedPlugin PROPERTIES PREFIX "")
target_link_libraries(FixedPlugin PRIVATE Fixed MLIRPluginsLib)

install(TARGETS fixed-opt FixedPlugin LIBRARY DESTINATION lib)

add_custom_target(check-fixed
  COMMAND lit --verbose "-Dbuild=${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/test"
  DEPENDS fixed-opt FixedPlugin VERBATIM USES_TERMINAL)
