// The execution engine's C functions as Python needs them: other threads run
// meanwhile, and a failure raises with its reason.

#ifndef MLIR_BINDINGS_PYTHON_ENGINESUPPORT_H
#define MLIR_BINDINGS_PYTHON_ENGINESUPPORT_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/ExecutionEngine.h"
#include "mlir/Bindings/Python/EngineGil.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::python::engine_support {

inline void appendTo(MlirStringRef part, void *text) {
  static_cast<std::string *>(text)->append(part.data, part.length);
}

/// Only the GIL keeps other threads from editing a module, so it is held until
/// the module has been translated to LLVM IR. Errors are recorded meanwhile.
class Creation {
public:
  explicit Creation(MlirContext context) : context(context) {
    useContext(true, this);
  }
  ~Creation() { detach(); }

  static void useContext(bool use, void *userData) {
    Creation &self = *static_cast<Creation *>(userData);
    if (!use) {
      self.detach();
      self.unlocked.emplace();
    } else if (!self.handler) {
      self.unlocked.reset();
      self.handler = mlirContextAttachDiagnosticHandler(self.context, record,
                                                        &self.errors, nullptr);
    }
  }

  std::string errors;

private:
  /// Leaves every diagnostic to the handlers that the user attached.
  static MlirLogicalResult record(MlirDiagnostic diagnostic, void *text) {
    if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError) {
      appendTo(mlirStringRefCreateFromCString("\n"), text);
      mlirDiagnosticPrint(diagnostic, appendTo, text);
    }
    return mlirLogicalResultFailure();
  }

  void detach() {
    if (handler)
      mlirContextDetachDiagnosticHandler(context, *handler);
    handler.reset();
  }

  MlirContext context;
  std::optional<MlirDiagnosticHandlerID> handler;
  std::optional<Unlocked> unlocked;
};

/// Takes the arguments of mlirExecutionEngineCreate.
template <typename... Options>
MlirExecutionEngine create(MlirModule module, Options... options) {
  Creation creation(mlirModuleGetContext(module));
  MlirExecutionEngine engine = sleepIfEnded([&] {
    return mlirExecutionEngineCreateUnlocking(module, options...,
                                              Creation::useContext, &creation);
  });
  if (mlirExecutionEngineIsNull(engine))
    throw std::runtime_error("Failure while creating the ExecutionEngine." +
                             creation.errors);
  return engine;
}

/// `callbacks` are dropped too, unless a task that outlives the engine may call them.
inline void destroy(MlirExecutionEngine engine,
                    std::vector<nanobind::object> &callbacks) {
  bool idle = withoutGil([&] { return mlirExecutionEngineAwaitTasks(engine); },
                         Unlocked::Waiting);
  withoutGil([&] { mlirExecutionEngineDestroy(engine); });
  for (nanobind::object &callback : callbacks) {
    PyObject *object = callback.release().ptr();
    if (idle)
      sleepIfEnded([&] { Py_DecRef(object); });
  }
}

inline void *lookupPacked(MlirExecutionEngine engine, MlirStringRef name) {
  return withoutGil(
      [&] { return mlirExecutionEngineLookupPacked(engine, name); });
}

/// Returns what `function` sends to its callback, or raises that if it fails.
template <typename Function>
std::string textOf(Function function, MlirExecutionEngine engine,
                   const char *failure) {
  std::string text;
  if (mlirLogicalResultIsFailure(
          withoutGil([&] { return function(engine, appendTo, &text); })))
    throw std::runtime_error(failure + text);
  return text;
}

inline void initialize(MlirExecutionEngine engine) {
  textOf(mlirExecutionEngineTryInitialize, engine, "Cannot initialize: ");
}

template <typename PyEngine>
std::string lookupError(PyEngine &self, const std::string &name) {
  std::string reason;
  withoutGil([&] {
    mlirExecutionEnginePrintLookupError(self.get(), {name.data(), name.size()},
                                        appendTo, &reason);
  });
  return reason;
}

template <typename PyEngine>
nanobind::bytes emitObject(PyEngine &self) {
  std::string object = textOf(mlirExecutionEngineEmitObject, self.get(),
                              "Cannot dump an object: ");
  return nanobind::bytes(object.data(), object.size());
}

inline void setUp() {
  mlirExecutionEngineCatchFatalErrors();
  Unlocked::registerHooks();
}

} // namespace mlir::python::engine_support

#endif
