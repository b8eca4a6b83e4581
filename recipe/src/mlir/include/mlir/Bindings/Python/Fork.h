// Gives a forked child working thread pools.

#ifndef MLIR_BINDINGS_PYTHON_FORK_H
#define MLIR_BINDINGS_PYTHON_FORK_H

#include "mlir-c/PythonSupport.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "llvm/ADT/DenseSet.h"

#include <atomic>

namespace mlir::python {
namespace {

/// The ThreadPool objects that a context was given, which may outlive it.
struct GivenPools {
  nanobind::ft_mutex mutex;
  llvm::DenseSet<void *> pools;

  static GivenPools &get() {
    // Never destroyed, since a pool may outlive the static objects.
    static GivenPools *given = new GivenPools;
    return *given;
  }
};

/// Makes `context` keep `pool` alive, and has a forked child reset that pool.
template <typename Context, typename Pool>
void adoptThreadPool(Context &context, Pool &pool) {
  nanobind::object object = nanobind::find(pool);
  nanobind::detail::keep_alive(nanobind::find(context).ptr(), object.ptr());
  nanobind::ft_lock_guard lock(GivenPools::get().mutex);
  if (!GivenPools::get().pools.insert(pool.get().ptr).second)
    return;
  nanobind::detail::keep_alive(
      object.ptr(), pool.get().ptr, [](void *gone) noexcept {
        nanobind::ft_lock_guard lock(GivenPools::get().mutex);
        GivenPools::get().pools.erase(gone);
      });
}

/// Defines `Context.set_thread_pool` again, to adopt the pool.
template <typename Context, typename Pool>
void bindSetThreadPool() {
  auto bound = nanobind::borrow<nanobind::class_<Context>>(
      nanobind::type<Context>());
  nanobind::delattr(bound, "set_thread_pool");
  bound.def(
      "set_thread_pool",
      [](Context &self, Pool &pool) {
        // MLIR takes a pool only while threads are off, and turns them on.
        mlirContextEnableMultithreading(self.get(), false);
        mlirContextSetThreadPool(self.get(), pool.get());
        adoptThreadPool(self, pool);
      },
      "Turns threads on, with this pool, which the context keeps alive.");
}

/// Has every forked child reset the pools of Python's contexts, which are in
/// `liveContexts`, and the given pools. Only the first call acts.
template <typename Map>
void resetThreadPoolsAfterFork(Map &liveContexts) {
  static std::atomic<bool> registered;
  if (registered.exchange(true))
    return;
  nanobind::object reset = nanobind::cpp_function([&liveContexts] {
    for (auto &entry : liveContexts) {
      // One that came in a capsule stays in the map after C++ has destroyed it.
      nanobind::object object = nanobind::find(entry.second);
      bool isOwnedByPython = object && nanobind::inst_state(object).second;
      if (isOwnedByPython)
        mlirContextResetThreadPoolAfterFork({entry.first});
    }
    for (void *pool : GivenPools::get().pools)
      mlirLlvmThreadPoolResetAfterFork({pool});
  });
#ifdef HAVE_FORK
  nanobind::module_::import_("os").attr("register_at_fork")(
      nanobind::arg("after_in_child") = reset);
#endif
}

} // namespace
} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_FORK_H
