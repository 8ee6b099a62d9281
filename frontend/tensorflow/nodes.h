// Reading TensorFlow's messages: references between nodes, attributes, dtypes and tensors.
#pragma once

#include "frontend/model/assembler.h"
#include "frontend/tensorflow/schema.pb.h"

namespace sorus::tensorflow {

using NodeList = google::protobuf::RepeatedPtrField<schema::Node>;

/// "node", "node:1" or "^node", and inside a function also "node:values:0".
struct Reference {
  explicit Reference(StringRef text);

  StringRef node;
  StringRef port;
  size_t index = 0;
  bool is_control;
};

bool IsPlaceholder(const schema::Node& node);
bool IsVariable(const schema::Node& node);
bool IsAssignment(const schema::Node& node);

/// An empty one if the node has none of this name.
const schema::Attribute& AttributeOf(const schema::Node& node, StringRef name);

/// How many outputs a node of a known operator has.
size_t CountOutputs(const schema::Node& node);
/// Which of them a reference means.
size_t OutputIndex(const schema::Node& node, const Reference& reference);

std::optional<DType> DTypeOf(schema::DataType type);
/// "string", "qint8", ...
std::string NameOf(schema::DataType type);
/// A size that is not known is -1.
SmallVector<int64_t, 4> SizesOf(const schema::Shape& shape);

/// A constant, which is opaque if Sorus lacks the dtype. `owner` keeps the message alive. Where one number
/// fills a large tensor, a node is added to the graph instead.
Node* ReadTensor(const schema::Tensor& tensor, const std::shared_ptr<void>& owner, model::Assembler& a,
                 FuncGraph* graph, const Location* where);

}  // namespace sorus::tensorflow
