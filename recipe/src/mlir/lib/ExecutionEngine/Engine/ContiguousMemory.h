// Arm code reaches its data by offsets of at most 4 GB, but LLVM 21 maps each
// kind of section wherever the system has room. This keeps an object's sections
// in one mapping. It serves every processor, so that any machine can test it.

#ifndef MLIR_LIB_EXECUTIONENGINE_ENGINE_CONTIGUOUSMEMORY_H
#define MLIR_LIB_EXECUTIONENGINE_ENGINE_CONTIGUOUSMEMORY_H

#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Support/Process.h"

namespace mlir::detail {

class LLVM_LIBRARY_VISIBILITY ContiguousMemoryManager
    : public llvm::SectionMemoryManager {
public:
  /// A caller's own mapper decides where sections go.
  explicit ContiguousMemoryManager(MemoryMapper *mapper)
      : SectionMemoryManager(mapper), reserves(!mapper) {}

  bool needsToReserveAllocationSpace() override { return reserves; }

  void reserveAllocationSpace(uintptr_t codeSize, llvm::Align codeAlign,
                              uintptr_t constantSize, llvm::Align constantAlign,
                              uintptr_t dataSize,
                              llvm::Align dataAlign) override {
    unsigned page = llvm::sys::Process::getPageSizeEstimate();
    auto pages = [&](uintptr_t size, llvm::Align align) {
      return llvm::alignTo(size + align.value(), page);
    };
    codeSize = pages(codeSize, codeAlign);
    constantSize = pages(constantSize, constantAlign);
    dataSize = pages(dataSize, dataAlign);
    // The base class owns the mapping, as one writable section.
    auto start =
        reinterpret_cast<uintptr_t>(SectionMemoryManager::allocateDataSection(
            codeSize + constantSize + dataSize, page, 0, "", false));
    if (!start)
      return;
    code = {start, codeSize};
    constants = {start + codeSize, constantSize};
    data = {start + codeSize + constantSize, dataSize};
  }

  // The sizes leave out x86-64's table for calls from position-independent
  // code, so a section may not fit. The base class maps that one.
  uint8_t *allocateCodeSection(uintptr_t size, unsigned align, unsigned id,
                               llvm::StringRef name) override {
    if (uint8_t *section = code.take(size, align))
      return section;
    return SectionMemoryManager::allocateCodeSection(size, align, id, name);
  }

  uint8_t *allocateDataSection(uintptr_t size, unsigned align, unsigned id,
                               llvm::StringRef name, bool readOnly) override {
    if (uint8_t *section = (readOnly ? constants : data).take(size, align))
      return section;
    return SectionMemoryManager::allocateDataSection(size, align, id, name,
                                                     readOnly);
  }

  bool finalizeMemory(std::string *reason) override {
    using llvm::sys::Memory;
    // Making memory executable also clears the instruction cache.
    std::error_code problem = code.protect(Memory::MF_READ | Memory::MF_EXEC);
    if (!problem)
      problem = constants.protect(Memory::MF_READ);
    if (problem && reason)
      *reason = problem.message();
    return problem || SectionMemoryManager::finalizeMemory(reason);
  }

private:
  /// Whole pages, for the sections of one kind.
  struct Region {
    uint8_t *take(uintptr_t bytes, unsigned align) {
      uintptr_t section = llvm::alignTo(start + used, std::max(align, 16u));
      if (!start || section + bytes > start + size)
        return nullptr;
      used = section + bytes - start;
      return reinterpret_cast<uint8_t *>(section);
    }

    std::error_code protect(unsigned flags) {
      return llvm::sys::Memory::protectMappedMemory(
          {reinterpret_cast<void *>(start), size}, flags);
    }

    uintptr_t start = 0, size = 0, used = 0;
  };

  bool reserves;
  Region code, constants, data;
};

} // namespace mlir::detail

#endif
