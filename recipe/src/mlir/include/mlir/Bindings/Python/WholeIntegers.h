// Integers of any width and sign, as values of attributes and as subscripts.

#ifndef MLIR_BINDINGS_PYTHON_WHOLEINTEGERS_H
#define MLIR_BINDINGS_PYTHON_WHOLEINTEGERS_H

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/MathExtras.h"

#include <cstdint>
#include <string>

namespace mlir::python::whole_integers {
namespace nb = nanobind;

template <typename Object>
std::string toText(void (*print)(Object, MlirStringCallback, void *),
                   Object object) {
  std::string text;
  print(
      object,
      [](MlirStringRef part, void *text) {
        static_cast<std::string *>(text)->append(part.data, part.length);
      },
      &text);
  return text;
}

inline unsigned getWidth(MlirType type) {
  return mlirTypeIsAIndex(type) ? 64 : mlirIntegerTypeGetWidth(type);
}

/// Takes what the parser takes: a signless type has both ranges.
inline MlirAttribute fromPython(MlirType type, nb::handle object) {
  bool isInteger = mlirTypeIsAInteger(type);
  if (!isInteger && !mlirTypeIsAIndex(type))
    throw nb::type_error(("expected an integer or index type, but got " +
                          toText(mlirTypePrint, type))
                             .c_str());
  unsigned width = getWidth(type);
  bool isSigned = isInteger && mlirIntegerTypeIsSigned(type);
  bool isUnsigned = isInteger && mlirIntegerTypeIsUnsigned(type);

  int64_t small;
  bool isSmall = nb::try_cast(object, small);
  if (isSmall && width <= 64 &&
      ((!isUnsigned && llvm::isIntN(width, small)) ||
       (!isSigned && small >= 0 && llvm::isUIntN(width, small))))
    return mlirIntegerAttrGet(type, small);

  // The C API stops at 64 bits, and the parser does not.
  nb::object value =
      isSmall ? nb::int_(small) : nb::steal(PyNumber_Index(object.ptr()));
  if (!value)
    throw nb::python_error();
  bool isNegative = value < nb::int_(0);
  size_t bits =
      nb::cast<size_t>((isNegative ? ~value : value).attr("bit_length")());
  std::string text = nb::cast<std::string>(value.attr("__format__")("#x"));
  std::string typeText = toText(mlirTypePrint, type);
  if ((isNegative && isUnsigned) || bits + (isNegative || isSigned) > width)
    throw nb::value_error((text + " does not fit " + typeText).c_str());
  if (width == 64)
    return mlirIntegerAttrGet(type, nb::cast<uint64_t>(value));
  text += " : " + typeText;
  return mlirAttributeParseGet(mlirTypeGetContext(type),
                               mlirStringRefCreate(text.data(), text.size()));
}

inline nb::int_ toPython(MlirAttribute attribute) {
  MlirType type = mlirAttributeGetType(attribute);
  if (getWidth(type) > 64) {
    std::string text = toText(mlirAttributePrint, attribute);
    return nb::int_(nb::str(text.data(), text.find(' ')));
  }
  if (mlirTypeIsAIndex(type) || mlirIntegerTypeIsSignless(type))
    return nb::int_(mlirIntegerAttrGetValueInt(attribute));
  if (mlirIntegerTypeIsSigned(type))
    return nb::int_(mlirIntegerAttrGetValueSInt(attribute));
  return nb::int_(mlirIntegerAttrGetValueUInt(attribute));
}

inline intptr_t toPosition(intptr_t subscript, intptr_t size,
                           const char *error) {
  if (subscript < -size || subscript >= size)
    throw nb::index_error(error);
  return subscript < 0 ? subscript + size : subscript;
}

/// The bound class, without the members that the caller will define again.
template <typename Class, typename... Names>
typename Class::ClassTy without(Names... names) {
  auto bound = nb::borrow<typename Class::ClassTy>(nb::type<Class>());
  (nb::delattr(bound, names), ...);
  return bound;
}

template <typename Integer, typename Type>
void bindValue() {
  auto read = [](Integer &self) { return toPython(self); };
  without<Integer>("get", "value", "__int__")
      .def_static(
          "get",
          [](Type &type, nb::handle value) {
            return Integer(type.getContext(), fromPython(type, value));
          },
          nb::arg("type"), nb::arg("value"),
          nb::sig("def get(type: Type, value: typing.SupportsIndex | "
                  "typing.SupportsInt) -> IntegerAttr"),
          "The attribute of this type and value. Raises a ValueError if the "
          "value does not fit.")
      .def_prop_ro("value", read, "The whole value, at any width.")
      .def("__int__", read, "The whole value, at any width.");
}

/// An element of type `index` is signed.
template <typename Elements>
void bindIndexElements() {
  without<Elements>("__getitem__")
      .def("__getitem__", [](Elements &self, intptr_t i) {
        MlirType type = mlirShapedTypeGetElementType(mlirAttributeGetType(self));
        if (mlirTypeIsAIndex(type) && 0 <= i && i < self.dunderLen())
          return nb::int_(int64_t(mlirDenseElementsAttrGetIndexValue(self, i)));
        return nb::borrow<nb::int_>(self.dunderGetItem(i));
      });
}

template <typename Array, typename Attribute>
void bindArraySubscript() {
  without<Array>("__getitem__").def("__getitem__", [](Array &self, intptr_t i) {
    MlirAttribute item =
        self.getItem(toPosition(i, mlirArrayAttrGetNumElements(self),
                                "ArrayAttribute index out of range"));
#if LLVM_VERSION_MAJOR < 22
    return item;
#else
    return nb::typed<nb::object, Attribute>(
        Attribute(self.getContext(), item).maybeDownCast());
#endif
  });
}

template <typename... Arrays>
void bindDenseArraySubscripts() {
  (without<Arrays>("__getitem__")
       .def("__getitem__",
            [](Arrays &self, intptr_t i) {
              return self.getItem(
                  toPosition(i, mlirDenseArrayGetNumElements(self),
                             "DenseArray index out of range"));
            }),
   ...);
}

} // namespace mlir::python::whole_integers

#endif // MLIR_BINDINGS_PYTHON_WHOLEINTEGERS_H
