// The user's modules, and what their global names stand for.
//
// A name that is bound once, by an import, a plain `def` or `class`, or a constant, is resolved where it is
// used. Any other is a cell of one set-up function, which runs the modules' statements and encloses all else.
//
// A statement is required if it may affect a cell that the entry uses, or is there for its effect, as a
// `print` or an `assert` is. Any other only defines what nothing uses. It runs too, since it may raise, but
// if it is unsupported it is left out.
#pragma once

#include <deque>
#include <list>

#include "frontend/python/lowering/globals.h"
#include "frontend/python/lowering/scopes.h"
#include "frontend/python/program.h"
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
    FuncGraph* graph = nullptr;  // Of the statement, once it is known to run.
    bool is_required = false;
  };
  struct Binding {
    Statement* statement = nullptr;
    int count = 0;
    std::optional<Result<Global>> meaning;
    std::optional<bool> is_static;
    bool is_visiting = false;
  };

  Status Index(const Ast& statement);
  void NoteBinding(StringRef name, Statement& statement);
  /// False only for an import that may fail.
  bool CanImport(const Ast& statement);
  /// The last `import *` after this place that binds a name, or null.
  Result<const Ast*> StarImportOf(StringRef name, const char* after);
  /// "numpy" for `np`. Empty unless an import binds the name.
  std::string ImportedPath(StringRef name) const;
  Result<Global> Interpret(StringRef name, Binding& binding);
  bool IsConstant(const Ast* expression);
  bool HasConstantDefaults(const Ast& function);
  bool HasPureDecorators(const Ast& definition);
  bool IsStatic(StringRef name);
  bool IsStatic(const Ast& syntax);
  /// Whether running a statement may read or change a cell that is in use.
  bool Touches(const Statement& statement, llvm::DenseSet<const Statement*>& seen);
  bool IsForEffect(const Statement& statement);
  /// Whether the code that a name leads to mentions an effect.
  bool LeadsToEffect(StringRef name, llvm::StringSet<>& seen);
  bool IsRequired(const Statement& statement);
  /// Whether a statement that is not required has anything to do.
  bool IsWorthRunning(const Statement& statement);
  bool BindsOnlyStatically(const Statement& statement);

  ModuleSet& set_;
  std::string name_;
  const Ast& tree_;
  std::deque<Statement> statements_;
  llvm::StringMap<Binding> bindings_;
  std::vector<const Ast*> star_imports_;
  llvm::StringSet<> read_so_far_;  // By the statements that have been indexed, outside their functions.
  llvm::StringSet<> effectless_;   // Names that are known to lead to no effect.
  bool is_used_ = false;           // Some name of it has been resolved.
  int suggestions_left_ = 20;      // Each looks at every name.
};

class ModuleSet {
 public:
  ModuleSet(Module& module, const LoadOptions& options)
      : module_(module), options_(options), setup_(module.NewFunction("__setup__")) {}

  Result<UserModule*> Add(StringRef name, const SourceFile& file);
  /// Lowers all that a function of the main module needs, and gives its graph.
  Result<FuncGraph*> Finish(UserModule& main, const Ast& entry);

 private:
  friend UserModule;
  using StatementTest = bool (UserModule::*)(const UserModule::Statement&);
  struct Pending {
    UserModule* home;
    const UserModule::Statement* statement;
    FuncGraph* graph;
    bool is_definition;
  };

  Result<Global> FindModule(StringRef name);
  FuncGraph* Schedule(UserModule& home, const UserModule::Statement& statement, bool is_definition);
  Node* NewCell(StringRef name);
  void LoadSiblings();
  /// Schedules and lowers the statements that pass a test, until that brings no more.
  void ScheduleAll(bool are_required, StatementTest test);
  /// Emits a call of a statement that is not required.
  void Attempt(UserModule& home, const UserModule::Statement& statement);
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
