// Passes an element that one trip of a loop writes, and the next reads, as a parameter. Otherwise a store and
// a load would lie on the loop-carried dependence, as in `x[i] += x[i - 1]`.
#include "ir/blocks.h"
#include "ops/ops.h"
#include "optimizer/loops/loops.h"
#include "optimizer/passes/passes.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

/// An index as a dim, or unknown. Views compute positions from dims in i64, which wraps just as dims do.
Dim AsDim(const Node* index, int depth = 6) {
  if (!index->type->is_scalar() || index->type->dtype() != DType::kI64) return Dim::Unknown();
  if (!index->type->value().is_unknown()) return index->type->value();
  const auto* apply = dyn_cast<Apply>(index);
  auto operand = [&](size_t i) { return depth > 0 ? AsDim(apply->operand(i), depth - 1) : Dim::Unknown(); };
  if (apply && apply->is(kCast)) return operand(0);
  if (apply && apply->is(kAdd)) return operand(0) + operand(1);
  if (apply && apply->is(kMultiply)) return operand(0) * operand(1);
  const Atom* symbol = BoundSymbol(index);
  return symbol ? symbol->self : Dim::Unknown();
}

/// Whether an element is read only to be added to, as in `d[i] += t`. The back end can then use vectors.
bool OnlyAccumulates(const Apply& read) {
  auto only_user = [](const Apply* value) {
    return value && value->has_one_use() ? dyn_cast<Apply>(value->uses().begin()->user()) : nullptr;
  };
  const Apply *sum = only_user(&read), *write = only_user(sum);
  return write && (sum->is(kAdd) || sum->is(kSubtract)) && IsUpdate(*write) &&
         write->operand(0) == read.operand(0) && ElementIndices(*write) == ElementIndices(read);
}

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
            read && loop_.Defines(read) && Follows(*read, *write) && !OnlyAccumulates(*read))
          reads.push_back(read);
      if (!reads.empty()) Carry(i, *write, reads), changed = true;
    }
    return changed;
  }

 private:
  /// An index that is invariant, or else `offset + stride * counter` with an invariant offset and stride.
  struct Position {
    Node* invariant = nullptr;
    std::optional<Counter> counter;
    Dim offset, stride = 1;
  };

  std::optional<Position> PositionOf(Node* index) const {
    if (!loop_.Defines(index)) return Position{index};
    for (auto [i, parameter] : llvm::enumerate(loop_.header->parameters())) {
      std::optional<Position> position =
          parameter->type->is_integer() ? Along(index, parameter) : std::nullopt;
      if (position) position->counter = loop_.CounterAt(i);
      if (position && position->counter) return position;
    }
    return std::nullopt;
  }

  std::optional<Position> Along(Node* index, const Parameter* parameter) const {
    if (Interval excess = Excess(index, parameter); excess.low == excess.high)
      return Position{.offset = excess.low};
    const Atom* symbol = BoundSymbol(parameter);
    Dim dim = symbol ? AsDim(index) : Dim::Unknown();
    if (dim.is_unknown()) return std::nullopt;
    auto at = [&](Dim value) {
      return Substitute(dim, [&](const Atom& each) { return &each == symbol ? value : each.self; });
    };
    Position position{.offset = at(0), .stride = at(1) - at(0)};
    bool is_linear = position.offset + position.stride * symbol->self == dim;
    ForEachSymbol(
        dim, [&](const Atom& each) { is_linear &= &each == symbol || !llvm::is_contained(symbols_, &each); });
    return is_linear ? std::optional(position) : std::nullopt;
  }

  /// Whether a read takes the element that the trip before it wrote.
  bool Follows(const Apply& read, const Apply& write) const {
    std::optional<SmallVector<Node*, 3>> indices = ElementIndices(read);
    // The back end keeps an element that does not move in a register by itself.
    auto moves = [&](const Node* index) { return loop_.Defines(index); };
    return indices && read.type->is_scalar() && llvm::any_of(*indices, moves) &&
           llvm::equal(*indices, *ElementIndices(write), [&](Node* a, Node* b) {
             std::optional<Position> from = PositionOf(a), to = PositionOf(b);
             if (!from || !to || from->invariant || to->invariant) return from && a == b;
             return from->counter->index == to->counter->index && from->stride == to->stride &&
                    from->offset + from->stride * from->counter->step == to->offset;
           });
  }

  void Carry(size_t array, const Apply& write, ArrayRef<Apply*> reads) {
    Type type = reads[0]->type;
    Node* first = ReadBeforeLoop(loop_.entry->operand(array), *reads[0]);
    w_.MoveBefore(loop_.repeats[0]);
    Node* next = w_.Cast(write.operand(1), type->number_type());
    Node* carried = w_.module().AddParameter(loop_.header, "carried", type);
    loop_.entry = AddOperands(w_, loop_.entry, first);
    loop_.repeats[0] = AddOperands(w_, loop_.repeats[0], next);
    for (Apply* read : reads) Workspace::Replace(read, carried);
  }

  /// Reads the first trip's element. Out of bounds it gives 0, since that trip then never reaches the read.
  Node* ReadBeforeLoop(Node* array, const Apply& read) {
    FuncGraph *before = loop_.entry->parent(), *after = SplitOff(w_, before, loop_.entry);
    w_.MoveTo(before);
    w_.location = read.location;
    SmallVector<Node*> operands{array};
    Node* inside = w_.Const(Number::Bool(true));
    SmallVector<Node*, 3> indices = *ElementIndices(read);
    for (auto [index, size] : llvm::zip(indices, array->type->shape())) {
      Position at = *PositionOf(index);
      Node* start =
          at.invariant
              ? at.invariant
              : w_.Size(w_.Symbolise(loop_.entry->operand(at.counter->index)) * at.stride + at.offset);
      operands.append({start, w_.Const(None()), w_.Int(1)});
      for (Node* holds : {w_.Call(kLessEqual, {w_.Int(0), start}), w_.Call(kLess, {start, w_.Size(size)})})
        inside = w_.Call(kAnd, {inside, holds});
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
