#include "frontend/tensorflow/checkpoint.h"

#include <array>
#include <bit>

#include "frontend/tensorflow/table.h"
#include "ir/limits.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

namespace sorus::tensorflow {
namespace {

/// CRC-32C, rotated and offset as a checkpoint stores it.
uint32_t Checksum(StringRef bytes) {
  // Row k gives the remainder of a byte that k more follow.
  static const auto kRemainders = [] {
    std::array<std::array<uint32_t, 256>, 8> rows{};
    for (uint32_t byte = 0; byte < 256; ++byte)
      for (uint32_t rest = byte; auto& row : rows) {
        for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ (rest % 2 * 0x82F63B78);
        row[byte] = rest;
      }
    return rows;
  }();
  uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes = bytes.drop_front(8)) {
    uint64_t word = std::exchange(crc, 0) ^ llvm::support::endian::read64le(bytes.begin());
    for (int i = 0; i < 8; ++i) crc ^= kRemainders[7 - i][(word >> (8 * i)) % 256];
  }
  for (uint8_t byte : bytes.bytes()) crc = (crc >> 8) ^ kRemainders[0][(crc ^ byte) % 256];
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

/// Follows a graph's restoring, into the functions that it calls.
class Restoring {
 public:
  explicit Restoring(const schema::Graph& graph) {
    for (const schema::Function& function : graph.library().function())
      functions_[function.signature().name()] = &function;
  }

  /// `variables` gives the variable for each of a function's parameters.
  void Follow(const NodeList& list, ArrayRef<StringRef> roots,
              const llvm::DenseMap<StringRef, StringRef>& variables, int depth) {
    llvm::DenseMap<StringRef, const schema::Node*> nodes;
    for (const schema::Node& node : list) nodes[node.name()] = &node;
    auto variable = [&](StringRef input) {
      return variables.lookup_or(Reference(input).node, Reference(input).node);
    };
    llvm::DenseSet<const schema::Node*> seen{nullptr};
    for (SmallVector<StringRef> pending(roots); !pending.empty();) {
      const schema::Node* node = nodes.lookup(Reference(pending.pop_back_val()).node);
      if (!seen.insert(node).second) continue;
      pending.append(node->input().begin(), node->input().end());
      if ((node->op() == "AssignVariableOp" || node->op() == "Assign") && node->input_size() >= 2)
        if (StringRef key = KeyOf(nodes, node->input(1)); !key.empty()) keys[variable(node->input(0))] = key;
      auto callee = functions_.find(AttributeOf(*node, "f").func().name());
      if (callee == functions_.end() || !callee->second || depth > limits::kModelDepth) continue;
      const schema::Function& function = *std::exchange(callee->second, nullptr);
      llvm::DenseMap<StringRef, StringRef> passed;
      for (auto [parameter, input] : llvm::zip(function.signature().input_arg(), node->input()))
        passed[parameter.name()] = variable(input);
      Follow(
          function.node_def(),
          llvm::map_to_vector(function.node_def(), [](const auto& each) { return StringRef(each.name()); }),
          passed, depth + 1);
    }
  }

  llvm::StringMap<std::string> keys;

 private:
  /// The key that a value is read from, or nothing.
  static StringRef KeyOf(const llvm::DenseMap<StringRef, const schema::Node*>& nodes, StringRef value) {
    const schema::Node* node = nodes.lookup(Reference(value).node);
    for (int steps = 0;
         node && node->op() == "Identity" && node->input_size() > 0 && steps < limits::kModelDepth; ++steps)
      value = node->input(0), node = nodes.lookup(Reference(value).node);
    node = node && node->op() == "RestoreV2" && node->input_size() > 1
               ? nodes.lookup(Reference(node->input(1)).node)
               : nullptr;
    if (!node) return "";
    const auto& names = AttributeOf(*node, "value").tensor().string_val();
    size_t index = Reference(value).index;
    return std::cmp_less(index, names.size()) ? StringRef(names[index]) : "";
  }

  llvm::DenseMap<StringRef, const schema::Function*> functions_;  // Null once followed.
};

}  // namespace

llvm::StringMap<std::string> KeysOfVariables(const schema::MetaGraph& source) {
  Restoring restoring(source.graph_def());
  restoring.Follow(source.graph_def().node(), StringRef(source.saver_def().restore_op_name()),
                   llvm::DenseMap<StringRef, StringRef>(), 0);
  // Keras 3 may save a wrapper, whose initial value is read from the variable that the graph uses.
  llvm::DenseMap<StringRef, StringRef> reads;
  for (const schema::Node& node : source.graph_def().node())
    if (node.op() == "ReadVariableOp" && node.input_size() > 0) reads[node.name()] = node.input(0);
  for (const schema::Node& node : source.graph_def().node())
    if (node.op() == "AssignVariableOp" && node.input_size() > 1 && reads.contains(node.input(1)) &&
        restoring.keys.contains(node.input(0)))
      restoring.keys.try_emplace(reads[node.input(1)], restoring.keys.lookup(node.input(0)));
  return std::move(restoring.keys);
}

Result<Node*> Checkpoint::Read(StringRef key, model::Assembler& a) {
  SORUS_TRY(FileContents index, a.request.files.ReadPlain(prefix_ + ".index"));
  if (!entries_) entries_ = ReadTable(index.bytes());
  auto parse = [&](StringRef name, auto& message) {
    return entries_ && entries_->contains(name) && message.ParseFromString(entries_->lookup(name).str());
  };
  schema::CheckpointHeader header;
  schema::CheckpointEntry entry;
  if (!parse("", header))
    return model::kBadModel(prefix_ + ".index", "is not the index of a checkpoint, or has been cut off");
  if (!parse(key, entry)) return model::kBadModel(prefix_ + ".index", Str("has no entry '", key, '\''));
  if (header.is_big_endian()) return kUnsupported("a big-endian checkpoint");
  if (!entry.slices().empty()) return kUnsupported("a partitioned variable");
  std::optional<DType> dtype = DTypeOf(entry.dtype());
  if (!dtype) return a.module.Const(Opaque());
  std::string ending = llvm::formatv(".data-{0,0+5}-of-{1,0+5}", entry.shard(), header.shards());
  SORUS_TRY(FileContents data, a.request.files.ReadPlain(prefix_ + ending));
  SmallVector<int64_t, 4> shape = SizesOf(entry.shape());
  if (ByteSize(*dtype, shape) != entry.size() || entry.offset() < 0 ||
      std::cmp_greater(entry.size(), data.bytes().substr(entry.offset()).size()))
    return model::kBadModel(prefix_ + ending,
                            Str("does not hold all of '", key, "', and may have been cut off"));
  StringRef bytes = data.bytes().substr(entry.offset(), entry.size());
  if (!a.request.is_shape_only && Checksum(bytes) != entry.checksum())
    return model::kBadModel(prefix_ + ending, Str("is damaged: '", key, "' does not match its checksum"));
  return a.Constant(*dtype, shape, {data.data, const_cast<char*>(bytes.data())});
}

}  // namespace sorus::tensorflow
