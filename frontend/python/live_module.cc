#include "frontend/python/live_module.h"

#include "abstract/types/context.h"
#include "frontend/python/lowering/lower.h"
#include "frontend/python/syntax/parser.h"
#include "frontend/python/user_module.h"

namespace sorus::python {
namespace {

using enum Syntax;
using Kind = LiveValue::Kind;

/// The innermost node that passes a test.
const Ast* Search(const Ast* node, function_ref<bool(const Ast&)> test) {
  if (!node) return nullptr;
  for (const Ast* child : node->children)
    if (const Ast* found = Search(child, test)) return found;
  return test(*node) ? node : nullptr;
}

class LiveModule {
 public:
  /// `builtins` resolves imports, and the names that the host has no value for.
  LiveModule(const LiveProgram& program, Module& module, Globals& builtins, bool name_values)
      : program_(program),
        module_(module),
        builtins_(builtins),
        name_values_(name_values),
        entry_(module.NewFunction("main")),
        files_(program.files.size()),
        nodes_(program.values.size()),
        makers_(program.values.size()) {}

  FuncGraph* Build();

 private:
  class Names;
  struct File {
    StringRef text;
    const Ast* tree = nullptr;
  };

  /// What a value is to code that names it.
  Global Meaning(size_t value);
  /// The value, inside the entry or a maker.
  Node* Use(size_t value, FuncGraph* graph);
  Node* Emit(Node* callee, ArrayRef<Node*> operands, FuncGraph* graph);
  /// Applies a value's library function to its parts.
  Node* Call(const LiveValue& value, FuncGraph* graph);
  Status Lower(const LiveFunction& function, FuncGraph* maker);
  Result<const Ast*> Find(const LiveFunction& function);
  /// A definition without its decorators, and with names for its defaults.
  const Ast* Strip(const Ast& definition, const LiveFunction& function);
  const Ast* With(Ast node, ArrayRef<const Ast*> children);

  const LiveProgram& program_;
  Module& module_;
  Globals& builtins_;
  bool name_values_;
  FuncGraph* entry_;
  std::vector<File> files_;
  std::vector<Node*> nodes_;        // In the entry.
  std::vector<FuncGraph*> makers_;  // Each gives one function or derived value.
  std::vector<size_t> pending_;     // The values whose makers are still empty.
  llvm::BumpPtrAllocator arena_;
};

class LiveModule::Names final : public Globals {
 public:
  Names(LiveModule& live, const LiveFunction& function) : live_(live), function_(function) {}

  Result<Global> Resolve(StringRef name) override {
    auto found = function_.names.find(name);
    if (found == function_.names.end()) return live_.builtins_.Resolve(name);
    auto [value, is_cell] = found->second;
    if (!is_cell) return live_.Meaning(value);
    const LiveValue& holder = live_.program_.values[value];
    bool is_module = holder.kind == Kind::kDerived;  // An instance is derived from the cell that holds it.
    return Global(GlobalCell{live_.nodes_[is_module ? holder.parts[0] : value], is_module});
  }
  Result<Global> Import(const Ast& statement, const Ast& alias) override {
    StringRef package = (statement.kind == kImport ? alias : statement).text.split('.').first;
    auto refusal = function_.names.find(Str("import ", package));
    if (refusal != function_.names.end())
      return kUnsupported(live_.program_.values[refusal->second.value].text);
    return live_.builtins_.Import(statement, alias);
  }

 private:
  LiveModule& live_;
  const LiveFunction& function_;
};

FuncGraph* LiveModule::Build() {
  for (auto [value, node] : llvm::zip(program_.values, nodes_)) {
    if (value.kind == Kind::kConstant) node = module_.Const(value.constant.value_or(StringRef(value.text)));
    if (value.kind == Kind::kParameter) node = module_.AddParameter(entry_, value.text);
    if (value.kind == Kind::kObject) node = Call(value, entry_);
  }
  for (const LiveValue& value : program_.values)
    if (value.kind == Kind::kStep) entry_->SetResult(Call(value, entry_));
  while (!pending_.empty()) {
    const LiveValue& value = program_.values[pending_.back()];
    FuncGraph* maker = makers_[pending_.back()];
    pending_.pop_back();
    if (value.kind == Kind::kDerived) {
      maker->SetResult(Call(value, maker));
    } else if (Status status = Lower(program_.functions[value.number], maker); !status.ok()) {
      // The error is reported only if the analysis reaches the function.
      auto text = [&](StringRef each) -> Node* { return module_.Const(each); };
      const Diagnostic& error = *status.error();
      maker->SetResult(Emit(module_.Const(Name{"live.failing"}),
                            {text(error.name), text(error.exception), text(error.message)}, maker));
    }
    // Library graphs are inlined. The flag is set last, or the user's function inside would inherit it.
    maker->library = true;
  }
  return entry_;
}

Global LiveModule::Meaning(size_t value) {
  Kind kind = program_.values[value].kind;
  if (kind == Kind::kLibrary) return LibraryModule{program_.values[value].text};
  if (kind != Kind::kFunction && kind != Kind::kDerived) return nodes_[value];
  if (!makers_[value]) {
    makers_[value] = module_.NewFunction("__live__", entry_);
    pending_.push_back(value);
  }
  return GlobalClass{makers_[value]};
}

Node* LiveModule::Use(size_t value, FuncGraph* graph) {
  if (graph == entry_ && nodes_[value]) return nodes_[value];
  Global meaning = Meaning(value);
  if (const auto* library = std::get_if<LibraryModule>(&meaning)) return module_.Const(Name{library->path});
  if (auto* const* node = std::get_if<Node*>(&meaning)) return *node;
  Node* made = Emit(makers_[value], {}, graph);
  if (graph == entry_) nodes_[value] = made;
  return made;
}

Node* LiveModule::Emit(Node* callee, ArrayRef<Node*> operands, FuncGraph* graph) {
  Apply* apply = module_.NewApply(callee, operands, nullptr);
  graph->Insert(apply);
  return apply;
}

Node* LiveModule::Call(const LiveValue& value, FuncGraph* graph) {
  auto operands = llvm::map_to_vector(value.parts, [&](size_t part) { return Use(part, graph); });
  return Emit(module_.Const(Name{value.text}), operands, graph);
}

Result<const Ast*> LiveModule::Find(const LiveFunction& function) {
  File& file = files_[function.file];
  const auto& [name, text] = program_.files[function.file];
  if (!file.tree) {
    file.text = ContextOf(module_).sources.Add(name, text).text;
    SORUS_TRY(file.tree, Parse(file.text, arena_));
  }
  StringRef rest = file.text;
  for (unsigned line = 1; line < function.line; ++line) rest = rest.split('\n').second;
  StringRef line = rest.split('\n').first;
  const char* point = line.substr(function.column).begin();
  const Ast* found = Search(file.tree, [&](const Ast& node) {
    if (function.name.empty())
      return node.kind == kLambda && node[1]->span.begin() <= point && point < node[1]->span.end();
    if ((node.kind != kFunction && node.kind != kAsyncFunction) || WrittenName(node) != function.name)
      return false;
    const char* start = (node[0]->children.empty() ? node : *(*node[0])[0]).span.begin();
    return line.begin() <= start && start < line.end();
  });
  if (!found) return kUnsupported("a function whose definition is not where Python says").At(line);
  return found;
}

const Ast* LiveModule::With(Ast node, ArrayRef<const Ast*> children) {
  node.children = children.copy(arena_);
  return new (arena_) Ast(node);
}

const Ast* LiveModule::Strip(const Ast& definition, const LiveFunction& function) {
  SmallVector<const Ast*> parts(definition.children), parameters;
  const Ast*& list = parts[definition.kind == kLambda ? 0 : 1];
  for (const Ast* parameter : list->children) {
    auto fallback = function.names.find(Str('=', parameter->text));
    const Ast* name =
        fallback == function.names.end() ? nullptr : With({kName, parameter->span, fallback->first()}, {});
    parameters.push_back(With(*parameter, {nullptr, name}));
  }
  list = With(*list, parameters);
  if (definition.kind != kLambda) parts[0] = With(*parts[0], {}), parts[2] = nullptr;
  return With(definition, parts);
}

Status LiveModule::Lower(const LiveFunction& function, FuncGraph* maker) {
  SORUS_TRY(const Ast* found, Find(function));
  const Ast& definition = *Strip(*found, function);
  Scopes scopes;
  scopes.is_nested = true;
  scopes.evaluates_annotations = function.names.contains("eager annotations");
  SORUS_CHECK(scopes.Analyse(definition));
  // An error in the call itself, such as a missing argument, is placed at the outermost function.
  if (&function == program_.functions.data()) entry_->location = module_.Locate(definition.span);
  Names names(*this, function);
  Lowerer(module_, names, scopes, name_values_).LowerValue(definition, maker, function.prefix);
  return Ok();
}

}  // namespace

Result<FuncGraph*> LoadLive(const LiveProgram& program, const SourceFile& empty, Module& module,
                            bool name_values) {
  LoadOptions options;
  ModuleSet modules(module, options);
  SORUS_TRY(UserModule * builtins, modules.Add("__main__", empty));
  module.roots = {LiveModule(program, module, *builtins, name_values).Build()};
  return module.roots[0];
}

}  // namespace sorus::python
