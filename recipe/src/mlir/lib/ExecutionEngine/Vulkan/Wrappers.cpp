//===- Wrappers.cpp - The C functions of the Vulkan runtime ---------------===//
//
// This folder takes the place of upstream's VulkanRuntime*.cpp, whose launches
// break the Vulkan specification. Compiled code sees the same functions.
//
//===----------------------------------------------------------------------===//

#include "../CheckedCalls.h"
#include "Device.h"
#include "mlir/ExecutionEngine/CRunnerUtils.h"

#include <cstdio>
#include <cstring>
#include <mutex>

using namespace mlir::vulkan;

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

struct Module {
  std::vector<uint32_t> code;
  std::mutex mutex;
  /// Compiled code asks for its kernel again at every launch.
  std::map<std::string, Kernel> kernels;
};

/// A stream owns its device, so that none is left to be destroyed at exit, when
/// the driver may be gone.
struct Stream {
  std::mutex mutex;
  std::optional<Device> device;

  Times run(const Kernel &kernel, const std::array<size_t, 3> &grid,
            const std::vector<Argument> &arguments) {
    std::lock_guard<std::mutex> lock(mutex);
    if (!device)
      device.emplace();
    try {
      return launch(*device, kernel, grid, arguments);
    } catch (const vk::DeviceLostError &) {
      device.reset();
      throw;
    }
  }
};

/// `params` points to the address of each memref, and then to its size.
std::vector<Argument> unpack(void **params, size_t count) {
  if (count % 2)
    throw std::runtime_error(
        "the arguments must be memrefs, lowered by gpu-to-llvm with "
        "use-bare-pointers-for-kernels and intersperse-sizes-for-kernels");
  std::vector<Argument> arguments;
  for (size_t i = 0; i < count; i += 2)
    arguments.push_back({*static_cast<char **>(params[i]),
                         *static_cast<size_t *>(params[i + 1])});
  return arguments;
}

/// In the words that upstream's tests look for.
void print(const Times &times) {
  if (times.kernel)
    std::printf("Compute shader execution time: %.3gus\n", *times.kernel);
  std::printf("Command buffer submit time: %lldus\nWait idle time: %lldus\n",
              times.submit, times.wait);
}

void fail(const std::string &reason) {
  std::fprintf(stderr, "Vulkan launch failed: %s\n", reason.c_str());
  CheckedCalls::fail(reason);
}

const char *explain(vk::Result code) {
  switch (code) {
  case vk::Result::eErrorOutOfHostMemory:
    return "the host is out of memory";
  case vk::Result::eErrorOutOfDeviceMemory:
    return "the device is out of memory";
  case vk::Result::eErrorDeviceLost:
    return "the device was lost";
  case vk::Result::eErrorIncompatibleDriver:
    return "there is no Vulkan driver";
  default:
    return "a call returned an error code";
  }
}

template <typename T, int Rank>
void fill(StridedMemRefType<T, Rank> &memref, T value) {
  if (std::count(memref.sizes, memref.sizes + Rank, 0) == 0)
    for (T &element : memref)
      element = value;
}

} // namespace

EXPORT Stream *mgpuStreamCreate() { return new Stream; }

EXPORT void mgpuStreamDestroy(Stream *stream) { delete stream; }

/// Every launch has waited for its kernel already.
EXPORT void mgpuStreamSynchronize(Stream *) {}

EXPORT Module *mgpuModuleLoad(const void *data, size_t bytes) {
  auto *module = new Module;
  module->code.resize(bytes / 4);
  std::copy_n(static_cast<const char *>(data), bytes / 4 * 4,
              reinterpret_cast<char *>(module->code.data()));
  return module;
}

EXPORT void mgpuModuleUnload(Module *module) { delete module; }

EXPORT Kernel *mgpuModuleGetFunction(Module *module, const char *name) {
  if (!module)
    return nullptr;
  std::lock_guard<std::mutex> lock(module->mutex);
  return &module->kernels.try_emplace(name, Kernel{module->code, name})
              .first->second;
}

/// The kernel's code fixes the size of a block, and its workgroup memory.
EXPORT void mgpuLaunchKernel(Kernel *kernel, size_t gridX, size_t gridY,
                             size_t gridZ, size_t /*blockX*/, size_t /*blockY*/,
                             size_t /*blockZ*/, size_t /*sharedMemory*/,
                             Stream *stream, void **params, void ** /*extra*/,
                             size_t count) try {
  if (!kernel)
    throw std::runtime_error("the kernel's module is not loaded: the program's "
                             "global constructors have not run");
  Stream own;
  Times times = (stream ? *stream : own)
                    .run(*kernel, {gridX, gridY, gridZ}, unpack(params, count));
  // A host that checks its calls owns the standard output.
  if (!CheckedCalls::get().active)
    print(times);
} catch (const vk::SystemError &error) {
  fail(explain(vk::Result(error.code().value())) + std::string(" (") +
       error.what() + ")");
} catch (const std::exception &error) {
  fail(error.what());
}

// For programs that test kernels.
#define FILL(RANK, NAME, TYPE)                                                 \
  EXPORT void _mlir_ciface_fillResource##RANK##D##NAME(                        \
      StridedMemRefType<TYPE, RANK> *memref, TYPE value) {                     \
    fill(*memref, value);                                                      \
  }
#define FILLS(NAME, TYPE)                                                      \
  FILL(1, NAME, TYPE) FILL(2, NAME, TYPE) FILL(3, NAME, TYPE)
FILLS(Float, float)
FILLS(Int, int32_t)
FILLS(Int8, int8_t)
