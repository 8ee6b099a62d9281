#include "optimizer/analyses/fields.h"

#include "ir/blocks.h"

namespace sorus {
namespace {

bool IsNew(const Node* ref) { return isa<Apply>(ref) && cast<Apply>(ref)->is(kRefNew); }
bool IsArgument(const Node* ref) { return isa<Parameter>(ref) && !ref->parent()->is_block(); }

void NoteChange(const Apply& apply, FieldSet& changed) {
  if (apply.is(kRefStore) || apply.is(kRefTake)) changed.insert(FieldOf(apply));
}

}  // namespace

bool AccessesField(const Apply& apply) {
  return llvm::is_contained({&kRefLoad, &kRefTake, &kRefStore}, apply.primitive());
}

Field FieldOf(const Apply& access) {
  return {access.operand(0)->type->object(), access.operand(1)->type->value().offset()};
}

bool MayBeSame(const Node* a, const Node* b) {
  if (IsNew(b)) std::swap(a, b);
  return a == b || !IsNew(a) || !(IsNew(b) || IsArgument(b));
}

const FieldSet& Changes::Of(FuncGraph* function) {
  auto [entry, is_new] = functions_.try_emplace(function);
  if (is_new)
    for (const FuncGraph* graph : ReachableGraphs(function))
      for (const Apply& apply : graph->body()) NoteChange(apply, entry->second);
  return entry->second;
}

FieldSet Changes::Of(ArrayRef<FuncGraph*> blocks) {
  FieldSet changed;
  for (const FuncGraph* block : blocks) {
    for (const Apply& apply : block->body()) {
      NoteChange(apply, changed);
      if (FuncGraph* callee = CalledFunction(apply)) changed.insert_range(Of(callee));
    }
  }
  return changed;
}

}  // namespace sorus
