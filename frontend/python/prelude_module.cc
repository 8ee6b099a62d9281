#include "frontend/python/prelude_module.h"

#include "frontend/python/syntax/parser.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::python {
namespace {

using namespace std::string_view_literals;

/// Each file's path, with dots for slashes and without ".py", and its text.
constexpr std::pair<StringRef, StringRef> kFiles[] = {
#include "prelude_files.inc"
};

constexpr StringRef kInit = ".__init__";

/// "numpy.linalg" for "numpy.linalg.__init__", "math" for "stdlib.math", and "" for "stdlib".
StringRef ModuleName(StringRef file) {
  file.consume_back(kInit);
  auto [top, rest] = file.split('.');
  auto has_file = [](StringRef prefix) {
    return llvm::any_of(kFiles, [&](const auto& each) { return each.first.starts_with(prefix); });
  };
  bool is_group = has_file(Str(top, '.')) && !has_file(Str(top, kInit));
  return is_group ? rest : file;
}

const llvm::StringMap<PreludeModule>& Modules() {
  static const llvm::StringMap<PreludeModule> modules = [] {
    llvm::StringMap<PreludeModule> all;
    for (auto [file, text] : kFiles) all.try_emplace(ModuleName(file), ModuleName(file), file, text);
    return all;
  }();
  return modules;
}

StringRef Parent(StringRef path) { return path.contains('.') ? path.rsplit('.').first : ""; }

std::string Joined(StringRef outer, StringRef inner) {
  return Str(outer, outer.empty() || inner.empty() ? "" : ".", inner);
}

}  // namespace

std::optional<PreludeModule::Export> PreludeModule::FindExport(StringRef path) {
  auto [space, name] = path.rsplit('.');
  const PreludeModule* home = Find(space);
  if (!home) return std::nullopt;
  Binding binding = home->bindings().lookup(name);
  if (!binding.is_exported) return std::nullopt;
  if (binding.text.empty()) return FindExport(binding.imported);
  for (StringRef package = Parent(space); !package.empty(); package = Parent(package))
    if (Find(package)->bindings().lookup(name).imported == path)
      return Export{home, binding.text, Str(package, '.', name)};
  return Export{home, binding.text, path.str()};
}

const PreludeModule* PreludeModule::Find(StringRef name) {
  auto found = Modules().find(name);
  return found == Modules().end() ? nullptr : &found->second;
}

std::vector<StringRef> PreludeModule::Names() { return {Modules().keys().begin(), Modules().keys().end()}; }

std::string PreludeModule::Resolve(StringRef global) const {
  Binding binding = bindings().lookup(global);
  return binding.text.empty() ? binding.imported : Str(name_, '.', global);
}

std::vector<StringRef> PreludeModule::PublicNames() const {
  std::vector<StringRef> names;
  for (const auto& [name, binding] : bindings())
    if (binding.is_exported && !name.starts_with('_')) names.push_back(name);
  llvm::sort(names);
  return names;
}

const llvm::StringMap<PreludeModule::Binding>& PreludeModule::bindings() const {
  std::call_once(scanned_, [this] { Scan(); });
  return bindings_;
}

/// A statement runs to the next line that starts with a name or a decorator.
void PreludeModule::Scan() const {
  const char* start = nullptr;
  StringRef heading;  // The statement's first line after its decorators.
  bool in_docstring = false;
  for (StringRef line : llvm::split(text_, '\n')) {
    in_docstring ^= line.count(R"(""")") == 1;
    if (in_docstring || line.empty() || !(llvm::isAlpha(line[0]) || line[0] == '_' || line[0] == '@'))
      continue;
    if (!heading.empty()) Bind(heading, StringRef(start, line.begin() - start));
    if (!heading.empty() || !start) start = line.begin();
    heading = line[0] == '@' ? "" : line;
  }
  if (!heading.empty()) Bind(heading, StringRef(start, text_.end() - start));
}

void PreludeModule::Bind(StringRef heading, StringRef statement) const {
  if (heading.starts_with("from ")) return BindImports(statement);
  if (!heading.consume_front("def ")) heading.consume_front("class ");
  StringRef name = heading.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  bindings_[name] = {statement, "", true};
}

void PreludeModule::BindImports(StringRef statement) const {
  llvm::BumpPtrAllocator arena;
  Result<const Ast*> tree = Parse(statement, arena);
  if (!tree.ok()) return;  // Each use of its names is then an error.
  const Ast& import = *(**tree)[0];
  StringRef source = import.text.ltrim('.');
  size_t levels = import.text.size() - source.size();
  StringRef folder = file_;
  for (size_t i = 0; i < levels; ++i) folder = Parent(folder);
  std::string prefix = ModuleName(Joined(folder, source)).str();
  for (const Ast* alias : import.children) {
    const Ast* renamed = alias->children.empty() ? nullptr : (*alias)[0];
    std::string path = Joined(prefix, alias->text);
    bindings_[renamed ? renamed->text : alias->text] = {"", path, levels == 1 && file_.ends_with(kInit)};
  }
}

}  // namespace sorus::python
