//===- Device.cpp - Open a device, and enable what kernels may need -------===//

#include "Device.h"

#include <algorithm>
#include <set>

using namespace mlir::vulkan;

namespace {

constexpr uint32_t kNewestApi = VK_API_VERSION_1_3, kNeverCore = UINT32_MAX;

/// The optional features that compute kernels use, as far as a device has them.
/// The members point to each other, so an object stays where it is.
struct Features {
  Features(vk::PhysicalDevice device, uint32_t api);
  Features(const Features &) = delete;
  std::map<uint32_t, Capability> capabilities() const;

  std::vector<const char *> extensions;
  void *chain = nullptr;
  bool spirv14 = false;
  vk::PhysicalDeviceFeatures core;
  vk::PhysicalDeviceSubgroupProperties subgroups;
  vk::PhysicalDevice16BitStorageFeatures storage16;
  vk::PhysicalDeviceVariablePointersFeatures pointers;
  vk::PhysicalDevice8BitStorageFeatures storage8;
  vk::PhysicalDeviceShaderFloat16Int8Features narrow;
  vk::PhysicalDeviceShaderAtomicInt64Features atomic64;
  vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroupTypes;
  vk::PhysicalDeviceScalarBlockLayoutFeatures scalarLayout;
  vk::PhysicalDeviceVulkanMemoryModelFeatures model;
  vk::PhysicalDeviceShaderIntegerDotProductFeatures dot;
  vk::PhysicalDeviceMaintenance4Features localSizeId;
  vk::PhysicalDeviceShaderSubgroupRotateFeaturesKHR rotate;
  vk::PhysicalDeviceShaderExpectAssumeFeaturesKHR assume;
  vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT atomicAdd;
  vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT atomicMore;
  vk::PhysicalDeviceCooperativeMatrixFeaturesKHR matrix;
  vk::PhysicalDeviceShaderBfloat16FeaturesKHR bf16;
};

Features::Features(vk::PhysicalDevice device, uint32_t api) {
  std::set<std::string> offered;
  for (const auto &extension : device.enumerateDeviceExtensionProperties())
    offered.insert(extension.extensionName.data());
  auto enable = [&](const char *extension, uint32_t coreSince) {
    if (api >= coreSince)
      return true;
    if (!offered.count(extension))
      return false;
    extensions.push_back(extension);
    return true;
  };
  auto ask = [&](auto &features, const char *extension, uint32_t coreSince) {
    if (enable(extension, coreSince))
      features.pNext = std::exchange(chain, &features);
  };
  const uint32_t v11 = VK_API_VERSION_1_1, v12 = VK_API_VERSION_1_2,
                 v13 = VK_API_VERSION_1_3;

  vk::PhysicalDeviceFeatures all = device.getFeatures();
  core.shaderFloat64 = all.shaderFloat64;
  core.shaderInt64 = all.shaderInt64;
  core.shaderInt16 = all.shaderInt16;
  enable("VK_KHR_storage_buffer_storage_class", v11);
  enable("VK_EXT_shader_subgroup_ballot", kNeverCore);
  enable("VK_EXT_shader_subgroup_vote", kNeverCore);
  // The rest is asked for through functions of Vulkan 1.1.
  if (api < v11)
    return;

  enable("VK_KHR_shader_float_controls", v12);
  enable("VK_KHR_shader_non_semantic_info", v13);
  spirv14 = enable("VK_KHR_spirv_1_4", v12);
  ask(storage16, "VK_KHR_16bit_storage", v11);
  ask(pointers, "VK_KHR_variable_pointers", v11);
  ask(storage8, "VK_KHR_8bit_storage", v12);
  ask(narrow, "VK_KHR_shader_float16_int8", v12);
  ask(atomic64, "VK_KHR_shader_atomic_int64", v12);
  ask(subgroupTypes, "VK_KHR_shader_subgroup_extended_types", v12);
  ask(scalarLayout, "VK_EXT_scalar_block_layout", v12);
  ask(model, "VK_KHR_vulkan_memory_model", v12);
  ask(dot, "VK_KHR_shader_integer_dot_product", v13);
  ask(localSizeId, "VK_KHR_maintenance4", v13);
  ask(rotate, "VK_KHR_shader_subgroup_rotate", kNeverCore);
  ask(assume, "VK_KHR_shader_expect_assume", kNeverCore);
  ask(atomicAdd, "VK_EXT_shader_atomic_float", kNeverCore);
  ask(atomicMore, "VK_EXT_shader_atomic_float2", kNeverCore);
  ask(matrix, "VK_KHR_cooperative_matrix", kNeverCore);
  ask(bf16, "VK_KHR_shader_bfloat16", kNeverCore);
  vk::PhysicalDeviceFeatures2 features({}, chain);
  device.getFeatures2(&features);
  vk::PhysicalDeviceProperties2 properties({}, &subgroups);
  device.getProperties2(&properties);

  // Without its device scope, the memory model forbids ordinary atomics.
  if (!model.vulkanMemoryModelDeviceScope)
    model.vulkanMemoryModel =
        model.vulkanMemoryModelAvailabilityVisibilityChains = false;
  matrix.cooperativeMatrixRobustBufferAccess = false;
}

std::map<uint32_t, Capability> Features::capabilities() const {
  std::map<uint32_t, Capability> all;
  auto add = [&](uint32_t number, const char *name, bool enabled) {
    all[number] = {name, enabled};
  };
  add(9, "Float16", narrow.shaderFloat16);
  add(10, "Float64", core.shaderFloat64);
  add(11, "Int64", core.shaderInt64);
  add(12, "Int64Atomics", atomic64.shaderBufferInt64Atomics);
  add(22, "Int16", core.shaderInt16);
  add(39, "Int8", narrow.shaderInt8);
  add(4433, "StorageBuffer16BitAccess", storage16.storageBuffer16BitAccess);
  add(4441, "VariablePointersStorageBuffer",
      pointers.variablePointersStorageBuffer);
  add(4442, "VariablePointers", pointers.variablePointers);
  add(4448, "StorageBuffer8BitAccess", storage8.storageBuffer8BitAccess);
  add(5116, "BFloat16TypeKHR", bf16.shaderBFloat16Type);
  add(5345, "VulkanMemoryModel", model.vulkanMemoryModel);
  add(5612, "AtomicFloat32MinMaxEXT",
      atomicMore.shaderBufferFloat32AtomicMinMax ||
          atomicMore.shaderSharedFloat32AtomicMinMax);
  add(5629, "ExpectAssumeKHR", assume.shaderExpectAssume);
  add(6019, "DotProduct", dot.shaderIntegerDotProduct);
  add(6022, "CooperativeMatrixKHR", matrix.cooperativeMatrix);
  add(6026, "GroupNonUniformRotateKHR", rotate.shaderSubgroupRotate);
  add(6033, "AtomicFloat32AddEXT",
      atomicAdd.shaderBufferFloat32AtomicAdd ||
          atomicAdd.shaderSharedFloat32AtomicAdd);
  add(6034, "AtomicFloat64AddEXT",
      atomicAdd.shaderBufferFloat64AtomicAdd ||
          atomicAdd.shaderSharedFloat64AtomicAdd);
  add(6095, "AtomicFloat16AddEXT",
      atomicMore.shaderBufferFloat16AtomicAdd ||
          atomicMore.shaderSharedFloat16AtomicAdd);
  // SPIR-V numbers these in the order of Vulkan's bits.
  uint32_t bit = 0;
  for (const char *name :
       {"GroupNonUniform", "GroupNonUniformVote", "GroupNonUniformArithmetic",
        "GroupNonUniformBallot", "GroupNonUniformShuffle",
        "GroupNonUniformShuffleRelative", "GroupNonUniformClustered",
        "GroupNonUniformQuad"}) {
    add(61 + bit, name, uint32_t(subgroups.supportedOperations) >> bit & 1);
    ++bit;
  }
  return all;
}

uint32_t newestSpirvOf(uint32_t api, const Features &features) {
  uint32_t minor = api >= VK_API_VERSION_1_3   ? 6
                   : api >= VK_API_VERSION_1_2 ? 5
                   : features.spirv14          ? 4
                   : api >= VK_API_VERSION_1_1 ? 3
                                               : 0;
  return 1 << 16 | minor << 8;
}

} // namespace

Device::Device() {
  vk::ApplicationInfo application("MLIR Vulkan runtime", 0, "mlir", 0,
                                  kNewestApi);
  instance = vk::createInstanceUnique(vk::InstanceCreateInfo({}, &application));
  std::vector<vk::PhysicalDevice> devices =
      instance->enumeratePhysicalDevices();
  if (devices.empty())
    throw std::runtime_error("there is no Vulkan driver with a device");
  vk::PhysicalDevice physical = devices.front();
  properties = physical.getProperties();
  memory = physical.getMemoryProperties();

  // A queue that cannot draw does not wait for the display's work.
  auto families = physical.getQueueFamilyProperties();
  auto rank = [](const vk::QueueFamilyProperties &family) {
    return std::pair(bool(family.queueFlags & vk::QueueFlagBits::eCompute),
                     !(family.queueFlags & vk::QueueFlagBits::eGraphics));
  };
  auto best = std::max_element(
      families.begin(), families.end(),
      [&](const auto &a, const auto &b) { return rank(a) < rank(b); });
  if (best == families.end() || !rank(*best).first)
    refuse("has no compute queue");
  queueFamily = best - families.begin();
  timestampBits = best->timestampValidBits;

  uint32_t api = std::min(properties.apiVersion, kNewestApi);
  Features features(physical, api);
  capabilities = features.capabilities();
  newestSpirv = newestSpirvOf(api, features);
  float priority = 1;
  vk::DeviceQueueCreateInfo queue({}, queueFamily, 1, &priority);
  handle = physical.createDeviceUnique(
      vk::DeviceCreateInfo()
          .setQueueCreateInfos(queue)
          .setPEnabledExtensionNames(features.extensions)
          .setPEnabledFeatures(&features.core)
          .setPNext(features.chain));
}

void Device::refuse(const std::string &reason) const {
  throw std::runtime_error(properties.deviceName.data() + (" " + reason));
}

void Device::checkLimit(const char *name, uint64_t need, uint64_t limit) const {
  if (need > limit)
    refuse("has a " + std::string(name) + " of " + std::to_string(limit) +
           ", and the launch needs " + std::to_string(need));
}
