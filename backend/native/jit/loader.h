// Puts object files in executable memory, linked against the run-time library and libm.
#pragma once

#include <memory>

#include "ir/diagnostic.h"
#include "runtime/call.h"

namespace sorus::native {

struct LoadedCode {
  std::shared_ptr<void> memory;
  Call::Entry entry;
};

Result<LoadedCode> Load(ArrayRef<std::string> objects);

}  // namespace sorus::native
