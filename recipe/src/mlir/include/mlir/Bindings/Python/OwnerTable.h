// The links from each operation that Python refers to, up to its owner.

#ifndef MLIR_BINDINGS_PYTHON_OWNERTABLE_H
#define MLIR_BINDINGS_PYTHON_OWNERTABLE_H

#include "mlir-c/IR.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVector.h"

#include <utility>

namespace mlir::python {

/// References whose end may destroy IR, and so must wait until the table is
/// unlocked and the caller has finished with that IR.
using ReleasedOwners = llvm::SmallVector<nanobind::object, 2>;

/// A tree of IR has one owner, the Module or detached operation whose end
/// destroys it. The table has a node for each operation that has a handle, and
/// for its ancestors. A node counts as a user of its parent's, and the root's
/// holds the owner while it has any other user. So a move changes one link, and
/// all the handles below that link follow it.
///
/// A pass moves and erases operations unseen. That is harmless, since `link`
/// reads only operations that it reached from a live one, and corrects the
/// nodes on its way.
///
/// There is one table, which each instance locks while it lives.
template <typename Handle>
class OwnerTable {
public:
  struct Node {
    explicit Node(MlirOperation op) : op(op) {}

    MlirOperation op;
    Node *parent = nullptr;
    /// Handles, Modules and the nodes of children.
    int users = 0;
    nanobind::handle owner;
    nanobind::object heldOwner;
    llvm::SmallPtrSet<Handle *, 2> handles;
  };

  explicit OwnerTable(ReleasedOwners &released) : released(released) {}

  Node *find(MlirOperation op) { return state.nodes.lookup(op.ptr); }

  Node *findOwnedBy(nanobind::handle object) {
    for (auto &entry : state.nodes)
      if (entry.second->owner.is(object))
        return entry.second;
    return nullptr;
  }

  Node *findOrAdd(MlirOperation op) {
    Node *&node = state.nodes[op.ptr];
    return node ? node : node = new Node(op);
  }

  /// Changes the number of users, and removes each node that has none left.
  void count(Node *node, int change) {
    for (; node; change = -1) {
      node->users += change;
      nanobind::handle held = node->users > 1 ? node->owner : nullptr;
      if (!node->heldOwner.is(held))
        replace(node->heldOwner, held);
      if (node->users)
        return;
      state.nodes.erase(node->op.ptr);
      delete std::exchange(node, node->parent);
    }
  }

  /// Makes the links from the node of a live operation up to its root match the
  /// IR, and gives that node `owner`, which may be null.
  void link(Node *start, nanobind::handle owner) {
    for (Node *node = start; node; node = node->parent) {
      MlirOperation parent = mlirOperationGetParentOperation(node->op);
      Node *old = node->parent;
      if (parent.ptr == (old ? old->op.ptr : nullptr))
        continue;
      node->parent = parent.ptr ? findOrAdd(parent) : nullptr;
      count(node->parent, +1);
      count(old, -1);
    }
    start->owner = owner;
    count(start, 0);
  }

  /// Takes the user `object` from `node`, and returns whether it was the owner.
  bool leave(Node *node, nanobind::handle object) {
    bool isOwner = node->owner.is(object);
    if (isOwner)
      node->owner = {};
    count(node, -1);
    return isOwner;
  }

  void keepContext(MlirOperation op, nanobind::handle context) {
    replace(state.contexts[op.ptr], context);
  }

  void releaseContext(MlirOperation op) {
    auto it = state.contexts.find(op.ptr);
    if (it == state.contexts.end())
      return;
    replace(it->second, {});
    state.contexts.erase(it);
  }

private:
  struct State {
    nanobind::ft_mutex mutex;
    llvm::DenseMap<const void *, Node *> nodes;
    /// The context of each operation whose parent is of another.
    llvm::DenseMap<const void *, nanobind::object> contexts;
  };

  static State &getState() {
    // Never destroyed, since a handle may outlive the static objects.
    static State *state = new State;
    return *state;
  }

  void replace(nanobind::object &reference, nanobind::handle with) {
    released.push_back(std::exchange(reference, nanobind::borrow(with)));
  }

  ReleasedOwners &released;
  State &state = getState();
  nanobind::ft_lock_guard lock{state.mutex};
};

} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_OWNERTABLE_H
