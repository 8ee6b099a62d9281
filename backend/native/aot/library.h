// A program compiled ahead of time, as the parts that a C compiler makes a shared library of.
#pragma once

#include <string>

#include "backend/native/native.h"

namespace sorus {

struct LibraryParts {
  std::string header;
  /// C that defines what the header declares. The macro SORUS_DATA must name a file that holds `data`.
  std::string wrapper;
  std::string data;
  std::string object;
};

/// `name` starts each name that the header declares, and so must be a C identifier.
Result<LibraryParts> EmitLibrary(const Module& module, StringRef name, const NativeOptions& options = {});

}  // namespace sorus
