//===- Tuning.h - Speed-ups for a process that only runs mlir-opt ---------===//
//
// mlir-opt.cpp is compiled twice: as the executable, with MLIR_OPT_EXECUTABLE,
// and as a library for other programs. A library must leave its host's
// allocator alone and run its destructors, so there this tunes nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MLIR_TOOLS_MLIR_OPT_TUNING_H
#define MLIR_TOOLS_MLIR_OPT_TUNING_H

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace mlir::detail {
/// Defined in MlirOptMain.cpp. No installed header declares it.
extern bool leaveModuleToTheSystem;
} // namespace mlir::detail

static void tuneAllocator() {
#if defined(MLIR_OPT_EXECUTABLE) && defined(__GLIBC__)
  // A pipeline frees small blocks by the million. Fast bins scatter new ops
  // over the holes that erased ones left, and are swept again on every large
  // allocation. The per-thread cache still serves the quick reuse.
  mallopt(M_MXFAST, 0);
  // The heap grows in large steps, and large tables are reused, not unmapped.
  mallopt(M_TOP_PAD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
#endif
}

/// MlirOptMain, but the module is not freed where no one could tell.
static llvm::LogicalResult tunedMlirOptMain(int argc, char **argv,
                                            llvm::StringRef toolName,
                                            mlir::DialectRegistry &registry) {
  auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv, toolName, registry);
#ifdef MLIR_OPT_EXECUTABLE
  // Upstream's ops have no destructor that shows. A plug-in's may.
  auto isGiven = [](llvm::StringRef name) {
    return llvm::cl::getRegisteredOptions()[name]->getNumOccurrences() > 0;
  };
  mlir::detail::leaveModuleToTheSystem =
      !isGiven("load-dialect-plugin") && !isGiven("load-pass-plugin");
#endif
  return mlir::MlirOptMain(argc, argv, input, output, registry);
}

#endif // MLIR_TOOLS_MLIR_OPT_TUNING_H
