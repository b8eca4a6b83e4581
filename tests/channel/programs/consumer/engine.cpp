#include "mlir/ExecutionEngine/ExecutionEngine.h"

bool exports(const mlir::ExecutionEngine &engine) { return !llvm::errorToBool(engine.lookup("main").takeError()); }
