// lower-fixed: a fixed-point number becomes an i32 that is scaled by a power of two.
#include "Fixed.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/Support/Debug.h"

#include <cmath>

#define DEBUG_TYPE "lower-fixed"

using namespace mlir;
using namespace fixed;

namespace {

Value scaleOf(NumberType type, OpBuilder &b, Location loc) {
  return arith::ConstantOp::create(b, loc, b.getF64FloatAttr(std::ldexp(1.0, type.getFractionBits())));
}

Value lower(FromFloatOp op, FromFloatOp::Adaptor in, OpBuilder &b, Location loc) {
  Value scaled = arith::MulFOp::create(b, loc, in.getInput(), scaleOf(op.getType(), b, loc));
  return arith::FPToSIOp::create(b, loc, b.getI32Type(), scaled);
}

Value lower(ToFloatOp op, ToFloatOp::Adaptor in, OpBuilder &b, Location loc) {
  Value scaled = arith::SIToFPOp::create(b, loc, b.getF64Type(), in.getInput());
  return arith::DivFOp::create(b, loc, scaled, scaleOf(op.getInput().getType(), b, loc));
}

Value lower(MulOp op, MulOp::Adaptor in, OpBuilder &b, Location loc) {
  Value lhs = arith::ExtSIOp::create(b, loc, b.getI64Type(), in.getLhs());
  Value rhs = arith::ExtSIOp::create(b, loc, b.getI64Type(), in.getRhs());
  Value bits = arith::ConstantOp::create(b, loc, b.getI64IntegerAttr(op.getType().getFractionBits()));
  Value product = arith::ShRSIOp::create(b, loc, arith::MulIOp::create(b, loc, lhs, rhs), bits);
  return arith::TruncIOp::create(b, loc, b.getI32Type(), product);
}

template <typename Op>
struct Lowering : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;

  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor in, ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, lower(op, in, rewriter, op.getLoc()));
    return success();
  }
};

struct LowerFixed : PassWrapper<LowerFixed, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerFixed)

  // It counts only with assertions. A copy of the pass starts with a statistic of its own.
  Statistic lowered{this, "num-lowered", "Number of fixed-point ops that were lowered"};
  LowerFixed() = default;
  LowerFixed(const LowerFixed &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "lower-fixed"; }
  StringRef getDescription() const override { return "Lower fixed-point arithmetic to integers"; }
  void getDependentDialects(DialectRegistry &registry) const override { registry.insert<arith::ArithDialect>(); }

  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (isa_and_present<FixedDialect>(op->getDialect())) {
        LLVM_DEBUG(llvm::dbgs() << "lowering " << op->getName() << "\n");
        ++lowered;
      }
    });

    TypeConverter types;
    types.addConversion([](Type type) { return type; });
    types.addConversion([](NumberType type) { return IntegerType::get(type.getContext(), 32); });

    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([&](Operation *op) {
      auto function = dyn_cast<func::FuncOp>(op);
      return function ? types.isSignatureLegal(function.getFunctionType()) : types.isLegal(op);
    });

    RewritePatternSet patterns(&getContext());
    patterns.add<Lowering<FromFloatOp>, Lowering<ToFloatOp>, Lowering<MulOp>>(types, &getContext());
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns, types);
    populateCallOpTypeConversionPattern(patterns, types);
    populateReturnOpTypeConversionPattern(patterns, types);
    if (failed(applyFullConversion(getOperation(), target, std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace

void fixed::registerLowerFixedPass() { PassRegistration<LowerFixed>(); }
