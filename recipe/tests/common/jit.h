// Runs a module's `i32 squares()`, which must be in the LLVM dialect already.
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/TargetSelect.h"

inline int runSquares(mlir::ModuleOp module) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  mlir::registerBuiltinDialectTranslation(*module.getContext());
  mlir::registerLLVMDialectTranslation(*module.getContext());
  llvm::ExitOnError check;
  auto engine = check(mlir::ExecutionEngine::create(module));
  int result = 0;
  void *arguments[] = {&result};
  check(engine->invokePacked("squares", arguments));
  llvm::outs() << "squares() = " << result << "\n";
  return result;
}
