// The user's modules, and what their global names stand for.
//
// A name that is bound once, by an import, a plain `def` or `class`, or a constant, is resolved where it is
// used. Any other is a cell of one set-up function, which runs the statements that may affect those cells,
// and encloses all else.
#pragma once

#include <deque>
#include <list>

#include "frontend/python/globals.h"
#include "frontend/python/program.h"
#include "frontend/python/scopes.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::python {

class ModuleSet;

class UserModule final : public Globals {
 public:
  UserModule(ModuleSet& set, StringRef name, const Ast& tree) : set_(set), name_(name), tree_(tree) {}

  const Ast& tree() const { return tree_; }
  Status Index();
  Result<Global> Resolve(StringRef name) override;
  Result<Global> Import(const Ast& statement, const Ast& alias) override;
  Error Explain(const Error& error, StringRef name, const std::deque<Variable>& variables) override;

 private:
  friend ModuleSet;
  struct Statement {
    const Ast* syntax;
    Scopes scopes;
    FuncGraph* graph = nullptr;  // Of the statement, once it is known to be needed.
  };
  struct Binding {
    Statement* statement = nullptr;
    int count = 0;
    std::optional<Result<Global>> meaning;
    bool is_visiting = false;
  };

  Status Index(const Ast& statement);
  Result<Global> Interpret(StringRef name, Binding& binding);
  bool IsConstant(const Ast* expression);
  bool HasConstantDefaults(const Ast& function);
  bool HasPureDecorators(const Ast& definition);
  bool IsStatic(StringRef name);
  /// Whether running a statement may read or change a cell that is in use.
  bool Touches(const Statement& statement, llvm::DenseSet<const Statement*>& seen);

  ModuleSet& set_;
  std::string name_;
  const Ast& tree_;
  std::deque<Statement> statements_;
  llvm::StringMap<Binding> bindings_;
  std::vector<const Ast*> star_imports_;
  int suggestions_left_ = 20;  // Each looks at every name.
};

class ModuleSet {
 public:
  ModuleSet(Module& module, const LoadOptions& options)
      : module_(module), options_(options), setup_(module.NewFunction("__setup__")) {}

  Result<UserModule*> Add(StringRef name, const SourceFile& file);
  /// Lowers all that a function of the main module needs, and gives its graph.
  FuncGraph* Finish(UserModule& main, const Ast& entry);

 private:
  friend UserModule;
  struct Pending {
    UserModule* home;
    const UserModule::Statement* statement;
    FuncGraph* graph;
    bool is_definition;
  };

  Result<Global> FindModule(StringRef name);
  FuncGraph* Schedule(UserModule& home, const UserModule::Statement& statement, bool is_definition);
  Node* NewCell(StringRef name);
  void LowerPending();
  void RunStatements(UserModule& home, llvm::DenseSet<UserModule*>& started);

  Module& module_;
  const LoadOptions& options_;
  FuncGraph* setup_;
  llvm::BumpPtrAllocator arena_;
  std::list<UserModule> modules_;
  std::vector<Pending> graphs_;
  size_t lowered_ = 0;
};

}  // namespace sorus::python
