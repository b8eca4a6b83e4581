// mistakes NAME: make that mistake.
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;

[[gnu::noinline]] static void makeMistake(StringRef name, OpBuilder &builder) {
  Type i32 = builder.getI32Type();
  if (name == "size")
    DenseElementsAttr::get(RankedTensorType::get({4}, i32), ArrayRef<int32_t>{1, 2, 3}).dump();
  // This check is in a header, and so in this program's own code.
  if (name == "cast")
    llvm::cast<FloatType>(i32).dump();
  if (name == "erase") {
    auto used = UnrealizedConversionCastOp::create(builder, builder.getUnknownLoc(), i32, ValueRange());
    auto user = UnrealizedConversionCastOp::create(builder, builder.getUnknownLoc(), i32, used.getResults());
    used.erase();
    user.dump();
  }
}

int main(int argc, char **argv) {
  llvm::InitLLVM printsTheStack(argc, argv);
  MLIRContext context;
  OpBuilder builder(&context);
  makeMistake(argv[1], builder);
}
