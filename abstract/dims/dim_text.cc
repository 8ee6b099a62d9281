// Dims as Python expressions. Sums and products are sorted by their text, so that the text does not depend on
// the order in which the symbols were made.
#include <algorithm>

#include "abstract/dims/dim_pool.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

using Kind = Atom::Kind;

constexpr std::pair<const char*, Kind> kFunctions[] = {
    {"min", Kind::kMin}, {"max", Kind::kMax}, {"broadcast", Kind::kBroadcast}};

std::string AtomText(const Atom& atom, bool alone) {
  if (atom.kind == Kind::kSymbol) return atom.name;
  std::string left = Str(atom.left), right = Str(atom.right);
  for (auto [name, kind] : kFunctions) {
    if (kind != atom.kind) continue;
    if (std::pair(atom.right.terms().empty(), right) < std::pair(atom.left.terms().empty(), left))
      left.swap(right);
    return Str(name, '(', left, ", ", right, ')');
  }
  auto operand = [](Dim dim, const std::string& text) {
    return dim.symbol() || dim.constant() ? text : Str('(', text, ')');
  };
  std::string text =
      Str(operand(atom.left, left), atom.kind == Kind::kMod ? " % " : " // ", operand(atom.right, right));
  return alone ? text : Str('(', text, ')');
}

uint64_t Magnitude(int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; }

class DimParser {
 public:
  DimParser(DimPool& pool, Scanner& in) : pool_(pool), in_(in) {}

  Result<Dim> Sum() {
    SORUS_TRY(Dim sum, Product());
    while (in_.Peek("+") || (in_.Peek("-") && !in_.Peek("->"))) {
      bool plus = in_.Take("+") || !in_.Take("-");
      SORUS_TRY(Dim term, Product());
      sum += plus ? term : -term;
    }
    return sum;
  }

 private:
  Result<Dim> Product() {
    SORUS_TRY(Dim product, Factor());
    while (true) {
      bool times = in_.Take("*"), divide = !times && in_.Take("//");
      if (!times && !divide && !in_.Take("%")) return product;
      SORUS_TRY(Dim factor, Factor());
      product = times ? product * factor : divide ? FloorDiv(product, factor) : Mod(product, factor);
    }
  }

  Result<Dim> Factor() {
    Scanner::Nesting nesting(in_);
    SORUS_CHECK(nesting.Check());
    Error expected = in_.Expected("a size");
    if (in_.Take("?")) return Dim::Unknown();
    if (in_.Take("-")) {
      SORUS_TRY(Dim operand, Factor());
      return -operand;
    }
    if (in_.Take("(")) return SumBefore(")");
    bool is_signed = in_.Take("$");
    StringRef name = in_.TakeName();
    if (int64_t value = 0; !is_signed && !name.getAsInteger(10, value)) return Dim(value);
    if (name.empty() || name.contains('.') || (!is_signed && llvm::isDigit(name[0]))) return expected;
    for (auto [function, kind] : kFunctions) {
      if (is_signed || name != function) continue;
      SORUS_CHECK(in_.Expect("("));
      SORUS_TRY(Dim left, SumBefore(","));
      SORUS_TRY(Dim right, SumBefore(")"));
      return Combine(kind, left, right);
    }
    return pool_.Symbol(Str(is_signed ? "$" : "", name));
  }

  Result<Dim> SumBefore(StringRef word) {
    SORUS_TRY(Dim sum, Sum());
    SORUS_CHECK(in_.Expect(word));
    return sum;
  }

  DimPool& pool_;
  Scanner& in_;
};

}  // namespace

raw_ostream& operator<<(raw_ostream& out, Dim dim) {
  if (dim.is_unknown()) return out << '?';
  if (dim.constant()) return out << dim.offset();
  bool leads_with_minus =
      dim.offset() <= 0 && llvm::all_of(dim.terms(), [](auto& t) { return t.coefficient < 0; });
  std::vector<std::tuple<bool, bool, std::string, uint64_t>>
      parts;  // Negative, constant, factors, magnitude.
  for (const Term& term : dim.terms()) {
    bool alone = term.factors.size() == 1 && Magnitude(term.coefficient) == 1 && !leads_with_minus;
    SmallVector<std::string> factors;
    for (const Atom* factor : term.factors) factors.push_back(AtomText(*factor, alone));
    std::ranges::sort(factors);
    parts.emplace_back(term.coefficient < 0, false, llvm::join(factors, " * "), Magnitude(term.coefficient));
  }
  if (dim.offset()) parts.emplace_back(dim.offset() < 0, true, "", Magnitude(dim.offset()));
  std::ranges::sort(parts);
  for (const auto& [index, part] : llvm::enumerate(parts)) {
    const auto& [negative, constant, factors, magnitude] = part;
    out << (index == 0 ? (negative ? "-" : "") : (negative ? " - " : " + "));
    if (constant || magnitude != 1) out << magnitude << (constant ? "" : " * ");
    out << factors;
  }
  return out;
}

Result<Dim> DimPool::Parse(Scanner& in) { return DimParser(*this, in).Sum(); }

}  // namespace sorus
