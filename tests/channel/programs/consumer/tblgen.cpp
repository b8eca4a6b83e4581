#include "mlir/TableGen/GenInfo.h"
#include "mlir/Tools/mlir-tblgen/MlirTblgenMain.h"
#include "llvm/TableGen/Record.h"

static mlir::GenRegistration count("count", "Count the records", [](const llvm::RecordKeeper &records, llvm::raw_ostream &os) {
  os << records.getDefs().size() << "\n";
  return false;
});

int main(int argc, char **argv) { return mlir::MlirTblgenMain(argc, argv); }
