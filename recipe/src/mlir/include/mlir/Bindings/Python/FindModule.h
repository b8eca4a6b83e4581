// Finds a Python module without a trip through `__import__`.

#ifndef MLIR_BINDINGS_PYTHON_FINDMODULE_H
#define MLIR_BINDINGS_PYTHON_FINDMODULE_H

#include "mlir/Bindings/Python/Nanobind.h"

namespace mlir::python {

/// The module from `sys.modules`, which is imported only if it is not there.
inline nanobind::object findModule(const char *name) {
  if (PyObject *loaded = PyImport_GetModule(nanobind::str(name).ptr()))
    return nanobind::steal(loaded);
  if (PyErr_Occurred())
    throw nanobind::python_error();
  return nanobind::module_::import_(name);
}

} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_FINDMODULE_H
