#include "abstract/dims/dim.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "abstract/dims/dim_pool.h"

namespace sorus {
namespace {

using Kind = Atom::Kind;
using Terms = SmallVector<Term, 8>;

DimPool* PoolOf(Dim a, Dim b) { return (a.pool() ? a : b).pool(); }

Dim FromTerm(DimPool* pool, const Term& term) {
  if (term.factors.empty()) return term.coefficient;
  Terms terms{term};
  return DimPool::Sum(pool, 0, terms);
}

/// The terms, and last the offset as a term without factors.
Terms AllTerms(Dim dim) {
  Terms terms(dim.terms());
  if (dim.offset()) terms.push_back({dim.offset(), {}});
  return terms;
}

int64_t Compute(Kind kind, int64_t a, int64_t b) {
  if (kind == Kind::kMin) return std::min(a, b);
  if (kind == Kind::kMax) return std::max(a, b);
  if (kind == Kind::kBroadcast) return a == 1 ? b : a;
  if (b == 0) return 0;
  if (b == -1) return kind == Kind::kMod ? 0 : static_cast<int64_t>(-static_cast<uint64_t>(a));
  bool down = a % b != 0 && (a < 0) != (b < 0);
  return kind == Kind::kMod ? (a % b) + (down ? b : 0) : (a / b) - down;
}

/// The quotient, if long division leaves nothing.
std::optional<Dim> DivideExactly(Dim a, Dim b) {
  constexpr int kMaxSteps = 16;
  const Term& lead = b.terms().front();
  Dim quotient = 0;
  for (int step = 0; step < kMaxSteps && !a.terms().empty(); ++step) {
    const Term& first = a.terms().front();
    if (Compute(Kind::kMod, first.coefficient, lead.coefficient) != 0 ||
        !std::ranges::includes(first.factors, lead.factors, {}, &Atom::id, &Atom::id))
      break;
    Term part{Compute(Kind::kFloorDiv, first.coefficient, lead.coefficient), {}};
    std::ranges::set_difference(first.factors, lead.factors, std::back_inserter(part.factors), {}, &Atom::id,
                                &Atom::id);
    quotient += FromTerm(b.pool(), part);
    a = a - FromTerm(b.pool(), part) * b;
  }
  return a == 0 ? std::optional(quotient) : std::nullopt;
}

/// Gives q and r such that a = b q + r, moving into q all that b visibly divides.
std::pair<Dim, Dim> SplitMultiples(Dim a, Dim b) {
  std::optional<int64_t> divisor = b.constant();
  if (!divisor) {
    if (std::optional<Dim> exact = DivideExactly(a, b)) return {*exact, 0};
  }
  Dim quotient = divisor ? Compute(Kind::kFloorDiv, a.offset(), *divisor) : 0;
  for (const Term& term : a.terms()) {
    if (!divisor) {
      quotient += DivideExactly(FromTerm(a.pool(), term), b).value_or(0);
    } else if (Compute(Kind::kMod, term.coefficient, *divisor) == 0) {
      quotient += FromTerm(a.pool(), {Compute(Kind::kFloorDiv, term.coefficient, *divisor), term.factors});
    }
  }
  return {quotient, a - quotient * b};
}

bool IsRemainder(Dim a, Dim b) { return ProvablyAtMost(0, a) && ProvablyAtMost(a, b - 1); }

/// Proves `dim >= 0` by bounding one atom at a time.
bool ProveNotNegative(Dim dim, int& budget) {
  if (dim.range().low >= 0) return true;
  if (dim.range().high < 0 || --budget < 0) return false;
  // The largest goes first, so that a proof hardly depends on the order in which atoms were made.
  const Term* largest = nullptr;
  for (const Term& term : dim.terms())
    if (term.factors.size() == 1 && term.factors[0]->kind != Kind::kSymbol &&
        (!largest || term.factors[0]->size >= largest->factors[0]->size))
      largest = &term;
  if (!largest) return false;
  const Atom& atom = *largest->factors[0];
  int64_t c = largest->coefficient;
  Dim rest = dim - atom.self * c;
  auto with = [&](Dim value) { return ProveNotNegative(rest + value * c, budget); };
  std::optional<int64_t> k = atom.right.constant();
  switch (atom.kind) {
    case Kind::kFloorDiv:  // a - (k - 1) <= k (a // k) <= a, and k dim > -k is enough for integers.
      return k > 0 && ProveNotNegative(rest * *k + (atom.left - (c > 0 ? *k - 1 : 0)) * c + (*k - 1), budget);
    case Kind::kMod:
      return atom.right.range().low > 0 &&
             (c > 0 ? with(0) : with(atom.right - 1) || (atom.left.range().low >= 0 && with(atom.left)));
    case Kind::kBroadcast: return with(atom.left) && with(atom.right);
    default:
      if ((atom.kind == Kind::kMax) == (c > 0)) return with(atom.left) || with(atom.right);
      return with(atom.left) && with(atom.right);
  }
}

Dim Extreme(Kind kind, Dim a, Dim b) {
  auto loses = [&](Dim x, Dim y) { return kind == Kind::kMax ? ProvablyAtMost(x, y) : ProvablyAtMost(y, x); };
  if (a.constant() && b.constant()) return Compute(kind, a.offset(), b.offset());
  if (loses(a, b)) return b;
  if (loses(b, a)) return a;
  // max(max(p, q) + r, y) is max(p + r, y) if q + r <= y.
  for (auto [x, y] : {std::pair(a, b), std::pair(b, a)}) {
    for (const Term& term : x.terms()) {
      const Atom& atom = *term.factors[0];
      if (term.coefficient != 1 || term.factors.size() != 1 || atom.kind != kind) continue;
      Dim rest = x - atom.self;
      if (loses(atom.right + rest, y)) return Extreme(kind, atom.left + rest, y);
      if (loses(atom.left + rest, y)) return Extreme(kind, atom.right + rest, y);
    }
  }
  return DimPool::Operation(kind, a, b);
}

/// Whether `part` is among the sizes that were broadcast to give `whole`.
bool Absorbs(Dim whole, Dim part) {
  if (whole == part) return true;
  const Atom* atom = whole.terms().empty() ? nullptr : whole.terms()[0].factors[0];
  return atom && atom->self == whole && atom->kind == Kind::kBroadcast &&
         (Absorbs(atom->left, part) || Absorbs(atom->right, part));
}

}  // namespace

const Atom* Dim::symbol() const {
  const Atom* atom = terms().empty() ? nullptr : terms()[0].factors[0];
  return atom && atom->kind == Kind::kSymbol && atom->self == *this ? atom : nullptr;
}

Dim& Dim::operator+=(Dim other) { return *this = *this + other; }
Dim& Dim::operator*=(Dim other) { return *this = *this * other; }

Dim operator+(Dim a, Dim b) {
  int64_t offset = 0;
  if (a.is_unknown() || b.is_unknown() || __builtin_add_overflow(a.offset(), b.offset(), &offset))
    return Dim::Unknown();
  if (a.constant() || b.constant()) return {offset, (a.constant() ? b : a).polynomial_};
  Terms terms(a.terms());
  llvm::append_range(terms, b.terms());
  return DimPool::Sum(a.pool(), offset, terms);
}

Dim operator-(Dim a) { return a * -1; }
Dim operator-(Dim a, Dim b) { return a + -b; }

Dim operator*(Dim a, Dim b) {
  constexpr size_t kMaxTerms = 1000;
  if (int64_t product = 0; a.constant() && b.constant())
    return __builtin_mul_overflow(a.offset(), b.offset(), &product) ? Dim::Unknown() : product;
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (a.is_unknown() || b.is_unknown() || a.terms().size() * b.terms().size() > kMaxTerms)
    return Dim::Unknown();
  Terms terms;
  int64_t offset = 0;
  for (const Term& x : AllTerms(a)) {
    for (const Term& y : AllTerms(b)) {
      Term term{};
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient)) return Dim::Unknown();
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), {}, &Atom::id, &Atom::id);
      term.factors.empty() ? void(offset = term.coefficient) : terms.push_back(term);
    }
  }
  return DimPool::Sum(PoolOf(a, b), offset, terms);
}

Dim FloorDiv(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown() || b == 0) return Dim::Unknown();
  if (b.constant() && b.offset() < 0) return FloorDiv(-a, -b);
  if (a.constant() && b.constant()) return Compute(Kind::kFloorDiv, a.offset(), b.offset());
  auto [quotient, rest] = SplitMultiples(a, b);
  if (rest == 0 || IsRemainder(rest, b)) return quotient;
  if (!b.constant() || rest.is_unknown()) return quotient + DimPool::Operation(Kind::kFloorDiv, rest, b);

  // (g x + c) // (g k) is (x + c // g) // k.
  int64_t common = b.offset();
  for (const Term& term : rest.terms()) common = std::gcd(common, term.coefficient % common);
  if (common > 1) return quotient + FloorDiv(SplitMultiples(rest, common).first, b.offset() / common);
  // (x // j + c) // k is (x + c j) // (j k).
  const Atom& inner = *rest.terms()[0].factors[0];
  if (inner.kind == Kind::kFloorDiv && inner.right.constant() && rest == inner.self + rest.offset())
    return quotient + FloorDiv(inner.left + inner.right * rest.offset(), inner.right * b);
  return quotient + DimPool::Operation(Kind::kFloorDiv, rest, b);
}

Dim Mod(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown() || b == 0) return Dim::Unknown();
  if (a.constant() && b.constant()) return Compute(Kind::kMod, a.offset(), b.offset());
  Dim rest = SplitMultiples(a, b).second;
  if (rest == 0 || (rest.constant() && b.constant()) || IsRemainder(rest, b)) return rest;
  return DimPool::Operation(Kind::kMod, rest, b);
}

Dim Min(Dim a, Dim b) { return Extreme(Kind::kMin, a, b); }
Dim Max(Dim a, Dim b) { return Extreme(Kind::kMax, a, b); }

Dim Broadcast(Dim a, Dim b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (a.constant() || b.constant()) return a.constant() ? a : b;
  if (Absorbs(a, b) || ProvablyDifferent(a, 1) || ProvablyEqual(a, b)) return a;
  if (Absorbs(b, a) || ProvablyDifferent(b, 1)) return b;
  // broadcast(N, min(N, 512)) is N, since the second is 1 whenever N is.
  for (auto [x, y] : {std::pair(a, b), std::pair(b, a)})
    if (x.symbol() && !y.symbol() &&
        Substitute(y, [&](const Atom& symbol) { return symbol.self == x ? 1 : symbol.self; }) == 1)
      return x;
  return DimPool::Operation(Kind::kBroadcast, a, b);
}

Dim Combine(Kind kind, Dim a, Dim b) {
  switch (kind) {
    case Kind::kFloorDiv: return FloorDiv(a, b);
    case Kind::kMod: return Mod(a, b);
    case Kind::kBroadcast: return Broadcast(a, b);
    default: return Extreme(kind, a, b);
  }
}

Dim Product(ArrayRef<Dim> dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies());
}

bool ProvablyAtMost(Dim a, Dim b) {
  if (a.constant() && b.constant()) return a.offset() <= b.offset();
  int budget = 40;
  return ProveNotNegative(b - a, budget);
}

bool ProvablyEqual(Dim a, Dim b) {
  return a == b ? !a.is_unknown() : ProvablyAtMost(a, b) && ProvablyAtMost(b, a);
}

bool ProvablyDifferent(Dim a, Dim b) {
  if (a.constant() && b.constant()) return a != b;
  // Terms with a common factor cannot cancel an offset that lacks it: 2 N is never 1.
  Dim difference = a - b;
  int64_t common = 0;
  for (const Term& term : difference.terms())
    common = std::gcd(common, std::max(term.coefficient, -Interval().high));
  return (common && difference.offset() % common) || ProvablyAtMost(difference, -1) ||
         ProvablyAtMost(1, difference);
}

Dim Substitute(Dim dim, function_ref<Dim(const Atom&)> replace) {
  if (dim.terms().empty()) return dim;
  Dim sum = dim.offset();
  for (const Term& term : dim.terms()) {
    Dim product = term.coefficient;
    for (const Atom* atom : term.factors) {
      if (atom->kind == Kind::kSymbol) {
        product *= replace(*atom);
        continue;
      }
      Dim left = Substitute(atom->left, replace), right = Substitute(atom->right, replace);
      bool divides_by_zero = right == 0 && (atom->kind == Kind::kFloorDiv || atom->kind == Kind::kMod);
      product *= divides_by_zero                              ? 0
                 : left == atom->left && right == atom->right ? atom->self
                                                              : Combine(atom->kind, left, right);
    }
    sum += product;
  }
  return sum;
}

int64_t Evaluate(Dim dim, function_ref<int64_t(const Atom&)> value_of) {
  uint64_t sum = dim.offset();
  for (const Term& term : dim.terms()) {
    uint64_t product = term.coefficient;
    for (const Atom* atom : term.factors)
      product *= atom->kind == Kind::kSymbol
                     ? value_of(*atom)
                     : Compute(atom->kind, Evaluate(atom->left, value_of), Evaluate(atom->right, value_of));
    sum += product;
  }
  return static_cast<int64_t>(sum);
}

SmallVector<Dim, 2> Factors(Dim dim) {
  if (dim.terms().size() != 1 || dim.offset() != 0) return {dim};
  SmallVector<Dim, 2> factors;
  if (dim.terms()[0].coefficient != 1) factors.push_back(dim.terms()[0].coefficient);
  for (const Atom* atom : dim.terms()[0].factors) factors.push_back(atom->self);
  return factors;
}

void ForEachSymbol(Dim dim, function_ref<void(const Atom&)> visit) {
  for (const Term& term : dim.terms()) {
    for (const Atom* atom : term.factors) {
      if (atom->kind == Kind::kSymbol) visit(*atom);
      ForEachSymbol(atom->left, visit);
      ForEachSymbol(atom->right, visit);
    }
  }
}

}  // namespace sorus
