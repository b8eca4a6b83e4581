// For mlir-opt's --load-dialect-plugin and --load-pass-plugin, and for mlir.distribution.load_plugin.
#include "Fixed.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

static void addDialectAndPass(mlir::DialectRegistry *registry) {
  registry->insert<fixed::FixedDialect>();
  fixed::registerLowerFixedPass();
}

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Fixed", "0.1.0", addDialectAndPass};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Fixed", "0.1.0", fixed::registerLowerFixedPass};
}
