#include "Compiler.h"
#include "Recovery.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using mlir::detail::EngineCompiler;
using orc::ThreadSafeModule;
using Object = std::unique_ptr<MemoryBuffer>;

static ThreadSafeModule clone(ThreadSafeModule &module) {
  return {module.withModuleDo([](Module &m) { return CloneModule(m); }),
          module.getContext()};
}

static Expected<Object> generateCode(ThreadSafeModule &module,
                                     TargetMachine &machine) {
  Object object;
  if (Error error = mlir::detail::runRecoverably(module, [&](Module &m) {
        return orc::SimpleCompiler(machine)(m).moveInto(object);
      }))
    return std::move(error);
  return std::move(object);
}

Error EngineCompiler::optimize(orc::LLJIT &jit, ThreadSafeModule &module,
                               const ExecutionEngineOptions &options) {
  if (options.transformer)
    if (Error error = runRecoverably(
            module, [&](Module &m) { return options.transformer(&m); }))
      return error;
  if (options.enableObjectDump)
    moduleToDump = clone(module);

  // The JIT only lends a module to its compiler, and would free it after a
  // fatal error. The transform just before owns it, so the code is made there.
  engineModule = module.getModuleUnlocked();
  jit.getIRTransformLayer().setTransform(
      [this](ThreadSafeModule owned, orc::MaterializationResponsibility &)
          -> Expected<ThreadSafeModule> {
        if (owned.getModuleUnlocked() != engineModule)
          return std::move(owned);
        if (Error error = generateCode(owned, *machine).moveInto(engineObject)) {
          engineModule = nullptr;
          compileError = toString(std::move(error));
          return createStringError(Twine(compileError));
        }
        return std::move(owned);
      });
  return Error::success();
}

Expected<Object> EngineCompiler::operator()(Module &module) {
  if (&module != engineModule)
    return SimpleCompiler::operator()(module);
  engineModule = nullptr;
  return std::move(engineObject);
}

Expected<Object> EngineCompiler::emitObject() {
  if (!moduleToDump)
    return createStringError("object cache is disabled");
  // The JIT's machine makes absolute addresses, and emulates thread-local data.
  TargetOptions options = machine->Options;
  options.EmulatedTLS = machine->getTargetTriple().hasDefaultEmulatedTLS();
  options.UseInitArray = true;
  std::unique_ptr<TargetMachine> forLinker(
      machine->getTarget().createTargetMachine(
          machine->getTargetTriple(), machine->getTargetCPU(),
          machine->getTargetFeatureString(), options, Reloc::PIC_, std::nullopt,
          machine->getOptLevel()));
  ThreadSafeModule copy = clone(moduleToDump);
  return generateCode(copy, *forLinker);
}

/// LLVM's usual output files would install its signal handlers.
static Error writeFile(StringRef filename, StringRef contents) {
  std::error_code problem;
  raw_fd_ostream file(filename, problem);
  if (!problem) {
    (file << contents).flush();
    problem = file.error();
    file.clear_error();
  }
  return errorCodeToError(problem);
}

void EngineCompiler::dumpToObjectFile(StringRef filename) {
  Expected<Object> object = emitObject();
  logAllUnhandledErrors(
      object ? writeFile(filename, (*object)->getBuffer()) : object.takeError(),
      errs(), "cannot dump ExecutionEngine object code to file: ");
}
