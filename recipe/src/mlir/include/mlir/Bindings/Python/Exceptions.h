// Stops exceptions before the C slots and noexcept functions of Python and
// nanobind, where they would end the interpreter.

#ifndef MLIR_BINDINGS_PYTHON_EXCEPTIONS_H
#define MLIR_BINDINGS_PYTHON_EXCEPTIONS_H

#include "mlir/Bindings/Python/Nanobind.h"

#include <cstdint>
#include <exception>

namespace mlir::python {

/// For a `catch` block: makes its exception Python's current error. One that
/// did not come from Python becomes a `type`.
inline void setPythonError(PyObject *type = PyExc_RuntimeError) noexcept {
  try {
    throw;
  } catch (nanobind::python_error &error) {
    error.restore();
  } catch (const std::exception &error) {
    PyErr_SetString(type, error.what());
  }
}

} // namespace mlir::python

/// Starts the conversion to Python of a type caster. The body may throw.
#define MLIR_PYTHON_FROM_CPP(name)                                             \
  static handle from_cpp(Value name, rv_policy, cleanup_list *) noexcept {     \
    try {                                                                      \
      return convertFromCpp(name);                                             \
    } catch (const std::exception &) {                                         \
      ::mlir::python::setPythonError();                                        \
      return {};                                                               \
    }                                                                          \
  }                                                                            \
  static handle convertFromCpp(Value name)

/// Starts the conversion from Python of a type caster. The body may throw.
/// `nanobind::cast` raises that error. For an argument, nanobind tries the next
/// overload, and raises its own TypeError after the last.
#define MLIR_PYTHON_FROM_PYTHON(name)                                          \
  bool from_python(handle name, uint8_t flags, cleanup_list *) noexcept {      \
    try {                                                                      \
      return convertFromPython(name);                                          \
    } catch (const std::exception &) {                                         \
      if (flags & uint8_t(cast_flags::manual))                                 \
        ::mlir::python::setPythonError(PyExc_TypeError);                       \
      return false;                                                            \
    }                                                                          \
  }                                                                            \
  bool convertFromPython(handle name)

#endif // MLIR_BINDINGS_PYTHON_EXCEPTIONS_H
