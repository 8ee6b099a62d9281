#include "frontend/python/user_module.h"

#include "frontend/python/lower.h"
#include "frontend/python/parser.h"
#include "frontend/python/prelude.h"
#include "ir/blocks.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::python {
namespace {

using enum Syntax;

constexpr Diag<StringRef, std::string> kUnknownName{"unknown-name", "the name '{0}' is not defined{1}"};

/// A constant is written out again at each use, so a long one is computed once instead.
constexpr size_t kMaxConstantText = 200;

bool IsImport(const Ast* statement) { return statement->kind == kImport || statement->kind == kImportFrom; }

/// `if __name__ == "__main__":`
bool IsScriptGuard(const Ast& statement) {
  if (statement.kind != kIf || statement[0]->kind != kCompare || statement[0]->children.size() != 2)
    return false;
  const Ast &left = *(*statement[0])[0], &comparison = *(*statement[0])[1];
  return comparison.text == "==" && left.text == "__name__" && comparison[0]->text == "__main__";
}

/// Whether some call of `np.seterr` may ask for more than warnings, which would affect all later arithmetic.
bool MaySetErrorState(const Ast* syntax) {
  if (!syntax) return false;
  auto is_passive = [](const Ast* argument) {
    const Ast* mode = argument->kind == kKeyword ? (*argument)[0] : argument;
    return mode->kind == kString && llvm::is_contained({"ignore", "warn", "print"}, mode->text);
  };
  if (syntax->kind == kCall && (*syntax)[0]->text == "seterr")
    return !llvm::all_of(syntax->children.drop_front(), is_passive);
  return llvm::any_of(syntax->children, MaySetErrorState);
}

}  // namespace

Status UserModule::Index() {
  for (const Ast* statement : tree_.children) SORUS_CHECK(Index(*statement));
  return Ok();
}

Status UserModule::Index(const Ast& syntax) {
  // The module is imported, and an import that is only tried is taken to work.
  bool tries_imports = syntax.kind == kTry && llvm::any_of(syntax[0]->children, IsImport);
  if (tries_imports || IsScriptGuard(syntax)) {
    const Ast* block = syntax[tries_imports ? 0 : 2];
    for (const Ast* inner : block ? block->children : ArrayRef<const Ast*>()) SORUS_CHECK(Index(*inner));
    return Ok();
  }
  if (syntax.kind == kImportFrom && syntax[0]->text == "*") star_imports_.push_back(&syntax);
  Statement& statement = statements_.emplace_back();
  statement.syntax = &syntax;
  SORUS_CHECK(statement.scopes.Analyse(syntax));
  for (StringRef name : statement.scopes.bindings) {
    Binding& binding = bindings_[name];
    // Of several imports of one name, the last counts.
    if (!IsImport(&syntax) || !binding.statement || !IsImport(binding.statement->syntax)) ++binding.count;
    binding.statement = &statement;
  }
  return Ok();
}

Result<Global> UserModule::Import(const Ast& statement, const Ast& alias) {
  if (statement.kind == kImport) return set_.FindModule(alias[0] ? alias.text : BoundName(alias));
  SORUS_TRY(Global from,
            set_.FindModule(statement.text.ltrim('.').empty() ? alias.text : statement.text.ltrim('.')));
  if (statement.text.ltrim('.').empty()) return from;
  if (auto* const* sibling = std::get_if<Globals*>(&from)) {
    SORUS_TRY(Global imported, (*sibling)->Resolve(alias.text));
    // The importer keeps the value that the variable had then, so the two can share a cell only if it stays.
    auto& home = static_cast<UserModule&>(**sibling);
    if (std::holds_alternative<GlobalCell>(imported) && home.bindings_[alias.text].count > 1)
      return kUnsupported(Str("importing '", alias.text, "' by name from a module that rebinds it"));
    return imported;
  }
  std::string path = Str(std::get<LibraryModule>(from).path, '.', alias.text);
  return set_.module_.Const(Name{path});
}

Result<Global> UserModule::Resolve(StringRef name) {
  if (auto found = bindings_.find(name); found != bindings_.end() && found->second.statement) {
    Binding& binding = found->second;
    if (binding.is_visiting) return kUnknownName(name, "");
    llvm::SaveAndRestore visiting(binding.is_visiting, true);
    if (!binding.meaning) binding.meaning = Interpret(name, binding);
    return *binding.meaning;
  }
  for (const Ast* statement : llvm::reverse(star_imports_)) {
    SORUS_TRY(Global from, set_.FindModule(statement->text.ltrim('.')));
    const auto* library = std::get_if<LibraryModule>(&from);
    // NumPy leaves out the names that would hide these builtins.
    if (library && library->path == "numpy" &&
        llvm::is_contained({"abs", "bool", "max", "min", "round"}, name))
      continue;
    const Ast* none = nullptr;
    if (library ? PreludeDefines(Str(library->path, '.', name))
                : static_cast<UserModule*>(std::get<Globals*>(from))->bindings_.contains(name))
      return Import(*statement, Ast{kAlias, {}, name, none});
  }
  if (name == "__name__") return set_.module_.Const(StringRef(name_));
  if (IsBuiltin(name)) return set_.module_.Const(Name{Str("builtins.", name)});
  return star_imports_.empty() ? kUnknownName(name, "")
                               : kUnsupported(Str("the name '", name, "', if an import with * defines it"));
}

Error UserModule::Explain(const Error& error, StringRef name, const std::deque<Variable>& variables) {
  if (error->message != kUnknownName(name, "")->message || suggestions_left_ == 0) return error;
  --suggestions_left_;
  auto known = llvm::map_to_vector(variables, [](const Variable& each) { return StringRef(each.name); });
  for (const Statement& statement : statements_) llvm::append_range(known, statement.scopes.bindings);
  llvm::append_range(known, NamesInPrelude("builtins"));
  return kUnknownName(name, Suggestion(name, known));
}

bool UserModule::IsConstant(const Ast* expression) {
  if (!expression) return true;
  switch (expression->kind) {
    case kInt:
    case kFloat:
    case kImaginary:
    case kString:
    case kKeywordValue: return true;
    case kTuple:
    case kUnary:
    case kBinary:
      return expression->span.size() <= kMaxConstantText &&
             llvm::all_of(expression->children, [&](const Ast* part) { return IsConstant(part); });
    case kAttribute: {
      const Ast& owner = *(*expression)[0];
      auto found = bindings_.find(owner.text);
      return owner.kind == kName && found != bindings_.end() && found->second.count == 1 &&
             found->second.statement->syntax->kind == kImport &&
             IsPublicModule(owner.text == "np" ? "numpy" : owner.text);
    }
    case kName:
      return !bindings_.contains(expression->text) ? IsBuiltin(expression->text) : IsStatic(expression->text);
    default: return false;
  }
}

bool UserModule::HasConstantDefaults(const Ast& function) {
  return llvm::all_of(function[1]->children,
                      [&](const Ast* parameter) { return IsConstant((*parameter)[1]); });
}

bool UserModule::HasPureDecorators(const Ast& definition) {
  return llvm::all_of(definition[0]->children, [](const Ast* decorator) {
    StringRef name = (decorator->kind == kCall ? (*decorator)[0] : decorator)->text;
    return llvm::is_contained({"classmethod", "dataclass", "property", "setter", "staticmethod"}, name);
  });
}

/// Whether a name is bound once, by a statement that need not run.
bool UserModule::IsStatic(StringRef name) {
  Binding& binding = bindings_[name];
  if (binding.count != 1) return false;
  const Ast& syntax = *binding.statement->syntax;
  if (IsImport(&syntax)) return true;
  // A definition that leads back to itself is left to fail when it runs.
  llvm::SaveAndRestore hide(binding.count, 0);
  if (syntax.kind == kFunction || syntax.kind == kAsyncFunction)
    return syntax[0]->children.empty() && HasConstantDefaults(syntax);
  if (syntax.kind == kClass) {
    auto is_fixed = [&](const Ast* member) {
      if (member->kind == kFunction) return HasPureDecorators(*member) && HasConstantDefaults(*member);
      return member->kind == kPass ||
             ((member->kind == kExpression || member->kind == kAssign || member->kind == kAnnotatedAssign) &&
              IsConstant(member->children.back()));
    };
    return HasPureDecorators(syntax) && IsConstant(syntax[1]) && llvm::all_of(syntax[2]->children, is_fixed);
  }
  bool is_plain = (syntax.kind == kAssign && syntax.children.size() == 2) || syntax.kind == kAnnotatedAssign;
  return is_plain && syntax[0]->kind == kName && IsConstant(syntax.children.back());
}

Result<Global> UserModule::Interpret(StringRef name, Binding& binding) {
  const Ast& syntax = *binding.statement->syntax;
  if (!IsStatic(name)) return GlobalCell{set_.NewCell(name)};
  if (IsImport(&syntax))
    return Import(syntax, **llvm::find_if(syntax.children,
                                          [&](const Ast* alias) { return BoundName(*alias) == name; }));
  if (syntax.kind == kAssign || syntax.kind == kAnnotatedAssign)
    return GlobalConstant{syntax.children.back(), this};
  FuncGraph* graph = set_.Schedule(*this, *binding.statement, true);
  return syntax.kind == kClass ? Global(GlobalClass{graph}) : graph;
}

bool UserModule::Touches(const Statement& statement, llvm::DenseSet<const Statement*>& seen) {
  if (!seen.insert(&statement).second) return false;
  if (MaySetErrorState(statement.syntax)) return true;
  return llvm::any_of(statement.scopes.globals.keys(), [&](StringRef name) {
    auto found = bindings_.find(name);
    if (found == bindings_.end() || !found->second.statement) return false;
    const Binding& binding = found->second;
    if (binding.meaning && binding.meaning->ok() && std::holds_alternative<GlobalCell>(**binding.meaning))
      return true;
    const Ast& origin = *binding.statement->syntax;
    if (!IsImport(&origin))
      return binding.count > 1 ? llvm::any_of(statements_,
                                              [&](const Statement& other) {
                                                return llvm::is_contained(other.scopes.bindings, name) &&
                                                       Touches(other, seen);
                                              })
                               : Touches(*binding.statement, seen);
    // Anything may be done to a sibling that is in use.
    return llvm::any_of(set_.modules_,
                        [&](const UserModule& sibling) {
                          return origin.text.ltrim('.') == sibling.name_ ||
                                 llvm::any_of(origin.children,
                                              [&](const Ast* alias) { return alias->text == sibling.name_; });
                        }) &&
           (!set_.setup_->body().empty() || statement.syntax->kind == kAssign ||
            statement.syntax->kind == kAugmentedAssign);
  });
}

Result<UserModule*> ModuleSet::Add(StringRef name, const SourceFile& file) {
  SORUS_TRY(const Ast* tree, Parse(file.text, arena_));
  UserModule& added = modules_.emplace_back(*this, name, *tree);
  SORUS_CHECK(added.Index());
  return &added;
}

Result<Global> ModuleSet::FindModule(StringRef name) {
  if (IsPublicModule(name)) return LibraryModule{name.str()};
  for (UserModule& known : modules_)
    if (known.name_ == name) return &known;
  const SourceFile* file = options_.find_sibling ? options_.find_sibling(name) : nullptr;
  if (!file) return kUnsupported(Str("the module ", name));
  SORUS_TRY(UserModule * sibling, Add(name, *file));
  return sibling;
}

Node* ModuleSet::NewCell(StringRef name) {
  Apply* cell = module_.NewApply(module_.Const(Name{"core.make"}), module_.Const(StringRef("cell")), nullptr);
  cell->name = module_.Save(name);
  setup_->Insert(cell, setup_->body().empty() ? nullptr : &setup_->body().front());
  return cell;
}

FuncGraph* ModuleSet::Schedule(UserModule& home, const UserModule::Statement& statement, bool is_definition) {
  FuncGraph* graph = module_.NewFunction(is_definition ? statement.syntax->text : "__statement__", setup_);
  graph->location = module_.Locate(statement.syntax->span);
  graphs_.push_back({&home, &statement, graph, is_definition});
  return graph;
}

void ModuleSet::LowerPending() {
  while (lowered_ < graphs_.size()) {
    auto [home, statement, graph, is_definition] = graphs_[lowered_++];
    Lowerer lowerer(module_, *home, statement->scopes, options_.name_values);
    const Ast& syntax = *statement->syntax;
    !is_definition          ? lowerer.LowerStatement(syntax, graph)
    : syntax.kind == kClass ? lowerer.LowerValue(syntax, graph)
                            : lowerer.LowerFunction(syntax, graph);
  }
}

/// A sibling's statements run where it is first imported.
void ModuleSet::RunStatements(UserModule& home, llvm::DenseSet<UserModule*>& started) {
  if (!started.insert(&home).second) return;
  for (const UserModule::Statement& statement : home.statements_) {
    const Ast& syntax = *statement.syntax;
    for (UserModule& other : modules_)
      if (IsImport(&syntax) &&
          (syntax.text.ltrim('.') == other.name_ ||
           llvm::any_of(syntax.children, [&](const Ast* alias) { return alias->text == other.name_; })))
        RunStatements(other, started);
    if (statement.graph) setup_->Insert(module_.NewApply(statement.graph, {}, nullptr));
  }
}

FuncGraph* ModuleSet::Finish(UserModule& main, const Ast& entry) {
  Global callable = *main.Resolve(entry.text);
  // Lowering a statement may put more cells to use, which may make more statements matter.
  do {
    LowerPending();
    for (UserModule& home : modules_) {
      for (UserModule::Statement& statement : home.statements_) {
        const std::vector<StringRef>& bound = statement.scopes.bindings;
        if (statement.graph || IsImport(statement.syntax) || (bound.size() == 1 && home.IsStatic(bound[0])))
          continue;
        llvm::DenseSet<const UserModule::Statement*> seen;
        // A plain definition does nothing but bind its name.
        bool only_binds = statement.syntax->kind == kFunction && (*statement.syntax)[0]->children.empty();
        bool is_needed = only_binds ? home.bindings_[statement.syntax->text].meaning.has_value() &&
                                          !home.IsStatic(statement.syntax->text)
                                    : home.Touches(statement, seen);
        if (is_needed) statement.graph = Schedule(home, statement, false);
      }
    }
  } while (lowered_ < graphs_.size());

  const auto* in = std::get_if<GlobalCell>(&callable);
  if (!in && setup_->body().empty() &&
      llvm::all_of(graphs_, [](const Pending& each) { return each.is_definition; })) {
    for (const Pending& each : graphs_) each.graph->SetParent(nullptr);
    return cast<FuncGraph>(std::get<Node*>(callable));
  }
  llvm::DenseSet<UserModule*> started;
  for (UserModule& home : modules_) RunStatements(home, started);
  if (!in) return setup_->SetResult(std::get<Node*>(callable)), cast<FuncGraph>(setup_->result());
  Apply* value = module_.NewApply(module_.Const(&kTupleGetItem), {in->cell, module_.Int(0)}, nullptr);
  setup_->Insert(value);
  setup_->SetResult(value);
  return cast<FuncGraph>(*llvm::find_if(ReachableGraphs(setup_), [&](FuncGraph* graph) {
    return !graph->is_block() && graph->name == entry.text &&
           graph->location->span.data() == entry.span.data();
  }));
}

}  // namespace sorus::python
