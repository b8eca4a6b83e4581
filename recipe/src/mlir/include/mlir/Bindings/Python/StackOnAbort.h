// Prints the native stack when the process aborts. Include it once in a module.
//
// LLVM's own handlers would also take over SIGINT and SIGSEGV, so this one is
// for SIGABRT alone. An earlier handler, such as faulthandler's, runs after it.

#ifndef MLIR_BINDINGS_PYTHON_STACKONABORT_H
#define MLIR_BINDINGS_PYTHON_STACKONABORT_H

#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <unistd.h>

static struct sigaction earlierAbortAction;

static void printStackOnAbort(int) {
  // If the abort came from the allocator, printing can wait for its lock.
  alarm(60);
  llvm::sys::PrintStackTrace(llvm::errs());
  alarm(0);
  sigaction(SIGABRT, &earlierAbortAction, nullptr);
  raise(SIGABRT);
}

[[gnu::constructor]] static void watchForAborts() {
  struct sigaction action = {};
  action.sa_handler = printStackOnAbort;
  sigaction(SIGABRT, &action, &earlierAbortAction);
}

#endif // MLIR_BINDINGS_PYTHON_STACKONABORT_H
