// Decides which variable each name means, and how closures reach it.
#pragma once

#include <deque>
#include <vector>

#include "frontend/python/syntax/ast.h"
#include "ir/diagnostic.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace sorus::python {

struct Variable {
  StringRef name;
  /// A closure may see it change, so it lives in a cell. Any other variable is just a name for a node.
  bool in_cell = false;
  bool is_deleted = false;
  /// In the body of a class, a name that is not bound yet means the global.
  bool is_of_class = false;
};

/// The scopes of one statement of a module. Its own top level has no variables: names there are global.
class Scopes {
 public:
  /// Fails where a `global` or `nonlocal` declaration is wrong.
  Status Analyse(const Ast& root);

  /// The variable of a name, or of a parameter, function, class or alias that binds one. Null if global.
  Variable* Find(const Ast& node) const { return resolved_.lookup(&node); }
  /// Whether a name's variable belongs to the function that mentions it.
  bool IsLocal(const Ast& name) const { return Find(name) && !captured_.contains(&name); }
  /// The variables of a function, lambda, class or comprehension.
  ArrayRef<Variable*> VariablesOf(const Ast& owner) const { return owners_.lookup(&owner)->variables; }
  /// Those of all scopes.
  const std::deque<Variable>& variables() const { return variables_; }
  /// The variables outside cells that the code in a span binds.
  SmallVector<Variable*> BoundIn(Span span) const;

  /// The statement lies in a function that is not seen here, whose variables then count as global.
  bool is_nested = false;
  /// A `def` or a class evaluates its annotations, as by default before Python 3.14.
  bool evaluates_annotations = false;
  /// Every global name that the statement uses or binds, inside functions too.
  llvm::StringSet<> globals;
  /// Those that it reads outside any function.
  llvm::StringSet<> eager_reads;
  /// The global names that it binds, once for each place. A binding inside a function or a loop counts twice.
  std::vector<StringRef> bindings;

 private:
  struct Scope {
    const Ast* owner;
    Scope* parent;
    llvm::StringMap<Variable*> names;  // Null for a name that is declared global or nonlocal.
    llvm::StringSet<> nonlocals;
    SmallVector<Variable*> variables;
    int loops = 0;
  };
  struct Mention {
    const Ast* node;
    StringRef name;
    Scope* scope;
    const char* bound_at;  // The source position from which the name has its value. Null for a read.
    bool repeats;
  };

  void Visit(const Ast* node, Scope* scope);
  void VisitFunction(const Ast& node, const Ast& parameters, const Ast* body, Scope* scope);
  void VisitComprehension(const Ast& node, Scope* scope);
  void VisitTarget(const Ast* target, Scope* scope, const char* bound_at);
  void Bind(const Ast& node, StringRef name, Scope* scope, const char* bound_at, Scope* from = nullptr);
  Scope* Open(const Ast& owner, Scope* parent);
  void Resolve();

  std::deque<Scope> scopes_;
  std::deque<Variable> variables_;
  std::vector<Mention> mentions_;
  llvm::DenseMap<const Ast*, Scope*> owners_;
  llvm::DenseMap<const Ast*, Variable*> resolved_;
  llvm::DenseSet<const Ast*> captured_;
  std::vector<std::pair<const char*, Variable*>> stores_;  // In order of position.
  std::optional<Error> error_;
};

/// The name that an import binds: `np` for `import numpy as np`, and `os` for `import os.path`.
StringRef BoundName(const Ast& alias);

}  // namespace sorus::python
