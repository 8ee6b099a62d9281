#include "composite/sequences/unpack_call.h"

namespace sorus {
namespace {

constexpr Diag<Type> kNotKeywords{"not-keywords",
                                  "an argument after ** must be a dict with string keys, not {0}"};

}  // namespace

Result<Node*> UnpackCall::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.empty()) throw NoOverload("unpack_call", arguments);
  SmallVector<Node*> operands;
  for (Node* part : arguments.drop_front()) {
    if (IsSequence(part->type)) {
      llvm::append_range(operands, b.Items(part));
      continue;
    }
    if (!part->type->is(Compound::kDict)) throw kNotKeywords(part->type);
    for (size_t i = 0; i < part->type->items().size(); i += 2) {
      if (!part->type->item(i)->literal<StringRef>()) throw kNotKeywords(part->type);
      operands.push_back(b.Make(Compound::kKeyword, {b.Item(part, i), b.Item(part, i + 1)}));
    }
  }
  return b.Call(arguments[0], operands);
}

}  // namespace sorus
