//===- Kernel.cpp - Compare what a kernel declares with the device --------===//
//
// A driver trusts its SPIR-V: given a kernel that it cannot run, it may crash
// or compute anything.
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <cstring>

using namespace mlir::vulkan;

// Numbers from the SPIR-V specification.
static constexpr uint32_t kMagic = 0x07230203, kHeaderWords = 5,
                          kOpEntryPoint = 15, kOpExecutionMode = 16,
                          kOpCapability = 17, kGLCompute = 5, kLocalSize = 17;

static std::string spell(uint32_t version) {
  return std::to_string(version >> 16) + "." +
         std::to_string(version >> 8 & 0xff);
}

static void checkBlock(const Device &device, const uint32_t *sizes) {
  const vk::PhysicalDeviceLimits &limits = device.properties.limits;
  for (int axis = 0; axis < 3; ++axis)
    device.checkLimit("maxComputeWorkGroupSize", sizes[axis],
                      limits.maxComputeWorkGroupSize[axis]);
  device.checkLimit("maxComputeWorkGroupInvocations",
                    uint64_t(sizes[0]) * sizes[1] * sizes[2],
                    limits.maxComputeWorkGroupInvocations);
}

void mlir::vulkan::checkKernel(const Device &device, const Kernel &kernel) {
  const std::vector<uint32_t> &code = kernel.code;
  if (code.size() < kHeaderWords || code[0] != kMagic)
    throw std::runtime_error("the module is not SPIR-V");
  if (code[1] > device.newestSpirv)
    device.refuse("takes SPIR-V up to " + spell(device.newestSpirv) +
                  ", and the module has " + spell(code[1]));

  std::optional<uint32_t> entry;
  for (size_t at = kHeaderWords, words; at < code.size(); at += words) {
    uint32_t opcode = code[at] & 0xffff;
    words = code[at] >> 16;
    if (words == 0 || words > code.size() - at)
      throw std::runtime_error("the module's SPIR-V is damaged");
    const uint32_t *operands = code.data() + at + 1;

    if (opcode == kOpCapability && words == 2) {
      auto found = device.capabilities.find(operands[0]);
      if (found != device.capabilities.end() && !found->second.enabled)
        device.refuse(std::string("lacks the SPIR-V capability ") +
                      found->second.name);
    } else if (opcode == kOpEntryPoint && words > 3) {
      auto *name = reinterpret_cast<const char *>(operands + 2);
      if (operands[0] == kGLCompute &&
          kernel.name == std::string(name, strnlen(name, 4 * (words - 3))))
        entry = operands[1];
    } else if (opcode == kOpExecutionMode && words == 6) {
      if (operands[0] == entry && operands[1] == kLocalSize)
        checkBlock(device, operands + 2);
    }
  }
  if (!entry)
    throw std::runtime_error("the module has no GLCompute entry point named '" +
                             kernel.name + "'");
}
