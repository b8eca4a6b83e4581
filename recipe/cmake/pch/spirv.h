// SPIR-V's op classes are too many for dialects.h and too slow to parse again.
#include "dialects.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
