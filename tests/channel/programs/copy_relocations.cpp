// Built without position-independent code, this program holds the process's one copy of the libraries' data that it uses.
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Error.h"

int main() {
  mlir::MLIRContext context;
  context.loadDialect<mlir::func::FuncDialect>();
  auto module = mlir::parseSourceString<mlir::ModuleOp>("func.func private @f(i32)", &context);
  auto function = llvm::dyn_cast<mlir::func::FuncOp>(module->getBody()->front());
  bool identities = function && llvm::isa<mlir::IntegerType>(function.getArgumentTypes()[0]);

  llvm::Error error = llvm::createStringError("made by libLLVM");
  bool classes = error.isA<llvm::StringError>();
  llvm::consumeError(std::move(error));

  using llvm::APFloat;
  bool constants = APFloat::SemanticsToEnum(APFloat::Float8E4M3B11FNUZ()) == APFloat::S_Float8E4M3B11FNUZ;

  // The stream's vtable is copied too.
  std::string text;
  llvm::raw_string_ostream(text) << function.getFunctionType();
  return !(identities && classes && constants && text == "(i32) -> ()");
}
