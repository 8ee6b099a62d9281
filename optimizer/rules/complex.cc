// Rules for complex numbers: their parts, and their packing to and from a last axis of 2, which is a bitcast.
// Arithmetic has none. Even z * 1 is not z, since an infinite part meets a zero.
#include "ops/define.h"
#include "optimizer/rule.h"

namespace sorus {
namespace {

using namespace patterns;
using Nodes = ArrayRef<Node*>;

/// If the root is `real(z)` or `imag(z)`, and z applies this primitive, gives z. Otherwise null.
Apply* PartOfA(const Rewriter& r, const Primitive& primitive) {
  return r.root->is(kReal) || r.root->is(kImag) ? MatchApply(r.root->operand(0), primitive) : nullptr;
}

bool ArePair(const Node* parts, const Node* whole) {
  return IsComplex(whole->type->dtype()) && parts->type->dtype() == PartOf(whole->type->dtype());
}

Node* PartOfCast(Rewriter& r) {
  Apply* cast = PartOfA(r, kCast);
  if (!cast || IsComplex(cast->operand(0)->type->dtype())) return nullptr;
  return r.Fit(r.root->is(kImag) ? r.Scalar(0) : r.Cast(cast->operand(0), {r.root->type->dtype()}));
}

Node* PartOfPacked(Rewriter& r) {
  Apply* packed = PartOfA(r, kBitcast);
  if (!packed || !ArePair(packed->operand(0), packed)) return nullptr;
  SmallVector<Node*> ranges;
  for (Dim dim : packed->type->shape()) ranges.append({r.Int(0), r.Size(dim), r.Int(1)});
  ranges.append({r.Int(r.root->is(kImag)), r.Const(None()), r.Int(1)});
  return r.Same(kSlice, packed->operand(0), ranges);
}

Node* SliceOfUnpacked(Rewriter& r, Node* z, Nodes ranges) {
  if (!ArePair(r.root, z)) return nullptr;
  Nodes last = ranges.take_back(3);
  if (!last[1]->type->literal<None>() || (last[0]->integer() != 0 && last[0]->integer() != 1)) return nullptr;
  SmallVector<Node*> operands{z};
  llvm::append_range(operands, ranges.drop_back(3));
  Node* block = r.Unchecked(kSlice, operands);
  return block ? r.Same(last[0]->integer() == 0 ? kReal : kImag, block) : nullptr;
}

constexpr Rule kRules[] = {
    {"part-of-complex", "real(make_complex(a, b)) => a, and imag likewise", kAnyElementwise,
     [](Rewriter& r, Nodes) {
       Apply* z = PartOfA(r, kMakeComplex);
       return z ? r.Fit(z->operand(r.root->is(kImag))) : nullptr;
     }},
    {"complex-of-parts", "make_complex(real(z), imag(z)) => z",
     Call(kMakeComplex, Call(kReal, kAny), Call(kImag, kAny)),
     [](Rewriter& r, Node* z, Node* w) { return z == w ? r.Fit(z) : nullptr; }},
    {"part-of-cast", "real(cast(x, c64)) => cast(x, f32), and imag => 0, for a real x", kAnyElementwise,
     [](Rewriter& r, Nodes) { return PartOfCast(r); }},

    {"idle-bitcast", "bitcast(x, t) => x, if x has dtype t", Call(kBitcast, kAny, kAny),
     [](Rewriter&, Node* x, Node*) { return x; }},
    {"bitcast-of-bitcast", "bitcast(bitcast(x, s), t) => bitcast(x, t), so packing undoes unpacking",
     Call(kBitcast, Call(kBitcast, kAny, kAny), kAny),
     [](Rewriter& r, Node* x, Node*, Node* to) { return r.Unchecked(kBitcast, {x, to}); }},
    {"part-of-packed", "imag(bitcast(x, c64)) => x[..., 1], and real likewise", kAnyElementwise,
     [](Rewriter& r, Nodes) { return PartOfPacked(r); }},
    {"slice-of-unpacked", "bitcast(z, f32)[r, 1] => imag(z[r]), and real likewise",
     Call(kSlice, Call(kBitcast, kAny, kAny), kRest),
     [](Rewriter& r, Node* z, Node*, Nodes ranges) { return SliceOfUnpacked(r, z, ranges); }},
};

}  // namespace

ArrayRef<Rule> ComplexRules() { return kRules; }

}  // namespace sorus
