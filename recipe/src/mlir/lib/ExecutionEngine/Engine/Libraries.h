// The libraries that an engine's code calls.

#ifndef MLIR_LIB_EXECUTIONENGINE_ENGINE_LIBRARIES_H
#define MLIR_LIB_EXECUTIONENGINE_ENGINE_LIBRARIES_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"

namespace mlir::detail {

class LLVM_LIBRARY_VISIBILITY EngineLibraries {
public:
  /// Loads each library into the process, where the JIT finds its symbols.
  /// `destroyFns` gets what the engine must call at its end.
  llvm::Error
  load(ArrayRef<StringRef> names, const llvm::Module &module,
       SmallVectorImpl<ExecutionEngine::LibraryDestroyFn> &destroyFns);

  /// Whether `module` calls a C interface that nothing defines yet.
  bool lacksCallback(const llvm::Module &module) const;

  /// Waits until no library's thread runs code in these address ranges. Returns
  /// false if one may run it later.
  bool awaitCode(ArrayRef<std::pair<uintptr_t, uintptr_t>> ranges) const;

  /// What the engine must define itself, ahead of the process's symbols.
  llvm::StringMap<void *> symbols;

private:
  SmallVector<void *> awaitCodeFns;
};

/// Defines the functions that code generation calls on its own, such as
/// __divti3. They are searched last, so a library's version comes first.
LLVM_LIBRARY_VISIBILITY void defineCompilerHelpers(llvm::orc::LLJIT &jit);

} // namespace mlir::detail

#endif
