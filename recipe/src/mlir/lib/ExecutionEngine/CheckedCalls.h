//===- CheckedCalls.h - Tell the host that a GPU call failed ----*- C++ -*-===//
//
// A host brackets compiled code with mgpuBeginChecked and mgpuEndChecked, on the
// thread that runs it. Each GPU runtime has its own copy of all this.
//
//===----------------------------------------------------------------------===//

#ifndef MLIR_LIB_EXECUTIONENGINE_CHECKEDCALLS_H
#define MLIR_LIB_EXECUTIONENGINE_CHECKEDCALLS_H

#include <string>

struct __attribute__((visibility("hidden"))) CheckedCalls {
  static CheckedCalls &get() {
    static thread_local CheckedCalls calls;
    return calls;
  }

  /// Later failures usually follow from the first.
  static void fail(const std::string &reason) {
    if (get().failure.empty())
      get().failure = reason;
  }

  bool active = false;
  std::string failure;
};

extern "C" __attribute__((visibility("default"), used)) inline void
mgpuBeginChecked() {
  CheckedCalls::get().active = true;
  CheckedCalls::get().failure.clear();
}

/// The first failure since mgpuBeginChecked, or null.
extern "C" __attribute__((visibility("default"), used)) inline const char *
mgpuEndChecked() {
  CheckedCalls &calls = CheckedCalls::get();
  calls.active = false;
  return calls.failure.empty() ? nullptr : calls.failure.c_str();
}

#endif // MLIR_LIB_EXECUTIONENGINE_CHECKEDCALLS_H
