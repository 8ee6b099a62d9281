// Writes types into an ONNX model.
#include "frontend/model/assembler.h"
#include "frontend/onnx/dtypes.h"
#include "frontend/onnx/onnx.h"
#include "frontend/onnx/schema.pb.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::onnx {
namespace {

struct Annotator {
  function_ref<Type(StringRef)> type_of;
  function_ref<std::string(Dim)> spell;

  /// What the model says already stays, wherever it says more.
  void Write(Type type, schema::Type& out) const {
    if (out.has_optional()) return;
    if (type->is_list()) return Write(type->item(0), *out.mutable_sequence()->mutable_item());
    const auto* opaque = type->literal<Opaque>();
    if (opaque && opaque->dtype) out.mutable_tensor()->set_dtype(CodeOf(*opaque->dtype));
    if (!type->is_tensor()) return;
    out.mutable_tensor()->set_dtype(CodeOf(type->dtype()));
    auto& dims = *out.mutable_tensor()->mutable_shape()->mutable_dims();
    if (std::cmp_not_equal(dims.size(), type->rank())) dims.Clear();
    for (auto [axis, size] : llvm::enumerate(type->shape())) {
      schema::Type::Dim& dim = std::cmp_less(axis, dims.size()) ? dims[axis] : *dims.Add();
      if (size.is_unknown() || (size.newest_local() && dim.has_size() && dim.size() >= 0)) continue;
      size.constant() ? dim.set_size(size.offset()) : dim.set_symbol(spell(size));
    }
  }

  static bool CanBeWritten(Type type) {
    if (type && type->is_list()) return CanBeWritten(type->item(0));
    return type && (type->is_tensor() || (type->literal<Opaque>() && type->literal<Opaque>()->dtype));
  }

  void Run(schema::Graph& graph) const {
    llvm::DenseSet<StringRef> listed, weights;
    for (const schema::Tensor& tensor : graph.initializers()) weights.insert(tensor.name());
    for (auto* values : {graph.mutable_inputs(), graph.mutable_outputs(), graph.mutable_values()}) {
      for (schema::Value& value : *values) {
        listed.insert(value.name());
        if (Type type = type_of(value.name()); CanBeWritten(type) && !weights.contains(value.name()))
          Write(type, *value.mutable_type());
      }
    }
    for (schema::Node& node : *graph.mutable_nodes()) {
      for (const std::string& name : node.outputs()) {
        if (!CanBeWritten(type_of(name)) || !listed.insert(name).second) continue;
        schema::Value& value = *graph.add_values();
        value.set_name(name);
        Write(type_of(name), *value.mutable_type());
      }
      for (schema::Attribute& attribute : *node.mutable_attributes())
        if (attribute.has_graph()) Run(*attribute.mutable_graph());
    }
  }
};

}  // namespace

Result<std::string> WithTypes(StringRef bytes, function_ref<Type(StringRef)> type_of,
                              function_ref<std::string(Dim)> spell) {
  schema::Model model;
  if (bytes.size() > INT_MAX || !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return model::kBadModel("the file", "is not an ONNX model");
  Annotator{type_of, spell}.Run(*model.mutable_graph());
  if (model.ByteSizeLong() > INT_MAX) return model::kBadModel("the model", "would be over 2 GB");
  return model.SerializeAsString();
}

}  // namespace sorus::onnx
