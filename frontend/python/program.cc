#include "frontend/python/program.h"

#include "frontend/python/user_module.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace sorus::python {
namespace {

constexpr Diag<StringRef, StringRef, std::string> kNoEntry{"no-entry", "{0} defines no function '{1}'{2}"};

Result<const Ast*> FindEntry(const SourceFile& file, const Ast& tree, StringRef wanted) {
  const Ast *found = nullptr, *last = nullptr;
  SmallVector<StringRef> names;
  for (const Ast* statement : tree.children) {
    if (statement->kind != Syntax::kFunction) continue;
    names.push_back((last = statement)->text);
    if (statement->text == (wanted.empty() ? "main" : wanted)) found = statement;
  }
  if (found || (wanted.empty() && names.size() == 1)) return found ? found : last;
  std::string advice = Suggestion(wanted, names);
  if (advice.empty() && !names.empty()) advice = "; choose an entry from " + llvm::join(names, ", ");
  return kNoEntry(file.name, wanted.empty() ? "main" : wanted, advice);
}

Span TypeText(const Ast* annotation) {
  if (annotation && annotation->kind == Syntax::kString) return annotation->span.trim("\"'");
  bool is_number = annotation && llvm::is_contained({"int", "float", "bool"}, annotation->span);
  return is_number ? annotation->span : Span();
}

}  // namespace

Result<Program> Load(const SourceFile& file, Module& module, const LoadOptions& options) {
  ModuleSet modules(module, options);
  SORUS_TRY(UserModule * main, modules.Add(llvm::sys::path::stem(file.name), file));
  SORUS_TRY(const Ast* definition, FindEntry(file, main->tree(), options.entry));
  SORUS_TRY(FuncGraph * entry, modules.Finish(*main, *definition));
  Program program{entry};
  for (const Ast* parameter : (*definition)[1]->children)
    program.annotations.push_back(TypeText((*parameter)[0]));
  module.roots = {program.entry};
  while (module.roots[0]->parent()) module.roots[0] = module.roots[0]->parent();
  return program;
}

}  // namespace sorus::python
