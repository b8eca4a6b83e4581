// The async runtime's threads. They serve every engine in the process, so an
// engine that goes away can wait for just the tasks that run its own code.

#ifndef MLIR_LIB_EXECUTIONENGINE_ASYNC_TASKPOOL_H
#define MLIR_LIB_EXECUTIONENGINE_ASYNC_TASKPOOL_H

#include "mlir/ExecutionEngine/AsyncRuntime.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <chrono>
#include <map>

namespace mlir::runtime {

class TaskPool {
public:
  /// It is never freed, because another thread may use it while the process exits.
  static TaskPool &get();

  /// Resumes a coroutine on one of the threads.
  void execute(CoroHandle handle, CoroResume resume);

  /// Returns an awaiter that resumes a coroutine, which is a task until then too.
  std::function<void()> park(CoroHandle handle, CoroResume resume);

  /// Waits for every queued and running task, without or with a limit.
  void awaitIdle();
  bool awaitIdle(std::chrono::milliseconds limit);

  /// Waits for the tasks that start in [begin, end), unless nothing is running
  /// that could end them. Returns whether none is left.
  bool awaitCode(uintptr_t begin, uintptr_t end);

  /// Ends those waits, now and in future.
  void stopWaiting();

  /// The number of forks, down to this process, that left tasks in the parent.
  static inline std::atomic<int> lossyForks = 0;

  /// Precedes each wait for a token or a value. One that was pending at such a
  /// fork might never be ready, so it gets the error state.
  template <typename Awaitable>
  static void failIfOrphaned(Awaitable *object) {
    using State = decltype(object->state.load());
    ifInherited(object, [&] {
      if (object->state == State::kUnavailable)
        object->state = State::kError;
    });
  }

  /// The same for a group.
  template <typename Group>
  static void failGroupIfOrphaned(Group *group) {
    ifInherited(group,
                [&] { group->numErrors += group->pendingTokens.exchange(0); });
  }

private:
  /// Runs `fail` once if `object` is older than the last lossy fork.
  template <typename Object, typename Fail>
  static void ifInherited(Object *object, Fail fail) {
    if (object->lossyForks == lossyForks)
      return;
    std::lock_guard lock(get().mutex);
    if (object->lossyForks == lossyForks)
      return;
    // A thread of the parent may have been using these.
    new (&object->mu) std::mutex();
    new (&object->cv) std::condition_variable();
    fail();
    object->lossyForks = lossyForks.load();
  }

  TaskPool();
  void run(CoroHandle handle, CoroResume resume);
  void restartInChild();
  bool worthWaiting() const;

  llvm::DefaultThreadPool *threads = new llvm::DefaultThreadPool();
  std::mutex mutex;
  std::condition_variable changed;
  /// The number of queued, running and parked tasks that start at each address.
  std::map<uintptr_t, int64_t> tasksByCode;
  /// The number of queued and running tasks.
  int64_t numActive = 0;
  bool waits = true;
};

} // namespace mlir::runtime

#endif
