// C functions that the Python bindings need, and upstream's C API lacks.

#include "mlir-c/PythonSupport.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "llvm/Support/ThreadPool.h"

#include <new>
#include <typeinfo>

MlirContext mlirPassManagerGetContext(MlirPassManager passManager) {
  return wrap(unwrap(passManager)->getContext());
}

bool mlirPassManagerIsMultithreaded(MlirPassManager passManager) {
  return unwrap(passManager)->getContext()->isMultithreadingEnabled();
}

void mlirOperationDropAllDefinedValueUses(MlirOperation op) {
  unwrap(op)->dropAllDefinedValueUses();
}

void mlirLlvmThreadPoolResetAfterFork(MlirLlvmThreadPool pool) {
  llvm::ThreadPoolInterface *old = unwrap(pool);
  if (typeid(*old) != typeid(llvm::DefaultThreadPool))
    return;
  // The destructor would wait for threads that are gone, and contexts point at
  // this address. So a new pool takes over the storage.
  auto strategy = llvm::hardware_concurrency(old->getMaxConcurrency());
  new (static_cast<llvm::DefaultThreadPool *>(old))
      llvm::DefaultThreadPool(strategy);
}

void mlirContextResetThreadPoolAfterFork(MlirContext context) {
  if (unwrap(context)->isMultithreadingEnabled())
    mlirLlvmThreadPoolResetAfterFork(mlirContextGetThreadPool(context));
}
