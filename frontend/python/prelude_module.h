// The embedded files of the prelude, and what their names stand for.
//
// A file is a module, and a folder with an __init__.py is a package. A top folder without one only groups
// modules, so stdlib/math.py is "math". A module exports what it defines, and a package also what its
// __init__.py imports from within the package. Imports are relative, and have the form `from ... import`.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "llvm/ADT/StringMap.h"

namespace sorus::python {

class PreludeModule {
 public:
  struct Export {
    const PreludeModule* home = nullptr;
    StringRef text;
    /// The name under which its package exports it, if one does: "numpy.sum", not "numpy._core.reduce.sum".
    std::string path;
  };

  PreludeModule(StringRef name, StringRef file, StringRef text) : name_(name), file_(file), text_(text) {}

  static const PreludeModule* Find(StringRef name);
  static std::optional<Export> FindExport(StringRef path);
  static std::vector<StringRef> Names();

  StringRef name() const { return name_; }
  /// The path of what a global name of this module stands for, or "".
  std::string Resolve(StringRef global) const;
  /// The exports that do not start with an underscore, sorted.
  std::vector<StringRef> PublicNames() const;

 private:
  /// Has either the text of a definition or the path that it imports.
  struct Binding {
    StringRef text;
    std::string imported;
    bool is_exported = false;
  };

  /// The file is scanned at the first call.
  const llvm::StringMap<Binding>& bindings() const;
  void Scan() const;
  void Bind(StringRef heading, StringRef statement) const;
  void BindImports(StringRef statement) const;

  StringRef name_;
  StringRef file_;
  StringRef text_;
  mutable std::once_flag scanned_;
  mutable llvm::StringMap<Binding> bindings_;
};

}  // namespace sorus::python
