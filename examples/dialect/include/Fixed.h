#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "FixedDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "FixedTypes.h.inc"
#define GET_OP_CLASSES
#include "FixedOps.h.inc"

namespace fixed {
/// Makes `lower-fixed` available by name.
void registerLowerFixedPass();
} // namespace fixed
