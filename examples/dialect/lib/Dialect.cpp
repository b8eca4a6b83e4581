#include "Fixed.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "FixedDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "FixedTypes.cpp.inc"
#define GET_OP_CLASSES
#include "FixedOps.cpp.inc"

void fixed::FixedDialect::initialize() {
  addTypes<NumberType>();
  addOperations<FromFloatOp, ToFloatOp, MulOp>();
}

llvm::LogicalResult fixed::NumberType::verify(llvm::function_ref<mlir::InFlightDiagnostic()> emitError,
                                              unsigned fractionBits) {
  if (fractionBits > 31)
    return emitError() << "at most 31 of the 32 bits can follow the point";
  return mlir::success();
}
