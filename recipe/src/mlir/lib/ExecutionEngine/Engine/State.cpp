#include "State.h"
#include "Extras.h"

#include "llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h"
#include "llvm/Support/BuryPointer.h"

using namespace llvm;
using State = mlir::ExecutionEngineState;

State &State::of(orc::LLJIT &jit) {
  return static_cast<State &>(jit.getIRCompileLayer().getCompiler());
}

State &State::of(const ExecutionEngine &engine) { return of(*engine.jit); }

Error State::addModule(orc::LLJIT &owner, orc::ThreadSafeModule module,
                       const ExecutionEngineOptions &options) {
  jit = &owner;
  observeLinking();
  detail::defineCompilerHelpers(owner);
  if (Error error = optimize(owner, module, options))
    return error;
  lacksCallback = libraries.lacksCallback(*module.getModuleUnlocked());
  return owner.addIRModule(std::move(module));
}

void State::observeLinking() {
  static_cast<orc::RTDyldObjectLinkingLayer &>(jit->getObjLinkingLayer())
      .setNotifyLoaded([this](orc::MaterializationResponsibility &,
                              const object::ObjectFile &object,
                              const RuntimeDyld::LoadedObjectInfo &info) {
        std::lock_guard lock(linkMutex);
        for (const object::SectionRef &section : object.sections()) {
          uint64_t begin = info.getSectionLoadAddress(section);
          if (begin && section.isText())
            code.emplace_back(begin, begin + section.getSize());
        }
      });
  jit->getExecutionSession().setErrorReporter([this](Error error) {
    std::string message = toString(std::move(error));
    errs() << "JIT session error: " << message << "\n";
    std::lock_guard lock(linkMutex);
    if (linkError.empty())
      linkError = "linking failed: " + message;
  });
}

/// Turns `error` into one that can outlive the JIT, whose own errors refer to
/// its string pool. A failure to materialize lists only the symbols that were
/// asked for, so its cause takes its place.
Error State::explain(Error error) {
  bool hasCause = error.isA<orc::FailedToMaterialize>();
  std::string message = toString(std::move(error));
  std::lock_guard lock(linkMutex);
  if (hasCause && !compileError.empty())
    message = compileError;
  else if (hasCause && !linkError.empty())
    message = linkError;
  return createStringError(Twine(message));
}

Expected<orc::ExecutorAddr> State::lookup(StringRef name) {
  Expected<orc::ExecutorAddr> address = jit->lookup(name);
  if (!address)
    return explain(address.takeError());
  if (Error error = construct())
    return std::move(error);
  return address;
}

Error State::construct() {
  std::lock_guard lock(constructionMutex);
  if (!std::exchange(constructed, true))
    if (Error error = jit->initialize(jit->getMainJITDylib()))
      return explain(std::move(error));
  return Error::success();
}

Error State::constructIfLinkable() {
  if (lacksCallback)
    return Error::success();
  return construct();
}

bool State::awaitTasks() {
  std::unique_lock lock(linkMutex);
  auto ranges = code;
  lock.unlock();
  return libraries.awaitCode(ranges);
}

void State::finish(ExecutionEngine &engine) {
  State &state = of(engine);
  // A task still runs for a moment after it has made its result available.
  bool idle = state.awaitTasks();
  if (idle && state.constructed) {
    consumeError(engine.jit->deinitialize(engine.jit->getMainJITDylib()));
    // The destructors may have started tasks too.
    idle = state.awaitTasks();
  }
  if (!idle) {
    BuryPointer(std::move(engine.jit));
    engine.destroyFns.clear();
  }
}

bool mlir::detail::awaitTasks(ExecutionEngine &engine) {
  return State::of(engine).awaitTasks();
}

Error mlir::detail::construct(ExecutionEngine &engine) {
  return State::of(engine).construct();
}

Expected<std::unique_ptr<MemoryBuffer>>
mlir::detail::emitObject(ExecutionEngine &engine) {
  return State::of(engine).emitObject();
}
