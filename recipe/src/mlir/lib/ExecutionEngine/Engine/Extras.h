// What the C API needs of the engine. mlir-c/ExecutionEngineExtras.h describes
// each function.

#ifndef MLIR_LIB_EXECUTIONENGINE_ENGINE_EXTRAS_H
#define MLIR_LIB_EXECUTIONENGINE_ENGINE_EXTRAS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir {
class ExecutionEngine;

namespace detail {

bool awaitTasks(ExecutionEngine &engine);

void catchFatalErrors();

llvm::Error construct(ExecutionEngine &engine);

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitObject(ExecutionEngine &engine);

} // namespace detail
} // namespace mlir

#endif
