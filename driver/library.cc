#include "driver/library.h"

#include "driver/plugin.h"
#include "frontend/model/common.h"
#include "frontend/onnx/onnx.h"
#include "frontend/python/prelude.h"
#include "frontend/tensorflow/tensorflow.h"
#include "runtime/added_kernels.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kTaken{"bad-plugin", "a plugin cannot define '{0}', since that name is taken"};

const model::Table* OperatorsOf(StringRef format) {
  if (format == "onnx") return &onnx::Operators();
  if (format == "tf") return &tensorflow::Operators();
  return format == "model" ? &model::CommonOperators() : nullptr;
}

}  // namespace

Status StandardLibrary::Add(const Plugin& plugin) {
  auto claim = [&](StringRef path) -> Status {
    Result<Definition> known = Find(path);
    return known.ok() && known->index() != 0 ? kTaken(path) : Status(Ok());
  };
  for (const OpDef* op : plugin.operators) {
    SORUS_CHECK(claim(Str(kPluginNamespace, op->name)));
    if (!ContextOf(source_).operators.try_emplace(op->name, op).second) return kTaken(op->name);
    added_[Str(kPluginNamespace, op->name)] = Literal(static_cast<const Primitive*>(op));
  }
  for (auto [name, kernel] : plugin.kernels)
    if (!AddKernel(name, kernel)) return kTaken(name);
  for (const auto& [name, generator] : plugin.meta_graphs) {
    SORUS_CHECK(claim(Str(kPluginNamespace, name)));
    composites.Add(Str(kPluginNamespace, name), generator);
  }
  for (const model::Translator& translator : plugin.translators) {
    SORUS_CHECK(claim(translator.name));
    added_[translator.name] = &translator;
  }
  return Ok();
}

std::vector<StringRef> StandardLibrary::NamesIn(StringRef space) {
  if (!space.empty()) return python::NamesInPrelude(space);
  std::vector<StringRef> names = composites.names();
  llvm::append_range(names, ContextOf(source_).operators.keys());
  for (const Primitive* primitive : kStructuralPrimitives) names.emplace_back(primitive->name);
  llvm::sort(names);
  return names;
}

bool StandardLibrary::IsPublic(StringRef path) const { return python::IsPublicModule(path); }

Result<Definition> StandardLibrary::Find(StringRef path) {
  if (auto added = added_.find(path); added != added_.end()) return added->second;
  if (const MetaFuncGraph* meta = composites.Find(path)) return meta;
  auto [format, op] = path.split('.');
  if (const model::Table* table = OperatorsOf(format); table && table->Find(op)) return table->Find(op);
  return python::FindInPrelude(path, source_);
}

}  // namespace sorus
