//===- Launch.cpp - Copy in, run one kernel, and copy back ----------------===//

#include "Device.h"

#include <algorithm>
#include <chrono>
#include <cstring>

using namespace mlir::vulkan;
using Access = vk::AccessFlagBits;
using Memory = vk::MemoryPropertyFlagBits;
using Stage = vk::PipelineStageFlagBits;
using Usage = vk::BufferUsageFlagBits;

namespace {

constexpr auto kStorage = vk::DescriptorType::eStorageBuffer;

/// A kernel reaches narrow elements through whole 32-bit words, and Vulkan has
/// no empty buffer.
vk::DeviceSize padded(size_t size) {
  return std::max<vk::DeviceSize>((size + 3) / 4 * 4, 4);
}

struct Buffer {
  /// Takes memory with the first of `wishes` that the device can grant.
  Buffer(const Device &device, vk::DeviceSize size, vk::BufferUsageFlags usage,
         std::initializer_list<vk::MemoryPropertyFlags> wishes) {
    handle = device.handle->createBufferUnique(
        {{}, size, usage | Usage::eTransferSrc | Usage::eTransferDst});
    auto needs = device.handle->getBufferMemoryRequirements(*handle);
    for (vk::MemoryPropertyFlags wish : wishes)
      for (uint32_t i = 0; i < device.memory.memoryTypeCount; ++i) {
        const vk::MemoryType &type = device.memory.memoryTypes[i];
        if (needs.memoryTypeBits >> i & 1 &&
            (type.propertyFlags & wish) == wish &&
            needs.size <= device.memory.memoryHeaps[type.heapIndex].size) {
          memory = device.handle->allocateMemoryUnique({needs.size, i});
          device.handle->bindBufferMemory(*handle, *memory, 0);
          return;
        }
      }
    throw vk::OutOfDeviceMemoryError("no heap is large enough for a buffer");
  }

  vk::UniqueDeviceMemory memory;
  vk::UniqueBuffer handle;
};

/// The device's copy of some host memory, and the buffer that carries it there
/// and back. Vulkan guarantees that the last wish of each can be met.
struct Mirror {
  static constexpr auto kShared = Memory::eHostVisible | Memory::eHostCoherent;

  Mirror(const Device &device, Argument host)
      : host(host), size(padded(host.size)),
        staging(device, size, {}, {kShared | Memory::eHostCached, kShared}),
        storage(device, size, Usage::eStorageBuffer, {Memory::eDeviceLocal}),
        mapped(static_cast<char *>(
            device.handle->mapMemory(*staging.memory, 0, size))) {
    std::fill(std::copy_n(host.data, host.size, mapped), mapped + size, 0);
  }

  Argument host;
  vk::DeviceSize size;
  Buffer staging, storage;
  char *mapped;
};

/// By their host addresses. An argument that is passed twice has one mirror.
using Mirrors = std::map<char *, Mirror>;

Mirrors mirror(const Device &device, std::vector<Argument> arguments) {
  std::sort(arguments.begin(), arguments.end(),
            [](Argument a, Argument b) { return a.size > b.size; });
  Mirrors mirrors;
  for (Argument argument : arguments)
    mirrors.try_emplace(argument.data, device, argument);
  return mirrors;
}

/// Only what the kernel changed: the rest may be a constant, in memory that
/// cannot be written.
void writeBack(const Mirrors &mirrors) {
  std::vector<const Mirror *> changed;
  for (const auto &[data, mirror] : mirrors) {
    if (std::equal(data, data + mirror.host.size, mirror.mapped))
      continue;
    if (!changed.empty() &&
        data < changed.back()->host.data + changed.back()->host.size)
      throw std::runtime_error("the kernel wrote two arguments that overlap");
    changed.push_back(&mirror);
  }
  for (const Mirror *mirror : changed)
    std::memcpy(mirror->host.data, mirror->mapped, mirror->host.size);
}

/// A kernel, ready to be dispatched on its buffers.
struct Pipeline {
  Pipeline(vk::Device device, const Kernel &kernel,
           const std::vector<vk::DescriptorBufferInfo> &buffers) {
    const auto compute = vk::ShaderStageFlagBits::eCompute;
    std::vector<vk::DescriptorSetLayoutBinding> bindings;
    for (uint32_t i = 0; i < buffers.size(); ++i)
      bindings.emplace_back(i, kStorage, 1, compute);
    setLayout = device.createDescriptorSetLayoutUnique({{}, bindings});
    layout = device.createPipelineLayoutUnique({{}, *setLayout});
    auto shader = device.createShaderModuleUnique({{}, kernel.code});
    vk::PipelineShaderStageCreateInfo stage({}, compute, *shader,
                                            kernel.name.c_str());
    handle = device.createComputePipelineUnique({}, {{}, stage, *layout}).value;

    vk::DescriptorPoolSize room(kStorage, std::max<size_t>(buffers.size(), 1));
    pool = device.createDescriptorPoolUnique({{}, 1, room});
    set = device.allocateDescriptorSets({*pool, *setLayout}).front();
    for (uint32_t i = 0; i < buffers.size(); ++i)
      device.updateDescriptorSets(
          vk::WriteDescriptorSet(set, i, 0, kStorage, {}, buffers[i]), {});
  }

  vk::UniqueDescriptorSetLayout setLayout;
  vk::UniquePipelineLayout layout;
  vk::UniquePipeline handle;
  vk::UniqueDescriptorPool pool;
  vk::DescriptorSet set; // the pool owns it
};

void record(vk::CommandBuffer commands, const Pipeline &pipeline,
            const std::array<size_t, 3> &grid, const Mirrors &mirrors,
            vk::QueryPool clock) {
  auto barrier = [&](Stage from, Access written, Stage to,
                     vk::AccessFlags used) {
    commands.pipelineBarrier(from, to, {}, vk::MemoryBarrier(written, used), {},
                             {});
  };
  auto copy = [&](Buffer Mirror::*from, Buffer Mirror::*to) {
    for (const auto &[data, mirror] : mirrors)
      commands.copyBuffer(*(mirror.*from).handle, *(mirror.*to).handle,
                          vk::BufferCopy(0, 0, mirror.size));
  };
  commands.begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  // The submission itself makes the host's writes visible.
  copy(&Mirror::staging, &Mirror::storage);
  barrier(Stage::eTransfer, Access::eTransferWrite, Stage::eComputeShader,
          Access::eShaderRead | Access::eShaderWrite);
  commands.bindPipeline(vk::PipelineBindPoint::eCompute, *pipeline.handle);
  commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, *pipeline.layout,
                              0, pipeline.set, {});
  if (clock) {
    commands.resetQueryPool(clock, 0, 2);
    commands.writeTimestamp(Stage::eBottomOfPipe, clock, 0);
  }
  commands.dispatch(grid[0], grid[1], grid[2]);
  if (clock)
    commands.writeTimestamp(Stage::eBottomOfPipe, clock, 1);
  barrier(Stage::eComputeShader, Access::eShaderWrite, Stage::eTransfer,
          Access::eTransferRead);
  copy(&Mirror::storage, &Mirror::staging);
  barrier(Stage::eTransfer, Access::eTransferWrite, Stage::eHost,
          Access::eHostRead);
  commands.end();
}

double microsecondsOn(const Device &device, vk::QueryPool clock) {
  using Flag = vk::QueryResultFlagBits;
  auto ticks = device.handle->getQueryPoolResult<std::array<uint64_t, 2>>(
      clock, 0, 2, sizeof(uint64_t), Flag::e64 | Flag::eWait);
  uint64_t valid = UINT64_MAX >> (64 - device.timestampBits);
  return ((ticks.value[1] - ticks.value[0]) & valid) * 1e-3 *
         device.properties.limits.timestampPeriod;
}

} // namespace

Times mlir::vulkan::launch(const Device &device, const Kernel &kernel,
                           const std::array<size_t, 3> &grid,
                           const std::vector<Argument> &arguments) {
  const vk::PhysicalDeviceLimits &limits = device.properties.limits;
  for (int axis = 0; axis < 3; ++axis)
    device.checkLimit("maxComputeWorkGroupCount", grid[axis],
                      limits.maxComputeWorkGroupCount[axis]);
  device.checkLimit("maxPerStageDescriptorStorageBuffers", arguments.size(),
                    limits.maxPerStageDescriptorStorageBuffers);
  for (Argument argument : arguments)
    device.checkLimit("maxStorageBufferRange", argument.size,
                      limits.maxStorageBufferRange / 4 * 4);
  checkKernel(device, kernel);

  vk::Device handle = *device.handle;
  Mirrors mirrors = mirror(device, arguments);
  std::vector<vk::DescriptorBufferInfo> buffers;
  for (auto [data, size] : arguments)
    buffers.emplace_back(*mirrors.at(data).storage.handle, 0, padded(size));
  Pipeline pipeline(handle, kernel, buffers);
  vk::UniqueQueryPool clock;
  if (device.timestampBits)
    clock = handle.createQueryPoolUnique({{}, vk::QueryType::eTimestamp, 2});
  auto pool = handle.createCommandPoolUnique({{}, device.queueFamily});
  auto commands = handle.allocateCommandBuffers(
      {*pool, vk::CommandBufferLevel::ePrimary, 1});
  record(commands.front(), pipeline, grid, mirrors, *clock);

  vk::Queue queue = handle.getQueue(device.queueFamily, 0);
  auto start = std::chrono::steady_clock::now();
  queue.submit(vk::SubmitInfo().setCommandBuffers(commands));
  auto submitted = std::chrono::steady_clock::now();
  queue.waitIdle();
  auto done = std::chrono::steady_clock::now();

  const std::chrono::microseconds unit(1);
  Times times{{}, (submitted - start) / unit, (done - submitted) / unit};
  if (clock)
    times.kernel = microsecondsOn(device, *clock);
  writeBack(mirrors);
  return times;
}
