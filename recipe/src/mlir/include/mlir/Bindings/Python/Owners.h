// Keeps IR alive for as long as Python has a handle into it.

#ifndef MLIR_BINDINGS_PYTHON_OWNERS_H
#define MLIR_BINDINGS_PYTHON_OWNERS_H

#include "mlir-c/IR.h"
#include "mlir-c/PythonSupport.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Config/llvm-config.h"

#include <utility>

namespace mlir::python {

/// A tree of IR has one owner, the Module or detached operation whose end
/// destroys it. This table has a node for each operation that has a handle, and
/// for its ancestors. A node counts as a user of its parent's, and the root's
/// holds the owner while it has any other user. So a move changes one link, and
/// all the handles below that link follow it.
///
/// A pass moves and erases operations unseen. That is harmless, since a key is
/// never followed, and each new handle corrects the links above it.
template <typename Handle>
class Owners {
public:
  /// References whose end may destroy IR, and so must wait until the table is
  /// unlocked and the caller has finished with that IR.
  using Released = llvm::SmallVector<nanobind::object, 2>;

  static void add(MlirOperation op, Handle *handle) {
    Edit edit;
    edit.table.nodes[op.ptr].handles.insert(handle);
    edit.count(op.ptr, +1);
    edit.link(op);
  }

  [[nodiscard]] static Released remove(MlirOperation op, Handle *handle,
                                       nanobind::handle object) {
    Edit edit;
    Node *node = edit.find(op.ptr);
    if (node && node->handles.erase(handle))
      edit.leave(op.ptr, object);
    return std::move(edit.released);
  }

  static void addModule(MlirModule module, nanobind::handle object) {
    Edit().count(module.ptr, +1);
    setOwner(mlirModuleGetOperation(module), object);
  }

  /// Destroys the module, unless it was erased or has another owner by now.
  static void removeModule(MlirModule module, nanobind::handle object) {
    Released released;
    bool isOwner = false;
    {
      Edit edit;
      const void *op = module.ptr ? module.ptr : edit.findOwnedBy(object);
      isOwner = op && edit.leave(op, object);
      released = std::move(edit.released);
    }
    if (isOwner && module.ptr) {
      mlirOperationDropAllDefinedValueUses(mlirModuleGetOperation(module));
      destroy(mlirModuleGetOperation(module));
    }
  }

  /// Makes `object`, which is a user of `op`, the only one that may destroy it.
  static void setOwner(MlirOperation op, nanobind::handle object) {
    nanobind::object previous =
        nanobind::borrow(Edit().table.nodes[op.ptr].owner);
    if (previous && nanobind::isinstance<Handle>(previous))
      nanobind::cast<Handle &>(previous).setAttached();
    Edit edit;
    edit.table.nodes[op.ptr].owner = object;
    edit.count(op.ptr, 0);
    edit.link(op);
  }

  /// After `op` has been put into a block. `from` is a handle of its context.
  static void moved(MlirOperation op, Handle &from) {
    Edit edit;
    if (Node *node = edit.find(op.ptr)) {
      node->owner = {};
      edit.count(op.ptr, 0);
      edit.link(op);
    }
    // Destroying an operation reads its context, which its owner may not keep.
    MlirOperation parent = mlirOperationGetParentOperation(op);
    void *context = from.getContext()->get().ptr;
    if (parent.ptr && context != mlirOperationGetContext(parent).ptr &&
        context == mlirOperationGetContext(op).ptr)
      edit.released.push_back(std::exchange(edit.table.foreignContexts[op.ptr],
                                            from.getContext().getObject()));
  }

  /// After `block` has left the operation `from` for another.
  static void moved(MlirBlock block, Handle &from) {
    for (MlirOperation op = mlirBlockGetFirstOperation(block); op.ptr;
         op = mlirOperationGetNextInBlock(op))
      moved(op, from);
  }

  static void move(void (*place)(MlirOperation, MlirOperation), Handle &op,
                   Handle &other) {
    if (!mlirOperationGetBlock(op).ptr || !mlirOperationGetBlock(other).ptr)
      throw nanobind::value_error("Both operations must be in a block");
    place(op, other);
    moved(op, op);
  }

  static MlirAttribute insertSymbol(MlirSymbolTable table, Handle &symbol) {
    MlirAttribute name = mlirSymbolTableInsert(table, symbol);
    if (!symbol.isAttached())
      symbol.setAttached();
    return name;
  }

  /// Calls `erase` on `root`, once the handles into it are invalid.
  static void destroy(MlirOperation root, llvm::function_ref<void(MlirOperation)>
                                              erase = mlirOperationDestroy) {
    Released released;
    Handles handles;
    {
      Edit edit;
      auto visit = [&](MlirOperation op) { edit.forget(op, handles); };
      mlirOperationWalk(
          root,
          [](MlirOperation op, void *visitor) {
            (*static_cast<decltype(visit) *>(visitor))(op);
            return MlirWalkResultAdvance;
          },
          &visit, MlirWalkPostOrder);
      released = std::move(edit.released);
    }
    for (auto [op, handle] : handles) {
#if LLVM_VERSION_MAJOR < 22
      handle->getContext()->clearOperation(op);
#endif
      handle->setInvalid();
    }
#ifdef NDEBUG
    // With assertions, MLIR reports the erasure of an operation that has uses.
    mlirOperationDropAllDefinedValueUses(root);
#endif
    erase(root);
  }

private:
  using Handles = llvm::SmallVector<std::pair<MlirOperation, Handle *>>;

  struct Node {
    const void *parent = nullptr;
    /// Handles, Modules and the nodes of children.
    int users = 0;
    nanobind::handle owner;
    nanobind::object heldOwner;
    llvm::SmallPtrSet<Handle *, 2> handles;
  };

  struct Table {
    nanobind::ft_mutex mutex;
    llvm::DenseMap<const void *, Node> nodes;
    /// The context of each operation whose parent is of another.
    llvm::DenseMap<const void *, nanobind::object> foreignContexts;
  };

  static Table &getTable() {
    // Never destroyed, since a handle may outlive the static objects.
    static Table *table = new Table;
    return *table;
  }

  /// The table, locked.
  struct Edit {
    Table &table = getTable();
    Released released;
    nanobind::ft_lock_guard lock{table.mutex};

    Node *find(const void *op) {
      auto it = table.nodes.find(op);
      return it == table.nodes.end() ? nullptr : &it->second;
    }

    /// For a Module that was cleared, and no longer knows its operation.
    const void *findOwnedBy(nanobind::handle object) {
      for (auto &[op, node] : table.nodes)
        if (node.owner.is(object))
          return op;
      return nullptr;
    }

    void count(const void *op, int change) {
      for (; op; change = -1) {
        Node &node = table.nodes[op];
        node.users += change;
        nanobind::handle held = node.users > 1 ? node.owner : nullptr;
        if (!node.heldOwner.is(held))
          released.push_back(
              std::exchange(node.heldOwner, nanobind::borrow(held)));
        if (node.users)
          return;
        table.nodes.erase(std::exchange(op, node.parent));
      }
    }

    /// Makes the links from `op` to its root match the IR.
    void link(MlirOperation op) {
      while (op.ptr) {
        MlirOperation parent = mlirOperationGetParentOperation(op);
        const void *old = std::exchange(table.nodes[op.ptr].parent, parent.ptr);
        if (old != parent.ptr) {
          count(parent.ptr, +1);
          count(old, -1);
        }
        op = parent;
      }
    }

    /// Takes the user `object` from `op`, and returns whether it was the owner.
    bool leave(const void *op, nanobind::handle object) {
      nanobind::handle &owner = table.nodes[op].owner;
      bool isOwner = owner.is(object);
      if (isOwner)
        owner = {};
      count(op, -1);
      return isOwner;
    }

    void forget(MlirOperation op, Handles &handles) {
      auto context = table.foreignContexts.find(op.ptr);
      if (context != table.foreignContexts.end()) {
        released.push_back(std::move(context->second));
        table.foreignContexts.erase(context);
      }
      if (Node *node = find(op.ptr)) {
        int gone = node->handles.size();
        for (Handle *handle : node->handles)
          handles.emplace_back(op, handle);
        node->handles.clear();
        node->owner = {};
        count(op.ptr, -gone);
      }
    }
  };
};

} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_OWNERS_H
