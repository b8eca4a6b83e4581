// A plug-in with a dialect, a pass and a pipeline. Both entry points register the pass, as in upstream's example.
#include "mlir/IR/Builders.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

struct GuestDialect : Dialect {
  explicit GuestDialect(MLIRContext *context) : Dialect("guest", context, TypeID::get<GuestDialect>()) {
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return "guest"; }
};

struct Stamp : PassWrapper<Stamp, OperationPass<>> {
  Stamp() = default;
  Stamp(const Stamp &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "stamp"; }

  // Under NDEBUG a statistic is empty, so a library that gave it a counter would overwrite the number.
  int number = 42;
  Statistic stamped{this, "stamped", "Number of stamps"};
  int after[8] = {1, 1, 1, 1, 1, 1, 1, 1};

  void runOnOperation() override {
    ++stamped;
    for (int one : after)
      number *= one;
    getOperation()->setAttr("guest.stamp", Builder(&getContext()).getI32IntegerAttr(number));
  }
};

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Guest", "1", [](DialectRegistry *registry) {
            registry->insert<GuestDialect>();
            PassRegistration<Stamp>();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Guest", "1", [] {
            PassRegistration<Stamp>();
            PassPipelineRegistration<>("stamping", "", [](OpPassManager &passes) {
              passes.addPass(std::make_unique<Stamp>());
            });
          }};
}
