#include "abstract/dims/dim_pool.h"

#include <algorithm>

namespace sorus {
namespace {

constexpr uint32_t kMaxSize = 2000;
constexpr Interval kAny;
const Polynomial kUnknownPolynomial{};

int64_t Saturate(__int128 x) { return static_cast<int64_t>(std::clamp<__int128>(x, kAny.low, kAny.high)); }

Interval operator+(Interval a, Interval b) {
  return {a.low == kAny.low || b.low == kAny.low ? kAny.low : Saturate(__int128{a.low} + b.low),
          a.high == kAny.high || b.high == kAny.high ? kAny.high : Saturate(__int128{a.high} + b.high)};
}

Interval operator*(Interval a, Interval b) {
  // One past the greatest int64, so that negating a missing upper bound gives a missing lower one.
  auto wide = [](int64_t x) { return __int128{x} + (x == kAny.high); };
  auto [low, high] = std::minmax({wide(a.low) * wide(b.low), wide(a.low) * wide(b.high),
                                  wide(a.high) * wide(b.low), wide(a.high) * wide(b.high)});
  return {Saturate(low), Saturate(high)};
}

Interval RangeOf(Atom::Kind kind, Interval a, Interval b) {
  switch (kind) {
    case Atom::Kind::kFloorDiv:
      if (b.low < 0) return kAny;
      if (a.low >= 0) return {0, a.high == kAny.high ? a.high : a.high / std::max<int64_t>(b.low, 1)};
      return {a.low, std::max<int64_t>(a.high, 0)};
    case Atom::Kind::kMod:
      return b.low < 0 ? kAny : Interval{0, b.high == kAny.high ? b.high : std::max<int64_t>(b.high - 1, 0)};
    case Atom::Kind::kMin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Atom::Kind::kMax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default: return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
}

bool Precedes(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, {}, &Atom::id, &Atom::id);
}

uint32_t SizeOf(ArrayRef<Term> terms) {
  uint32_t size = 0;
  for (const Term& term : terms)
    for (const Atom* factor : term.factors) size += factor->size;
  return size;
}

Interval RangeOf(ArrayRef<Term> terms) {
  Interval sum{0, 0};
  for (const Term& term : terms) {
    Interval range{term.coefficient, term.coefficient};
    for (const Atom* factor : term.factors) range = range * factor->range;
    sum = sum + range;
  }
  return sum;
}

}  // namespace

Dim Dim::Unknown() { return {0, &kUnknownPolynomial}; }
ArrayRef<Term> Dim::terms() const { return polynomial_ ? ArrayRef(polynomial_->terms) : ArrayRef<Term>(); }
uint32_t Dim::newest_local() const { return polynomial_ ? polynomial_->newest_local : 0; }
DimPool* Dim::pool() const { return polynomial_ ? polynomial_->pool : nullptr; }

Interval Dim::range() const {
  Interval offset{constant_, constant_};
  return polynomial_ ? polynomial_->range + offset : offset;
}

Dim DimPool::Symbol(StringRef name) {
  auto known = symbols_.find(name);
  return known != symbols_.end() ? known->second
                                 : NewSymbol(name, name[0] == '$' ? kAny : Interval{.low = 0});
}

Dim DimPool::Fresh(StringRef stem, Interval range) {
  std::string name;
  do {
    name = Str(stem, ++fresh_count_);
  } while (symbols_.contains(name));
  return NewSymbol(name, range);
}

Dim DimPool::NewSymbol(StringRef name, Interval range) {
  Atom symbol{.kind = Atom::Kind::kSymbol, .name = name.str(), .is_integer = name[0] == '$', .range = range};
  symbol.newest_local = symbol.is_integer || name[0] == '_' ? watermark() + 1 : 0;
  return symbols_[name] = Add(std::move(symbol)).self;
}

void DimPool::Assume(const Atom& symbol, Interval range) {
  Atom& own = atoms_[symbol.id - 1];
  assumed_.emplace_back(&own, own.range);
  own.range = {std::max(own.range.low, range.low), std::min(own.range.high, range.high)};
  RefreshRanges();
}

void DimPool::ForgetAssumptions() {
  if (assumed_.empty()) return;
  for (auto [symbol, range] : llvm::reverse(assumed_)) symbol->range = range;
  assumed_.clear();
  RefreshRanges();
}

void DimPool::RefreshRanges() {
  auto range_of = [](Dim dim) { return RangeOf(dim.terms()) + Interval{dim.offset(), dim.offset()}; };
  for (Atom& atom : atoms_)
    if (atom.kind != Atom::Kind::kSymbol)
      atom.range = RangeOf(atom.kind, range_of(atom.left), range_of(atom.right));
  for (auto& [_, polynomial] : polynomials_) polynomial.range = RangeOf(polynomial.terms);
}

const Atom& DimPool::Add(Atom atom) {
  Atom& added = atoms_.emplace_back(std::move(atom));
  added.id = watermark();
  added.self = Dim(0, Intern(Term{1, {&added}}));
  return added;
}

Dim DimPool::Operation(Atom::Kind kind, Dim left, Dim right) {
  uint32_t size = 1 + SizeOf(left.terms()) + SizeOf(right.terms());
  if (left.is_unknown() || right.is_unknown() || size > kMaxSize) return Dim::Unknown();
  DimPool& pool = *(left.pool() ? left : right).pool();
  bool commutes = kind >= Atom::Kind::kMin;
  size_t hash = static_cast<size_t>(kind) + hash_value(left) + (hash_value(right) * (commutes ? 1 : 3));
  for (auto [_, atom] : llvm::make_range(pool.operations_.equal_range(hash))) {
    bool same = atom->left == left && atom->right == right;
    bool swapped = commutes && atom->left == right && atom->right == left;
    if (atom->kind == kind && (same || swapped)) return atom->self;
  }
  const Atom& atom = pool.Add({.kind = kind,
                               .left = left,
                               .right = right,
                               .range = RangeOf(kind, left.range(), right.range()),
                               .newest_local = std::max(left.newest_local(), right.newest_local()),
                               .size = size});
  pool.operations_.emplace(hash, &atom);
  return atom.self;
}

Dim DimPool::Sum(DimPool* pool, int64_t offset, SmallVectorImpl<Term>& terms) {
  std::ranges::sort(terms, Precedes);
  for (size_t i = 1; i < terms.size(); ++i) {
    if (terms[i].factors != terms[i - 1].factors) continue;
    if (__builtin_add_overflow(terms[i].coefficient, std::exchange(terms[i - 1].coefficient, 0),
                               &terms[i].coefficient))
      return Dim::Unknown();
  }
  llvm::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  if (SizeOf(terms) > kMaxSize) return Dim::Unknown();
  return {offset, terms.empty() ? nullptr : pool->Intern(terms)};
}

const Polynomial* DimPool::Intern(ArrayRef<Term> terms) {
  llvm::hash_code hash(0);
  for (const Term& term : terms) hash = llvm::hash_combine(hash, term.coefficient, ArrayRef(term.factors));
  for (auto& [_, known] : llvm::make_range(polynomials_.equal_range(hash)))
    if (terms.equals(known.terms)) return &known;
  Polynomial polynomial{this, terms, RangeOf(terms)};
  for (const Term& term : terms)
    for (const Atom* factor : term.factors)
      polynomial.newest_local = std::max(polynomial.newest_local, factor->newest_local);
  return &polynomials_.emplace(hash, std::move(polynomial))->second;
}

}  // namespace sorus
