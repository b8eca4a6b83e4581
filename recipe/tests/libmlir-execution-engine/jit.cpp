#include "../common/jit.h"

#include "mlir/Parser/Parser.h"

int main() {
  mlir::DialectRegistry registry;
  mlir::registerLLVMDialectTranslation(registry);
  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceString<mlir::ModuleOp>(R"(
    llvm.func @squares() -> i32 {
      %side = llvm.mlir.constant(12 : i32) : i32
      %area = llvm.mul %side, %side : i32
      llvm.return %area : i32
    })", &context);
  return !module || runSquares(*module) != 144;
}
