#include "llvm/Config/llvm-config.h"
#include "mlir-c/ExecutionEngine.h"
#include "mlir-c/Pass.h"
#include "mlir-c/RegisterEverything.h"

#include <stdio.h>

#define TEXT mlirStringRefCreateFromCString

static void complain(MlirStringRef part, void *stream) { fwrite(part.data, 1, part.length, stream); }

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirRegisterAllPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module = mlirModuleCreateParseFromFile(context, TEXT("tests/common/squares.mlir"));
  if (mlirModuleIsNull(module))
    return 1;

  MlirPassManager passes = mlirPassManagerCreate(context);
  if (mlirLogicalResultIsFailure(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(passes), TEXT("convert-scf-to-cf,convert-to-llvm"), complain, stderr)) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))))
    return 1;

#if LLVM_VERSION_MAJOR >= 22
  MlirExecutionEngine engine = mlirExecutionEngineCreate(module, 2, 0, NULL, false, /*enablePIC=*/false);
#else
  MlirExecutionEngine engine = mlirExecutionEngineCreate(module, 2, 0, NULL, false);
#endif
  int result = 0;
  void *arguments[] = {&result};
  if (mlirExecutionEngineIsNull(engine) ||
      mlirLogicalResultIsFailure(mlirExecutionEngineInvokePacked(engine, TEXT("squares"), arguments)))
    return 1;
  mlirExecutionEngineDestroy(engine);
  printf("squares() = %d\n", result);
  return result != 285;
}
