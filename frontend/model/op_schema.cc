#include "frontend/model/op_schema.h"

#include "llvm/ADT/StringExtras.h"

namespace sorus::model {
namespace {

/// Those that hold in the opset, without their bounds.
SmallVector<StringRef> WordsIn(StringRef words, int64_t opset) {
  SmallVector<StringRef> kept;
  for (StringRef word : llvm::split(words, ' ')) {
    StringRef name = word.substr(0, word.find_first_of("<@"));
    StringRef bound = word.drop_front(name.size());
    int64_t version = 0;
    bool is_bounded = !bound.substr(1).getAsInteger(10, version);
    bool holds = !is_bounded || (bound.starts_with("<") ? opset < version : opset >= version);
    if (holds && !name.empty()) kept.push_back(name);
  }
  return kept;
}

size_t CountIn(StringRef words, int64_t opset) {
  size_t count = 0;
  return WordsIn(words, opset).back().getAsInteger(10, count) ? OpSchema::kAny : count;
}

/// The first name after so many that is not empty, or nothing.
StringRef FirstBeyond(ArrayRef<StringRef> names, size_t count) {
  for (size_t i = count; i < names.size(); ++i)
    if (!names[i].empty()) return names[i];
  return "";
}

}  // namespace

std::string OpSchema::Misfit(ArrayRef<StringRef> node_inputs, ArrayRef<StringRef> node_outputs,
                             ArrayRef<StringRef> node_attributes) const {
  if (StringRef name = FirstBeyond(node_inputs, max_inputs); !name.empty())
    return Str("the extra input '", name, '\'');
  if (StringRef name = FirstBeyond(node_outputs, max_outputs); !name.empty())
    return Str("the extra output '", name, '\'');
  for (auto [i, name] : llvm::enumerate(node_attributes)) {
    if (!llvm::is_contained(attributes, name)) return Str("the unknown attribute '", name, '\'');
    if (llvm::is_contained(node_attributes.take_front(i), name)) return Str("two attributes '", name, '\'');
  }
  return "";
}

OpSchemas::OpSchemas(ArrayRef<OpSchemaRow> rows) {
  for (const OpSchemaRow& row : rows)
    for (StringRef op : llvm::split(row.operators, ' ')) rows_[op] = &row;
}

std::optional<OpSchema> OpSchemas::Find(StringRef op, int64_t opset) const {
  const OpSchemaRow* row = rows_.lookup(op);
  if (!row) return std::nullopt;
  return OpSchema{WordsIn(row->attributes, opset), CountIn(row->max_inputs, opset),
                  CountIn(row->max_outputs, opset)};
}

}  // namespace sorus::model
