// The contexts, locations and insertion points that a thread has entered.

#ifndef MLIR_BINDINGS_PYTHON_ENTEREDSTACK_H
#define MLIR_BINDINGS_PYTHON_ENTEREDSTACK_H

#include "mlir/Bindings/Python/Nanobind.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace mlir::python {

template <typename Entry>
class EnteredStack {
public:
  static std::vector<Entry> &get() { return *getShared(); }

  /// A thread's own variables end after its Python state, too late to release
  /// objects. So that state shares the stack, and empties it as it ends.
  static std::vector<Entry> &getForPush() {
    if (!get().empty())
      return get();
    nanobind::handle state = PyThreadState_GetDict();
    nanobind::int_ key(reinterpret_cast<uintptr_t>(&getShared()));
    if (state && !nanobind::borrow<nanobind::dict>(state).contains(key))
      state[key] = nanobind::capsule(new Shared(getShared()), empty);
    return get();
  }

  /// The stack, with the last entry that `object` pushed moved to the top. An
  /// `__exit__` that the collector or a generator calls comes out of order, and
  /// must not take the entry of the code that it interrupts.
  template <typename Kind, typename Object>
  static std::vector<Entry> &getForPop(Kind kind, Object *(Entry::*getObject)(),
                                       Object &object) {
    std::vector<Entry> &stack = get();
    auto own = std::find_if(stack.rbegin(), stack.rend(), [&](Entry &entry) {
      return entry.getFrameKind() == kind && (entry.*getObject)() == &object;
    });
    if (own != stack.rend())
      std::rotate(stack.rbegin(), own, own + 1);
    return stack;
  }

private:
  using Shared = std::shared_ptr<std::vector<Entry>>;

  static Shared &getShared() {
    static thread_local Shared stack = std::make_shared<std::vector<Entry>>();
    return stack;
  }

  static void empty(void *share) noexcept {
    std::unique_ptr<Shared> stack(static_cast<Shared *>(share));
    std::vector<Entry> entries = std::exchange(**stack, {});
  }
};

} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_ENTEREDSTACK_H
