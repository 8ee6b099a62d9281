#include "backend/native/schedule/cost.h"

#include "backend/native/schedule/guard.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

// Cycles, on a processor that starts about three instructions in each.
constexpr double kSimple = 0.35, kDivision = 4.5, kMathFunction = 18, kLoad = 0.5, kStore = 0.8;
/// For an element that is in another cache line than that of the trip before.
constexpr double kNewLine = 1.5;
constexpr double kMisprediction = 3, kTestOfLanes = 1.5, kFloatLatency = 4;
/// The trips of a loop whose count follows from the data or from a plain int, and of one over a whole axis.
constexpr int64_t kSomeTrips = 16, kManyTrips = 256, kWindowTrips = 5;

double Throughput(const Inst& value, bool is_vector) {
  DType dtype = value.operands.back()->dtype;
  if (value.is(Kind::kMultiplyAdd)) return 0.5;
  bool divides = value.op == kFloorDivide || value.op == kRemainder || value.op == kFmod;
  if (divides && IsInteger(dtype)) {
    std::optional<int64_t> divisor = value.operands.back()->integer();
    if (divisor > 0 && std::has_single_bit<uint64_t>(*divisor)) return 2 * kSimple;
    return is_vector ? 3 * kDivision : divisor ? 2.5 : 2 * kDivision;
  }
  if (value.op == kPower && IsInteger(dtype)) return value.operands.back()->integer() ? 2 : 4 * kMathFunction;
  if (CostOf(value.op) > 1)
    return CostOf(value.op) > CostOf(kDivide) ? kMathFunction * (is_vector ? 1.4 : 1) : kDivision;
  // Most vector units have no instruction for these on 64-bit integers.
  bool converts = value.op == kCast && IsInexact(value.dtype) != IsInexact(dtype) &&
                  ByteSize(dtype) + ByteSize(value.dtype) > 12;
  if (is_vector && (converts || (value.op == kMultiply && IsInteger(dtype) && ByteSize(dtype) == 8)))
    return 2;
  return kSimple * (IsComplex(dtype) ? (value.op == kMultiply ? 6 : 2) : 1);
}

double LatencyOf(const Inst& value) {
  if (!value.is(Kind::kCompute) && !value.is(Kind::kMultiplyAdd)) return 0;
  if (value.is(Kind::kCompute) && CostOf(value.op) > 1) return 3 * Throughput(value, false);
  return IsInexact(value.dtype) && value.op != kSelect ? kFloatLatency : 1;
}

/// The longest chain of operations from a variable's value on one trip to its value on the next.
double CarriedLatency(const Inst* loop) {
  llvm::SmallDenseMap<const Inst*, double, 16> ready;
  double longest = 0;
  Walk(loop, [&](const Inst* inst) {
    if (LoopAround(inst) != loop) return;
    double start = inst->is(Kind::kGet) && !loop->Contains(inst->target) ? 0 : -1;
    for (const Inst* operand : inst->operands) start = std::max(start, ready.lookup_or(operand, -1));
    if (inst->mask) start = std::max(start, ready.lookup_or(inst->mask, -1));
    if (start < 0) return;
    ready[inst] = start + LatencyOf(*inst);
    if (inst->is(Kind::kSet)) longest = std::max(longest, start + (inst->mask ? 1 : 0));
  });
  return longest;
}

}  // namespace

bool JumpsAbout(const Inst* access, const Inst* loop) {
  constexpr int64_t kLine = 64;
  std::optional<Dim> stride =
      loop && loop->is(Kind::kFor) ? Coefficient(access->index, loop->symbol) : std::nullopt;
  Interval bytes = RangeOf(stride.value_or(0) * static_cast<int64_t>(ByteSize(access->dtype)));
  return bytes.high > kLine || bytes.low < -kLine;
}

bool HasLengthOfData(const Routine& routine, const Inst* loop) {
  bool is_loaded = false;
  ForEachSymbol(loop->index, [&](const Atom& symbol) {
    const Inst* definition = routine.DefinitionOf(symbol);
    is_loaded |= definition && definition->is(Kind::kLoad) && LoopAround(definition);
  });
  return is_loaded;
}

double EstimateTrips(const Routine& routine, const Inst* loop) {
  if (!loop->is(Kind::kFor)) return kSomeTrips;
  Dim trips = TripsOf(routine, loop);
  double share = FindExitFrom(loop) ? 0.4 : 1;
  if (trips.constant()) return std::max(share * static_cast<double>(trips.offset()), 1.0);
  Interval range = RangeOf(trips);
  if (range.high < 4 * kManyTrips) return std::max(0.5 * share * static_cast<double>(range.high), 1.0);
  // 2 r + 1 is the width of a window.
  if (trips.offset() == 1 && trips.terms().size() == 1 && trips.terms()[0].coefficient == 2)
    return kWindowTrips;
  bool is_axis =
      !LoopAround(loop) || IsBounded(range) || HasLoop(loop) || !routine.VariesIn(trips, routine.root());
  return share * (is_axis ? kManyTrips : kSomeTrips);
}

double CostModel::Trip(const Inst* loop) {
  // The branch of a vector loop is hidden behind its arithmetic.
  double branch = lanes_ && !outermost_ ? 0 : 2 * kSimple;
  if (!outermost_) outermost_ = loop;
  return std::max(Of(loop->body) + branch, CarriedLatency(loop));
}

bool CostModel::IsBoundByLatency(const Inst* loop) { return CarriedLatency(loop) > 1.5 * Of(loop->body); }

double CostModel::Of(const Body& body) {
  double total = 0;
  for (const Inst* inst : body) total += Of(inst);
  return total;
}

double CostModel::Registers(const Inst* inst) const {
  if (!diverges_(inst)) return 1;
  size_t bytes = inst->dtype == DType::kBool && inst->is(Kind::kCompute) ? 4 : ByteSize(PartOf(inst->dtype));
  for (const Inst* operand : inst->operands) bytes = std::max(bytes, ByteSize(PartOf(operand->dtype)));
  return std::max(1.0, static_cast<double>(lanes_ * bytes) / target_.vector_bytes);
}

double CostModel::Of(const Inst* inst) {
  bool diverges = diverges_(inst);
  switch (inst->kind) {
    case Kind::kIndex:
      return kSimple * (diverges ? Registers(inst) * static_cast<double>(inst->index.terms().size()) : 1);
    case Kind::kCompute:
    case Kind::kMultiplyAdd: return Throughput(*inst, diverges) * Registers(inst);
    case Kind::kOverflows: return diverges ? 4 * kSimple * Registers(inst) : 0;
    case Kind::kSet: return inst->mask || diverges_.IsMasked(inst) ? 0.5 * Registers(inst) : 0;
    case Kind::kCheck: return diverges ? kTestOfLanes : kSimple;
    case Kind::kLoad:
    case Kind::kStore:
    case Kind::kAccumulate: return OfAccess(inst);
    case Kind::kIf:
      if (inst->is_cold) return kSimple;
      if (diverges) return Of(inst->body) + Of(inst->otherwise) + kTestOfLanes;
      return (0.6 * (Of(inst->body) + Of(inst->otherwise))) +
             (lanes_ || FindExitFrom(inst) ? kSimple : kMisprediction);
    case Kind::kBlock:
    case Kind::kParallel: return Of(inst->body);
    case Kind::kFor:
    case Kind::kWhile: {
      if (decided_ && decided_->contains(inst)) return decided_->lookup(inst);
      // All lanes wait for the slowest, and the more there are the slower that is.
      bool is_uneven = lanes_ && (diverges || inst->is(Kind::kWhile) || FindExitFrom(inst));
      return (EstimateTrips(routine_, inst) *
              (is_uneven ? std::sqrt(lanes_) * (Trip(inst) + kTestOfLanes) : Trip(inst))) +
             kMisprediction;
    }
    default: return 0;
  }
}

double CostModel::OfAccess(const Inst* access) {
  double each = access->is(Kind::kLoad) ? kLoad : kStore;
  double line = JumpsAbout(access, LoopAround(access)) ? kNewLine : 0;
  if (!diverges_(access) && access->is(Kind::kLoad)) return each + line;
  if (!lanes_) return each + line;
  std::optional<Dim> stride = diverges_.Stride(access);
  Interval range = stride ? RangeOf(*stride) : Interval();
  bool is_masked = diverges_.IsMasked(access) && !target_.has_masks;
  if (access->is(Kind::kAccumulate)) return lanes_ * (kLoad + kStore + (is_masked ? 1 : 0.5));
  if (range.low < (access->is(Kind::kLoad) ? -1 : 1) || range.high > 1) {
    line =
        JumpsAbout(access, outermost_) && LoopAround(access) == outermost_ ? kNewLine : std::min(line, 0.5);
    return lanes_ * (each + line + (stride ? kSimple : 2 * kSimple) + (is_masked ? kSimple : 0));
  }
  double registers = Registers(access) * (IsComplex(access->dtype) ? 3 : 1);
  if (is_masked && !MayIgnoreMask(routine_, outermost_, access, diverges_)) {
    if (ByteSize(access->dtype) < 4) return lanes_ * (each + 1);
    each = access->is(Kind::kLoad) ? 1 : 6;
  }
  return (each * registers) + (line * std::max(1.0, registers * target_.vector_bytes / 64));
}

unsigned NaturalLanes(Target target, const Inst* loop, const Divergence& diverges) {
  size_t widest = target.has_masks ? 1 : 2;
  Walk(loop, [&](const Inst* inst) {
    bool is_number = inst->is_value() || inst->is(Kind::kSet) || inst->writes_memory();
    if (is_number && (diverges(inst) || !inst->is_value()))
      widest = std::max(widest, IsHalf(inst->dtype) ? 4 : ByteSize(PartOf(inst->dtype)));
  });
  return target.vector_bytes / widest;
}

Dim WorkOf(Routine& routine, const Inst* loop) {
  // Scalar code takes several times as long for an operation as a tensor's vectors do.
  constexpr int64_t kWorkOfOperation = 8;
  auto work_of = [&](auto& self, const Inst* scope) -> Dim {
    Dim work = HasLoop(scope) || !scope->is_loop() ? 0 : kWorkOfMoving;
    for (const Inst* inst : llvm::concat<Inst* const>(scope->body, scope->otherwise))
      work += inst->kind >= Kind::kIf ? self(self, inst) : kWorkOfOperation * CostOf(inst->op);
    if (!scope->is_loop()) return work;
    Guard unused(routine, loop);
    std::optional<Dim> trips =
        scope->is(Kind::kFor) ? unused.Greatest(scope->index - scope->begin, scope) : std::nullopt;
    // A loop that may leave early is taken to do so long before a huge bound.
    if (trips && FindExitFrom(scope)) trips = Min(*trips, kManyTrips);
    return work * trips.value_or(kSomeTrips);
  };
  Dim work = work_of(work_of, loop);
  return work.is_unknown() ? kLongWork : work;
}

bool MayRunLong(const Inst* loop) {
  constexpr double kTripsBetweenPolls = 1 << 20;
  SmallVector<const Inst*> loops{loop};
  Walk(loop, [&](const Inst* inst) {
    if (inst->is_loop()) loops.push_back(inst);
  });
  double trips = 1;
  for (const Inst* each : loops)
    trips *= each->is(Kind::kFor) ? std::max<double>(RangeOf(each->index - each->begin).high, 1) : HUGE_VAL;
  if (trips <= kTripsBetweenPolls) return false;
  // An array bounds the loops if each of their trips touches another element of it.
  return !Find(loop, [&](const Inst* access) {
    return access->accesses_memory() && access->parent == loops.back() && !access->mask &&
           llvm::all_of(loops, [&](const Inst* each) {
             return each->is(Kind::kFor) && Coefficient(access->index, each->symbol).value_or(0) != 0;
           });
  });
}

}  // namespace sorus::native
