// Optimises an engine's module, and generates its code for the JIT or for a
// linker. LLVM's errors in any of these are returned.

#ifndef MLIR_LIB_EXECUTIONENGINE_ENGINE_COMPILER_H
#define MLIR_LIB_EXECUTIONENGINE_ENGINE_COMPILER_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"

#include <atomic>

namespace mlir::detail {

class LLVM_LIBRARY_VISIBILITY EngineCompiler : public llvm::orc::SimpleCompiler {
public:
  explicit EngineCompiler(std::unique_ptr<llvm::TargetMachine> machine)
      : SimpleCompiler(*machine), machine(std::move(machine)) {}

  /// Optimises `module`, and prepares for `jit` to ask for its code.
  llvm::Error optimize(llvm::orc::LLJIT &jit,
                       llvm::orc::ThreadSafeModule &module,
                       const ExecutionEngineOptions &options);

  llvm::Expected<CompileResult> operator()(llvm::Module &module) override;

  /// The module as a position-independent object, with its constructors.
  llvm::Expected<CompileResult> emitObject();

  /// Writes that object, or prints why it cannot.
  void dumpToObjectFile(StringRef filename);

protected:
  /// Why the JIT got no code. The JIT itself reports that only after it has
  /// failed other threads' lookups.
  std::string compileError;

private:
  std::unique_ptr<llvm::TargetMachine> machine;
  /// The engine's module and its code, until the JIT takes the code. The JIT
  /// compiles small modules of its own too.
  std::atomic<llvm::Module *> engineModule = nullptr;
  CompileResult engineObject;
  /// With object dumps on, a copy of the optimised module: the JIT removes the
  /// list of constructors from its own, and code generation rewrites the rest.
  llvm::orc::ThreadSafeModule moduleToDump;
};

} // namespace mlir::detail

#endif
