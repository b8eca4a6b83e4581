# Two ways to run the dialect's passes from a shell, a language server, and the lit suite that tests them.

add_executable(fixed-opt Opt.cpp)
target_link_libraries(fixed-opt PRIVATE Fixed MLIRArithDialect MLIRFuncDialect MLIROptLib MLIRTransforms)

add_library(FixedPlugin MODULE Plugin.cpp)
set_target_properties(FixedPlugin PROPERTIES PREFIX "")
target_link_libraries(FixedPlugin PRIVATE Fixed MLIRPluginsLib)

add_executable(fixed-lsp-server Server.cpp)
target_link_libraries(fixed-lsp-server PRIVATE Fixed MLIRArithDialect MLIRFuncDialect MLIRLspServerLib)

install(TARGETS fixed-opt fixed-lsp-server FixedPlugin LIBRARY DESTINATION lib)

add_custom_target(check-fixed
  COMMAND lit --verbose "-Dbuild=${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/test"
  DEPENDS fixed-opt fixed-lsp-server FixedPlugin VERBATIM USES_TERMINAL)
