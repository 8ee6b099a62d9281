#include "backend/native/loops/ir.h"

#include "backend/native/plan/plan.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

Interval RangeOfDType(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  if (!IsInteger(dtype) || ByteSize(dtype) == 8) return {};
  int64_t count = int64_t{1} << (8 * ByteSize(dtype));
  return IsSigned(dtype) ? Interval{-count / 2, (count / 2) - 1} : Interval{0, count - 1};
}

Interval RangeOf(ScalarOp op, Interval a, Interval b) {
  switch (op) {
    case ScalarOp::kSelect: return {std::min(a.low, b.low), std::max(a.high, b.high)};
    case ScalarOp::kMinimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case ScalarOp::kMaximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case ScalarOp::kAnd: return b.low >= 0 ? Interval{0, b.high} : Interval();
    case ScalarOp::kRemainder: return b.low > 0 ? Interval{0, b.high - 1} : Interval();
    case ScalarOp::kFloorDivide:
      if (b.low < 0 || !IsBounded(a)) return {};
      return {std::min<int64_t>(a.low, 0), std::max<int64_t>(a.high, 0) / std::max<int64_t>(b.low, 1)};
    default: return {};
  }
}

/// Bounds on an i64 that is not a sum or a product, from those of its i64 operands.
Interval RangeOfLeaf(const Inst& leaf, ArrayRef<Dim> operands) {
  if (leaf.computes(ScalarOp::kCast)) return RangeOfDType(leaf.operands[0]->dtype);
  if (operands.size() < 2) return {};
  return RangeOf(leaf.op, native::RangeOf(operands[0]), native::RangeOf(operands[1]));
}

Interval RangeOf(const Atom& atom) {
  if (atom.kind != Atom::Kind::kSymbol)
    return RangeOf(OperationOf(atom), native::RangeOf(atom.left), native::RangeOf(atom.right));
  // As everywhere, the sizes of arrays are taken to be far below the limit of an i64.
  return atom.is_integer ? atom.range : Interval{atom.range.low, std::min(atom.range.high, kMaxElements)};
}

}  // namespace

std::optional<int64_t> Inst::integer() const {
  bool is_integer = is(Kind::kConstant) && (IsInteger(dtype) || dtype == DType::kBool);
  return is_integer ? std::optional(constant.As<int64_t>()) : std::nullopt;
}

bool Inst::Contains(const Inst* inner) const {
  while (inner && inner->parent != this) inner = inner->parent;
  return inner != nullptr;
}

Body& Inst::siblings() const {
  return llvm::is_contained(parent->otherwise, this) ? parent->otherwise : parent->body;
}

Inst* Routine::Constant(Number number) {
  Inst*& known = constants_[{number.dtype(), number.bits(0), number.bits(1)}];
  return known ? known : known = New({.kind = Kind::kConstant, .dtype = number.dtype(), .constant = number});
}

Inst* Routine::Input(Cell cell, DType dtype, const Node* origin) {
  Inst*& known = inputs_[cell];
  return known ? known : known = New({.kind = Kind::kInput, .dtype = dtype, .cell = cell, .origin = origin});
}

Inst* Routine::Buffer(Cell cell, const Node* origin) {
  Inst*& known = buffers_[cell];
  return known ? known : known = New({.kind = Kind::kBuffer, .cell = cell, .origin = origin});
}

Dim Routine::Name(Inst* inst, Interval range) {
  Dim name = pool_.Fresh("$v", range);
  definitions_[inst->symbol = name.symbol()] = inst;
  return name;
}

Dim Routine::DimOf(Inst* integer, int depth) {
  constexpr size_t kMaxTerms = 12;
  if (integer->is(Kind::kIndex)) return integer->index;
  if (std::optional<int64_t> value = integer->integer()) return *value;
  SmallVector<Dim, 3> operands;
  if (integer->is(Kind::kCompute) && depth > 0)
    for (Inst* operand : integer->operands)
      if (operand->dtype == DType::kI64) operands.push_back(DimOf(operand, depth - 1));
  if (!operands.empty()) {
    Dim a = operands.front(), b = operands.back(), polynomial = Dim::Unknown();
    if (integer->op == ScalarOp::kCast) polynomial = a;
    if (integer->op == ScalarOp::kAdd) polynomial = a + b;
    if (integer->op == ScalarOp::kSubtract) polynomial = a - b;
    if (integer->op == ScalarOp::kMultiply) polynomial = a * b;
    if (integer->op == ScalarOp::kNegative) polynomial = -a;
    if (!polynomial.is_unknown() && polynomial.terms().size() <= kMaxTerms) return polynomial;
  }
  if (integer->symbol) return integer->symbol->self;
  return Name(integer, RangeOfLeaf(*integer, operands));
}

bool Routine::VariesIn(Dim dim, const Inst* scope) const {
  bool varies = dim.is_unknown();
  ForEachSymbol(dim, [&](const Atom& symbol) {
    const Inst* definition = DefinitionOf(symbol);
    varies |= definition == scope || scope->Contains(definition);
  });
  return varies;
}

void Routine::ForEachUse(const Inst& inst, function_ref<void(Inst*)> visit) const {
  llvm::for_each(inst.operands, visit);
  if (inst.mask) visit(inst.mask);
  auto visit_symbols = [&](Dim dim) {
    ForEachSymbol(dim, [&](const Atom& symbol) {
      if (Inst* definition = DefinitionOf(symbol)) visit(definition);
    });
  };
  visit_symbols(inst.index);
  visit_symbols(inst.begin);
  visit_symbols(inst.terms);
  llvm::for_each(inst.shape, visit_symbols);
  llvm::for_each(inst.position, visit_symbols);
}

void Walk(const Inst* scope, function_ref<void(Inst*)> visit) {
  for (const Body* body : {&scope->body, &scope->otherwise}) {
    for (Inst* inst : *body) {
      visit(inst);
      if (inst->kind >= Kind::kIf) Walk(inst, visit);
    }
  }
}

Inst* Find(const Inst* scope, function_ref<bool(const Inst*)> wanted) {
  for (const Body* body : {&scope->body, &scope->otherwise}) {
    for (Inst* inst : *body) {
      if (wanted(inst)) return inst;
      if (Inst* found = inst->kind >= Kind::kIf ? Find(inst, wanted) : nullptr) return found;
    }
  }
  return nullptr;
}

Inst* FindExitFrom(const Inst* scope) {
  return Find(scope,
              [&](const Inst* inst) { return inst->is(Kind::kExit) && inst->target->Contains(scope); });
}

bool IsCold(const Inst* inst) { return inst && (inst->is_cold || IsCold(inst->parent)); }

SmallVector<Inst*> OutermostLoops(const Routine& routine) {
  SmallVector<Inst*> loops;
  Walk(routine.root(), [&](Inst* inst) {
    if (inst->is_loop() && !LoopAround(inst)) loops.push_back(inst);
  });
  return loops;
}

Inst* LoopAround(const Inst* inst) {
  Inst* outer = inst->parent;
  while (outer && !outer->is_loop()) outer = outer->parent;
  return outer;
}

ScalarOp OperationOf(const Atom& atom) {
  switch (atom.kind) {
    case Atom::Kind::kFloorDiv: return ScalarOp::kFloorDivide;
    case Atom::Kind::kMod: return ScalarOp::kRemainder;
    case Atom::Kind::kMin: return ScalarOp::kMinimum;
    case Atom::Kind::kMax: return ScalarOp::kMaximum;
    default: return ScalarOp::kSelect;
  }
}

Interval RangeOf(Dim dim) {
  if (dim.is_unknown()) return {};
  Interval sum{dim.offset(), dim.offset()};
  for (const Term& term : dim.terms()) {
    Interval product{term.coefficient, term.coefficient};
    for (const Atom* factor : term.factors) {
      Interval range = RangeOf(*factor);
      std::array<int64_t, 4> corners{};
      for (size_t i = 0; i < corners.size(); ++i)
        if (__builtin_mul_overflow(i & 1 ? product.low : product.high, i & 2 ? range.low : range.high,
                                   &corners[i]))
          return {};
      product = {std::ranges::min(corners), std::ranges::max(corners)};
    }
    if (__builtin_add_overflow(sum.low, product.low, &sum.low) ||
        __builtin_add_overflow(sum.high, product.high, &sum.high))
      return {};
  }
  return sum;
}

std::pair<Dim, Dim> WholeRange(const Routine& routine, const Inst* loop) {
  auto widen = [&](const Atom& symbol) -> Dim {
    const Inst* part = routine.DefinitionOf(symbol);
    if (!part || !part->is(Kind::kPart)) return symbol.self;
    if (part->cell == Inst::kEndOfTrips) return part->parent->index;
    return part->cell == Inst::kEndOfTerms ? part->parent->terms : 0;
  };
  return {Substitute(loop->begin, widen), Substitute(loop->index, widen)};
}

Dim TripsOf(const Routine& routine, const Inst* loop) {
  auto [begin, end] = WholeRange(routine, loop);
  return end - begin;
}

}  // namespace sorus::native
