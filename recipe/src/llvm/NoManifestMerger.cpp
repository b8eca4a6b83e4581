// Stands in for the one part of libLLVM that needs libxml2, and with it ICU.
// Its users ask isAvailable(), since LLVM can be configured without libxml2.

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/WindowsManifest/WindowsManifestMerger.h"

namespace llvm::windows_manifest {

bool isAvailable() { return false; }

char WindowsManifestError::ID;
WindowsManifestError::WindowsManifestError(const Twine &text)
    : Msg(text.str()) {}
void WindowsManifestError::log(raw_ostream &stream) const { stream << Msg; }

class WindowsManifestMerger::WindowsManifestMergerImpl {};
WindowsManifestMerger::WindowsManifestMerger() = default;
WindowsManifestMerger::~WindowsManifestMerger() = default;

Error WindowsManifestMerger::merge(MemoryBufferRef) {
  return make_error<WindowsManifestError>(
      "MLIR's libLLVM cannot merge Windows manifests");
}

std::unique_ptr<MemoryBuffer> WindowsManifestMerger::getMergedManifest() {
  return nullptr;
}

} // namespace llvm::windows_manifest
