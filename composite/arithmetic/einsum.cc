// Einsum as a chain of matrix products, from left to right.
#include "composite/arithmetic/formulas.h"
#include "composite/indexing/shapes.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::traced {
namespace {

/// Each label is a letter, or -n for the nth axis from the end of an ellipsis.
using Labels = Ints;

struct Term {
  Tensor x;
  Labels labels;

  int64_t AxisOf(int64_t label) const { return llvm::find(labels, label) - labels.begin(); }
  Shape Sizes(ArrayRef<int64_t> some) const {
    return Shape(llvm::map_range(some, [&](int64_t label) { return x.dim(AxisOf(label)); }));
  }
  Tensor InOrder(ArrayRef<int64_t> order) const {
    return x.Transpose(llvm::map_to_vector(order, [&](int64_t label) { return AxisOf(label); }));
  }

  /// Takes the diagonal of repeated labels, and sums over those that are not wanted.
  void Simplify(ArrayRef<int64_t> wanted) {
    for (int64_t last = x.rank(); last-- > 0;) {
      int64_t first = AxisOf(labels[last]);
      if (first != last) {
        Require(x.tracer(), Equal(x.dim(first), x.dim(last)), "the axes of a diagonal of ", x,
                " differ in size");
        x = x.Where(x.Positions(first).Is(x.Positions(last)), 0);
      }
      if (first == last && llvm::is_contained(wanted, labels[last])) continue;
      x = x.Reduce(kReduceSum, last);
      labels.erase(labels.begin() + last);
    }
  }
};

Labels ReadLabels(StringRef text, int64_t dots) {
  Labels labels;
  while (!text.empty()) {
    if (text.consume_front("...")) {
      llvm::append_range(labels, Sequence(-dots, 0));
      continue;
    }
    if (!llvm::isAlpha(text[0])) Invalid("an equation may have only letters and an ellipsis");
    labels.push_back(text[0]), text = text.drop_front();
  }
  return labels;
}

Labels Concatenated(std::initializer_list<ArrayRef<int64_t>> parts) {
  Labels all;
  for (ArrayRef<int64_t> part : parts) llvm::append_range(all, part);
  return all;
}

Term Contract(Term a, Term b, ArrayRef<int64_t> wanted) {
  a.Simplify(Concatenated({wanted, b.labels}));
  b.Simplify(Concatenated({wanted, a.labels}));
  Labels batch, summed, rows, columns;
  for (int64_t label : a.labels)
    (!llvm::is_contained(b.labels, label) ? rows
     : llvm::is_contained(wanted, label)  ? batch
                                          : summed)
        .push_back(label);
  llvm::copy_if(b.labels, std::back_inserter(columns),
                [&](int64_t label) { return !llvm::is_contained(a.labels, label); });
  auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
    return term.InOrder(Concatenated({batch, down, across}))
        .Reshape(Joined({term.Sizes(batch), {Product(term.Sizes(down)), Product(term.Sizes(across))}}));
  };
  for (int64_t label : summed)
    Require(a.x.tracer(), Equal(a.Sizes(label)[0], b.Sizes(label)[0]), "the summed axes of ", a.x, " and ",
            b.x, " differ in size");
  Tensor product = matrices(a, rows, summed)(kMatmul, matrices(b, summed, columns));
  return {product.Reshape(Joined({product.shape().drop_back(2), a.Sizes(rows), b.Sizes(columns)})),
          Concatenated({batch, rows, columns})};
}

}  // namespace

Tensor Einsum(StringRef equation, ArrayRef<Tensor> operands) {
  std::string text = llvm::join(llvm::split(equation, ' '), "");
  auto [left, right] = StringRef(text).split("->");
  SmallVector<StringRef> parts(llvm::split(left, ','));
  auto mismatch = [&] { Invalid("the equation '", equation, "' does not fit its operands"); };
  if (parts.size() != operands.size()) mismatch();
  SmallVector<Term> terms;
  Labels all;
  int64_t dots = 0;
  for (auto [part, x] : llvm::zip(parts, operands)) {
    int64_t own = part.contains("...") ? x.rank() + 3 - std::ssize(part) : 0;
    if (std::ssize(terms.emplace_back(Term{x, ReadLabels(part, own)}).labels) != x.rank()) mismatch();
    llvm::append_range(all, terms.back().labels);
    dots = std::max(dots, own);
  }
  Labels result = ReadLabels(equation.contains("->") ? right : "...", dots);
  for (int64_t letter = 'A'; letter <= 'z' && !equation.contains("->"); ++letter)
    if (llvm::count(all, letter) == 1) result.push_back(letter);
  for (int64_t label : result)
    if (!llvm::is_contained(all, label) || llvm::count(result, label) > 1) mismatch();

  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels wanted = result;
    for (const Term& later : ArrayRef(terms).drop_front(i + 1)) llvm::append_range(wanted, later.labels);
    total = Contract(total, terms[i], wanted);
  }
  total.Simplify(result);
  return total.InOrder(result);
}

}  // namespace sorus::traced
