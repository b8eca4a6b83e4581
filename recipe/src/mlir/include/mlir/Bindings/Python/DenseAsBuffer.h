// The buffer protocol of a dense elements attribute.

#ifndef MLIR_BINDINGS_PYTHON_DENSEASBUFFER_H
#define MLIR_BINDINGS_PYTHON_DENSEASBUFFER_H

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir/Bindings/Python/Exceptions.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

namespace mlir::python::dense_buffers {
namespace nb = nanobind;

struct Item {
  const char *format;
  Py_ssize_t size;
};

inline Item getItem(MlirType type) {
  if (mlirTypeIsAComplex(type)) {
    MlirType part = mlirComplexTypeGetElementType(type);
    if (mlirTypeIsAF32(part))
      return {"Zf", 8};
    if (mlirTypeIsAF64(part))
      return {"Zd", 16};
  }
  if (mlirTypeIsAF16(type))
    return {"e", 2};
  if (mlirTypeIsAF32(type))
    return {"f", 4};
  if (mlirTypeIsAF64(type))
    return {"d", 8};
  if (mlirTypeIsAIndex(type))
    return {"q", 8};
  if (mlirTypeIsAInteger(type)) {
    bool isUnsigned = mlirIntegerTypeIsUnsigned(type);
    switch (mlirIntegerTypeGetWidth(type)) {
    case 1:
      return {"?", 1};
    case 8:
      return {isUnsigned ? "B" : "b", 1};
    case 16:
      return {isUnsigned ? "H" : "h", 2};
    case 32:
      return {isUnsigned ? "I" : "i", 4};
    case 64:
      return {isUnsigned ? "Q" : "q", 8};
    }
  }
  throw nb::buffer_error(
      "unsupported data type for conversion to Python buffer");
}

/// What a view points to, other than the attribute.
struct Storage {
  llvm::SmallVector<Py_ssize_t, 4> shape, strides;
  /// The elements, if the attribute does not store them as the view needs.
  std::vector<char> copy;
};

inline void fillView(MlirAttribute attribute, Py_buffer &view, int flags) {
  auto wants = [flags](int flag) { return (flags & flag) == flag; };
  MlirType type = mlirAttributeGetType(attribute);
  Item item = getItem(mlirShapedTypeGetElementType(type));
  int rank = mlirShapedTypeGetRank(type);
  bool isPacked = item.format[0] == '?';
  if (wants(PyBUF_WRITABLE) && !isPacked)
    throw nb::buffer_error("an attribute is read-only");
  if (wants(PyBUF_F_CONTIGUOUS) && rank > 1)
    throw nb::buffer_error("an attribute is in row-major order");

  // A splat stores one element, which only strides can repeat.
  bool isSplat = mlirDenseElementsAttrIsSplat(attribute);
  bool repeats = isSplat && !isPacked && wants(PyBUF_STRIDES) &&
                 !wants(PyBUF_C_CONTIGUOUS) && !wants(PyBUF_F_CONTIGUOUS) &&
                 !wants(PyBUF_ANY_CONTIGUOUS);
  auto storage = std::make_unique<Storage>();
  storage->shape.resize(rank);
  storage->strides.resize(rank);
  view.len = item.size;
  for (int i = rank - 1; i >= 0; --i) {
    storage->shape[i] = mlirShapedTypeGetDimSize(type, i);
    storage->strides[i] = repeats ? 0 : view.len;
    view.len *= storage->shape[i];
  }

  auto *stored =
      static_cast<const char *>(mlirDenseElementsAttrGetRawData(attribute));
  view.buf = const_cast<char *>(stored);
  if (isPacked || (isSplat && !repeats)) {
    std::vector<char> &copy = storage->copy;
    copy.resize(std::max(view.len, item.size));
    for (Py_ssize_t i = 0; i < view.len; i += item.size) {
      if (isPacked)
        copy[i] = (isSplat ? stored[0] : stored[i / 8] >> (i % 8)) & 1;
      else
        std::memcpy(&copy[i], stored, item.size);
    }
    view.buf = copy.data();
  }

  view.itemsize = item.size;
  view.readonly = !isPacked;
  view.ndim = wants(PyBUF_ND) ? rank : 1;
  view.format = wants(PyBUF_FORMAT) ? const_cast<char *>(item.format) : nullptr;
  view.shape = wants(PyBUF_ND) ? storage->shape.data() : nullptr;
  view.strides = wants(PyBUF_STRIDES) ? storage->strides.data() : nullptr;
  view.internal = storage.release();
}

template <typename Attribute>
int getBuffer(PyObject *object, Py_buffer *view, int flags) {
  *view = {};
  try {
    fillView(nb::cast<Attribute &>(nb::handle(object)), *view, flags);
  } catch (const std::exception &) {
    setPythonError(PyExc_BufferError);
    return -1;
  }
  view->obj = nb::borrow(object).release().ptr();
  return 0;
}

inline void releaseBuffer(PyObject *, Py_buffer *view) {
  delete static_cast<Storage *>(view->internal);
}

} // namespace mlir::python::dense_buffers

#endif // MLIR_BINDINGS_PYTHON_DENSEASBUFFER_H
