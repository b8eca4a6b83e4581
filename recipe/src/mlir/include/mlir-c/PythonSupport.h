// C functions that the Python bindings need, and upstream's C API lacks.

#ifndef MLIR_C_PYTHONSUPPORT_H
#define MLIR_C_PYTHONSUPPORT_H

#include "mlir-c/IR.h"
#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

struct MlirPassManager;

/// The context that the pass manager was created in.
MLIR_CAPI_EXPORTED MlirContext
mlirPassManagerGetContext(struct MlirPassManager passManager);

/// Whether the pass manager's context has multi-threading on, which rules out
/// printing IR at module scope.
MLIR_CAPI_EXPORTED bool
mlirPassManagerIsMultithreaded(struct MlirPassManager passManager);

/// Sets to null every operand and successor that refers to a value or block of
/// `op`, or of anything in it. Destroying `op` then leaves none dangling.
MLIR_CAPI_EXPORTED void mlirOperationDropAllDefinedValueUses(MlirOperation op);

/// For the child of a `fork`, which has none of its parent's threads: makes
/// `pool` forget them, and start others when it has work. The pool must have
/// been idle at the fork. Does nothing unless it is an llvm::DefaultThreadPool.
MLIR_CAPI_EXPORTED void mlirLlvmThreadPoolResetAfterFork(MlirLlvmThreadPool pool);

/// Does the same for the pool that `context` uses, if it has threads on.
MLIR_CAPI_EXPORTED void mlirContextResetThreadPoolAfterFork(MlirContext context);

#ifdef __cplusplus
}
#endif

#endif // MLIR_C_PYTHONSUPPORT_H
