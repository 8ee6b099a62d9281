#include "frontend/python/user_module.h"

#include "frontend/python/lowering/lower.h"
#include "frontend/python/prelude.h"
#include "frontend/python/syntax/parser.h"
#include "frontend/python/top_level.h"
#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::python {
namespace {

using enum Syntax;

constexpr Diag<StringRef, std::string> kUnknownName{"unknown-name", "the name '{0}' is not defined{1}",
                                                    "NameError"};

constexpr const Ast* kNoChild = nullptr;

/// A constant is written out again at each use, so a long one is computed once instead.
constexpr size_t kMaxConstantText = 200;

/// The modules that an import statement names.
SmallVector<StringRef> ModulesOf(const Ast& statement) {
  if (StringRef from = statement.text.ltrim('.'); !from.empty()) return {from};
  return llvm::map_to_vector(statement.children, [](const Ast* alias) { return alias->text; });
}

bool IsListOfStrings(const Ast& node) {
  return (node.kind == kList || node.kind == kTuple) &&
         llvm::all_of(node.children, [](const Ast* item) { return item->kind == kString; });
}

const Ast& AliasOf(const Ast& statement, StringRef name) {
  return **llvm::find_if(statement.children, [&](const Ast* alias) { return BoundName(*alias) == name; });
}

std::string PathOf(const Ast& statement, StringRef name) {
  const Ast& alias = AliasOf(statement, name);
  if (statement.kind == kImportFrom) return Str(statement.text, '.', alias.text);
  return (alias[0] ? alias.text : name).str();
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
  CheckStack();
  // Lifts out the branch that will run: a script guard's `else`, since the module counts as imported, or all
  // but the handlers of a `try` whose imports succeed.
  bool tries_imports = syntax.kind == kTry && llvm::any_of(syntax[0]->children, IsImport) &&
                       llvm::all_of(syntax[0]->children, [&](const Ast* inner) { return CanImport(*inner); });
  if (tries_imports || IsScriptGuard(syntax)) {
    for (const Ast* block : tries_imports ? syntax.children.take_front(3) : syntax.children.take_back())
      for (const Ast* inner : block ? block->children : ArrayRef<const Ast*>()) SORUS_CHECK(Index(*inner));
    return Ok();
  }
  if (syntax.kind == kImportFrom && syntax[0]->text == "*") star_imports_.push_back(&syntax);
  Statement& statement = statements_.emplace_back();
  statement.syntax = &syntax;
  SORUS_CHECK(statement.scopes.Analyse(syntax));
  read_so_far_.insert_range(statement.scopes.eager_reads.keys());
  for (StringRef name : statement.scopes.bindings) NoteBinding(name, statement);
  return Ok();
}

void UserModule::NoteBinding(StringRef name, Statement& statement) {
  Binding& binding = bindings_[name];
  bool is_read = read_so_far_.contains(name);
  // A read before the first binding meant a builtin or nothing, which counts as a binding too.
  if (!binding.statement && is_read) ++binding.count;
  // An import replaces an earlier one for good, unless what that one bound has been read.
  bool replaces = binding.statement && IsImport(statement.syntax) && IsImport(binding.statement->syntax) &&
                  (!is_read || ImportedPath(name) == PathOf(*statement.syntax, name));
  if (!replaces) ++binding.count;
  binding.statement = &statement;
}

std::string UserModule::ImportedPath(StringRef name) const {
  auto found = bindings_.find(name);
  const Statement* statement = found == bindings_.end() ? nullptr : found->second.statement;
  return statement && IsImport(statement->syntax) ? PathOf(*statement->syntax, name) : "";
}

bool UserModule::CanImport(const Ast& statement) {
  if (!IsImport(&statement)) return true;
  return llvm::all_of(ModulesOf(statement), [&](StringRef module) {
    if (!IsPublicModule(module)) return set_.FindModule(module).ok();
    return statement.kind == kImport || llvm::all_of(statement.children, [&](const Ast* alias) {
             return alias->text == "*" || PreludeDefines(Str(module, '.', alias->text));
           });
  });
}

Result<const Ast*> UserModule::StarImportOf(StringRef name, const char* after) {
  for (const Ast* statement : llvm::reverse(star_imports_)) {
    if (after && statement->span.begin() < after) break;
    Result<Global> from = set_.FindModule(statement->text.ltrim('.'));
    if (!from.ok()) return from.error();
    if (const auto* library = std::get_if<LibraryModule>(&*from)) {
      // NumPy leaves out the names that would hide these builtins.
      bool is_hidden =
          library->path == "numpy" && llvm::is_contained({"abs", "bool", "max", "min", "round"}, name);
      if (!is_hidden && !name.starts_with('_') && PreludeDefines(Str(library->path, '.', name)))
        return statement;
      continue;
    }
    auto& sibling = *static_cast<UserModule*>(std::get<Globals*>(*from));
    if (!sibling.bindings_.contains(name)) continue;
    auto all = sibling.bindings_.find("__all__");
    if (all == sibling.bindings_.end()) {
      if (!name.starts_with('_')) return statement;
      continue;
    }
    const Ast& listing = *all->second.statement->syntax;
    if (all->second.count != 1 || listing.kind != kAssign || !IsListOfStrings(*listing.children.back()))
      return kUnsupported("'import *' from a module that computes its __all__");
    if (llvm::any_of(listing.children.back()->children, [&](const Ast* item) { return item->text == name; }))
      return statement;
  }
  return nullptr;
}

Result<Global> UserModule::Import(const Ast& statement, const Ast& alias) {
  if (statement.kind == kImport) return set_.FindModule(alias[0] ? alias.text : BoundName(alias));
  SORUS_TRY(Global from,
            set_.FindModule(statement.text.ltrim('.').empty() ? alias.text : statement.text.ltrim('.')));
  if (statement.text.starts_with('.') && std::holds_alternative<LibraryModule>(from))
    return kUnsupported("a relative import of a module that has the name of a library");
  if (statement.text.ltrim('.').empty()) return from;
  if (auto* const* sibling = std::get_if<Globals*>(&from)) {
    SORUS_TRY(Global imported, (*sibling)->Resolve(alias.text));
    // `from m import x` copies x's value, so the two names can share a cell only if m never rebinds x.
    auto& home = static_cast<UserModule&>(**sibling);
    if (std::holds_alternative<GlobalCell>(imported) && home.bindings_[alias.text].count > 1)
      return kUnsupported(Str("importing '", alias.text, "' by name from a module that rebinds it"));
    return imported;
  }
  std::string path = Str(std::get<LibraryModule>(from).path, '.', alias.text);
  if (alias.text.starts_with('_')) return kUnsupported(path);
  return set_.module_.Const(Name{path});
}

Result<Global> UserModule::Resolve(StringRef name) {
  CheckStack();
  is_used_ = true;
  if (auto found = bindings_.find(name); found != bindings_.end() && found->second.statement) {
    Binding& binding = found->second;
    if (binding.is_visiting) return kUnknownName(name, "");
    llvm::SaveAndRestore visiting(binding.is_visiting, true);
    if (!binding.meaning) binding.meaning = Interpret(name, binding);
    return *binding.meaning;
  }
  SORUS_TRY(const Ast* star, StarImportOf(name, nullptr));
  if (star) return Import(*star, Ast{kAlias, {}, name, kNoChild});
  if (name == "__name__") return set_.module_.Const(StringRef(name_));
  if (IsBuiltin(name)) return set_.module_.Const(Name{Str("builtins.", name)});
  return star_imports_.empty() ? kUnknownName(name, "")
                               : kUnsupported(Str("the name '", name, "', if an import with * defines it"));
}

Error UserModule::Explain(const Error& error, StringRef name, const std::deque<Variable>& variables) {
  // A name that an import binds is missing from another module, so this one's names are no help.
  if (error->exception != kUnknownName.exception || !ImportedPath(name).empty() || suggestions_left_ == 0)
    return error;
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
             found->second.statement->syntax->kind == kImport && IsPublicModule(ImportedPath(owner.text));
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
    return llvm::is_contained(
        {"classmethod", "dataclass", "property", "setter", "staticmethod", "total_ordering"}, name);
  });
}

/// Whether a name is bound once, by a statement that need not run.
bool UserModule::IsStatic(StringRef name) {
  CheckStack();
  Binding& binding = bindings_[name];
  if (binding.count != 1) return false;
  if (!binding.is_static) {
    binding.is_static = false;  // A definition that leads back to itself is left to fail when it runs.
    binding.is_static = IsStatic(*binding.statement->syntax);
  }
  return *binding.is_static;
}

bool UserModule::IsStatic(const Ast& syntax) {
  if (IsImport(&syntax)) return true;
  if (syntax.kind == kFunction || syntax.kind == kAsyncFunction)
    return syntax[0]->children.empty() && HasConstantDefaults(syntax);
  if (syntax.kind == kClass) {
    auto is_fixed = [&](const Ast* member) {
      // The definitions of its subclasses have to run.
      if (member->kind == kFunction && member->text == "__init_subclass__") return false;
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
  // A module that Sorus lacks is taken not to rebind the name.
  if (Result<const Ast*> star = StarImportOf(name, syntax.span.end()); star.ok() && *star) {
    if (read_so_far_.contains(name) && !IsImport(&syntax))
      return kUnsupported(Str("the name '", name, "', which an import with * binds again"));
    return Import(**star, Ast{kAlias, {}, name, kNoChild});
  }
  if (!IsStatic(name)) return GlobalCell{set_.NewCell(name)};
  if (IsImport(&syntax)) return Import(syntax, AliasOf(syntax, name));
  if (syntax.kind == kAssign || syntax.kind == kAnnotatedAssign) {
    // After `b = a`, a use of `b` goes straight to the expression of `a`.
    const Ast* value = syntax.children.back();
    Result<Global> same = value && value->kind == kName ? Resolve(value->text) : Global();
    return same.ok() && std::holds_alternative<GlobalConstant>(*same) ? *same : GlobalConstant{value, this};
  }
  FuncGraph* graph = set_.Schedule(*this, *binding.statement, true);
  return syntax.kind == kClass ? Global(GlobalClass{graph}) : graph;
}

bool UserModule::Touches(const Statement& statement, llvm::DenseSet<const Statement*>& seen) {
  CheckStack();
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
                          return sibling.is_used_ && llvm::is_contained(ModulesOf(origin), sibling.name_);
                        }) &&
           (!set_.setup_->body().empty() || statement.syntax->kind == kAssign ||
            statement.syntax->kind == kAugmentedAssign);
  });
}

bool UserModule::LeadsToEffect(StringRef name, llvm::StringSet<>& seen) {
  CheckStack();
  auto found = bindings_.find(name);
  if (found == bindings_.end() || !found->second.statement || effectless_.contains(name) ||
      !seen.insert(name).second)
    return false;
  const Statement& origin = *found->second.statement;
  if (IsImport(origin.syntax)) {
    return llvm::any_of(set_.modules_, [&](const UserModule& sibling) {
      return llvm::is_contained(ModulesOf(*origin.syntax), sibling.name_) &&
             MentionsEffect(&sibling.tree_, true);
    });
  }
  return MentionsEffect(origin.syntax, true) ||
         llvm::any_of(origin.scopes.globals.keys(),
                      [&](StringRef other) { return LeadsToEffect(other, seen); });
}

bool UserModule::IsForEffect(const Statement& statement) {
  if (MentionsEffect(statement.syntax, false) ||
      Acts(statement.syntax, [&](StringRef name) { return ImportedPath(name); }))
    return true;
  SmallVector<StringRef> called;
  AddCalledNames(statement.syntax, called);
  llvm::StringSet<> seen;
  if (llvm::any_of(called, [&](StringRef name) { return LeadsToEffect(name, seen); })) return true;
  effectless_.insert_range(seen.keys());
  return false;
}

bool UserModule::BindsOnlyStatically(const Statement& statement) {
  const std::vector<StringRef>& bound = statement.scopes.bindings;
  return (bound.size() == 1 || IsImport(statement.syntax)) &&
         llvm::all_of(bound, [&](StringRef name) { return IsStatic(name); });
}

bool UserModule::IsRequired(const Statement& statement) {
  const Ast& syntax = *statement.syntax;
  if (BindsOnlyStatically(statement)) return false;
  auto is_in_use = [&](StringRef name) { return bindings_[name].meaning.has_value() && !IsStatic(name); };
  if (IsImport(&syntax)) return llvm::any_of(statement.scopes.bindings, is_in_use);
  // A plain definition does nothing but bind its name.
  if (syntax.kind == kFunction && syntax[0]->children.empty()) return is_in_use(syntax.text);
  llvm::DenseSet<const Statement*> seen;
  return Touches(statement, seen) || IsForEffect(statement);
}

bool UserModule::IsWorthRunning(const Statement& statement) {
  const Ast& syntax = *statement.syntax;
  if (syntax.kind == kPass || (syntax.kind == kExpression && syntax[0]->kind == kString)) return false;
  if (!BindsOnlyStatically(statement)) return true;
  // A static class is built at each use, so its own statement is needed only if nothing uses it.
  return MayDivideByZero(&syntax) || (syntax.kind == kClass && !bindings_[syntax.text].meaning);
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
  SmallVector<Node*, 2> operands{module_.Const(StringRef("cell"))};
  // Until the module binds the name, it means the builtin.
  if (std::string path = Str("builtins.", name); PreludeDefines(path))
    operands.push_back(module_.Const(Name{path}));
  Apply* cell = module_.NewApply(module_.Const(Name{"core.make"}), operands, nullptr);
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

void ModuleSet::LoadSiblings() {
  // The list grows meanwhile.
  for (const UserModule& home : modules_)
    for (const UserModule::Statement& statement : home.statements_)
      for (StringRef name :
           IsImport(statement.syntax) ? ModulesOf(*statement.syntax) : SmallVector<StringRef>())
        std::ignore = FindModule(name);
}

void ModuleSet::ScheduleAll(bool are_required, StatementTest test) {
  // Lowering a statement may put more cells to use, which may make more statements matter.
  do {
    LowerPending();
    LoadSiblings();
    for (UserModule& home : modules_) {
      for (UserModule::Statement& statement : home.statements_) {
        if (statement.graph || !(home.*test)(statement)) continue;
        statement.is_required = are_required;
        statement.graph = Schedule(home, statement, false);
      }
    }
  } while (lowered_ < graphs_.size());
}

void ModuleSet::Attempt(UserModule& home, const UserModule::Statement& statement) {
  SmallVector<Node*> operands{statement.graph};
  for (StringRef name : statement.scopes.bindings) {
    const std::optional<Result<Global>>& meaning = home.bindings_[name].meaning;
    // A statement that is unsupported may not even have resolved the names that it binds.
    if (const auto* in = meaning && meaning->ok() ? std::get_if<GlobalCell>(&**meaning) : nullptr)
      operands.push_back(in->cell);
  }
  setup_->Insert(module_.NewApply(module_.Const(Name{"python.define"}), operands, nullptr));
}

/// A sibling's statements run where it is first imported.
void ModuleSet::RunStatements(UserModule& home, llvm::DenseSet<UserModule*>& started) {
  CheckStack();
  if (!started.insert(&home).second) return;
  for (const UserModule::Statement& statement : home.statements_) {
    const Ast& syntax = *statement.syntax;
    for (UserModule& other : modules_)
      if (IsImport(&syntax) && llvm::is_contained(ModulesOf(syntax), other.name_))
        RunStatements(other, started);
    if (!statement.graph) continue;
    if (statement.is_required) {
      setup_->Insert(module_.NewApply(statement.graph, {}, nullptr));
    } else {
      Attempt(home, statement);
    }
  }
}

Result<FuncGraph*> ModuleSet::Finish(UserModule& main, const Ast& entry) {
  if (Result<const Ast*> star = main.StarImportOf(entry.text, entry.span.end()); star.ok() && *star)
    return kUnsupported("an entry whose name an import with * binds again").At((*star)->span);
  SORUS_TRY(Global callable, main.Resolve(entry.text));
  ScheduleAll(true, &UserModule::IsRequired);
  // A report of the variables' types is about the entry alone, so it skips the optional statements.
  if (!options_.name_values) ScheduleAll(false, &UserModule::IsWorthRunning);

  const auto* in = std::get_if<GlobalCell>(&callable);
  if (!in && setup_->body().empty() &&
      llvm::all_of(graphs_, [](const Pending& each) { return each.is_definition; })) {
    for (const Pending& each : graphs_) each.graph->SetParent(nullptr);
    return cast<FuncGraph>(std::get<Node*>(callable));
  }
  llvm::DenseSet<UserModule*> started;
  for (UserModule& home : modules_) RunStatements(home, started);
  if (!in) {
    setup_->SetResult(std::get<Node*>(callable));
    return cast<FuncGraph>(setup_->result());
  }
  Apply* value = module_.NewApply(module_.Const(&kTupleGetItem), {in->cell, module_.Int(0)}, nullptr);
  setup_->Insert(value);
  setup_->SetResult(value);
  return cast<FuncGraph>(*llvm::find_if(ReachableGraphs(setup_), [&](FuncGraph* graph) {
    return !graph->is_block() && graph->name == entry.text &&
           graph->location->span.data() == entry.span.data();
  }));
}

}  // namespace sorus::python
