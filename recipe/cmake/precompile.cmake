# Precompiled headers. Parsing MLIR's headers again for every file is otherwise
# two thirds of the build.

# Which header in pch/ a library starts from. A header emits a few dump()
# methods into every object, so code that links without MLIR's IR gets none.
set(FEEDSTOCK_HEADERS
  "^lib/(Support|TableGen|ExecutionEngine|Analysis/Presburger)/ => none"
  "^lib/Tools/(PDLL|lsp-server-support|mlir-tblgen|.*lsp-server)/ => none"
  "^tools/(mlir-(tblgen|src-sharder|shlib|linalg-ods-gen|pdll.*)|tblgen-.*)/ => none"
  "^lib/CAPI/ => dialects"
  "^lib/Dialect/(Tensor/IR|(Arith|ControlFlow|Func|MemRef|SCF)/IR|Utils)/ => core"
  "^lib/Conversion/LLVMCommon/ => core"
  "SPIRV|SPV|^lib/MLIRRegisterAll|^tools/mlir-(opt|lsp-server|query|reduce|rewrite)/ => spirv"
  "^lib/(Dialect|Conversion|Target)/ => dialects"
  ". => core")

# Files in which a name becomes ambiguous once the header is visible.
set(FEEDSTOCK_WITHOUT_HEADER
  lib/Dialect/SCF/Transforms/ForToWhile.cpp)

# The targets that generate the .inc files under the given include folders.
function(_feedstock_generators out)
  set(generators)
  foreach(folder IN LISTS ARGN)
    feedstock_targets(found "${CMAKE_SOURCE_DIR}/include/${folder}" "^UTILITY$")
    list(APPEND generators ${found})
  endforeach()
  list(FILTER generators EXCLUDE REGEX "DocGen$")
  set(${out} ${generators} PARENT_SCOPE)
endfunction()

# Clang accepts a header only if it agrees with the file on visibility and on
# whether size is the goal, so each combination in use has a target.
function(_feedstock_header_target name header level visibility)
  set(stub "${CMAKE_BINARY_DIR}/${name}.cpp")
  file(CONFIGURE OUTPUT "${stub}" CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${stub}")
  llvm_update_compile_flags(${name})
  target_compile_options(${name} PRIVATE -${level} "SHELL:-Xclang -fno-pch-timestamp")
  target_precompile_headers(${name} PRIVATE "${FEEDSTOCK_DIR}/pch/${header}.h")
  if(visibility STREQUAL "hidden")
    set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  endif()
  if(header STREQUAL "core")
    _feedstock_generators(generators mlir/IR mlir/Interfaces)
  else()
    _feedstock_generators(generators mlir)
  endif()
  add_dependencies(${name} ${generators})
endfunction()

function(feedstock_precompile)
  feedstock_compiled_targets(targets)
  foreach(target IN LISTS targets)
    feedstock_lookup(header ${target} ${FEEDSTOCK_HEADERS})
    if(header STREQUAL "none")
      continue()
    endif()
    feedstock_tier(tier ${target})
    set(level O2)
    if(tier MATCHES "small|tiny")
      set(level Os)
    endif()
    get_target_property(visibility ${target} CXX_VISIBILITY_PRESET)
    if(NOT visibility)
      set(visibility default)
    endif()
    set(name feedstock-${header}-${level}-${visibility})
    if(NOT TARGET ${name})
      _feedstock_header_target(${name} ${header} ${level} ${visibility})
    endif()
    target_precompile_headers(${target} REUSE_FROM ${name})
  endforeach()

  foreach(file IN LISTS FEEDSTOCK_WITHOUT_HEADER)
    get_filename_component(folder "${CMAKE_SOURCE_DIR}/${file}" DIRECTORY)
    set_source_files_properties("${CMAKE_SOURCE_DIR}/${file}" DIRECTORY "${folder}"
      PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endfunction()
