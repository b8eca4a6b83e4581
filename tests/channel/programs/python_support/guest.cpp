// An extension that derives from one of the bindings' classes, and takes another as an argument.
#include "mlir-c/BuiltinTypes.h"
#include "mlir/Bindings/Python/IRCore.h"
#include "mlir/Bindings/Python/Nanobind.h"

using namespace mlir::python::MLIR_BINDINGS_PYTHON_DOMAIN;

static bool isByte(MlirType type) { return mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) == 8; }

struct Byte : PyConcreteType<Byte> {
  static constexpr IsAFunctionTy isaFunction = isByte;
  static constexpr const char *pyClassName = "Byte";
  using PyConcreteType::PyConcreteType;

  static void bindDerived(ClassTy &byte) {
    byte.def_static(
        "get", [](DefaultingPyMlirContext context) { return Byte(context->getRef(), mlirIntegerTypeGet(context->get(), 8)); },
        nanobind::arg("context").none() = nanobind::none());
  }
};

NB_MODULE(guest, module) {
  nanobind::module_::import_("mlir.ir");
  Byte::bind(module);
  module.def("count_results", [](PyOperationBase &op) { return mlirOperationGetNumResults(op.getOperation().get()); });
}
