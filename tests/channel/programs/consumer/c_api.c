#include "mlir-c/IR.h"

int main(void) { return mlirContextGetNumLoadedDialects(mlirContextCreate()) != 1; }
