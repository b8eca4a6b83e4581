// What an engine remembers beyond upstream's members: why linking failed, where
// its code is, and whether its constructors have run.

#ifndef MLIR_LIB_EXECUTIONENGINE_ENGINE_STATE_H
#define MLIR_LIB_EXECUTIONENGINE_ENGINE_STATE_H

#include "Compiler.h"
#include "Libraries.h"

#include <mutex>

namespace mlir {

/// ExecutionEngine's layout is fixed by binaries that were built against stock
/// headers. So the JIT owns this, as its compiler.
class LLVM_LIBRARY_VISIBILITY ExecutionEngineState
    : public detail::EngineCompiler {
public:
  ExecutionEngineState(std::unique_ptr<llvm::TargetMachine> machine,
                       const detail::EngineLibraries &libraries)
      : EngineCompiler(std::move(machine)), libraries(libraries) {}

  static ExecutionEngineState &of(llvm::orc::LLJIT &jit);
  static ExecutionEngineState &of(const ExecutionEngine &engine);

  /// Optimises `module`, and hands it to `owner`, which compiles it on demand.
  llvm::Error addModule(llvm::orc::LLJIT &owner,
                        llvm::orc::ThreadSafeModule module,
                        const ExecutionEngineOptions &options);

  /// Links the module, runs its constructors, and finds `name`.
  llvm::Expected<llvm::orc::ExecutorAddr> lookup(StringRef name);

  /// Runs the module's constructors, if they are still to run.
  llvm::Error construct();

  /// The same, unless a callback is still to be registered: constructors link
  /// the module, and a link that fails is final.
  llvm::Error constructIfLinkable();

  /// Waits for the tasks that run this engine's code. Returns false if one is
  /// left that nothing now running can end.
  bool awaitTasks();

  /// Waits for `engine`'s tasks, and runs its module's destructors. If a task
  /// is left, `engine` gives up its code and libraries, which stay for good.
  static void finish(ExecutionEngine &engine);

private:
  void observeLinking();
  llvm::Error explain(llvm::Error error);

  llvm::orc::LLJIT *jit = nullptr;
  detail::EngineLibraries libraries;
  bool lacksCallback = false;

  std::mutex linkMutex;
  std::string linkError;
  SmallVector<std::pair<uintptr_t, uintptr_t>> code;

  /// A constructor may look a function up, from a callback.
  std::recursive_mutex constructionMutex;
  bool constructed = false;
};

} // namespace mlir

#endif
