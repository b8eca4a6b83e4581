# Who links what: one LLVM, one MLIR, one execution engine, one C API, and
# runtime libraries that need none of them. docs/layout.md gives the reasons.

set(FEEDSTOCK_RUNTIME_LIBRARIES
  mlir_float16_utils mlir_c_runner_utils mlir_runner_utils mlir_async_runtime
  mlir_arm_sme_abi_stubs mlir_arm_runner_utils)
if("$ENV{MLIR_VERSION}" VERSION_GREATER_EQUAL 22)
  list(APPEND FEEDSTOCK_RUNTIME_LIBRARIES mlir_apfloat_wrappers)
endif()

# Replaces what `target` links. Archives are named by file, which leaves out
# their own dependencies: those would bring a static LLVMSupport or MLIR back.
function(_feedstock_relink target)
  set(libraries)
  foreach(library IN LISTS ARGN)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      add_dependencies(${target} ${library})
      set(library "$<TARGET_FILE:${library}>")
    endif()
    list(APPEND libraries ${library})
  endforeach()
  set_property(TARGET ${target} PROPERTY LINK_LIBRARIES ${libraries} ${LLVM_PTHREAD_LIB} ${CMAKE_DL_LIBS})
endfunction()

function(_feedstock_link_shared_libraries)
  get_property(capi GLOBAL PROPERTY MLIR_CAPI_LIBS)
  list(TRANSFORM capi REPLACE ".+" "$<TARGET_OBJECTS:obj.\\0>")
  set_property(TARGET MLIR-C PROPERTY SOURCES ${capi})
  _feedstock_relink(MLIR-C MLIRExecutionEngineShared MLIR LLVM)
  _feedstock_relink(MLIRExecutionEngineShared MLIR LLVM)

  if(APPLE)
    # Two-level namespaces bind a strong symbol to its library. dyld still merges
    # weak ones, such as template instances, across libraries; no flag here stops that.
    return()
  endif()
  foreach(target MLIR MLIRExecutionEngineShared MLIR-C)
    set_property(TARGET ${target} PROPERTY CXX_LINKER_LAUNCHER
      python "${FEEDSTOCK_DIR}/isolate.py" MLIR_${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR})
    # Only functions whose addresses are never taken are folded: DialectRegistry
    # uses an address as an identity.
    target_link_options(${target} PRIVATE "LINKER:--icf=safe")
  endforeach()
endfunction()

# The runtime libraries take the few LLVMSupport objects that they use (a thread
# pool, no option registry) privately, so compiled code never loads libLLVM.
function(_feedstock_link_runtime)
  foreach(target IN LISTS FEEDSTOCK_RUNTIME_LIBRARIES)
    _feedstock_relink(${target})
    set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES "")
  endforeach()
  set(arithmetic mlir_float16_utils)
  if(TARGET mlir_apfloat_wrappers)
    list(APPEND arithmetic mlir_apfloat_wrappers)
    # They call none of it, but whoever loads one of them expects it to come along.
    if(NOT APPLE)
      foreach(target mlir_c_runner_utils mlir_runner_utils)
        target_link_options(${target} PRIVATE
          "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:mlir_apfloat_wrappers>,--pop-state")
      endforeach()
    endif()
  endif()
  _feedstock_relink(mlir_c_runner_utils MLIRSparseTensorRuntime ${arithmetic})
  _feedstock_relink(mlir_runner_utils ${arithmetic})
  set_property(TARGET MLIRSparseTensorRuntime PROPERTY INTERFACE_LINK_LIBRARIES mlir_float16_utils)
  set_property(TARGET mlir_c_runner_utils mlir_runner_utils PROPERTY INTERFACE_LINK_LIBRARIES ${arithmetic})
  foreach(target IN LISTS FEEDSTOCK_RUNTIME_LIBRARIES)
    foreach(archive LLVMSupport LLVMDemangle)
      if(APPLE)
        target_link_options(${target} PRIVATE "LINKER:-load_hidden,$<TARGET_FILE:${archive}>")
      else()
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES "$<TARGET_FILE:${archive}>")
        target_link_options(${target} PRIVATE "LINKER:--exclude-libs,lib${archive}.a")
      endif()
    endforeach()
  endforeach()
endfunction()

# Every tool but mlir-tblgen loads the shared libraries. libLLVM leaves out
# TableGen, so that one archive is linked beside it.
function(_feedstock_link_tools)
  set(tablegen MLIRTableGen LLVMTableGen MLIR LLVM)
  _feedstock_relink(mlir-runner MLIRJitRunner MLIRExecutionEngineShared MLIR LLVM)
  _feedstock_relink(mlir-pdll MLIRPDLLParser ${tablegen})
  _feedstock_relink(mlir-pdll-lsp-server MLIRPdllLspServerLib MLIRPDLLParser ${tablegen})
  _feedstock_relink(tblgen-lsp-server TableGenLspServerLib ${tablegen})
  _feedstock_relink(tblgen-to-irdl MLIRTblgenLib ${tablegen})
  _feedstock_relink(mlir-src-sharder MLIR LLVM)
  # libMLIR is built from this generator's output, so it can load libMLIR only
  # once an earlier copy does the generating.
  if(MLIR_LINALG_ODS_YAML_GEN)
    _feedstock_relink(mlir-linalg-ods-yaml-gen MLIR LLVM)
  endif()
endfunction()

function(feedstock_layout)
  _feedstock_link_shared_libraries()
  _feedstock_link_runtime()
  _feedstock_link_tools()
  set_property(TARGET MLIRJitRunner PROPERTY INTERFACE_LINK_LIBRARIES MLIRExecutionEngineShared MLIR LLVM)

  # Upstream's ordering rules still create an archive for each part of libMLIR.
  # None ships, so they need not hold copies of their objects.
  if(NOT APPLE)
    get_property(members GLOBAL PROPERTY MLIR_STATIC_LIBS)
    set_property(TARGET ${members} PROPERTY STATIC_LIBRARY_OPTIONS --thin)
  endif()
endfunction()
