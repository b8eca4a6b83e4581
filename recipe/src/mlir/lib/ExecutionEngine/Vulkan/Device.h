//===- Device.h - The Vulkan device that runs kernels -----------*- C++ -*-===//
//
// Inside this runtime a failure is an exception, which destroys every Vulkan
// object on its way to the C functions in Wrappers.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef MLIR_LIB_EXECUTIONENGINE_VULKAN_DEVICE_H
#define MLIR_LIB_EXECUTIONENGINE_VULKAN_DEVICE_H

// Its names for error codes need a newer libstdc++ than old systems have.
#define VULKAN_HPP_NO_TO_STRING
#include <vulkan/vulkan.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlir::vulkan {

/// A SPIR-V capability that not every device has.
struct Capability {
  const char *name;
  bool enabled;
};

/// The loader's first device, with all that it offers to compute kernels.
struct Device {
  Device();

  /// Throws if `need` is above `limit`. Drivers do not check their limits, and
  /// past them may leave results unwritten.
  void checkLimit(const char *name, uint64_t need, uint64_t limit) const;
  /// Throws an exception whose message is the device's name and `reason`.
  [[noreturn]] void refuse(const std::string &reason) const;

  vk::UniqueInstance instance;
  vk::UniqueDevice handle;
  vk::PhysicalDeviceProperties properties;
  vk::PhysicalDeviceMemoryProperties memory;
  uint32_t queueFamily;
  uint32_t timestampBits;
  /// As in the second word of a SPIR-V module.
  uint32_t newestSpirv;
  /// By their numbers in SPIR-V.
  std::map<uint32_t, Capability> capabilities;
};

struct Kernel {
  const std::vector<uint32_t> &code;
  std::string name;
};

/// The host's memory for one argument.
struct Argument {
  char *data;
  size_t size;
};

/// In microseconds.
struct Times {
  std::optional<double> kernel;
  long long submit, wait;
};

/// Throws unless `device` can run `kernel`, as far as its preamble tells.
void checkKernel(const Device &device, const Kernel &kernel);

/// Runs `kernel` with `arguments` as the storage buffers of descriptor set 0,
/// and waits. If it throws, the arguments are unchanged.
Times launch(const Device &device, const Kernel &kernel,
             const std::array<size_t, 3> &grid,
             const std::vector<Argument> &arguments);

} // namespace mlir::vulkan

#endif // MLIR_LIB_EXECUTIONENGINE_VULKAN_DEVICE_H
