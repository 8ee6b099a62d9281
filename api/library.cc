#include "api/library.h"

#include "frontend/model/common.h"
#include "frontend/onnx/onnx.h"
#include "frontend/python/prelude.h"
#include "frontend/tensorflow/tensorflow.h"

namespace sorus {
namespace {

const model::Table* OperatorsOf(StringRef format) {
  if (format == "onnx") return &onnx::Operators();
  if (format == "tf") return &tensorflow::Operators();
  return format == "model" ? &model::CommonOperators() : nullptr;
}

}  // namespace

Result<Definition> StandardLibrary::Find(StringRef path) {
  if (const MetaFuncGraph* meta = composites.Find(path)) return meta;
  auto [format, op] = path.split('.');
  if (const model::Table* table = OperatorsOf(format); table && table->Find(op)) return table->Find(op);
  return python::FindInPrelude(path, source_);
}

}  // namespace sorus
