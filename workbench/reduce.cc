// An edit need not keep the program valid: its result goes through text and the verifier, and is dropped if
// it fails there. Edits are tried on all sites at once, then on halves, and so on, as in delta debugging.
#include "workbench/reduce.h"

#include "abstract/builders/type_check.h"
#include "ir/blocks.h"
#include "llvm/ADT/StringSet.h"
#include "optimizer/workspace.h"
#include "workbench/listing.h"

namespace sorus {
namespace {

/// Changes a module at one graph, parameter or application, and tells whether it could.
using Edit = bool (*)(Module&, Node*);

bool Fits(const Node* value, const Node* old) {
  return !isa<FuncGraph>(value) && (!old->type || !value->type || CanStandFor(value->type, old->type));
}

/// Erases an application. If it is used, `find` gives what takes its place.
bool Replace(Node* site, function_ref<Node*(Apply*)> find) {
  auto* apply = dyn_cast<Apply>(site);
  Node* value = apply && !apply->unused() ? find(apply) : nullptr;
  if (!apply || (!value && !apply->unused())) return false;
  apply->ReplaceUsesWith(value);
  apply->Erase();
  return true;
}

template <bool FromTheEnd>
bool UseOperand(Module& /*module*/, Node* site) {
  return Replace(site, [](Apply* apply) -> Node* {
    SmallVector<Node*, 4> operands = apply->operands();
    if (FromTheEnd) std::ranges::reverse(operands);
    auto* found = llvm::find_if(operands, [&](Node* x) { return !isa<Constant>(x) && Fits(x, apply); });
    return found == operands.end() ? nullptr : *found;
  });
}

/// The latest value before it in its graph, or a parameter in scope.
bool UseEarlierValue(Module& /*module*/, Node* site) {
  return Replace(site, [](Apply* apply) -> Node* {
    for (auto at = std::next(apply->getReverseIterator()); at != apply->parent()->body().rend(); ++at)
      if (Fits(&*at, apply)) return &*at;
    for (FuncGraph* graph = apply->parent(); graph; graph = graph->parent())
      for (Parameter* parameter : graph->parameters())
        if (Fits(parameter, apply)) return parameter;
    return nullptr;
  });
}

Node* ConstantFor(Module& module, const Node* node, int value) {
  if (!node->type) return module.Int(value);
  if (node->type->literal()) return module.Const(*node->type->literal());
  bool is_free = node->type->is_scalar() && !node->type->is_symbolic();
  return is_free ? module.Const(Number(node->type->number_type(), value)) : nullptr;
}

template <int Value>
bool UseConstant(Module& module, Node* site) {
  return Replace(site, [&](Apply* apply) { return ConstantFor(module, apply, Value); });
}

bool UseNewParameter(Module& module, Node* site) {
  return Replace(site, [&](Apply* apply) -> Node* {
    FuncGraph* entry = module.roots[0];
    if (!apply->type || apply->type->is_never() || apply->parent()->function() != entry || !entry->unused())
      return nullptr;
    return module.AddParameter(entry, apply->name.empty() ? "p" : apply->name, apply->type);
  });
}

template <int Arm>
bool TakeArm(Module& module, Node* site) {
  Apply* branch = MatchApply(site, kSwitch);
  if (!branch) return false;
  GraphBuilder b(module);
  b.MoveBefore(branch);
  Workspace::Replace(branch, b.Emit(branch->operand(1 + Arm), {}, branch->type));
  return true;
}

/// Makes the entry return a value as soon as it has it. Its other paths then raise, so that its type may
/// change.
bool ReturnEarly(Module& module, Node* site) {
  auto* apply = dyn_cast<Apply>(site);
  FuncGraph* entry = module.roots[0];
  if (!apply || apply->parent()->function() != entry || IsJump(apply)) return false;
  Regions regions(entry);
  FuncGraph* home = apply->parent();
  if (regions.opener(home)) return false;
  GraphBuilder b(module);
  for (FuncGraph* block : regions.blocks(nullptr)) {
    Node* result = block->result();
    if (IsJump(result)) {
      result->type = nullptr;
    } else if (block != home && result->type && !result->type->is_never()) {
      b.MoveTo(block);
      block->SetResult(b.Emit(kRaise, {b.Text("Exit"), b.Text("")}, nullptr));
    }
  }
  home->SetResult(apply);
  while (&home->body().back() != apply) home->body().back().Erase();
  for (Parameter* parameter : entry->parameters()) parameter->written = false;
  entry->type = nullptr;
  return true;
}

bool RemoveParameter(Module& module, Node* site) {
  if (!isa<Parameter>(site)) return false;
  FuncGraph* graph = site->parent();
  Node* value = ConstantFor(module, site, 1);
  auto is_call = [&](const Use& use) {
    auto* call = dyn_cast<Apply>(use.user());
    return call && &use == call->inputs().data() && call->size() == graph->parameters().size();
  };
  if ((!value && !site->unused()) || !llvm::all_of(graph->uses(), is_call)) return false;
  site->ReplaceUsesWith(value);
  size_t index = llvm::find(graph->parameters(), site) - graph->parameters().begin();
  GraphBuilder b(module);
  for (Apply* call : Callers(graph)) {
    SmallVector<Node*, 4> arguments = call->operands();
    arguments.erase(arguments.begin() + index);
    b.MoveBefore(call);
    Workspace::Replace(call, b.Emit(graph, arguments, call->type));
  }
  graph->EraseParameter(index);
  return true;
}

bool MakeEntry(Module& module, Node* site) {
  auto* graph = dyn_cast<FuncGraph>(site);
  if (!graph || graph->parent() || graph == module.roots[0]) return false;
  std::swap(graph->name, module.roots[0]->name);
  module.roots = {graph};
  return true;
}

bool AllowInlining(Module& /*module*/, Node* site) {
  return isa<FuncGraph>(site) && std::exchange(cast<FuncGraph>(site)->never_inline, false);
}

constexpr Edit kBulkEdits[] = {UseOperand<false>, TakeArm<0>,     TakeArm<1>,     UseNewParameter,
                               UseOperand<true>,  UseConstant<1>, UseConstant<0>, UseEarlierValue,
                               RemoveParameter,   AllowInlining};
constexpr const char* kPasses[] = {"inline", "tuples,sizes,simplify,arguments,dce", "results,dce",
                                   "branches,dce", "dce"};
// The rules that only clear away what those passes leave.
constexpr StringRef kRules = "getitem-of-make-tuple,getitem-of-pack,idle-bind,passed-check";

/// A program in a context of its own, so that nothing piles up from one attempt to the next.
struct Candidate {
  Candidate(StringRef text, const Context& like) {
    context.operators = like.operators;
    valid = ReadListing(text, module).ok();
    if (!valid) return;
    module.roots.resize(1);
    for (FuncGraph* graph : ReachableGraphs(module.roots)) {
      sites.push_back(graph);
      llvm::append_range(sites, graph->parameters());
      llvm::append_range(sites, llvm::make_pointer_range(graph->body()));
    }
  }

  /// A parameter counts for half, so that trading an application for one is progress.
  size_t weight() const { return (2 * sites.size()) - llvm::count_if(sites, llvm::IsaPred<Parameter>); }

  Context context;
  Module module{context};
  bool valid;
  std::vector<Node*> sites;
};

class Reducer {
 public:
  Reducer(StringRef text, const Context& context, const ReduceOptions& options)
      : context_(context), options_(options), best_(text) {}

  std::string Run() {
    Candidate first(best_, context_);
    if (!first.valid) return best_;
    is_typed_ = IsFirstOrder(first.module);
    // Any pass turns regions into jumps, which is worth its few more nodes since more edits then apply.
    if (!is_typed_ || !Offer(options_.optimize(best_, "arguments", kRules)))
      size_ = {first.weight(), best_.size()};
    for (std::string last; last != best_;) {
      last = best_;
      if (is_typed_)
        for (StringRef passes : kPasses) Offer(options_.optimize(best_, passes, kRules));
      for (Edit edit : kBulkEdits)
        for (size_t count = Sites(); count > 0; count /= 2) Sweep(edit, count);
      Sweep(ReturnEarly, 1);
      Sweep(MakeEntry, 1);
    }
    return best_;
  }

 private:
  size_t Sites() { return Current().sites.size(); }

  Candidate& Current() { return current_ ? *current_ : current_.emplace(best_, context_); }

  /// Goes from the end, where edits do not move the sites that are still to come.
  void Sweep(Edit edit, size_t count) {
    for (size_t end = Sites(); (end = std::min(end, Sites())) > 0; end -= std::min(end, count)) {
      Candidate& candidate = Current();
      bool changed = false;
      for (Node* site : llvm::reverse(ArrayRef(candidate.sites).take_front(end).take_back(count)))
        if (isa<FuncGraph>(site) || site->parent()) changed |= edit(candidate.module, site);
      if (!changed) continue;
      std::string text = WriteListing(candidate.module);
      current_.reset();
      Offer(text);
    }
  }

  bool Offer(StringRef draft) {
    if (!seen_.insert(draft).second) return false;
    Candidate candidate(draft, context_);
    if (!candidate.valid || IsFirstOrder(candidate.module) != is_typed_) return false;
    std::string text = WriteListing(candidate.module);
    std::pair size(candidate.weight(), text.size());
    if (size >= size_ || !options_.fails(text)) return false;
    best_ = text, size_ = size;
    current_.reset();
    return true;
  }

  const Context& context_;
  const ReduceOptions& options_;
  std::string best_;
  std::pair<size_t, size_t> size_{SIZE_MAX, 0};  // Its weight and its length.
  bool is_typed_ = false;
  std::optional<Candidate> current_;  // The best so far, unless an edit has changed it.
  llvm::StringSet<> seen_;
};

}  // namespace

std::string Reduce(StringRef text, const Context& context, const ReduceOptions& options) {
  return Reducer(text, context, options).Run();
}

}  // namespace sorus
