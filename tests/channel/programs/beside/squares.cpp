#include "mlir/Parser/Parser.h"
#include <jit.h>

extern "C" int squares() {
  mlir::DialectRegistry registry;
  mlir::registerLLVMDialectTranslation(registry);
  mlir::MLIRContext context(registry);
  return runSquares(*mlir::parseSourceString<mlir::ModuleOp>(R"(
    llvm.func @squares() -> i32 {
      %area = llvm.mlir.constant(144 : i32) : i32
      llvm.return %area : i32
    })", &context));
}
