//===- DebugOptions.cpp - --debug and --debug-only ------------------------===//
//
// A libLLVM without assertions has the switches behind LLVM_DEBUG, but no
// options that set them.
//
//===----------------------------------------------------------------------===//

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

static void showOnly(const std::string &latest);

static cl::opt<bool, /*ExternalStorage=*/true>
    showAll("debug", cl::desc("Print all of MLIR's debug output"),
            cl::location(DebugFlag), cl::Hidden);

static cl::list<std::string>
    shownTypes("debug-only", cl::value_desc("type,..."),
               cl::desc("Print the debug output of these DEBUG_TYPEs"),
               cl::CommaSeparated, cl::Hidden,
               cl::callback([](const std::string &type) { showOnly(type); }));

static void showOnly(const std::string &latest) {
  if (latest.empty())
    return;
  // The list has taken the latest value already.
  SmallVector<const char *> names;
  for (const std::string &name : shownTypes)
    names.push_back(name.c_str());
  setCurrentDebugTypes(names.data(), names.size());
  DebugFlag = true;
}
