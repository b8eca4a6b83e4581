// This distribution's additions to mlir-c/ExecutionEngine.h, which includes them.

#ifndef MLIR_C_EXECUTIONENGINEEXTRAS_H
#define MLIR_C_EXECUTIONENGINEEXTRAS_H

#include "mlir-c/ExecutionEngine.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Makes code that LLVM cannot compile fail an engine's creation, lookup or
/// dump, where LLVM would end the process. Engines then optimise and generate
/// code on a temporary thread. Such a failure leaks that thread and what it was
/// compiling. This takes LLVM's one fatal error handler for the whole process.
MLIR_CAPI_EXPORTED void mlirExecutionEngineCatchFatalErrors(void);

/// Runs the module's global constructors, unless they have run. On failure,
/// sends the reason to `callback`.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirExecutionEngineTryInitialize(
    MlirExecutionEngine jit, MlirStringCallback callback, void *userData);

/// Sends the reason why mlirExecutionEngineLookupPacked returns nullptr for
/// `name` to `callback`, which is not called if the lookup succeeds.
MLIR_CAPI_EXPORTED void
mlirExecutionEnginePrintLookupError(MlirExecutionEngine jit, MlirStringRef name,
                                    MlirStringCallback callback,
                                    void *userData);

/// Sends the module to `callback` as a position-independent object, or on
/// failure the reason. The module's symbols need not resolve.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirExecutionEngineEmitObject(
    MlirExecutionEngine jit, MlirStringCallback callback, void *userData);

/// Waits for the engine's async tasks. Returns false if one is left that
/// nothing now running can end; destroying the engine then keeps its code.
MLIR_CAPI_EXPORTED bool mlirExecutionEngineAwaitTasks(MlirExecutionEngine jit);

#ifdef __cplusplus
}
#endif

#endif
