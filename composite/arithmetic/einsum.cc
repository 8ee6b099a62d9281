#include "composite/arithmetic/einsum.h"

#include "composite/operands.h"

namespace sorus {
namespace {

/// The letters are 0 to 51, and the axes of an ellipsis count back from -1.
using Labels = Ints;
constexpr StringRef kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// Stands for an ellipsis until the operands have shown its length.
constexpr int64_t kEllipsis = INT64_MIN;
/// NumPy's limit. It also bounds the search for an order of the products.
constexpr size_t kMaxOperands = 63;

/// The labels that are among the others, or with `are_among` false, those that are not.
Labels Filter(ArrayRef<int64_t> labels, ArrayRef<int64_t> others, bool are_among = true) {
  return llvm::filter_to_vector<4>(
      labels, [&](int64_t each) { return llvm::is_contained(others, each) == are_among; });
}
Labels Without(ArrayRef<int64_t> labels, ArrayRef<int64_t> others) { return Filter(labels, others, false); }

/// Each label once, in order of first occurrence.
Labels Union(std::initializer_list<ArrayRef<int64_t>> parts) {
  Labels all;
  for (ArrayRef<int64_t> part : parts)
    for (int64_t label : part)
      if (!llvm::is_contained(all, label)) all.push_back(label);
  return all;
}

/// A tensor, with a label for each axis.
struct Labelled {
  Num x;
  Labels labels;

  Ints AxesOf(ArrayRef<int64_t> some) const {
    return llvm::map_to_vector<4>(
        some, [&](int64_t label) -> int64_t { return llvm::find(labels, label) - labels.begin(); });
  }
  /// 1 for each label that it lacks.
  Shape Sizes(ArrayRef<int64_t> some) const {
    return Shape(
        llvm::map_range(AxesOf(some), [&](int64_t axis) { return axis < x.rank() ? x.dim(axis) : 1; }));
  }
  /// With an axis for each of these labels, which include its own.
  Num Aligned(ArrayRef<int64_t> order) const {
    return x.Transpose(AxesOf(Filter(order, labels))).Reshape(Sizes(order));
  }
  Labelled Summed(ArrayRef<int64_t> kept) const {
    return {x.Reduce(kReduceSum, AxesOf(Without(labels, kept))), Filter(labels, kept)};
  }

  /// A view with one axis for each repeated label.
  Labelled OnDiagonals() const {
    for (int64_t second = 0; second < x.rank(); ++second) {
      int64_t first = AxesOf(labels[second])[0];
      if (first == second) continue;
      Require(x.builder(), Equal(x.dim(first), x.dim(second)), "the axes of a diagonal of ", x,
              " differ in size");
      Labels rest = labels;
      rest.erase(rest.begin() + second);
      std::rotate(rest.begin() + first, rest.begin() + first + 1, rest.end());
      Num square = x.MoveAxis(second, -1).MoveAxis(first, -1).Along(-2, 0, x.dim(first));
      return Labelled{x.With(x.builder().Call("core.diagonal", square.node())), rest}.OnDiagonals();
    }
    return *this;
  }
};

Labels Parse(StringRef text) {
  Labels labels;
  for (text = text.ltrim(' '); !text.empty(); text = text.ltrim(' ')) {
    bool is_letter = kLetters.contains(text[0]);
    labels.push_back(is_letter ? static_cast<int64_t>(kLetters.find(text[0])) : kEllipsis);
    if (!text.consume_front(is_letter ? text.take_front() : "..."))
      Invalid("a subscript must be a letter or an ellipsis");
  }
  return labels;
}

/// With `count` labels in the place of the ellipsis.
Labels Expanded(Labels labels, int64_t count) {
  if (llvm::count(labels, kEllipsis) > 1) Invalid("the subscripts of one array may have only one ellipsis");
  Ints axes = Sequence(-count, 0);
  if (auto* at = llvm::find(labels, kEllipsis); at != labels.end())
    labels.insert(labels.erase(at), axes.begin(), axes.end());
  return labels;
}

/// The product of two terms, summed over all labels but those that are kept.
Labelled Contract(Labelled a, Labelled b, const Labels& kept, const Labels& output) {
  Labels left = a.labels;
  a = a.Summed(Union({kept, b.labels}));
  b = b.Summed(Union({kept, left}));
  Labels rows = Without(a.labels, b.labels), columns = Without(b.labels, a.labels),
         shared = Filter(a.labels, b.labels);
  Labels batch = Filter(shared, kept), inner = Without(shared, kept);
  if (rows.empty() || columns.empty() || inner.empty()) {
    // No element is read twice for a sum, so a loop that fuses is as good. It follows the larger operand.
    Labels order = a.x.rank() >= b.x.rank() ? Union({a.labels, b.labels}) : Union({b.labels, a.labels});
    if (inner.empty()) order = Union({Filter(output, order), order});
    // Products of halves that overflow may still cancel in their sum.
    auto factor = [&](const Labelled& term) {
      return inner.empty() ? term.Aligned(order) : term.Aligned(order).Widened();
    };
    Labelled total = Labelled{factor(a) * factor(b), order}.Summed(kept);
    return {total.x.As(a.x.dtype()), total.labels};
  }
  GraphBuilder& builder = a.x.builder();
  Shape depths = a.Sizes(inner), heights = a.Sizes(rows), widths = b.Sizes(columns);
  for (auto [size, other] : llvm::zip(depths, b.Sizes(inner))) {
    Require(builder, {Equal(size, other), Equal(size, 1), Equal(other, 1)}, "the summed axes of ", a.x,
            " and ", b.x, " differ in size");
    size = Broadcast(size, other);
  }
  auto matrices = [&](const Labelled& term, const Labels& order, const Shape& down, const Shape& across) {
    Num whole = term.Aligned(order).Broadcast(Joined({term.Sizes(batch), down, across}));
    return whole.With(builder.Call("core.copy", whole.node()))
        .Reshape(Joined({term.Sizes(batch), {Product(down), Product(across)}}));
  };
  Num product = matrices(a, Union({batch, rows, inner}), heights, depths)(
      kMatmul, matrices(b, Union({batch, inner, columns}), depths, widths));
  return {product.Reshape(Joined({product.shape().drop_back(2), heights, widths})),
          Union({batch, rows, columns})};
}

/// An einsum's terms, and the labels of its result.
struct Equation {
  Equation(ArrayRef<Labels> inputs, const std::optional<Labels>& given, ArrayRef<Num> operands) {
    if (inputs.size() != operands.size())
      Invalid("the subscripts are for ", inputs.size(), " operands, not ", operands.size());
    if (operands.size() > kMaxOperands) Invalid("einsum takes at most ", kMaxOperands, " operands");
    Labels all;
    for (auto [input, x] : llvm::zip(inputs, operands)) {
      if (x.dtype() != operands[0].dtype())
        Invalid("the operands ", operands[0], " and ", x, " differ in dtype");
      Labels labels = Expanded(input, x.rank() + 1 - std::ssize(input));
      if (std::ssize(labels) != x.rank())
        Invalid("an operand of rank ", x.rank(), " has ", labels.size(), " subscripts");
      llvm::append_range(all, labels);
      terms.push_back(Labelled{x, labels}.OnDiagonals());
    }
    int64_t dots = llvm::count_if(Union({all}), [](int64_t label) { return label < 0; });
    Labels implicit{kEllipsis};
    for (int64_t letter : llvm::seq(std::ssize(kLetters)))
      if (llvm::count(all, letter) == 1) implicit.push_back(letter);
    output = Expanded(given.value_or(implicit), dots);
    if (dots > 0 && !llvm::is_contained(output, -1))
      Invalid("the result needs an ellipsis, since an operand has one");
    if (Filter(Union({output}), all) != output)
      Invalid("a subscript of the result is repeated, or is in no operand");
  }

  static Equation Of(StringRef text, ArrayRef<Num> operands) {
    auto [left, right] = text.split("->");
    SmallVector<StringRef> inputs;
    left.split(inputs, ',');
    return {llvm::map_to_vector(inputs, Parse),
            text.contains("->") ? std::optional(Parse(right)) : std::nullopt, operands};
  }

  /// Each step takes the pair whose product has the fewest axes.
  Num Evaluate() const {
    SmallVector<Labelled> left = terms;
    auto kept = [&](size_t i, size_t j) {
      Labels needed = output;
      for (auto [k, term] : llvm::enumerate(left))
        if (k != i && k != j) llvm::append_range(needed, term.labels);
      return Filter(Union({left[i].labels, left[j].labels}), needed);
    };
    while (left.size() > 1) {
      size_t first = 0, second = 1;
      for (size_t j = 2; j < left.size(); ++j)
        for (size_t i = 0; i < j; ++i)
          if (kept(i, j).size() < kept(first, second).size()) std::tie(first, second) = std::pair(i, j);
      Labelled product = Contract(left[first], left[second], kept(first, second), output);
      for (size_t used : {second, first}) left.erase(left.begin() + used);
      left.insert(left.begin(), product);
    }
    return left[0].Summed(output).Aligned(output);
  }

  SmallVector<Labelled> terms;
  Labels output;
};

Equation FromLists(Type lists, ArrayRef<Num> operands) {
  SmallVector<Labels> all;
  for (Type list : lists->items()) {
    Labels& labels = all.emplace_back();
    for (Type item : list->items()) {
      labels.push_back(item->literal<Ellipsis>() ? kEllipsis : ConstantOf(item, "einsum", "subscript"));
      if (item->is_integer() && (labels.back() < 0 || labels.back() >= std::ssize(kLetters)))
        Invalid("the subscript ", labels.back(), " is not between 0 and 51");
    }
  }
  std::optional<Labels> output =
      all.size() > operands.size() ? std::optional(all.pop_back_val()) : std::nullopt;
  return {all, output, operands};
}

}  // namespace

Num Einsum(StringRef equation, ArrayRef<Num> operands) { return Equation::Of(equation, operands).Evaluate(); }

Node* GenerateEinsum(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() < 2) throw NoOverload("einsum", arguments);
  auto operands = llvm::map_to_vector(arguments.drop_front(), [&](Node* x) { return Num(b, x); });
  const auto* text = arguments[0]->type->literal<StringRef>();
  Equation equation = text ? Equation::Of(*text, operands) : FromLists(arguments[0]->type, operands);
  Num result = equation.Evaluate();
  Labels every = equation.output;
  for (const Labelled& term : equation.terms) every = Union({every, term.labels});
  Nodes aligned(llvm::map_range(equation.terms, [&](const Labelled& term) { return term.Aligned(every); }));
  return b.Tuple({result.WithSizes(kReshape, result.shape()), b.Tuple(aligned)});
}

}  // namespace sorus
