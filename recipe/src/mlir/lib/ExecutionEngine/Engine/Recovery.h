// Turns the errors at which LLVM ends the process into an llvm::Error.

#ifndef MLIR_LIB_EXECUTIONENGINE_ENGINE_RECOVERY_H
#define MLIR_LIB_EXECUTIONENGINE_ENGINE_RECOVERY_H

#include "llvm/ExecutionEngine/Orc/ThreadSafeModule.h"

namespace mlir::detail {

/// Runs `step` on `module`, and after catchFatalErrors() returns LLVM's errors.
/// A fatal one leaves `module` null.
LLVM_LIBRARY_VISIBILITY llvm::Error
runRecoverably(llvm::orc::ThreadSafeModule &module,
               llvm::function_ref<llvm::Error(llvm::Module &)> step);

} // namespace mlir::detail

#endif
