// Keeps IR alive for as long as Python has a handle into it.

#ifndef MLIR_BINDINGS_PYTHON_OWNERS_H
#define MLIR_BINDINGS_PYTHON_OWNERS_H

#include "mlir-c/IR.h"
#include "mlir-c/PythonSupport.h"
#include "mlir/Bindings/Python/Nanobind.h"
#include "mlir/Bindings/Python/OwnerTable.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Config/llvm-config.h"

#include <utility>

namespace mlir::python {

/// What the bindings call as they make, move and end handles and IR.
template <typename Handle>
class Owners {
  using Table = OwnerTable<Handle>;
  using Node = typename Table::Node;

public:
  static void add(MlirOperation op, Handle *handle) {
    ReleasedOwners released;
    Table table(released);
    Node *node = table.findOrAdd(op);
    node->handles.insert(handle);
    ++node->users;
    table.link(node, node->owner);
  }

  [[nodiscard]] static ReleasedOwners remove(MlirOperation op, Handle *handle,
                                             nanobind::handle object) {
    ReleasedOwners released;
    Table table(released);
    Node *node = table.find(op);
    if (node && node->handles.erase(handle))
      table.leave(node, object);
    return released;
  }

  static void addModule(MlirModule module, nanobind::handle object) {
    ReleasedOwners released;
    MlirOperation op = mlirModuleGetOperation(module);
    {
      Table table(released);
      table.count(table.findOrAdd(op), +1);
    }
    setOwner(op, object);
  }

  /// Destroys the module, unless it was erased or has another owner by now.
  static void removeModule(MlirModule module, nanobind::handle object) {
    ReleasedOwners released;
    MlirOperation op = mlirModuleGetOperation(module);
    {
      Table table(released);
      // A Module that was cleared no longer knows its operation.
      Node *node = op.ptr ? table.find(op) : table.findOwnedBy(object);
      if (!node || !table.leave(node, object) || !op.ptr)
        return;
    }
    mlirOperationDropAllDefinedValueUses(op);
    destroy(op);
  }

  /// Makes `object`, which is a user of `op`, the only one that may destroy it.
  static void setOwner(MlirOperation op, nanobind::handle object) {
    ReleasedOwners released;
    nanobind::object previous;
    {
      Table table(released);
      Node *node = table.findOrAdd(op);
      if (!node->owner || !nanobind::isinstance<Handle>(node->owner))
        return table.link(node, object);
      previous = nanobind::borrow(node->owner);
    }
    nanobind::cast<Handle &>(previous).setAttached();
    Table table(released);
    table.link(table.findOrAdd(op), object);
  }

  /// After `op` has been put into a block. `from` is a handle of its context.
  static void moved(MlirOperation op, Handle &from) {
    ReleasedOwners released;
    Table table(released);
    if (Node *node = table.find(op))
      table.link(node, {});
    // Destroying an operation reads its context, which its owner may not keep.
    MlirOperation parent = mlirOperationGetParentOperation(op);
    void *context = from.getContext()->get().ptr;
    if (parent.ptr && context != mlirOperationGetContext(parent).ptr &&
        context == mlirOperationGetContext(op).ptr)
      table.keepContext(op, from.getContext().getObject());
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
  static void
  destroy(MlirOperation root,
          llvm::function_ref<void(MlirOperation)> erase = mlirOperationDestroy) {
    ReleasedOwners released;
    for (auto [op, handle] : takeHandles(root, released)) {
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
  /// Takes from the table all that it has of `root` and what is in it.
  static auto takeHandles(MlirOperation root, ReleasedOwners &released) {
    llvm::SmallVector<std::pair<MlirOperation, Handle *>> handles;
    Table table(released);
    auto visit = [&](MlirOperation op) {
      table.releaseContext(op);
      Node *node = table.find(op);
      if (!node)
        return;
      int taken = node->handles.size();
      for (Handle *handle : node->handles)
        handles.emplace_back(op, handle);
      node->handles.clear();
      node->owner = {};
      table.count(node, -taken);
    };
    mlirOperationWalk(
        root,
        [](MlirOperation op, void *visitor) {
          (*static_cast<decltype(visit) *>(visitor))(op);
          return MlirWalkResultAdvance;
        },
        &visit, MlirWalkPostOrder);
    return handles;
  }
};

} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_OWNERS_H
