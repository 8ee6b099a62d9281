// The frontend for Python source. It lowers only what the entry and the modules' top-level code can reach.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus::python {

struct LoadOptions {
  /// Empty chooses `main`, or the only function.
  std::string entry;
  /// Marks each assignment, so that the analysis reports the variable's type.
  bool name_values = false;
  /// Gives the file of a module that lies beside the first, or null.
  std::function<const SourceFile*(StringRef name)> find_sibling;
};

struct Program {
  /// If the modules' top-level code must run, the entry is nested in a set-up function, which runs that code
  /// and returns what to call.
  FuncGraph* entry;
  /// For each of the entry's parameters, the text of its annotation if that is a string, or `int`, `float` or
  /// `bool`.
  std::vector<Span> annotations;
};

/// Makes the entry, or the function around it, the module's root.
Result<Program> Load(const SourceFile& file, Module& module, const LoadOptions& options);

}  // namespace sorus::python
