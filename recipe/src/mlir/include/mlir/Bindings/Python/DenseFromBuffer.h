// Makes a dense elements attribute from a Python buffer.

#ifndef MLIR_BINDINGS_PYTHON_DENSEFROMBUFFER_H
#define MLIR_BINDINGS_PYTHON_DENSEFROMBUFFER_H

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/SwapByteOrder.h"

#include <memory>
#include <optional>
#include <vector>

namespace mlir::python::dense_buffers {
namespace nb = nanobind;

/// The bits of a scalar type, or 0 for any other.
inline unsigned getWidth(MlirType type) {
  if (mlirTypeIsAInteger(type))
    return mlirIntegerTypeGetWidth(type);
  if (mlirTypeIsAFloat(type))
    return mlirFloatTypeGetWidth(type);
  return mlirTypeIsAIndex(type) ? 64 : 0;
}

inline void requireCount(MlirType shapedType, size_t count) {
  size_t expected = 1;
  for (int64_t i = 0; i < mlirShapedTypeGetRank(shapedType); ++i)
    expected *= mlirShapedTypeGetDimSize(shapedType, i);
  if (count != 1 && count != expected)
    throw nb::value_error("expected one element, or as many as the shape has");
}

/// Gets a row-major view, with its format if it has one. Types such as bfloat16
/// have none, and need an explicit type.
inline void request(nb::handle array, Py_buffer &view, bool hasType) {
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_ND | PyBUF_FORMAT) == 0)
    return;
  if (!hasType)
    throw nb::python_error();
  PyErr_Clear();
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_ND) != 0)
    throw nb::python_error();
}

/// Refuses a buffer that would be misread as elements of `type`.
inline void requireReadableAs(const Py_buffer &view, MlirType type,
                              bool hasShape) {
  if (view.format && view.format[0] == (llvm::sys::IsBigEndianHost ? '<' : '>'))
    throw nb::value_error("the buffer has a foreign byte order");
  // With the buffer's own shape, each of its items is one element.
  if (!hasShape && getWidth(type) > 8 * view.itemsize)
    throw nb::value_error("the buffer's items are narrower than the type; "
                          "convert them, or give a shape");
  if (hasShape && mlirTypeIsAShaped(type))
    throw nb::value_error("Shape can only be specified explicitly when the "
                          "type is not a shaped type.");
}

inline MlirType inferElementType(const Py_buffer &view, bool signless,
                                 MlirContext context) {
  llvm::StringRef format = view.format;
  if (format == "?")
    return mlirIntegerTypeGet(context, 1);
  if (format == "e")
    return mlirF16TypeGet(context);
  if (format == "f")
    return mlirF32TypeGet(context);
  if (format == "d")
    return mlirF64TypeGet(context);
  if (format == "Zf")
    return mlirComplexTypeGet(mlirF32TypeGet(context));
  if (format == "Zd")
    return mlirComplexTypeGet(mlirF64TypeGet(context));
  bool isSigned = format.find_first_of("bhilq") == 0;
  if (!isSigned && format.find_first_of("BHILQ") != 0)
    throw nb::value_error(
        ("unimplemented array format conversion from format: " + format.str())
            .c_str());
  auto get = signless   ? mlirIntegerTypeGet
             : isSigned ? mlirIntegerTypeSignedGet
                        : mlirIntegerTypeUnsignedGet;
  return get(context, 8 * view.itemsize);
}

/// Returns a null attribute if the buffer's size does not fit the type.
inline MlirAttribute fromBuffer(nb::handle array, bool signless,
                                std::optional<MlirType> explicitType,
                                std::optional<std::vector<int64_t>> shape,
                                MlirContext context) {
  Py_buffer view;
  request(array, view, explicitType.has_value());
  std::unique_ptr<Py_buffer, void (*)(Py_buffer *)> release(&view,
                                                            PyBuffer_Release);
  if (explicitType)
    requireReadableAs(view, *explicitType, shape.has_value());
  MlirType type =
      explicitType ? *explicitType : inferElementType(view, signless, context);
  if (!shape)
    shape.emplace(view.shape, view.shape + view.ndim);
  if (!mlirTypeIsAShaped(type))
    type = mlirRankedTensorTypeGet(shape->size(), shape->data(), type,
                                   mlirAttributeGetNull());
  if (explicitType || llvm::StringRef(view.format) != "?")
    return mlirDenseElementsAttrRawBufferGet(type, view.len, view.buf);

  // A boolean is a byte in the buffer, and a bit in the attribute.
  requireCount(type, view.len);
  const char *bytes = static_cast<const char *>(view.buf);
  std::vector<int> values(bytes, bytes + view.len);
  return mlirDenseElementsAttrBoolGet(type, values.size(), values.data());
}

} // namespace mlir::python::dense_buffers

#endif // MLIR_BINDINGS_PYTHON_DENSEFROMBUFFER_H
