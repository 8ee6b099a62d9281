// Rules for what a mask picks from a vector. Computing all the elements and selecting takes one SIMD pass,
// whereas indexing by positions costs a count, a search and a gather.
#include "ir/checkpoint.h"
#include "ops/define.h"
#include "optimizer/rule.h"

namespace sorus {
namespace {

using namespace patterns;

bool HasUser(Node* x, const Primitive& primitive, function_ref<bool(Node*)> suits) {
  return llvm::any_of(x->uses(),
                      [&](const Use& use) { return MatchApply(use.user(), primitive) && suits(use.user()); });
}

/// Rewrites a computation on `x[mask]` as one on all of x.
class Unmasker {
 public:
  explicit Unmasker(Rewriter& r, Node* positions = nullptr) : r_(r), positions_(positions) {}

  /// The mask, if the positions are those of all its true elements. Otherwise null.
  Node* mask() const {
    Apply* nonzero = positions_ ? MatchApply(positions_, kNonzero) : nullptr;
    if (!nonzero) return nullptr;
    Node* mask = nonzero->operand(0);
    auto is_count = [&](Node* bind) { return bind->type->value() == nonzero->type->dim(0); };
    auto is_sum = [&](Node* sum) { return HasUser(sum, kBind, is_count); };
    auto is_cast = [&](Node* ones) {
      return ones->type->dtype() == DType::kI64 && HasUser(ones, kReduceSum, is_sum);
    };
    return HasUser(mask, kCast, is_cast) ? mask : nullptr;
  }

  /// A mask may be shorter than a vector that its positions index.
  bool Spans(const Node* x) const { return mask() && x->type->shape() == mask()->type->shape(); }

  Node* Widen(Node* x) {
    CheckStack();
    if (x->type->rank() == 0) return x;
    if (Node* known = widened_.lookup(x)) return known;
    const OpDef* op = OperatorOf(x);
    if (!op || x->type->rank() > 1 || x->parent() != r_.root->parent()) return nullptr;
    auto* apply = cast<Apply>(x);
    if (apply->is(kGather)) {
      if (!positions_) positions_ = apply->operand(1);
      return apply->operand(1) == positions_ && Spans(apply->operand(0)) ? apply->operand(0) : nullptr;
    }
    // A negative power of an integer is an error, even where the mask would hide it.
    if (!op->scalar || (op == &kPower && !IsInexact(x->type->dtype()))) return nullptr;
    cost_ += op->scalar >= ScalarOp::kHypot || op == &kPower ? kDear : 1;
    if (cost_ > kMaxCost) return nullptr;
    Node* wide =
        r_.Unchecked(*op, llvm::map_to_vector(apply->operands(), [&](Node* each) { return Widen(each); }));
    return widened_[x] = wide;
  }

  /// The picked elements of `x`, and those of `others` elsewhere.
  Node* Blend(Node* x, Node* others) {
    Node* wide = Widen(x);
    return wide && mask() ? r_.Unchecked(kSelect, {mask(), wide, others}) : nullptr;
  }

 private:
  /// The mask may pick few elements, so the work that is wasted on the others is capped.
  static constexpr int kDear = 16, kMaxCost = 48;

  Rewriter& r_;
  Node* positions_;
  int cost_ = 0;
  llvm::SmallDenseMap<const Node*, Node*, 8> widened_;
};

/// Works out an element of an array of addresses, which is sums and products of iotas, as a dim.
class Addresses final : public Lowering {
 public:
  Dim ValueAt(Node* x, Index index) { return ToIndex(At(x, index)); }

  Element At(Node* x, Index index) override {
    constexpr int kMaxNodes = 64;
    const OpDef* op = OperatorOf(x);
    if (x->type->is_scalar()) return FromIndex(x->type->value());
    bool is_plain = llvm::is_contained({&kIota, &kReshape, &kBroadcast, &kAdd, &kMultiply}, op);
    return is_plain && ++nodes_ <= kMaxNodes ? op->generate(*this, cast<Apply>(*x), index) : Unknown();
  }
  Element Compute(ScalarOp op, DType /*result*/, ArrayRef<Element> operands) override {
    Dim a = ToIndex(operands.front()), b = ToIndex(operands.back());
    return FromIndex(op == ScalarOp::kAdd ? a + b : a * b);
  }
  Dim ToIndex(Element element) override { return values_[static_cast<size_t>(element)]; }
  Element FromIndex(Dim index) override {
    values_.push_back(index);
    return static_cast<Element>(values_.size() - 1);
  }

  // The operators that `At` follows never call these.
  Element Constant(Number /*number*/) override { return Unknown(); }
  Element Reduce(ScalarOp /*op*/, Number /*identity*/, ArrayRef<Dim> /*extents*/,
                 function_ref<Element(Index)> /*term*/) override {
    return Unknown();
  }
  void StoreInOrder(ArrayRef<Dim> /*extents*/, size_t /*first*/, size_t /*count*/,
                    Placer /*place*/) override {}
  Element Stored(Index /*position*/) override { return Unknown(); }

 private:
  Element Unknown() { return FromIndex(Dim::Unknown()); }

  SmallVector<Dim> values_;
  int nodes_ = 0;
};

/// Whether each element of a vector is its own position.
bool CountsUp(Rewriter& r, Node* x) {
  if (x->type->rank() != 1 || x->type->dtype() != DType::kI64 || !OperatorOf(x)) return false;
  Dim position = r.types().dims().Fresh("$", {.low = 0});
  return Addresses().ValueAt(x, position) == position;
}

constexpr Rule kRules[] = {
    {"masked-write", "x[m] = f(y[m]) => where(m, f(y), x)", Call(kScatter, kAny, kAny, kAny, Is(0), Is(0)),
     [](Rewriter& r, Node* x, Node* values, Node* positions) {
       Unmasker unmasker(r, positions);
       return unmasker.Spans(x) ? unmasker.Blend(values, x) : nullptr;
     }},
    {"masked-write-at",
     "write_at(x, f(y[m]), m) => write(x, where(m, f(y), x)), which stores only where m holds",
     Call(kWriteAt, kAny, kAny, kAny),
     [](Rewriter& r, Node* x, Node* values, Node* positions) {
       Unmasker unmasker(r, positions);
       Node* blend = unmasker.Spans(x) ? unmasker.Blend(values, x) : nullptr;
       return blend ? r.Same(kWrite, {x, blend, r.Int(0), r.Size(x->type->dim(0)), r.Int(1)}) : nullptr;
     }},
    {"gather-of-iota", "iota(n)[p] => p, also if the iota is made of those of rows and columns",
     Call(kGather, kAny, kAny, Is(0), Is(0)),
     [](Rewriter& r, Node* x, Node* positions) { return CountsUp(r, x) ? r.Fit(positions) : nullptr; }},
    {"masked-sum", "sum(f(y[m])) => sum(where(m, f(y), 0))", Call(kReduceSum, kAny, Is(0)),
     [](Rewriter& r, Node* x) {
       return x->type->newest_local() ? r.Unchecked(kReduceSum, {Unmasker(r).Blend(x, r.Scalar(0)), r.Int(0)})
                                      : nullptr;
     }},
};

}  // namespace

ArrayRef<Rule> MaskRules() { return kRules; }

}  // namespace sorus
