// The native back end, which compiles a typed module to machine code. docs/native.md says how.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backend/executable.h"
#include "ir/module.h"

namespace sorus {

struct NativeOptions {
  std::string cpu;  ///< LLVM's name for a processor, such as "x86-64-v3". Empty for this machine's.
};

/// Takes a verified, typed module, whose first root is the entry. It and its context must outlive the result.
Result<std::unique_ptr<Executable>> CompileNative(const Module& module, const NativeOptions& options = {});

enum class NativeFormat : uint8_t { kLlvm, kAssembly, kObject };

/// The code that CompileNative would run. An object file needs only sorus_runtime, sorus_kernels and libm.
Result<std::string> EmitNative(const Module& module, NativeFormat format, const NativeOptions& options = {});

}  // namespace sorus
