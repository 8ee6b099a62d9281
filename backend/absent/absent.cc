// Takes the place of backend/kernels/ and backend/native/ in a library that only analyses and interprets.
#include "backend/builtin_kernels.h"
#include "backend/native/aot/library.h"

namespace sorus {
namespace {

Error NoNativeCode() { return kUnsupported("native code, in a build that has only the interpreter"); }

}  // namespace

SorusKernel FindBuiltinKernel(std::string_view /*name*/, DType /*result*/) { return nullptr; }

Result<std::unique_ptr<Executable>> CompileNative(const Module& /*module*/,
                                                  const NativeOptions& /*options*/) {
  return NoNativeCode();
}

Result<std::string> EmitNative(const Module& /*module*/, NativeFormat /*format*/,
                               const NativeOptions& /*options*/) {
  return NoNativeCode();
}

Result<LibraryParts> EmitLibrary(const Module& /*module*/, StringRef /*name*/,
                                 const NativeOptions& /*options*/) {
  return NoNativeCode();
}

}  // namespace sorus
