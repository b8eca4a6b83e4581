// Objects cross between `mlir` and this module as capsules. The casters in
// NanobindAdaptors.h pack and unpack them.
#include "FixedC.h"

#include "mlir/Bindings/Python/Nanobind.h"
#include "mlir/Bindings/Python/NanobindAdaptors.h"

namespace nb = nanobind;

NB_MODULE(_fixed, m) {
  fixedRegisterPasses();

  m.def("register_dialect", [](MlirDialectRegistry registry) {
    mlirDialectHandleInsertDialect(mlirGetDialectHandle__fixed__(), registry);
  });

  m.def(
      "number_type",
      [](unsigned fractionBits, MlirContext context) {
        MlirType type = fixedNumberTypeGet(context, fractionBits);
        if (mlirTypeIsNull(type))
          throw nb::value_error("too many fraction bits");
        return type;
      },
      nb::arg("fraction_bits"), nb::arg("context").none() = nb::none());

  m.def("square", [](MlirValue value) {
    if (!fixedTypeIsANumber(mlirValueGetType(value)))
      throw nb::type_error("expected a value of type !fixed.number");
    return fixedSquare(value);
  });
}
