# cmake -DLIBRARIES=... -DOUTPUT=... -P list_imports.cmake
# Writes IMPORT(name) for each function of MLIR's and LLVM's C APIs that the shared libraries export.
cmake_minimum_required(VERSION 3.20)

execute_process(COMMAND llvm-nm --dynamic --defined-only ${LIBRARIES}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T (mlir|LLVM)[A-Za-z0-9_]+" names "${symbols}")
foreach(name mlirContextCreate LLVMContextCreate)
  if(NOT " T ${name}" IN_LIST names)
    message(FATAL_ERROR "${LIBRARIES} do not export ${name}")
  endif()
endforeach()
list(TRANSFORM names REPLACE " T (.+)" "IMPORT(\\1)\n")
list(JOIN names "" lines)
file(WRITE "${OUTPUT}" "${lines}")
