// Each check compares an identity that this file computes with one that libMLIR computed.
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <complex>

using namespace mlir;

struct Foo {};
namespace llvm {
struct Foo {};
} // namespace llvm
namespace a {
struct X {};
namespace __1 {
struct X {};
} // namespace __1
struct APInt {};
struct int64_t {};
} // namespace a
template <auto> struct Tag {};

// Types that this compiler names differently must have different identities.
template <typename A, typename B>
static bool apart() {
  return llvm::getTypeName<A>() == llvm::getTypeName<B>() || TypeID::get<A>() != TypeID::get<B>();
}

static int failures = 0;
#define CHECK(...)                                                             \
  if (!(__VA_ARGS__)) {                                                        \
    llvm::errs() << "failed: " #__VA_ARGS__ "\n";                              \
    ++failures;                                                                \
  }

// Every trait that an op's class lists, whatever its template arguments.
template <typename Concrete, template <typename> class... Traits>
static bool hasItsTraits(const Op<Concrete, Traits...> *, MLIRContext &context) {
  OperationName name(Concrete::getOperationName(), &context);
  return (name.hasTrait<Traits>() && ...);
}

template <typename... Ops>
static bool haveTheirTraits(MLIRContext &context) {
  return (hasItsTraits(static_cast<Ops *>(nullptr), context) && ...);
}

// Going through the interface asks libMLIR whether it knows T.
template <typename T>
static bool yields(MLIRContext &context, StringRef text, T expected) {
  auto values = cast<ElementsAttr>(parseAttribute(text, &context)).tryGetValues<T>();
  return values && *values->begin() == expected;
}

int main() {
  MLIRContext context;
  context.allowUnregisteredDialects();
  context.loadDialect<arith::ArithDialect, func::FuncDialect, scf::SCFDialect>();
  auto module = parseSourceString<ModuleOp>("func.func @f() { return }", &context);
  Operation *function = &module->getBody()->front(), *end = &function->getRegion(0).front().back();

  CHECK(end->hasTrait<OpTrait::IsTerminator>() && !function->hasTrait<OpTrait::IsTerminator>());
  CHECK(end->hasTrait<OpTrait::HasParent<func::FuncOp>::Impl>() && !end->hasTrait<OpTrait::HasParent<ModuleOp>::Impl>());
  CHECK(haveTheirTraits<ModuleOp, func::FuncOp, func::CallOp, arith::AddIOp, arith::CmpFOp, arith::SelectOp,
                        arith::MulSIExtendedOp, scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp>(context));
  OperationName add(arith::AddIOp::getOperationName(), &context);
  CHECK(add.hasTrait<OpTrait::NOperands<2>::Impl>() && !add.hasTrait<OpTrait::NOperands<3>::Impl>());

  CHECK(isa<FunctionOpInterface>(function) && isa<SymbolOpInterface>(function) && !isa<SymbolOpInterface>(end));
  CHECK(isa<RegionBranchTerminatorOpInterface>(end) && isa<MemoryEffectOpInterface>(end));
  CHECK(isa<ShapedType>(parseType("tensor<2xf32>", &context)) && isa<FloatType>(parseType("f32", &context)));
  CHECK(isa<TypedAttr>(parseAttribute("1 : i8", &context)));
  CHECK(isa<DenseI64ArrayAttr>(parseAttribute("array<i64: 1>", &context)));

  CHECK(yields<bool>(context, "dense<true> : tensor<1xi1>", true));
  CHECK(yields<int8_t>(context, "dense<-3> : tensor<1xi8>", -3));
  CHECK(yields<int16_t>(context, "dense<-3> : tensor<1xi16>", -3));
  CHECK(yields<int32_t>(context, "dense<-3> : tensor<1xi32>", -3));
  CHECK(yields<int64_t>(context, "dense<-3> : tensor<1xi64>", -3));
  CHECK(yields<uint8_t>(context, "dense<3> : tensor<1xui8>", 3));
  CHECK(yields<uint16_t>(context, "dense<3> : tensor<1xui16>", 3));
  CHECK(yields<uint32_t>(context, "dense<3> : tensor<1xui32>", 3));
  CHECK(yields<uint64_t>(context, "dense<3> : tensor<1xui64>", 3));
  CHECK(yields<double>(context, "dense<0.5> : tensor<1xf64>", 0.5));
  CHECK(yields<APInt>(context, "dense<3> : tensor<1xi7>", APInt(7, 3)));
  CHECK(yields<APFloat>(context, "dense<0.5> : tensor<1xf32>", APFloat(0.5f)));
  CHECK(yields<StringRef>(context, "dense<\"a\"> : tensor<1x!any.text>", "a"));
  CHECK(yields<std::complex<float>>(context, "dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>", {1, 2}));
  CHECK(yields<std::complex<int64_t>>(context, "dense<(1, 2)> : tensor<1xcomplex<i64>>", {1, 2}));
  CHECK(yields<std::complex<uint16_t>>(context, "dense<(1, 2)> : tensor<1xcomplex<ui16>>", {1, 2}));
  CHECK(yields<std::complex<APInt>>(context, "dense<(1, 2)> : tensor<1xcomplex<i8>>", {APInt(8, 1), APInt(8, 2)}));

  CHECK(TypeID::get<long>() != TypeID::get<long long>() && TypeID::get<long>() != TypeID::get<unsigned long>());
  CHECK(TypeID::get<long double>() != TypeID::get<double>() && TypeID::get<char>() != TypeID::get<int8_t>());
  CHECK(apart<::Foo, llvm::Foo>() && apart<a::X, a::__1::X>() && apart<a::APInt, APInt>() && apart<a::int64_t, long>());
  CHECK(apart<Tag<1>, Tag<1U>>() && apart<Tag<1L>, Tag<1UL>>() && apart<Tag<1L>, Tag<1LL>>());
  CHECK(apart<Tag<' '>, Tag<'_'>>() && apart<const char *, char *const>() && apart<short, unsigned short>());
  return failures;
}
