#include "optimizer/singularities/ties.h"

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/linalg_tangents.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/tangents.h"
#include "optimizer/singularities/kinks.h"
#include "optimizer/singularities/selections.h"

namespace sorus::autodiff {
namespace {

constexpr int kMaxDepth = 16;  // Of the formula of a constant.

/// For each value, how many vectors are multiplied in it: 0, 1, or 2 for more.
using Degrees = llvm::MapVector<Node*, int>;

bool HasPlainRule(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return IsInexactValue(&apply) && op &&
         (op->scalar || SelectsElements(apply) ||
          llvm::is_contained(
              {&kMatmul, &kReduceSum, &kReduceMax, &kReduceMin, &kScanSum, &kSolve, &kSurrogate}, op));
}

/// A value that a jump passes is a sum too, since the terms that a loop adds for tied vectors may be 0.
bool IsSum(Node* value, const Degrees& degrees) {
  auto is_jump = [](const Use& use) { return isa<Apply>(use.user()) && IsJump(use.user()); };
  return degrees.lookup(value) == 2 && (MatchApply(value, kMatmul) || MatchApply(value, kReduceSum) ||
                                        llvm::any_of(value->uses(), is_jump));
}

/// The first row of a factorisation holds its values.
bool ReadsValues(const Apply& apply, const Apply& source) {
  if (!apply.is(kSlice) || apply.operand(0) != &source) return false;
  size_t rows = 1 + (3 * (source.type->rank() - 2));
  const Node* count = apply.operand(rows + 1);
  return apply.operand(rows)->integer() == 0 && (!count->type->is_numeric() || count->integer() == 1);
}

int DegreeOf(const Apply& apply, const Degrees& degrees) {
  int total = 0, most = 0;
  for (Node* operand : apply.operands()) {
    total += degrees.lookup(operand);
    most = std::max(most, degrees.lookup(operand));
  }
  if (apply.is(kPower)) return std::min(2 * most, 2);
  return apply.is(kMultiply) || apply.is(kMatmul) ? std::min(total, 2) : most;
}

/// The values on the way from a factorisation to its first sums, in order.
Degrees FindRegion(Apply& source) {
  Degrees degrees;
  degrees[&source] = 1;
  for (Apply* apply : ApplicationsOf(source.parent()->function())) {
    auto is_inside = [&](Node* x) { return degrees.contains(x); };
    auto is_sum = [&](Node* x) { return IsSum(x, degrees); };
    if (!HasPlainRule(*apply) || llvm::none_of(apply->operands(), is_inside) ||
        llvm::any_of(apply->operands(), is_sum))
      continue;
    int degree = ReadsValues(*apply, source) ? 0 : DegreeOf(*apply, degrees);
    degrees[apply] = degree;
  }
  llvm::DenseSet<Node*> needed;
  for (Node* value : llvm::reverse(llvm::make_first_range(degrees))) {
    if (IsSum(value, degrees)) needed.insert(value);
    if (needed.contains(value)) needed.insert_range(cast<Apply>(value)->operands());
  }
  degrees.remove_if([&](const auto& entry) { return !needed.contains(entry.first); });
  return degrees;
}

bool MayVary(Node* x, int depth = 0) {
  if (!x->parent() || !IsInexactValue(x)) return false;
  if (!OperatorOf(x) || depth == kMaxDepth) return true;
  return llvm::any_of(cast<Apply>(x)->operands(), [&](Node* operand) { return MayVary(operand, depth + 1); });
}

/// Whether a value comes from the factorisation's values and from constants alone, by whatever loops.
bool ComesFromValues(Node* value, const Apply& source) {
  llvm::SetVector<Node*> found;
  found.insert(value);
  bool reads_values = false;
  for (size_t i = 0; i < found.size(); ++i) {
    Node* x = found[i];
    auto* apply = dyn_cast<Apply>(x);
    if (!x->parent() || !HasTangent(x->type)) continue;
    if (apply && ReadsValues(*apply, source)) {
      reads_values = true;
      continue;
    }
    if (!apply && Encloses(x->parent(), source.parent())) return false;
    if (apply && (apply == &source || !apply->primitive() || IsBoundary(*apply) || AccessesField(*apply)))
      return false;
    found.insert_range(SourcesOf(x));
  }
  return reads_values;
}

/// Forward mode through a region, along each tangent of a Tie, and for the turns through that code as well.
class Limit {
 public:
  Limit(Workspace& w, Apply& source) : w_(w), t_(w), source_(source), first_made_(w.module().node_count()) {
    MoveAfter(w, source);
    Forward site(w, source, {});
    Tie tie = TieOf(site);
    auto start = [&](Channel& channel, Node* x, Node* tangent) { channel[x] = t_.Fit(tangent, source.type); };
    start(split_, &source, tie.split);
    start(shift_, &source, tie.shift);
    start(blur_, &source, tie.blur);
    start(turn_, &source, tie.turn);
    start(any_turn_, &source, tie.any_turn);
    start(even_turn_, &source, tie.even_turn);
    if (tie.rest.node()) start(turn_, split_[&source], tie.rest);
    occurs_ = tie.occurs;
    Num sizes = Size(t_(blur_[&source]));
    noise_ = t_.WithAxes(kReduceMax, sizes, llvm::to_vector(llvm::seq(sizes->rank())));
    rounding_ = tie.rounding;
  }

  /// Finds the tangents of the operands that left the region as values, as in `[max(x, 0) for x in w]`.
  void FollowDetours(const Degrees& region) {
    SmallVector<Node*> detours;
    for (Node* value : llvm::drop_begin(llvm::make_first_range(region)))
      for (Node* operand : cast<Apply>(value)->operands())
        if (!region.contains(operand) && !llvm::is_contained(detours, operand) &&
            ComesFromValues(operand, source_))
          detours.push_back(operand);
    if (detours.empty()) return;
    SmallVector<Use*> reads;
    for (Use& use : source_.uses())
      if (auto* user = dyn_cast<Apply>(use.user());
          user && user->id() < first_made_ && ReadsValues(*user, source_))
        reads.push_back(&use);
    Apply* bend =
        w_.Emit(kBend, {&source_, split_[&source_], shift_[&source_], blur_[&source_]}, source_.type);
    for (Use* use : reads) use->Set(bend);
    for (auto [seed, channel] : {std::pair{1, &split_}, std::pair{2, &shift_}, std::pair{3, &blur_}}) {
      SmallVector<Node*> tangents = TangentsAlongBends(w_, source_.parent()->function(), detours, seed);
      for (auto [detour, tangent] : llvm::zip(detours, tangents)) (*channel)[detour] = tangent;
    }
    Workspace::Replace(bend, &source_);
  }

  void Follow(Apply& apply, const Degrees& region) {
    MoveAfter(w_, apply);
    // The sum must not depend on the turn nearby either. Any other operand may hide a function of the values.
    for (Node* operand : apply.operands())
      if (!region.contains(operand) && !split_.contains(operand) && MayVary(operand))
        shift_[operand] = ArbitraryLike(operand);
    for (Channel* channel : {&blur_, &turn_, &any_turn_, &even_turn_}) t_.Push(*channel, apply);
    t_.PushTwice(split_, turn_, apply);
    t_.PushTwice(shift_, even_turn_, apply);
  }

  /// Builds the corrected sum. Call it right after Follow(sum).
  MatrixFunctions::Sum Close(Apply& sum) {
    Num y = t_(&sum), shifted = Along(shift_, y);
    Num blur = Size(Along(blur_, y)), bound = ((Size(y) + Size(shifted)) * rounding_) + blur;
    Num change = Size(Along(any_turn_, y)) + Size(Along(even_turn_, shifted));
    // A slope such as that of sqrt at 1e-32 would magnify the rounding until it swamps the derivative.
    Num excess = blur - (Size(y) * 0x1p-8)(kMaximum, noise_.As(blur->dtype()) * 0x1p20);
    Num is_smooth = (change - bound)(kMaximum, excess)(kSeldom, occurs_)(kLessEqual, 0.0);
    Node* twin = t_.Add(y, Along(turn_, Along(split_, y))(kSeldom, occurs_));
    return {w_.Emit(kSurrogate, {y, twin}, sum.type), is_smooth};
  }

 private:
  Type TypeFor(const Node* x) { return TangentType(w_.types(), x->type); }
  Num Along(const Channel& channel, Node* x) {
    return channel.lookup(x) ? t_(channel.lookup(x)) : t_.Zeros(TypeFor(x));
  }

  /// The greatest magnitude, for each matrix of the source if x still has their axes.
  Num Size(Num x) {
    ArrayRef<Dim> stack = source_.type->shape().drop_back(2);
    size_t kept = x->shape().take_front(stack.size()) == stack ? stack.size() : 0;
    Num sizes = IsComplex(x->dtype()) ? x(kReal)(kAbs) + x(kImag)(kAbs) : x(kAbs);
    Num greatest = t_.WithAxes(kReduceMax, sizes, llvm::to_vector(llvm::seq(kept, x->rank())));
    return kept ? t_.Insert(greatest, kept, x->rank() - kept) : greatest;
  }

  Node* ArbitraryLike(Node* x) {
    Num size = Size(t_(x));
    return t_.Fit(Arbitrary(t_, TypeFor(x)) * size.Is(0.0)(kSelect, size.Like(1), size).As(x->type->dtype()),
                  TypeFor(x));
  }

  Workspace& w_;
  Tangents t_;
  Apply& source_;
  uint32_t first_made_;
  Channel split_, shift_, blur_, turn_, any_turn_, even_turn_;
  Node* occurs_ = nullptr;
  Num noise_;  // The greatest element of the blur.
  double rounding_ = 0;
};

bool HasDifferentiableVectors(const Apply& source) {
  Type a = source.operand(0)->type;
  return !source.is(kEig) && source.operand(1)->integer() != 0 &&
         source.type->shape().back() == Min(a->dim(a->rank() - 2), a->shape().back());
}

}  // namespace

MatrixFunctions MatrixFunctions::Of(Workspace& w, Apply& source) {
  MatrixFunctions functions;
  Degrees region = HasDifferentiableVectors(source) ? FindRegion(source) : Degrees();
  if (region.empty()) return functions;
  functions.first_made_ = w.module().node_count();
  Limit limit(w, source);
  limit.FollowDetours(region);
  for (Node* value : llvm::drop_begin(llvm::make_first_range(region))) {
    auto* apply = cast<Apply>(value);
    limit.Follow(*apply, region);
    if (IsSum(apply, region)) functions.sums_[apply] = limit.Close(*apply);
  }
  functions.end_made_ = w.module().node_count();
  return functions;
}

void MatrixFunctions::Correct() const {
  for (auto [plain, sum] : sums_)
    for (Use& use : llvm::make_early_inc_range(plain->uses()))
      if (!Made(use.user())) use.Set(sum.corrected);
}

}  // namespace sorus::autodiff
