#include "optimizer/analyses/inequalities.h"

namespace sorus {
namespace {

/// Only the latest bounds of a symbol are tried, which keeps a long run of checks linear.
constexpr size_t kMaxTried = 4;

/// The term to eliminate first: an operation if there is one, or else the newest symbol. Null for a product.
const Term* Leading(Dim dim) {
  ArrayRef<Term> terms = dim.terms();
  if (terms[0].factors.size() > 1) return nullptr;
  return std::ranges::max_element(terms, {}, [](const Term& term) {
    return std::pair(term.factors[0]->kind != Atom::Kind::kSymbol, term.factors[0]->id);
  });
}

}  // namespace

class Inequalities::Search {
 public:
  Search(const Inequalities& known, int64_t greatest_size) : known_(known), greatest_size_(greatest_size) {}

  /// dim <= limit
  bool Proves(Dim dim, __int128 limit) {
    constexpr int64_t kMaxCoefficient = 1 << 24;
    constexpr __int128 kVast = __int128{1} << 96;
    if (dim.is_unknown() || --budget_ < 0) return false;
    if (dim.constant()) return dim.offset() <= limit;
    if (dim.range().high < Interval().high && dim.range().high <= limit) return true;
    const Term* term = Leading(dim);
    if (!term || term->coefficient > kMaxCoefficient || term->coefficient < -kMaxCoefficient) return false;
    const Atom& atom = *term->factors[0];
    int64_t c = term->coefficient;
    limit -= dim.offset();
    Dim rest = dim - dim.offset() - atom.self * c;
    auto with = [&](Dim value) { return Proves(rest + value * c, limit); };
    switch (atom.kind) {
      case Atom::Kind::kSymbol: {
        if (auto found = known_.bounds_.find({&atom, c > 0 ? 1 : -1}); found != known_.bounds_.end())
          if (llvm::any_of(llvm::reverse(ArrayRef(found->second).take_back(kMaxTried)), with)) return true;
        int64_t high = atom.is_integer ? atom.range.high : std::min(atom.range.high, greatest_size_);
        return Proves(rest, limit - (__int128{c} * (c > 0 ? high : atom.range.low)));
      }
      case Atom::Kind::kFloorDiv: {  // a - (k - 1) <= k (a // k) <= a
        int64_t k = atom.right.constant().value_or(0);
        return k > 0 && k <= kMaxCoefficient && limit < kVast && limit > -kVast &&
               Proves(rest * k + (atom.left - (c > 0 ? 0 : k - 1)) * c, (limit * k) + k - 1);
      }
      case Atom::Kind::kMod: return Proves(-atom.right, -1) && with(c > 0 ? atom.right - 1 : 0);
      case Atom::Kind::kBroadcast: return with(atom.left) && with(atom.right);
      default:
        if ((atom.kind == Atom::Kind::kMin) == (c > 0)) return with(atom.left) || with(atom.right);
        return with(atom.left) && with(atom.right);
    }
  }

 private:
  const Inequalities& known_;
  int64_t greatest_size_;
  int budget_ = 48;
};

void Inequalities::Close() {
  for (; bounded_.size() > marks_.back(); bounded_.pop_back()) bounds_[bounded_.back()].pop_back();
  marks_.pop_back();
}

void Inequalities::Learn(Dim not_positive, bool derive) {
  const Atom* newest = nullptr;
  ForEachSymbol(not_positive,
                [&](const Atom& symbol) { newest = newest && newest->id > symbol.id ? newest : &symbol; });
  for (const Term& term : not_positive.terms()) {
    if (term.factors != ArrayRef(newest) || (term.coefficient != 1 && term.coefficient != -1)) continue;
    int sign = static_cast<int>(term.coefficient);
    Dim bound = newest->self - not_positive * sign;
    bool is_free = !bound.is_unknown();
    ForEachSymbol(bound, [&](const Atom& symbol) { is_free &= &symbol != newest; });
    if (!is_free) return;
    bounds_[bounded_.emplace_back(newest, sign)].push_back(bound);
    // 0 <= i and i < n also tell that n is positive.
    if (const auto& opposite = bounds_[{newest, -sign}]; derive && !opposite.empty())
      if (Dim implied = (opposite.back() - bound) * sign; !AtMost(implied, 0)) Learn(implied, false);
  }
}

bool Inequalities::AtMost(Dim a, Dim b) const { return Search(*this, Interval().high).Proves(a - b, 0); }

bool Inequalities::Fits(Dim dim) const {
  constexpr int64_t kGreatestSize = int64_t{1} << 48;
  return dim.symbol() || (Search(*this, kGreatestSize).Proves(dim, Interval().high) &&
                          Search(*this, kGreatestSize).Proves(-dim, -__int128{Interval().low}));
}

}  // namespace sorus
