//===- Imports.c - The C APIs of MLIR and LLVM, for a static link ---------===//
//
// Some builds, such as that of Rust's mlir-sys, link every libMLIR*.a and then
// LLVM's archives, and never name libMLIR-C. This object gives them each
// function of both C APIs as a jump into the shared libraries. So LLVM's
// archives supply nothing, and the process has one MLIR and one LLVM.
//
// It opens the library itself, because GNU ld lets no member of an archive ask
// for one, and rustc takes no linker script for an archive.
//
//===----------------------------------------------------------------------===//

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

// A jump leaves every argument where it is, whatever the function's type.
#if defined(__x86_64__)
#define JUMP(SLOT) "jmp *" SLOT "(%rip)\n"
#elif defined(__aarch64__)
#define JUMP(SLOT) "adrp x16, " SLOT "\nldr x16, [x16, :lo12:" SLOT "]\nbr x16\n"
#else
#error "JUMP is not written for this processor"
#endif

// Weak, so that a program may define one itself. Hidden, so that the shared
// libraries never call back.
#define IMPORT(NAME)                                                           \
  __attribute__((used)) static void *slot_##NAME;                              \
  __asm__(".pushsection .text\n.balign 4\n"                                    \
          ".weak " #NAME "\n.hidden " #NAME "\n.type " #NAME ", %function\n"   \
          #NAME ":\n" JUMP("slot_" #NAME) ".popsection\n");
#include "Imports.inc"
#undef IMPORT

static void absent(void) {
  fputs("error: " LIBRARY " or its LLVM lacks a function that this program "
        "called. Install the build that the program was linked with.\n",
        stderr);
  _exit(127);
}

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  return function ? function : (void *)absent;
}

// The lowest priority that a program may use: its constructors can call MLIR.
__attribute__((constructor(101))) static void fillSlots(void) {
  void *library = dlopen(LIBRARY, RTLD_LAZY);
  if (!library) {
    fprintf(stderr,
            "error: %s. Link with -Wl,-rpath,PREFIX/lib, or add that folder to "
            "LD_LIBRARY_PATH.\n",
            dlerror());
    _exit(127);
  }
#define IMPORT(NAME) slot_##NAME = find(library, #NAME);
#include "Imports.inc"
}
