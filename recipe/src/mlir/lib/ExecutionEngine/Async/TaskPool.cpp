#include "TaskPool.h"

#include <pthread.h>

using namespace mlir::runtime;

/// The number of running tasks on this thread's stack.
static thread_local int64_t numActiveHere = 0;

static TaskPool *instance;

TaskPool &TaskPool::get() {
  static struct Lifetime {
    Lifetime() { new TaskPool(); }
    ~Lifetime() { instance->awaitIdle(); }
  } lifetime;
  return *instance;
}

TaskPool::TaskPool() {
  instance = this;
  pthread_atfork([] { instance->mutex.lock(); },
                 [] { instance->mutex.unlock(); },
                 [] { instance->restartInChild(); });
}

/// The child has none of the parent's threads, so their pool can be neither
/// used nor destroyed. Their tasks stay listed, which keeps that code loaded.
void TaskPool::restartInChild() {
  threads = new llvm::DefaultThreadPool();
  new (&changed) std::condition_variable();
  if (std::exchange(numActive, numActiveHere) > numActiveHere)
    ++lossyForks;
  mutex.unlock();
}

void TaskPool::execute(CoroHandle handle, CoroResume resume) {
  {
    std::lock_guard lock(mutex);
    ++tasksByCode[reinterpret_cast<uintptr_t>(resume)];
    ++numActive;
  }
  threads->async([this, handle, resume] { run(handle, resume); });
}

std::function<void()> TaskPool::park(CoroHandle handle, CoroResume resume) {
  std::lock_guard lock(mutex);
  ++tasksByCode[reinterpret_cast<uintptr_t>(resume)];
  return [this, handle, resume] {
    {
      std::lock_guard lock(mutex);
      ++numActive;
    }
    run(handle, resume);
  };
}

void TaskPool::run(CoroHandle handle, CoroResume resume) {
  ++numActiveHere;
  resume(handle);
  --numActiveHere;
  std::lock_guard lock(mutex);
  auto tasks = tasksByCode.find(reinterpret_cast<uintptr_t>(resume));
  if (--tasks->second == 0)
    tasksByCode.erase(tasks);
  --numActive;
  changed.notify_all();
}

bool TaskPool::worthWaiting() const {
  return waits && numActive > numActiveHere;
}

void TaskPool::awaitIdle() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return !worthWaiting(); });
}

bool TaskPool::awaitIdle(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex);
  return changed.wait_for(lock, limit, [&] { return !worthWaiting(); });
}

bool TaskPool::awaitCode(uintptr_t begin, uintptr_t end) {
  auto none = [&] {
    return tasksByCode.lower_bound(begin) == tasksByCode.lower_bound(end);
  };
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return none() || !worthWaiting(); });
  return none();
}

void TaskPool::stopWaiting() {
  std::lock_guard lock(mutex);
  waits = false;
  changed.notify_all();
}

// docs/c-api.md describes these.
extern "C" {

MLIR_ASYNC_RUNTIME_EXPORT bool
__mlir_execution_engine_await_code(uintptr_t begin, uintptr_t end) {
  return TaskPool::get().awaitCode(begin, end);
}

MLIR_ASYNC_RUNTIME_EXPORT bool mlirAsyncRuntimeAwaitIdle(int milliseconds) {
  return TaskPool::get().awaitIdle(std::chrono::milliseconds(milliseconds));
}

MLIR_ASYNC_RUNTIME_EXPORT void mlirAsyncRuntimeStopWaiting() {
  TaskPool::get().stopWaiting();
}

} // extern "C"
