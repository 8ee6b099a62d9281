// `sorus ops`: lists the primitives, the meta-graphs and the library's functions.
#include "ops/ops.h"

#include <map>

#include "driver/plugin.h"
#include "frontend/model/operation.h"
#include "frontend/onnx/onnx.h"
#include "frontend/python/prelude.h"
#include "frontend/tensorflow/tensorflow.h"
#include "llvm/ADT/StringExtras.h"
#include "ops/markers.h"
#include "tools/sorus/commands.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kUnknownOperator{"unknown-operator",
                                                        "there is no operator or function '{0}'{1}"};

std::vector<const Primitive*> Primitives() {
  std::vector<const Primitive*> all(BuiltinOperators().begin(), BuiltinOperators().end());
  llvm::append_range(all, Markers());
  llvm::append_range(all, kStructuralPrimitives);
  llvm::sort(all, [](const Primitive* a, const Primitive* b) { return StringRef(a->name) < b->name; });
  return all;
}

Status List(raw_ostream& out, StringRef wanted) {
  bool found = false;
  std::vector<std::string> known;
  auto show = [&](StringRef name, StringRef rest) {
    known.emplace_back(wanted.contains('.') || !name.contains('.') ? name : name.rsplit('.').second);
    if (!wanted.empty() && name != wanted && name.rsplit('.').second != wanted) return;
    out << name << rest << '\n';
    found = true;
  };
  for (const Primitive* primitive : Primitives()) show(primitive->name, primitive->doc);
  for (Composites composites; StringRef name : composites.names()) show(name, ": a meta-graph.");
  for (const std::string& name : python::PublicNames()) show(name, python::Describe(name));
  for (auto [format, table] : {std::pair("onnx.", &onnx::Operators()), {"tf.", &tensorflow::Operators()}})
    for (StringRef name : table->names()) show(Str(format, name), ": an operator of models.");
  for (const Plugin* plugin : LoadedPlugins()) {
    for (const OpDef* op : plugin->operators) show(Str(kPluginNamespace, op->name), op->doc);
    for (const auto& [name, generator] : plugin->meta_graphs)
      show(Str(kPluginNamespace, name), ": a meta-graph.");
    for (const model::Translator& row : plugin->translators) show(row.name, ": an operator of models.");
  }
  return found ? Status(Ok())
               : kUnknownOperator(wanted, Suggestion(wanted, llvm::to_vector_of<StringRef>(known)));
}

/// A description is "(PARAMETERS): TEXT".
void WriteRow(raw_ostream& out, StringRef name, StringRef description) {
  auto [parameters, text] = description.split(": ");
  out << "| `" << name << parameters << "` | " << llvm::join(llvm::split(text, '|'), "\\|") << " |\n";
}

void WriteNames(raw_ostream& out, ArrayRef<StringRef> names) {
  constexpr size_t kWidth = 110;
  size_t column = 0;
  for (StringRef name : names) {
    bool fits = column + name.size() + 3 <= kWidth;
    out << (column == 0 ? "" : fits ? " " : "\n") << '`' << name << '`';
    column = (fits ? column : 0) + name.size() + 3;
  }
  out << '\n';
}

void WriteModelOperators(raw_ostream& out) {
  for (auto [title, table] :
       {std::pair("ONNX", &onnx::Operators()), {"TensorFlow", &tensorflow::Operators()}}) {
    std::vector<StringRef> names = table->names();
    // The others are earlier versions of an operator, or the importer's own.
    llvm::erase_if(names, [](StringRef name) { return name.contains('_') || llvm::isLower(name[0]); });
    out << "\n### " << title << "\n\n";
    WriteNames(out, names);
  }
}

void WriteManual(raw_ostream& out) {
  constexpr StringRef kTable = "| | |\n|---|---|\n";
  out << "# Operators\n\n`sorus ops --format markdown` writes this page. `sorus ops NAME` describes one "
         "entry.\n";
  std::vector<std::string> paths = python::PublicNames();
  std::map<StringRef, std::vector<StringRef>> modules;
  for (StringRef path : paths) modules[path.rsplit('.').first].push_back(path.rsplit('.').second);
  for (const auto& [module, names] : modules) {
    out << "\n## " << module << "\n\n";
    // The other modules have manuals of their own.
    if (!module.starts_with("sorus")) {
      WriteNames(out, names);
      continue;
    }
    out << kTable;
    for (StringRef name : names) WriteRow(out, name, python::Describe(Str(module, '.', name)));
  }
  out << "\n## Primitives\n\nAll of the above is made of these, and typed [IR](ir.md) holds nothing else.\n\n"
      << kTable;
  for (const Primitive* primitive : Primitives()) WriteRow(out, primitive->name, primitive->doc);
  out << "\n## Meta-graphs\n\nUntyped IR may call these. Each makes a graph from its arguments' types.\n\n";
  WriteNames(out, Composites().names());
}

}  // namespace

int OpsCommand(const Flags& flags) {
  if (flags.format == "markdown") {
    WriteManual(llvm::outs());
    return 0;
  }
  if (flags.format == "models") {
    WriteModelOperators(llvm::outs());
    return 0;
  }
  return Finish(List(llvm::outs(), flags.name), {});
}

}  // namespace sorus
