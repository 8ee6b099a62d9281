// Passes an element that one trip of a loop writes, and the next reads, as a parameter. The way through
// memory would otherwise lie on the chain from trip to trip, as in `x[i] += x[i - 1]`.
#include "ir/blocks.h"
#include "ops/ops.h"
#include "optimizer/loops.h"
#include "optimizer/surgery.h"
#include "optimizer/transforms.h"

namespace sorus {
namespace {

class Carrier {
 public:
  Carrier(Workspace& w, NaturalLoop& loop) : w_(w), loop_(loop) {}

  /// Carries at most one element of each array, since only its last write is looked at.
  bool Run() {
    if (!loop_.entry || loop_.repeats.size() != 1) return false;
    bool changed = false;
    for (size_t i = 0, count = loop_.header->parameters().size(); i < count; ++i) {
      auto* write = dyn_cast<Apply>(loop_.repeats[0]->operand(i));
      if (!write || !IsUpdate(*write) || !ElementIndices(*write) || !loop_.Defines(write)) continue;
      if (symbols_.empty()) symbols_ = SymbolsBoundIn(loop_.blocks);
      SmallVector<Apply*> reads;
      for (const Use& use : loop_.header->parameters()[i]->uses())
        if (Apply* read = MatchApply(use.user(), kSlice);
            read && loop_.Defines(read) && Follows(*read, *write))
          reads.push_back(read);
      if (!reads.empty()) Carry(i, *write, reads), changed = true;
    }
    return changed;
  }

 private:
  /// An index that is invariant, or else a counter plus an offset that is.
  struct Position {
    Node* invariant = nullptr;
    std::optional<Counter> counter;
    Dim offset;
  };

  std::optional<Position> PositionOf(Node* index) const {
    if (!loop_.Defines(index)) return Position{index};
    if (Apply* cast = MatchApply(index, kCast); cast && cast->operand(0)->type->number_type() == kPyInt)
      index = cast->operand(0);
    for (auto [i, parameter] : llvm::enumerate(loop_.header->parameters())) {
      if (!parameter->type->is_integer()) continue;
      Dim offset = OffsetOf(index, parameter);
      if (std::optional<Counter> counter = offset.is_unknown() ? std::nullopt : loop_.CounterAt(i))
        return Position{nullptr, counter, offset};
    }
    return std::nullopt;
  }

  /// By how much an index exceeds a parameter on every trip, or unknown. In a view of a vector, that is where
  /// a row starts.
  Dim OffsetOf(Node* index, const Parameter* parameter) const {
    if (Interval excess = Excess(index, parameter); excess.low == excess.high) return excess.low;
    const Atom* symbol = MatchApply(index, kSize) ? BoundSymbol(parameter) : nullptr;
    if (!symbol) return Dim::Unknown();
    Dim offset = index->type->value() - symbol->self;
    bool is_invariant = !offset.is_unknown();
    ForEachSymbol(offset, [&](const Atom& each) { is_invariant &= !llvm::is_contained(symbols_, &each); });
    return is_invariant ? offset : Dim::Unknown();
  }

  /// Whether a read takes the element that the trip before it wrote.
  bool Follows(const Apply& read, const Apply& write) const {
    std::optional<SmallVector<Node*, 3>> indices = ElementIndices(read);
    return indices && read.type->is_scalar() &&
           llvm::equal(*indices, *ElementIndices(write), [&](Node* a, Node* b) {
             std::optional<Position> from = PositionOf(a), to = PositionOf(b);
             if (!from || !to || from->invariant || to->invariant) return from && a == b;
             return from->counter->index == to->counter->index &&
                    from->offset + from->counter->step == to->offset;
           });
  }

  void Carry(size_t array, const Apply& write, ArrayRef<Apply*> reads) {
    Type type = reads[0]->type;
    Node* first = ReadBeforeLoop(loop_.entry->operand(array), *reads[0]);
    w_.MoveBefore(loop_.repeats[0]);
    Node* next = *w_.Cast(write.operand(1), type->number_type());
    Node* carried = w_.module().AddParameter(loop_.header, "carried", type);
    loop_.entry = AddOperands(w_, loop_.entry, first);
    loop_.repeats[0] = AddOperands(w_, loop_.repeats[0], next);
    for (Apply* read : reads) Workspace::Replace(read, carried);
  }

  /// The first trip's element. If it is out of bounds, that trip does not get as far as to read it.
  Node* ReadBeforeLoop(Node* array, const Apply& read) {
    FuncGraph *before = loop_.entry->parent(), *after = SplitOff(w_, before, loop_.entry);
    w_.MoveTo(before);
    w_.location = read.location;
    SmallVector<Node*> operands{array};
    Node* inside = w_.Const(Number::Bool(true));
    SmallVector<Node*, 3> indices = *ElementIndices(read);
    for (auto [index, size] : llvm::zip(indices, array->type->shape())) {
      Position at = *PositionOf(index);
      Node* start = at.invariant ? at.invariant
                                 : w_.Size(w_.Symbolise(loop_.entry->operand(at.counter->index)) + at.offset);
      operands.append({start, w_.Const(None()), w_.Int(1)});
      for (Node* holds : {*w_.Call(kLessEqual, {w_.Int(0), start}), *w_.Call(kLess, {start, w_.Size(size)})})
        inside = *w_.Call(kAnd, {inside, holds});
    }
    auto [yes, no] = Branch(w_, inside);
    w_.MoveTo(yes);
    JumpTo(w_, after, w_.Emit(kSlice, operands, read.type));
    w_.MoveTo(no);
    JumpTo(w_, after, w_.Const(Number(read.type->number_type())));
    return w_.module().AddParameter(after, "first", read.type);
  }

  Workspace& w_;
  NaturalLoop& loop_;
  SmallVector<const Atom*> symbols_;  // That the loop binds.
};

}  // namespace

bool CarryElements(Workspace& w) {
  bool changed = false;
  for (NaturalLoop& loop : InnermostLoops(w)) changed |= Carrier(w, loop).Run();
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
