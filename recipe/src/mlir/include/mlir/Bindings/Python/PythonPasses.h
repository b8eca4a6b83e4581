// Errors in the passes and rewrite patterns that are written in Python.

#ifndef MLIR_BINDINGS_PYTHON_PYTHONPASSES_H
#define MLIR_BINDINGS_PYTHON_PYTHONPASSES_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include "mlir/Bindings/Python/Nanobind.h"

#include <exception>
#include <set>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace mlir::python {

/// Carries the exception of a callback around MLIR's frames, which are compiled
/// without exceptions, and would neither free memory nor restore the context.
class DeferredError {
public:
  /// Calls `driver`, and then throws what one of its callbacks threw.
  template <typename Result, typename... Parameters, typename... Arguments>
  static Result around(Result (*driver)(Parameters...),
                       Arguments &&...arguments) {
    DeferredError scope;
    if constexpr (std::is_void_v<Result>) {
      driver(arguments...);
      scope.rethrow();
    } else {
      Result result = driver(arguments...);
      scope.rethrow();
      return result;
    }
  }

  static bool isPending() { return innermost && innermost->error; }

  /// For a `catch` block. Under another module's driver, it can only throw.
  static void keep() {
    if (!innermost)
      throw;
    innermost->error = std::current_exception();
  }

private:
  DeferredError() : outer(std::exchange(innermost, this)) {}
  ~DeferredError() { innermost = outer; }

  void rethrow() {
    if (error)
      std::rethrow_exception(error);
  }

  static inline thread_local DeferredError *innermost = nullptr;
  DeferredError *outer;
  std::exception_ptr error;
};

/// Checks that a pass on `opName` can join `manager`. A pass keeps only a
/// reference to that name, so this returns a copy that is never freed.
inline MlirStringRef checkAndKeepOpName(MlirPassManager manager,
                                        const std::string &opName) {
  std::string pipeline;
  mlirPrintPassPipeline(
      mlirPassManagerGetAsOpPassManager(manager),
      [](MlirStringRef part, void *text) {
        static_cast<std::string *>(text)->append(part.data, part.length);
      },
      &pipeline);
  std::string anchor = pipeline.substr(0, pipeline.find('('));
  if (!opName.empty() && anchor != "any" && anchor != opName)
    throw std::invalid_argument("The pass runs on '" + opName +
                                "', but its manager on '" + anchor + "'");

  static auto *names = new std::set<std::string>;
  static nanobind::ft_mutex mutex;
  nanobind::ft_lock_guard lock(mutex);
  const std::string &kept = *names->insert(opName).first;
  return mlirStringRefCreate(kept.data(), kept.size());
}

inline void requireResultCount(MlirOperation op, intptr_t replacements) {
  if (mlirOperationGetNumResults(op) != replacements)
    throw nanobind::value_error("Each result needs exactly one replacement");
}

inline MlirOperation requireUnused(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (mlirValueGetFirstUse(mlirOperationGetResult(op, i)).ptr)
      throw nanobind::value_error("The operation still has uses");
  return op;
}

template <typename PatternSet>
PatternSet requireNotFrozen(PatternSet set) {
  if (!set.ptr)
    throw nanobind::value_error("The pattern set is frozen already");
  return set;
}

} // namespace mlir::python

#endif // MLIR_BINDINGS_PYTHON_PYTHONPASSES_H
