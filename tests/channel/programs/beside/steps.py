"""steps.py PREFIX STEP...: take turns, twice over, with libraries from that environment that use an LLVM."""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_float, c_int32, c_size_t, c_void_p
from pathlib import Path

PREFIX = Path(sys.argv[1])
# Each driver must compile, and be that environment's.
os.environ.update(
    POCL_KERNEL_CACHE="0",
    MESA_SHADER_CACHE_DISABLE="true",
    OCL_ICD_VENDORS=f"{PREFIX}/etc/OpenCL/vendors",
    VK_DRIVER_FILES=f"{PREFIX}/share/vulkan/icd.d",
    __EGL_VENDOR_LIBRARY_DIRS=f"{PREFIX}/share/glvnd/egl_vendor.d",
    LIBGL_ALWAYS_SOFTWARE="1",
)


def library(name):
    return ctypes.CDLL(PREFIX / "lib" / name)


def make(function, *arguments):
    function.restype = c_void_p
    handle = c_void_p(function(*arguments))
    assert handle, function.__name__
    return handle


def mlir():
    import harness

    harness.check_square()


def native():
    """squares.cpp, as the program that embeds this Python or as a library of its own."""
    assert ctypes.CDLL(os.environ.get("SQUARES")).squares() == 144


def llvm():
    import llvm_jit

    llvm_jit.check_square(*PREFIX.glob("lib/libLLVM.so.19*"), ctypes.RTLD_GLOBAL)


def libclang():
    api = library("libclang.so.13")
    source = b"static_assert(sizeof(char) == 2);"
    unsaved = (c_void_p * 3)(*(ctypes.cast(text, c_void_p) for text in (b"a.cpp", source)), len(source))
    index = make(api.clang_createIndex, 0, 0)
    assert (
        api.clang_getNumDiagnostics(make(api.clang_parseTranslationUnit, index, b"a.cpp", None, 0, unsaved, 1, 0)) == 1
    )


def pocl():
    api, platform, device, value = library("libOpenCL.so.1"), c_void_p(), c_void_p(), c_int32(12)
    assert api.clGetPlatformIDs(1, byref(platform), None) == 0
    assert api.clGetDeviceIDs(platform, c_size_t(0xFFFFFFFF), 1, byref(device), None) == 0
    context = make(api.clCreateContext, None, 1, byref(device), None, None, None)
    source = c_char_p(b"kernel void square(global int *x) { *x *= *x; }")
    program = make(api.clCreateProgramWithSource, context, 1, byref(source), None, None)
    assert api.clBuildProgram(program, 0, None, None, None, None) == 0
    kernel, copy_host_pointer, size = make(api.clCreateKernel, program, b"square", None), c_size_t(32), c_size_t(4)
    buffer = make(api.clCreateBuffer, context, copy_host_pointer, size, byref(value), None)
    queue = make(api.clCreateCommandQueue, context, device, c_size_t(0), None)
    api.clSetKernelArg(kernel, 0, c_size_t(8), byref(buffer))
    api.clEnqueueTask(queue, kernel, 0, None, None)
    api.clEnqueueReadBuffer(queue, buffer, 1, c_size_t(0), size, byref(value), 0, None, None)
    assert value.value == 144


def lavapipe():
    """Makes a device with one queue. A structure is its type, then words."""
    api, instance, physical, device = library("libvulkan.so.1"), c_void_p(), c_void_p(), c_void_p()
    assert api.vkCreateInstance((c_size_t * 8)(1), None, byref(instance)) == 0
    assert api.vkEnumeratePhysicalDevices(instance, byref(c_int32(1)), byref(physical)) == 0
    priority = c_float(1)
    queue = (c_size_t * 5)(2, 0, 0, 1, ctypes.addressof(priority))
    assert (
        api.vkCreateDevice(physical, (c_size_t * 9)(3, 0, 1 << 32, ctypes.addressof(queue)), None, byref(device)) == 0
    )


def llvmpipe():
    """Draws a rectangle."""
    egl, gl, config, pixel = library("libEGL.so.1"), library("libOpenGL.so.0"), c_void_p(), (ctypes.c_uint8 * 4)()
    surfaceless, opengl_api, none, rgba, unsigned_byte = 0x31DD, 0x30A2, 0x3038, 0x1908, 0x1401
    pbuffer_for_opengl = (c_int32 * 7)(0x3033, 1, 0x3040, 8, 0x3024, 8, none)
    one_pixel = (c_int32 * 5)(0x3057, 1, 0x3056, 1, none)
    display = make(egl.eglGetPlatformDisplay, surfaceless, None, None)
    assert egl.eglInitialize(display, None, None)
    assert egl.eglBindAPI(opengl_api)
    assert egl.eglChooseConfig(display, pbuffer_for_opengl, byref(config), 1, byref(c_int32()))
    surface = make(egl.eglCreatePbufferSurface, display, config, one_pixel)
    assert egl.eglMakeCurrent(display, surface, surface, make(egl.eglCreateContext, display, config, None, None))
    gl.glColor3ub(10, 20, 30)
    gl.glRecti(-1, -1, 1, 1)
    gl.glReadPixels(0, 0, 1, 1, rgba, unsigned_byte, pixel)
    assert pixel[:3] == [10, 20, 30]


for step in 2 * sys.argv[2:]:
    globals()[step]()
mapped = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
print(*sorted({path for path in mapped if "/libLLVM.so" in path}), sep="\n")
