#include "Libraries.h"

#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;
using mlir::detail::EngineLibraries;
using sys::DynamicLibrary;
using Engine = mlir::ExecutionEngine;

/// A library that runs compiled code on threads of its own exports this.
static constexpr const char *kAwaitCodeFnName =
    "__mlir_execution_engine_await_code";
using AwaitCodeFn = bool (*)(uintptr_t begin, uintptr_t end);

/// Returns what to hand to the dynamic loader for `name`. A bare file name is
/// sought in the working directory, then beside the engine's own binary, where
/// it may carry a version, and is otherwise left to the loader's search. Paths
/// are made absolute so that gdb can find the symbol table.
static std::string findSharedLibrary(StringRef name) {
  namespace path = sys::path;
  SmallString<256> found(name);
  if (name.empty() || path::has_parent_path(name) || sys::fs::exists(name)) {
    (void)sys::fs::make_absolute(found);
    return found.str().str();
  }
  Dl_info self;
  if (dladdr(reinterpret_cast<void *>(&findSharedLibrary), &self)) {
    std::string version =
        formatv(".{0}.{1}", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
    for (const std::string &file :
         {name.str(), name.str() + version,
          (path::stem(name) + version + path::extension(name)).str()}) {
      found = path::parent_path(self.dli_fname);
      path::append(found, file);
      if (sys::fs::exists(found))
        return found.str().str();
    }
  }
  return name.str();
}

Error EngineLibraries::load(
    ArrayRef<StringRef> names, const Module &module,
    SmallVectorImpl<Engine::LibraryDestroyFn> &destroyFns) {
  for (StringRef name : names) {
    std::string reason;
    auto library = DynamicLibrary::getPermanentLibrary(
        findSharedLibrary(name).c_str(), &reason);
    if (!library.isValid())
      return createStringError("could not load the shared library '" + name +
                               "': " + reason);

    // Every GPU runtime has the same names, and another engine may have loaded
    // another one.
    for (const Function &f : module)
      if (f.isDeclaration() && f.getName().starts_with("mgpu"))
        if (void *own = library.getAddressOfSymbol(f.getName().str().c_str()))
          symbols.try_emplace(f.getName(), own);

    void *await = library.getAddressOfSymbol(kAwaitCodeFnName);
    if (await)
      awaitCodeFns.push_back(await);

    void *init = library.getAddressOfSymbol(Engine::kLibraryInitFnName);
    void *destroy = library.getAddressOfSymbol(Engine::kLibraryDestroyFnName);
    if (!init || !destroy)
      continue;
    // An init function may assert that its names are new, yet be listed twice.
    StringMap<void *> exported;
    reinterpret_cast<Engine::LibraryInitFn>(init)(exported);
    for (const auto &symbol : exported)
      symbols[symbol.getKey()] = symbol.getValue();
    // Its destroy function would wait for other engines' tasks too.
    if (!await)
      destroyFns.push_back(reinterpret_cast<Engine::LibraryDestroyFn>(destroy));
  }
  return Error::success();
}

bool EngineLibraries::lacksCallback(const Module &module) const {
  return any_of(module, [&](const Function &f) {
    return f.isDeclaration() && !f.use_empty() &&
           f.getName().starts_with("_mlir_ciface_") &&
           !symbols.contains(f.getName()) &&
           !DynamicLibrary::SearchForAddressOfSymbol(f.getName().str());
  });
}

bool EngineLibraries::awaitCode(
    ArrayRef<std::pair<uintptr_t, uintptr_t>> ranges) const {
  // An engine can reach a runtime that it did not list: through the process's
  // symbols, or through addresses that were registered with it.
  SmallVector<void *> fns(awaitCodeFns);
  fns.push_back(DynamicLibrary::SearchForAddressOfSymbol(kAwaitCodeFnName));
  std::string runtime = findSharedLibrary(Triple(LLVM_HOST_TRIPLE).isOSDarwin()
                                              ? "libmlir_async_runtime.dylib"
                                              : "libmlir_async_runtime.so");
  if (void *library = dlopen(runtime.c_str(), RTLD_LAZY | RTLD_NOLOAD))
    fns.push_back(dlsym(library, kAwaitCodeFnName));

  for (void *await : fns)
    for (auto [begin, end] : ranges)
      if (await && !reinterpret_cast<AwaitCodeFn>(await)(begin, end))
        return false;
  return true;
}

// cmake/helpers.cmake lists the helpers and links them, for the shared library.
#if __has_include("CompilerHelpers.inc")
#define HELPER(name) void helper##name() __asm__(#name);
#include "CompilerHelpers.inc"
#undef HELPER
#endif

void mlir::detail::defineCompilerHelpers(orc::LLJIT &jit) {
#if __has_include("CompilerHelpers.inc")
  orc::SymbolMap helpers;
#define HELPER(name)                                                           \
  helpers[jit.getExecutionSession().intern(#name)] = {                         \
      orc::ExecutorAddr::fromPtr(&helper##name), JITSymbolFlags::Exported};
#include "CompilerHelpers.inc"
#undef HELPER
  cantFail(jit.getProcessSymbolsJITDylib()->define(
      orc::absoluteSymbols(std::move(helpers))));
#endif
}
