#include "optimizer/surgery.h"

#include "ir/blocks.h"
#include "optimizer/copy.h"

namespace sorus {

std::vector<Apply*> ApplicationsOf(FuncGraph* function) {
  std::vector<Apply*> all;
  for (FuncGraph* block : BlocksOf(function))
    llvm::append_range(all, llvm::make_pointer_range(block->body()));
  return all;
}

Apply* FindIn(FuncGraph* function, const Primitive& primitive) {
  for (Apply* apply : ApplicationsOf(function))
    if (apply->is(primitive)) return apply;
  return nullptr;
}

const Apply* FindReachable(FuncGraph* function, function_ref<bool(const Apply&)> test) {
  for (const FuncGraph* graph : ReachableGraphs(function))
    for (const Apply& apply : graph->body())
      if (test(apply)) return &apply;
  return nullptr;
}

SmallVector<Node*> SourcesOf(const Node* value) {
  if (const auto* apply = dyn_cast<Apply>(value)) return apply->operands();
  ArrayRef<Parameter*> parameters = value->parent()->parameters();
  size_t position = llvm::find(parameters, value) - parameters.begin();
  return llvm::map_to_vector(Callers(value->parent()), [&](Apply* jump) { return jump->operand(position); });
}

FuncGraph* Clone(GraphBuilder& b, FuncGraph* function) {
  FuncGraph* clone = CopyGraphs(BlocksOf(function), b.module())[0];
  clone->ReplaceUsesWith(function);  // A recursive call still goes to the original.
  return clone;
}

FuncGraph* SplitOff(Workspace& w, FuncGraph* block, Apply* first) {
  FuncGraph* rest = w.module().NewBlock("rest", block);
  rest->location = block->location;
  for (auto at = first ? first->getIterator() : block->body().end(); at != block->body().end();)
    rest->Insert(&*at++);
  rest->SetResult(block->result());
  block->SetResult(nullptr);
  return rest;
}

void MoveAfter(GraphBuilder& b, Apply& apply) {
  bool is_last = &apply == &apply.parent()->body().back();
  b.MoveTo(apply.parent(), is_last ? nullptr : &*std::next(apply.getIterator()));
  b.location = apply.location;
}

std::pair<FuncGraph*, FuncGraph*> Branch(GraphBuilder& b, Node* condition) {
  FuncGraph *block = b.graph(), *yes = b.module().NewBlock("then", block),
            *no = b.module().NewBlock("else", block);
  yes->location = no->location = b.location;
  block->SetResult(b.Emit(kSwitch, {condition, yes, no}, block->function()->type));
  return {yes, no};
}

void JumpTo(GraphBuilder& b, FuncGraph* target, ArrayRef<Node*> arguments) {
  b.graph()->SetResult(b.Emit(target, arguments, target->function()->type));
}

Apply* AddOperands(Workspace& w, Apply* call, ArrayRef<Node*> more) {
  SmallVector<Node*> operands = call->operands();
  llvm::append_range(operands, more);
  return w.Redirect(call, call->callee(), operands);
}

Apply* AddResults(Workspace& w, Apply* call, ArrayRef<Type> more) {
  SmallVector<Type> types{call->type};
  llvm::append_range(types, more);
  w.MoveBefore(call);
  Apply* wider = w.Emit(call->callee(), call->operands(), w.types().Tuple(types));
  Workspace::Replace(call, w.Item(wider, 0));
  return wider;
}

Type Loosen(Types& types, Type type, function_ref<bool(const Atom&)> keeps) {
  if (type->is_scalar()) return types.Scalar(type->number_type());
  if (type->is_aggregate())
    return types.Aggregate(type->compound(), llvm::map_to_vector(type->items(), [&](Type item) {
                             return Loosen(types, item, keeps);
                           }));
  return types.MapDims(type, [&](Dim dim) {
    bool kept = true;
    ForEachSymbol(dim, [&](const Atom& symbol) { kept &= keeps(symbol); });
    return kept ? dim : Dim::Unknown();
  });
}

}  // namespace sorus
