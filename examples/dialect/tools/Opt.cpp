// fixed-opt: mlir-opt's command line, with this dialect and the few others that it meets.
#include "Fixed.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerTransformsPasses();
  fixed::registerLowerFixedPass();

  mlir::DialectRegistry registry;
  registry.insert<fixed::FixedDialect, mlir::arith::ArithDialect, mlir::func::FuncDialect>();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Fixed-point optimiser\n", registry));
}
