// What the global names of a piece of code stand for. A user's module and the prelude answer differently.
#pragma once

#include <deque>
#include <string>
#include <variant>

#include "frontend/python/syntax/ast.h"
#include "ir/diagnostic.h"
#include "ir/graph.h"

namespace sorus::python {

class Globals;
struct Variable;

/// A variable that code at the top of a module computes, or that some function rebinds.
struct GlobalCell {
  Node* cell;
  bool holds_module = false;  ///< Then the variable is that module's attribute of the same name.
};

/// A variable that is bound once, to an expression of constants, which each use repeats.
struct GlobalConstant {
  const Ast* value;
  Globals* home;
};

/// A class that has no mutable parts, or a live function, which each use gets by calling a graph.
struct GlobalClass {
  FuncGraph* maker;
};

/// A module of the library, such as "numpy".
struct LibraryModule {
  std::string path;
};

/// Globals* is another of the user's modules.
using Global = std::variant<Node*, GlobalCell, GlobalConstant, GlobalClass, LibraryModule, Globals*>;

class Globals {
 public:
  /// An error is kept for when the analysis reaches the name.
  virtual Result<Global> Resolve(StringRef name) = 0;
  /// What one alias of an import statement binds.
  virtual Result<Global> Import(const Ast& statement, const Ast& alias) = 0;
  /// Adds to the error for a name what may have been meant, among the globals and these variables.
  virtual Error Explain(const Error& error, StringRef /*name*/, const std::deque<Variable>& /*variables*/) {
    return error;
  }

 protected:
  ~Globals() = default;
};

}  // namespace sorus::python
