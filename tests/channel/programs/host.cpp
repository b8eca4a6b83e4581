// A program of someone else's that links libMLIR: an *-opt tool, a plug-in for ours, and with
// --threads a host that shares one context between threads of its own.
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

#include <cstdio>
#include <thread>

using namespace mlir;

static int alive = 0;
static struct Report {
  ~Report() { printf("alive at exit: %d\n", alive); }
} report;

struct Counted {
  Counted() { ++alive; }
  Counted(const Counted &) { ++alive; }
  ~Counted() { --alive; }
  Counted &operator=(const Counted &) = default;
  bool operator==(const Counted &) const { return true; }
};

struct CountedOp : Op<CountedOp> {
  using Op::Op;
  using Properties = Counted;
  using Error = function_ref<InFlightDiagnostic()>;
  static StringRef getOperationName() { return "host.counted"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  static LogicalResult setPropertiesFromAttr(Counted &, Attribute, Error) { return success(); }
  static Attribute getPropertiesAsAttr(MLIRContext *, const Counted &) { return {}; }
  static llvm::hash_code computePropertiesHash(const Counted &) { return {}; }
  static std::optional<Attribute> getInherentAttr(MLIRContext *, const Counted &, StringRef) { return {}; }
  static void setInherentAttr(Counted &, StringRef, Attribute) {}
  static void populateInherentAttrs(MLIRContext *, const Counted &, NamedAttrList &) {}
  static LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, Error) { return success(); }
};

struct HostDialect : Dialect {
  HostDialect(MLIRContext *context) : Dialect("host", context, TypeID::get<HostDialect>()) {
    addOperations<CountedOp>();
  }
  static StringRef getDialectNamespace() { return "host"; }
};

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "host", "1", [](DialectRegistry *registry) { registry->insert<HostDialect>(); }};
}

static bool threadsAgree() {
  const char *arguments[] = {"host", "--mlir-disable-threading"};
  registerMLIRContextCLOptions();
  llvm::cl::ParseCommandLineOptions(2, arguments);
  MLIRContext context;
  std::vector<Attribute> made[4];
  std::vector<std::thread> threads;
  for (auto &attributes : made)
    threads.emplace_back([&context, list = &attributes] {
      for (int i = 0; i < 200000; ++i)
        list->push_back(IntegerAttr::get(IndexType::get(&context), i));
    });
  for (std::thread &thread : threads)
    thread.join();
  return llvm::all_equal(made);
}

int main(int argc, char **argv) {
  if (argc == 2 && StringRef(argv[1]) == "--threads")
    return !threadsAgree();
  DialectRegistry registry;
  registry.insert<HostDialect>();
  return asMainReturnCode(MlirOptMain(argc, argv, "host", registry));
}
