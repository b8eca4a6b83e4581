// LLVM's fatal error handler must not return, and LLVM's frames cannot be
// unwound: they have no cleanups, and the context points into them. So each
// step runs on a thread of its own, which a fatal error parks for good with its
// frames intact.
//
// A step costs the start of a thread. A fatal error costs that thread, the
// module, its context and whatever the passes had allocated.

#include "Recovery.h"
#include "Extras.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/BuryPointer.h"

#include <atomic>
#include <future>
#include <pthread.h>
#include <unistd.h>

using namespace llvm;

namespace {

/// Collects the errors after which a context would call exit().
struct ErrorRecorder : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() != DS_Error)
      return false;
    raw_string_ostream stream(text);
    DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    return true;
  }

  std::string text;
};

/// Owned by the thread that runs it.
struct Job {
  function_ref<void()> work;
  /// The fatal error, if the work ended in one.
  std::promise<std::optional<std::string>> outcome;
};

std::atomic<bool> catchesFatalErrors;
thread_local Job *currentJob;

void onFatalError(void *, const char *reason, bool) {
  if (!currentJob) {
    errs() << "LLVM ERROR: " << reason << "\n";
    return;
  }
  currentJob->outcome.set_value(reason);
  while (true)
    pause();
}

void *runJob(void *argument) {
  std::unique_ptr<Job> job(static_cast<Job *>(argument));
  currentJob = job.get();
  job->work();
  job->outcome.set_value(std::nullopt);
  return nullptr;
}

/// Returns the fatal error that ended `work`, if any.
std::optional<std::string> runOnThread(function_ref<void()> work) {
  // LLVM recurses deeply, and a thread's default stack can be just 512 KB.
  constexpr size_t kLeastStack = 16 << 20;
  pthread_attr_t attributes;
  size_t stack = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &stack);
  pthread_attr_setstacksize(&attributes, std::max(stack, kLeastStack));

  auto *job = new Job{work, {}};
  auto outcome = job->outcome.get_future();
  pthread_t thread;
  int refused = pthread_create(&thread, &attributes, runJob, job);
  pthread_attr_destroy(&attributes);
  // A process at its limit of threads can still compile valid code.
  if (refused) {
    delete job;
    work();
    return std::nullopt;
  }
  std::optional<std::string> fatal = outcome.get();
  if (!fatal)
    pthread_join(thread, nullptr);
  return fatal;
}

} // namespace

void mlir::detail::catchFatalErrors() {
  if (!catchesFatalErrors.exchange(true))
    install_fatal_error_handler(onFatalError);
}

Error mlir::detail::runRecoverably(orc::ThreadSafeModule &module,
                                   function_ref<Error(Module &)> step) {
  if (!catchesFatalErrors)
    return module.withModuleDo(step);

  std::optional<Error> result;
  std::string errors;
  module.withModuleDo([&](Module &locked) {
    auto *recorder = new ErrorRecorder();
    locked.getContext().setDiagnosticHandler(
        std::unique_ptr<ErrorRecorder>(recorder));
    auto fatal = runOnThread([&] { result.emplace(step(locked)); });
    errors = recorder->text + fatal.value_or("");
  });
  if (!result)
    BuryPointer(new orc::ThreadSafeModule(std::move(module)));
  else if (errors.empty())
    return std::move(*result);
  else
    consumeError(std::move(*result));
  return createStringError("compiling failed: " + errors);
}
