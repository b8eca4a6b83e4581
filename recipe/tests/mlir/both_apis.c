// MLIR's C API makes an LLVM module, and LLVM's reads it. Both must see one option registry.
#include "mlir-c/RegisterEverything.h"
#include "mlir-c/Target/LLVMIR.h"
#include "llvm-c/Core.h"
#include "llvm-c/Support.h"

int main(void) {
  MlirContext context = mlirContextCreate();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirRegisterAllLLVMTranslations(context);

  // The function that MLIR makes shortens its local names only if the option has reached MLIR's LLVM.
  const char *options[] = {"program", "--non-global-value-max-name-size=3"};
  LLVMParseCommandLineOptions(2, options, "");
  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString("llvm.func @f(i32)"));
  LLVMModuleRef translated = mlirTranslateModuleToLLVMIR(mlirModuleGetOperation(module), LLVMContextCreate());
  LLVMValueRef parameter = LLVMGetParam(LLVMGetNamedFunction(translated, "f"), 0);
  size_t length;
  LLVMSetValueName2(parameter, "abcdef", 6);
  LLVMGetValueName2(parameter, &length);
  return length != 3;
}
