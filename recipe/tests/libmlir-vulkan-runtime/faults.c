// Preloaded between the runtime and the Vulkan loader, to spoil its calls.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define REAL(NAME) dlsym(dlopen(getenv("LOADER"), RTLD_LAZY), #NAME)

#if defined(NO_BARRIERS)
void vkCmdPipelineBarrier(void) {}

#elif defined(API)
// The validation layer takes the version from the instance, and the runtime from the device.
VkResult vkCreateInstance(VkInstanceCreateInfo *request, void *allocator, VkInstance *instance) {
  ((VkApplicationInfo *)request->pApplicationInfo)->apiVersion = API;
  return ((PFN_vkCreateInstance)REAL(vkCreateInstance))(request, allocator, instance);
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
  ((PFN_vkGetPhysicalDeviceProperties)REAL(vkGetPhysicalDeviceProperties))(device, properties);
  properties->apiVersion = API;
}

#else
// The call that brings this to zero fails.
int countdown;

// Every argument of these functions is passed as an integer.
typedef VkResult Function(long, long, long, long, long, long);
#define MAY_FAIL(NAME)                                                                                                 \
  VkResult NAME(long a, long b, long c, long d, long e, long f) {                                                      \
    return --countdown ? ((Function *)REAL(NAME))(a, b, c, d, e, f) : VK_ERROR_OUT_OF_DEVICE_MEMORY;                   \
  }
MAY_FAIL(vkAllocateCommandBuffers)
MAY_FAIL(vkAllocateDescriptorSets)
MAY_FAIL(vkAllocateMemory)
MAY_FAIL(vkBindBufferMemory)
MAY_FAIL(vkCreateBuffer)
MAY_FAIL(vkCreateCommandPool)
MAY_FAIL(vkCreateComputePipelines)
MAY_FAIL(vkCreateDescriptorPool)
MAY_FAIL(vkCreateDescriptorSetLayout)
MAY_FAIL(vkCreateDevice)
MAY_FAIL(vkCreatePipelineLayout)
MAY_FAIL(vkCreateQueryPool)
MAY_FAIL(vkCreateShaderModule)
MAY_FAIL(vkEndCommandBuffer)
MAY_FAIL(vkMapMemory)
MAY_FAIL(vkQueueSubmit)
#endif
