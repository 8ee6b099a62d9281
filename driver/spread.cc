// The part of a compilation that gives a program an entry with flat arguments, for a host to call in place.
#include "driver/compilation.h"

namespace sorus {
namespace {

Node* Emit(Module& module, FuncGraph* graph, Node* callee, ArrayRef<Node*> operands) {
  Apply* apply = module.NewApply(callee, operands, graph->location);
  graph->Insert(apply);
  return apply;
}

/// A value of this type, made of new parameters of the graph.
Node* Gather(Module& module, FuncGraph* graph, Type type, StringRef name, bool is_key = false) {
  if (type->literal() && (is_key || !type->is_scalar())) return module.Const(*type->literal());
  if (!type->is_aggregate()) return module.AddParameter(graph, name);
  SmallVector<Node*> operands{module.Const(StringRef(NameOf(type->compound())))};
  for (auto [i, item] : llvm::enumerate(type->items()))
    operands.push_back(
        Gather(module, graph, item, Str(name, '_', i), is_key || (type->is(Compound::kDict) && i % 2 == 0)));
  return Emit(module, graph, module.Const(Name{"core.make"}), operands);
}

}  // namespace

void Compilation::Spread(ArrayRef<EntryArgument> arguments) {
  FuncGraph *flat = source_.NewFunction(entry_->name), *outermost = entry_;
  flat->location = entry_->location;
  auto call = [&](StringRef path, ArrayRef<Node*> operands) {
    return Emit(source_, flat, source_.Const(Name{path}), operands);
  };
  auto text = [&](StringRef each) -> Node* { return source_.Const(each); };
  while (outermost->parent()) outermost = outermost->parent();
  Node* function = outermost == entry_ ? static_cast<Node*>(entry_) : Emit(source_, flat, outermost, {});
  SmallVector<Node*> operands;
  for (const EntryArgument& argument : arguments) {
    Node* value = Gather(source_, flat, argument.type, argument.name);
    operands.push_back(argument.by_keyword ? call("core.make", {text("keyword"), text(argument.name), value})
                                           : value);
  }
  flat->SetResult(call("core.export", Emit(source_, flat, function, operands)));
  source_.roots = {entry_ = flat};
  annotations_.clear();
}

}  // namespace sorus
