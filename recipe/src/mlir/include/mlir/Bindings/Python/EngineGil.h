// Releases the GIL while an engine works, in a way that survives an exit or a
// fork on another thread.
//
// At exit, LLVM's static destructors would run under a compiling thread, and a
// forked child would inherit that thread's locks. So both wait for the threads
// that are in an engine. A thread that comes later keeps the GIL: to hold it
// back would hang another exit or fork hook that waits for it.

#ifndef MLIR_BINDINGS_PYTHON_ENGINEGIL_H
#define MLIR_BINDINGS_PYTHON_ENGINEGIL_H

#include "mlir/Bindings/Python/Nanobind.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <list>
#include <thread>

namespace mlir::python::engine_support {

/// Runs `call`, which may take the GIL. Before 3.14, Python ends a daemon thread
/// that does so at exit by unwinding it, which nanobind's frames turn into an
/// abort. The thread sleeps for good instead, as it does from 3.14.
template <typename Call>
auto sleepIfEnded(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception &) {
    throw;
  } catch (...) {
    while (true)
      std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Releases the GIL for its lifetime. The GIL guards the static members.
class Unlocked {
public:
  enum Purpose { Compiling, Waiting };

  explicit Unlocked(Purpose purpose = Compiling) {
    PyThreadState *self = PyThreadState_Get();
    auto closed = [&] {
      return !closers.empty() &&
             !std::count(closers.begin(), closers.end(), self);
    };
    // Those inside leave first, as one may hold a lock and need the GIL. But a
    // callback may use an engine while its own caller is inside.
    auto own = [&](const Visit &v) { return v.thread == self; };
    auto leaving = [](const Visit &v) { return exiting || !v.mayBeEndless(); };
    while (closed() && !anyVisit(own) && anyVisit(leaving))
      yield();
    bool keepsGil =
        closed() && (exiting || (purpose == Compiling && visits.empty()));
    visit = visits.insert(visits.end(), {self, self->gilstate_counter, purpose});
    if (!keepsGil)
      released = PyEval_SaveThread();
  }

  Unlocked(const Unlocked &) = delete;

  ~Unlocked() {
    if (released)
      sleepIfEnded([&] { PyEval_RestoreThread(released); });
    visits.erase(visit);
  }

  static void registerHooks() {
    namespace nb = nanobind;
    nb::module_::import_("atexit").attr("register")(nb::cpp_function(atExit));
    nb::module_::import_("os").attr("register_at_fork")(
        nb::arg("before") = nb::cpp_function(close),
        nb::arg("after_in_parent") = nb::cpp_function(reopen),
        nb::arg("after_in_child") = nb::cpp_function(startChild));
  }

private:
  struct Visit {
    /// Neither a task nor a constructor's Python callback need ever end.
    bool mayBeEndless() const {
      return purpose == Waiting || thread->gilstate_counter > callbackDepth;
    }

    PyThreadState *thread;
    int callbackDepth;
    Purpose purpose;
  };

  template <typename Predicate>
  static bool anyVisit(Predicate predicate) {
    return std::any_of(visits.begin(), visits.end(), predicate);
  }

  static void yield() {
    PyThreadState *self = PyEval_SaveThread();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    sleepIfEnded([&] { PyEval_RestoreThread(self); });
  }

  static void close() {
    using Clock = std::chrono::steady_clock;
    PyThreadState *self = PyThreadState_Get();
    auto deadline = Clock::now() + std::chrono::seconds(5);
    closers.push_back(self);
    while (anyVisit([&](const Visit &v) {
      return v.thread != self && (!v.mayBeEndless() || Clock::now() < deadline);
    }))
      yield();
  }

  static void reopen() { closers.remove(PyThreadState_Get()); }

  static void startChild() {
    PyThreadState *self = PyThreadState_Get();
    closers.clear();
    visits.remove_if([&](const Visit &v) { return v.thread != self; });
  }

  static void atExit() {
    // A compile cannot be interrupted, so Ctrl-C ends the process meanwhile.
    bool interruptible = !visits.empty() && PyOS_getsig(SIGINT) != SIG_IGN;
    auto handler = interruptible ? PyOS_setsig(SIGINT, SIG_DFL) : nullptr;
    exiting = true;
    close();
    if (interruptible)
      PyOS_setsig(SIGINT, handler);
  }

  static inline std::list<Visit> visits;
  /// The threads that are about to fork or exit.
  static inline std::list<PyThreadState *> closers;
  static inline bool exiting = false;

  std::list<Visit>::iterator visit;
  PyThreadState *released = nullptr;
};

/// Runs `call`, which must not use Python's objects.
template <typename Call>
auto withoutGil(Call call, Unlocked::Purpose purpose = Unlocked::Compiling) {
  Unlocked unlocked(purpose);
  return sleepIfEnded(call);
}

} // namespace mlir::python::engine_support

#endif
