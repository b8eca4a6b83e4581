#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/CommandLine.h"

static llvm::cl::opt<bool> mine("mine");

// Passes if this program's option and one of libMLIR's are in the same registry.
int main() {
  mlir::registerMLIRContextCLOptions();
  const char *arguments[] = {"program", "--mine", "--mlir-disable-threading"};
  llvm::cl::ParseCommandLineOptions(3, arguments);
  return !mine || mlir::MLIRContext().isMultithreadingEnabled();
}
