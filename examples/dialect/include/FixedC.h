// The dialect's C API, which is all that the Python extension sees.
#pragma once

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Fixed, fixed);

MLIR_CAPI_EXPORTED void fixedRegisterPasses(void);

MLIR_CAPI_EXPORTED bool fixedTypeIsANumber(MlirType type);

/// Returns a null type if there are too many fraction bits.
MLIR_CAPI_EXPORTED MlirType fixedNumberTypeGet(MlirContext context, unsigned fractionBits);

/// Multiplies a fixed-point value by itself, just after its definition.
MLIR_CAPI_EXPORTED MlirValue fixedSquare(MlirValue value);

#ifdef __cplusplus
}
#endif
