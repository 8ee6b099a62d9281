#include "frontend/tensorflow/nodes.h"

#include "frontend/model/constants.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::tensorflow {
namespace {

/// The names of the outputs of each operator that has not just one. "*N" is as many as the attribute N says
/// or lists.
StringRef PortsOf(StringRef op) {
  constexpr StringRef kNormalised =
      "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3";
  static const llvm::StringMap<StringRef> ports{{"Assert", ""},
                                                {"NoOp", ""},
                                                {"Case", "*Tout"},
                                                {"StatelessCase", "*Tout"},
                                                {"If", "*Tout"},
                                                {"StatelessIf", "*Tout"},
                                                {"PartitionedCall", "*Tout"},
                                                {"StatefulPartitionedCall", "*Tout"},
                                                {"While", "*T"},
                                                {"StatelessWhile", "*T"},
                                                {"IdentityN", "*T"},
                                                {"ShapeN", "*N"},
                                                {"Split", "*num_split"},
                                                {"SplitV", "*num_split"},
                                                {"Unpack", "*num"},
                                                {"TopKV2", "values indices"},
                                                {"Unique", "y idx"},
                                                {"UniqueWithCounts", "y idx count"},
                                                {"FusedBatchNorm", kNormalised.drop_back(16)},
                                                {"FusedBatchNormV2", kNormalised.drop_back(16)},
                                                {"FusedBatchNormV3", kNormalised}};
  auto found = ports.find(op);
  return found == ports.end() ? "output" : found->second;
}

/// The numbers that a message lists, as elements of the dtype.
std::string ListedBytes(const schema::Tensor& tensor, DType dtype) {
  auto read = [width = ByteSize(PartOf(dtype))](const auto& items) {
    std::string bytes;
    for (const auto& item : items) bytes.append(reinterpret_cast<const char*>(&item), width);
    return bytes;
  };
  switch (dtype) {
    case DType::kF32: return read(tensor.float_val());
    case DType::kF64: return read(tensor.double_val());
    case DType::kC64: return read(tensor.scomplex_val());
    case DType::kC128: return read(tensor.dcomplex_val());
    case DType::kBool: return read(tensor.bool_val());
    case DType::kI64: return read(tensor.int64_val());
    case DType::kU32: return read(tensor.uint32_val());
    case DType::kU64: return read(tensor.uint64_val());
    default: return read(IsHalf(dtype) ? tensor.half_val() : tensor.int_val());
  }
}

}  // namespace

Reference::Reference(StringRef text) : is_control(text.consume_front("^")) {
  std::tie(node, port) = text.split(':');
  if (!port.getAsInteger(10, index)) port = "";
  if (port.contains(':') && port.split(':').second.getAsInteger(10, index)) index = SIZE_MAX / 2;
  port = port.split(':').first;
}

bool IsPlaceholder(const schema::Node& node) {
  return node.op() == "Placeholder" || node.op() == "PlaceholderV2";
}
bool IsVariable(const schema::Node& node) {
  return node.op() == "VarHandleOp" || node.op() == "VariableV2" || node.op() == "Variable";
}
bool IsAssignment(const schema::Node& node) {
  return (node.op() == "AssignVariableOp" || node.op() == "Assign") && node.input_size() >= 2;
}

const schema::Attribute& AttributeOf(const schema::Node& node, StringRef name) {
  for (const schema::Node::Entry& entry : node.attr())
    if (entry.key() == name) return entry.value();
  return schema::Attribute::default_instance();
}

size_t CountOutputs(const schema::Node& node) {
  constexpr int64_t kMaxOutputs = 1 << 16;
  StringRef ports = PortsOf(node.op());
  if (!ports.consume_front("*")) return ports.empty() ? 0 : ports.count(' ') + 1;
  const schema::Attribute& count = AttributeOf(node, ports);
  return count.has_list() ? count.list().type_size() : std::clamp<int64_t>(count.i(), 0, kMaxOutputs);
}

size_t OutputIndex(const schema::Node& node, const Reference& reference) {
  StringRef ports = reference.port.empty() ? "" : PortsOf(node.op());
  if (!ports.contains(' ')) return reference.index;
  auto names = llvm::split(ports, ' ');
  return std::distance(names.begin(), llvm::find(names, reference.port)) + reference.index;
}

std::optional<DType> DTypeOf(schema::DataType type) {
  constexpr int kReference = 100;
  constexpr std::pair<schema::DataType, DType> kKnown[] = {
      {schema::DT_BOOL, DType::kBool},      {schema::DT_INT8, DType::kI8},
      {schema::DT_INT16, DType::kI16},      {schema::DT_INT32, DType::kI32},
      {schema::DT_INT64, DType::kI64},      {schema::DT_UINT8, DType::kU8},
      {schema::DT_UINT16, DType::kU16},     {schema::DT_UINT32, DType::kU32},
      {schema::DT_UINT64, DType::kU64},     {schema::DT_HALF, DType::kF16},
      {schema::DT_BFLOAT16, DType::kBF16},  {schema::DT_FLOAT, DType::kF32},
      {schema::DT_DOUBLE, DType::kF64},     {schema::DT_COMPLEX64, DType::kC64},
      {schema::DT_COMPLEX128, DType::kC128}};
  for (auto [own, dtype] : kKnown)
    if (own == type % kReference) return dtype;
  return std::nullopt;
}

std::string NameOf(schema::DataType type) {
  return schema::DataType_IsValid(type) ? StringRef(schema::DataType_Name(type)).drop_front(3).lower()
                                        : Str("number ", int{type});
}

SmallVector<int64_t, 4> SizesOf(const schema::Shape& shape) {
  return llvm::map_to_vector<4>(shape.dim(), [](const schema::Shape::Dim& dim) { return dim.size(); });
}

Node* ReadTensor(const schema::Tensor& tensor, const std::shared_ptr<void>& owner, model::Assembler& a,
                 FuncGraph* graph, const Location* where) {
  constexpr size_t kMaxRepeated = size_t{1} << 30;
  std::optional<DType> dtype = DTypeOf(tensor.dtype());
  if (!dtype) return a.module.Const(Opaque());
  SmallVector<int64_t, 4> shape = SizesOf(tensor.tensor_shape());
  size_t size = model::SizeOfConstant(*dtype, shape, where), width = ByteSize(*dtype);
  const std::string& content = tensor.tensor_content();
  if (content.size() == size) return a.Constant(*dtype, shape, {owner, const_cast<char*>(content.data())});
  std::string listed = content.empty() ? ListedBytes(tensor, *dtype) : "";
  if (!content.empty() || listed.size() > size || listed.size() % width != 0)
    throw model::kBadTensor(
        Str("has ", content.size() + listed.size(), " bytes, where its shape needs ", size))
        .At(where);
  // The last number that is listed, or else 0, fills the rest.
  listed.resize(std::max(listed.size(), width));
  if (listed.size() == width && size > kSmallArray * width)
    return a.Call(graph, a.Find("tf.Fill"),
                  {a.List(ArrayRef(shape)), a.Constant(*dtype, {}, {owner, listed.data()})}, where);
  if (size - listed.size() > kMaxRepeated)
    throw kUnsupported("a constant that repeats its last number so often").At(where);
  Array array = model::NewConstant(*dtype, shape, where);
  for (size_t at = 0; at < size; at += width)
    listed.copy(static_cast<char*>(array.data()) + at, width, std::min(at, listed.size() - width));
  return a.Constant(*dtype, shape, array.memory());
}

}  // namespace sorus::tensorflow
