#include "mlir-c/ExecutionEngineExtras.h"
#include "../../../ExecutionEngine/Engine/Extras.h"
#include "mlir/CAPI/ExecutionEngine.h"
#include "mlir/CAPI/Support.h"

static MlirLogicalResult report(llvm::Error error, MlirStringCallback callback,
                                void *userData) {
  if (!error)
    return mlirLogicalResultSuccess();
  callback(wrap(llvm::toString(std::move(error))), userData);
  return mlirLogicalResultFailure();
}

void mlirExecutionEngineCatchFatalErrors() { mlir::detail::catchFatalErrors(); }

MlirLogicalResult mlirExecutionEngineTryInitialize(MlirExecutionEngine jit,
                                                   MlirStringCallback callback,
                                                   void *userData) {
  return report(mlir::detail::construct(*unwrap(jit)), callback, userData);
}

void mlirExecutionEnginePrintLookupError(MlirExecutionEngine jit,
                                         MlirStringRef name,
                                         MlirStringCallback callback,
                                         void *userData) {
  report(unwrap(jit)->lookupPacked(unwrap(name)).takeError(), callback,
         userData);
}

MlirLogicalResult mlirExecutionEngineEmitObject(MlirExecutionEngine jit,
                                                MlirStringCallback callback,
                                                void *userData) {
  auto object = mlir::detail::emitObject(*unwrap(jit));
  if (object)
    callback(wrap((*object)->getBuffer()), userData);
  return report(object.takeError(), callback, userData);
}

bool mlirExecutionEngineAwaitTasks(MlirExecutionEngine jit) {
  return mlir::detail::awaitTasks(*unwrap(jit));
}
