#include "optimizer/singularities/seldom.h"

#include "ir/blocks.h"
#include "llvm/ADT/DenseSet.h"
#include "optimizer/singularities/selections.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {
namespace {

bool IsZeros(Node* x) {
  while (isa<Apply>(x) && (IsView(*cast<Apply>(x)) || cast<Apply>(x)->is(kBind)))
    x = cast<Apply>(x)->operand(0);
  return IsConstant(x, 0) && !IsComplex(x->type->dtype());
}

class Folder {
 public:
  explicit Folder(Workspace& w) : w_(w), f_(w) {}

  void Run(FuncGraph* function) {
    std::vector<Apply*> applications = ApplicationsOf(function);
    FindZeros(applications);
    SmallVector<std::pair<Apply*, Node*>> folded;
    for (Apply* apply : applications) {
      if (!IsInexactValue(apply) || !OperatorOf(apply)) continue;
      MoveAfter(w_, *apply);
      if (zeros_.contains(apply)) folded.emplace_back(apply, f_.Zeros(apply->type));
    }
    for (Apply* sum : applications) {
      if (!sum->is(kAdd) || zeros_.contains(sum)) continue;
      for (size_t i : {0, 1}) {
        if (!zeros_.contains(sum->operand(i)) || sum->operand(1 - i)->type != sum->type) continue;
        sum->ReplaceUsesWith(sum->operand(1 - i));
        break;
      }
    }
    for (auto [apply, zeros] : folded) apply->ReplaceUsesWith(zeros);
  }

 private:
  /// Finds the greatest fixed point, since a loop's variables depend on one another.
  void FindZeros(ArrayRef<Apply*> applications) {
    SmallVector<Node*> candidates;
    for (Apply* apply : applications)
      if (IsSource(*apply) && zeros_.insert(apply).second) candidates.push_back(apply);
    for (size_t i = 0; i < candidates.size(); ++i) {
      for (Use& use : candidates[i]->uses()) {
        auto* apply = dyn_cast<Apply>(use.user());
        FuncGraph* target = apply ? MatchBlock(apply->callee()) : nullptr;
        Node* user = target ? target->parameters()[&use - apply->inputs().data() - 1] : use.user();
        if (apply && IsInexactValue(user) && zeros_.insert(user).second) candidates.push_back(user);
      }
    }
    for (bool changed = true; std::exchange(changed, false);)
      for (Node* value : candidates)
        if (zeros_.contains(value) && !Vanishes(value)) changed = zeros_.erase(value);
  }

  static bool IsSource(const Apply& apply) {
    return apply.is(kInfinitesimal) || apply.is(kKink) || apply.is(kKinkAdjoint);
  }

  bool Vanishes(Node* value) const {
    auto is_small = [&](Node* x) { return zeros_.contains(x); };
    auto is_zero = [&](Node* x) { return !IsInexactValue(x) || is_small(x) || IsZeros(x); };
    auto* apply = dyn_cast<Apply>(value);
    if (!apply) return llvm::all_of(SourcesOf(value), is_zero);
    auto is_any = [&](std::initializer_list<const Primitive*> ops) {
      return llvm::is_contained(ops, apply->primitive());
    };
    SmallVector<Node*> operands = apply->operands();
    if (IsSource(*apply)) return true;
    if (is_any({&kMultiply, &kStrongMultiply, &kMatmul})) return llvm::any_of(operands, is_small);
    if (is_any({&kDivide, &kSurrogate, &kDifferentiable, &kSeldom, &kBind, &kCast, &kFft, &kWindows}))
      return is_small(operands[0]);
    if (is_any({&kSolve, &kScanAffine})) return is_small(operands[1]);
    bool is_linear = SelectsElements(*apply) || is_any({&kAdd, &kSubtract, &kNegative, &kReduceSum, &kScanSum,
                                                        &kReal, &kImag, &kMakeComplex, &kScatterAdd});
    return is_linear && llvm::any_of(operands, is_small) && llvm::all_of(operands, is_zero);
  }

  Workspace& w_;
  Formulas f_;
  llvm::DenseSet<const Node*> zeros_;
};

/// The applications before a marker that only it needs, in order. None is moved past a write.
SmallVector<Apply*> CodeOnlyFor(Apply& marker) {
  llvm::DenseSet<const Node*> users{&marker};
  SmallVector<Apply*> code;
  for (Apply& apply :
       llvm::reverse(llvm::make_range(marker.parent()->body().begin(), marker.getIterator()))) {
    if (EffectOf(apply) == Effect::kOrdered && !apply.is(kCheck)) break;
    bool is_free = OperatorOf(&apply) ? !apply.is(kNonzero) : apply.is(kBind) && !apply.type->newest_local();
    auto moves = [&](const Use& use) { return users.contains(use.user()); };
    if (!is_free || &apply == marker.operand(1) || apply.unused() || !llvm::all_of(apply.uses(), moves))
      continue;
    users.insert(&apply);
    code.push_back(&apply);
  }
  std::ranges::reverse(code);
  return code;
}

}  // namespace

void FoldInfinitesimals(Workspace& w) {
  for (FuncGraph* graph : ReachableGraphs(w.module().roots))
    if (!graph->is_block()) Folder(w).Run(graph);
}

void LowerSeldom(Workspace& w, Apply* marker) {
  SmallVector<Apply*> code = CodeOnlyFor(*marker);
  FuncGraph *block = marker->parent(), *rest = SplitOff(w, block, marker);
  w.MoveTo(block);
  w.location = marker->location;
  auto [taken, skipped] = Branch(w, marker->operand(1));
  for (Apply* apply : code) taken->Insert(apply);
  w.MoveTo(taken);
  JumpTo(w, rest, marker->operand(0));
  w.MoveTo(skipped);
  Formulas f(w);
  JumpTo(w, rest, f.Zeros(marker->type).node());
  Workspace::Replace(marker, w.module().AddParameter(rest, "", marker->type));
}

}  // namespace sorus::autodiff
