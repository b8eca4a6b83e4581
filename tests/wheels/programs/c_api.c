/* Folds a sum through the C API, and calls a runtime library. The last headers include generated files and LLVM's. */
#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>

#include <mlir-c/Conversion.h>
#include <mlir-c/Target/LLVMIR.h>
#include <mlir-c/Transforms.h>

void printI64(int64_t);

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  const char *text = "func.func @f() -> i32 { %a = arith.constant 21 : i32 %b = arith.addi %a, %a : i32 return %b : i32 }";
  MlirOperation module = mlirModuleGetOperation(mlirModuleCreateParse(context, mlirStringRefCreateFromCString(text)));
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirPass (*volatile create)(void) = mlirCreateTransformsCanonicalizer;
  mlirPassManagerAddOwnedPass(passes, create());
  if (mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, module)))
    return 1;
  mlirOperationDump(module);
  printI64(7);
}
