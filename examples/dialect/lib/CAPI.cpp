#include "FixedC.h"

#include "Fixed.h"
#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Fixed, fixed, fixed::FixedDialect)

void fixedRegisterPasses() { fixed::registerLowerFixedPass(); }

bool fixedTypeIsANumber(MlirType type) { return llvm::isa<fixed::NumberType>(unwrap(type)); }

MlirType fixedNumberTypeGet(MlirContext handle, unsigned fractionBits) {
  mlir::MLIRContext *context = unwrap(handle);
  context->loadDialect<fixed::FixedDialect>();
  return wrap(fixed::NumberType::getChecked(mlir::detail::getDefaultDiagnosticEmitFn(context), context, fractionBits));
}

MlirValue fixedSquare(MlirValue handle) {
  mlir::Value value = unwrap(handle);
  mlir::OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  return wrap(fixed::MulOp::create(builder, value.getLoc(), value, value).getResult());
}
