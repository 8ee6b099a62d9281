#include "optimizer/singularities/roots.h"

#include <cmath>

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "optimizer/autodiff/tangents.h"
#include "optimizer/singularities/selections.h"

namespace sorus::autodiff {
namespace {

constexpr size_t kMaxTerms = 64;  // Of a radicand.

using Values = llvm::SmallSetVector<const Node*, 8>;

/// The radicand of a sum of squares has slope 0 where it is 0, so the term would add nothing.
bool NeedsTerm(const Apply& apply) {
  if (!IsReal(&apply) || !(IsSquareRoot(apply) || IsArc(apply))) return false;
  return IsArc(apply) || !(IsSumOfSquares(apply.operand(0)) || IsPositive(apply.operand(0)));
}

/// The elementwise functions of a root, but for its poles. Empty unless one of them may have a slope of 0.
Values FlatFunctionsOf(const Apply& root, const Activity& active) {
  Values found;
  found.insert(&root);
  auto is_found = [&](const Node* x) { return found.contains(x); };
  bool is_flat = false;
  for (size_t i = 0; i < found.size(); ++i) {
    bool is_root = i == 0 || MovesElements(*cast<Apply>(found[i]));
    for (const Use& use : found[i]->uses()) {
      const auto* user = dyn_cast<Apply>(use.user());
      if (!user || !active(user) || !IsReal(user) || !OperatorOf(user)) continue;
      bool is_second = user->size() > 1 && user->operand(1) == found[i];
      bool follows = OperatorOf(user)->scalar || MovesElements(*user) || (user->is(kSurrogate) && is_second);
      if (!follows || (user->is(kDivide) && is_second && is_root)) continue;
      found.insert(user);
      is_flat |= IsAny(*user, {&kCos, &kCosh, &kHypot}) || IsPlainSquare(*user) ||
                 llvm::count_if(user->operands(), is_found) > 1;
    }
  }
  return is_flat ? found : Values();
}

/// Whether a radicand is made from a square or a product of matrices, as a squared distance is.
bool IsQuadratic(Node* radicand, const Activity& active) {
  auto is_active = [&](const Node* x) { return active(x); };
  llvm::SmallSetVector<Node*, 8> terms;
  terms.insert(radicand);
  for (size_t i = 0; i < std::min(terms.size(), kMaxTerms); ++i) {
    const auto* apply = dyn_cast<Apply>(terms[i]);
    if (!active(terms[i]) || (!apply && !terms[i]->parent()->is_block())) continue;
    if (apply &&
        (IsPlainSquare(*apply) || (apply->is(kMatmul) && llvm::all_of(apply->operands(), is_active))))
      return true;
    terms.insert_range(SourcesOf(terms[i]));
  }
  return false;
}

/// The applications whose elements may come from more than one element of a root,
/// as r[0] * r[1] and r - mean(r) do.
Values Mixtures(ArrayRef<Apply*> applications, const Apply& root, const Values& functions,
                const Activity& active) {
  Values mixtures;
  llvm::DenseMap<const Node*, const Node*> origins{{&root, &root}};  // Where its elements last moved.
  for (const Apply* apply : applications) {
    for (const Node* operand : apply->operands()) {
      const Node* origin = active(operand) ? origins.lookup(operand) : nullptr;
      if (!origin || (apply->is(kSurrogate) && operand == apply->operand(0))) continue;
      if (!functions.contains(apply) || MovesElements(*apply)) origin = apply;
      if (origins.try_emplace(apply, origin).first->second != origin) mixtures.insert(apply);
    }
  }
  return mixtures;
}

/// Where any operand has a tangent other than 0 in these channels.
Num AnyMoves(Tangents& t, const Apply& apply, ArrayRef<Channel> channels) {
  Num any = t(t.b.Const(Number(NumberType{DType::kBool})));
  for (const Channel& channel : channels)
    for (Node* operand : apply.operands())
      if (Node* tangent = channel.lookup(operand)) any = t(tangent)(kNotEqual, 0.0)(kOr, any);
  return any;
}

/// Gives the tangents along the root. `others` has those along other roots. Where two roots of 0 meet, as in
/// (sqrt(x) + sqrt(y)) ** 2, the slope of their product is unknown, so from there on the term is NaN.
Channel AddTerms(Workspace& w, Apply& root, const Values& functions, const Activity& active,
                 ArrayRef<Channel> others) {
  std::vector<Apply*> code = ApplicationsOf(root.parent()->function());
  Values mixtures = Mixtures(code, root, functions, active);
  bool is_distance = IsQuadratic(root.operand(0), active);
  std::erase_if(code, [&](Apply* x) { return x == &root || !functions.contains(x); });
  SmallVector<Use*> exits;
  for (Apply* apply : code)
    for (Use& use : apply->uses())
      if (!functions.contains(use.user())) exits.push_back(&use);

  Tangents t(w);
  MoveAfter(w, root);
  Num x = t(root.operand(0)), radicand = IsArc(root) ? ((x * x) - 1.0) * (root.is(kAcosh) ? 1.0 : -1.0) : x;
  Num is_zero = radicand.Is(0.0), occurs = AnyOf(is_zero);
  Type type = TangentType(w.types(), root.type);
  auto seed = [&](Num value) { return t.Fit(is_zero(kSelect, value, x.Like(0)), type); };
  Num small = t.Zeros(type)(kInfinitesimal, t.Fit(radicand * 0.5, type)(kSeldom, occurs));
  Channel first{{&root, seed(x.Like(1))}}, second{{&root, seed(small)}}, unknown, corrected;
  Num spoilt = t.WithAxes(kReduceSum, second[&root], llvm::to_vector(llvm::seq(type->rank())))(
      kStrongMultiply, NAN, w.Int(0));
  for (Apply* apply : code) {
    MoveAfter(w, *apply);
    t.Push(second, *apply);
    t.PushTwice(first, second, *apply);
    if (!first.contains(apply)) continue;
    if (MovesElements(*apply)) {
      t.Push(unknown, *apply);
    } else if (!is_distance) {
      Num meets = AnyMoves(t, *apply, first);
      if (!mixtures.contains(apply)) meets = meets(kAnd, AnyMoves(t, *apply, others));
      unknown[apply] =
          t.Fit(meets(kOr, AnyMoves(t, *apply, unknown)).As(apply->type->dtype()), first[apply]->type);
    }
    Node* term = second.lookup(first[apply]);
    if (Node* mask = unknown.lookup(apply))
      term = t.Add(term, t(mask).Is(0.0)(kSelect, t(mask).Like(0), spoilt.As(apply->type->dtype())));
    if (!term) continue;
    corrected[apply] =
        w.Emit(kSurrogate, {apply, t.Add(t.Fit(apply, first[apply]->type), term)}, apply->type);
  }
  for (Use* use : exits)
    if (Node* value = corrected.lookup(use->get())) use->Set(value);
  return first;
}

}  // namespace

void AddSlopesOfRoots(Workspace& w, Apply* marker) {
  FuncGraph* differentiated = marker->parent()->function();
  if (!FindReachable(differentiated, NeedsTerm)) return;
  Activity active(w, differentiated, {.start = kWatch});
  for (FuncGraph* function : active.functions()) {
    SmallVector<Channel> earlier;
    for (Apply* root : ApplicationsOf(function)) {
      Values functions = active(root) && NeedsTerm(*root) ? FlatFunctionsOf(*root, active) : Values();
      if (functions.empty()) continue;
      Channel tangents = AddTerms(w, *root, functions, active, earlier);
      if (!IsQuadratic(root->operand(0), active)) earlier.push_back(std::move(tangents));
    }
  }
}

bool MayLoseToZero(const Apply& root, const Activity& active) {
  return IsQuadratic(root.operand(0), active) || !FlatFunctionsOf(root, active).empty();
}

}  // namespace sorus::autodiff
