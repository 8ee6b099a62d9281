#include "workbench/isomorphism.h"

#include <deque>

#include "abstract/operators/op_def.h"
#include "abstract/types/context.h"
#include "abstract/types/symbols.h"

namespace sorus {
namespace {

std::string Describe(const Node* node) {
  if (!node) return "nothing";
  std::string text;
  llvm::raw_string_ostream out(text);
  if (const auto* constant = dyn_cast<Constant>(node)) {
    PrintLiteral(out, constant->value());
    return text;
  }
  if (isa<FuncGraph>(node)) return Str('@', node->name);
  const auto* apply = dyn_cast<Apply>(node);
  if (!node->name.empty()) out << '%' << node->name << (apply ? " = " : "");
  if (apply) out << (isa<Apply>(apply->callee()) ? "a call" : Describe(apply->callee())) << "(...)";
  return Str(text.empty() ? "a parameter" : text, " in @", node->parent()->name);
}

bool AreEqual(const Constant& a, const Constant& b) {
  const auto *x = a.literal<const Array*>(), *y = b.literal<const Array*>();
  if (!x || !y || *x == *y) return a.value() == b.value();
  return (*x)->dtype() == (*y)->dtype() && (*x)->shape() == (*y)->shape() &&
         std::memcmp((*x)->data(), (*y)->data(), (*x)->bytes()) == 0;
}

/// Operands have an order, so pairing the roots decides all other pairs without a search.
class Matcher {
 public:
  std::string Run(const Module& a, const Module& b) {
    Pair(a.roots[0], b.roots[0]);
    Drain();
    // What no result or effect reaches is paired in the order that it stands in.
    for (size_t i = 0; i < graphs_.size() && difference_.empty(); ++i)
      PairLeftovers(graphs_[i].first, graphs_[i].second);
    for (bool bind : {true, false})
      for (auto [x, y] : pairs_) CompareTypes(ContextOf(a), x, y, bind);
    return difference_;
  }

 private:
  void Differ(const std::string& how) {
    if (difference_.empty()) difference_ = how;
  }

  void Pair(const Node* a, const Node* b) {
    auto differ = [&] { Differ(Str(Describe(a), " stands in the place of ", Describe(b))); };
    if (!a || !b || a->kind() != b->kind()) return a == b ? void() : differ();
    if (isa<Constant>(a)) return AreEqual(*cast<Constant>(a), *cast<Constant>(b)) ? void() : differ();
    auto [partner, is_new] = partners_.try_emplace(a, b);
    if (is_new ? !taken_.insert(b).second : partner->second != b) return differ();
    if (is_new) pairs_.emplace_back(a, b);
  }

  void Drain() {
    while (done_ < pairs_.size() && difference_.empty()) {
      auto [a, b] = pairs_[done_++];
      Pair(a->parent(), b->parent());
      if (const auto* graph = dyn_cast<FuncGraph>(a)) {
        Expand(graph, cast<FuncGraph>(b));
      } else if (const auto* apply = dyn_cast<Apply>(a)) {
        Expand(apply, cast<Apply>(b));
      } else {
        const auto *x = cast<Parameter>(a), *y = cast<Parameter>(b);
        if (x->passing != y->passing || x->written != y->written)
          Differ(Str(Describe(a), " is passed in another way"));
        Pair(x->fallback.get(), y->fallback.get());
      }
    }
  }

  void Expand(const Apply* a, const Apply* b) {
    if (a->size() != b->size() || a->primitive() != b->primitive())
      return Differ(Str(Describe(a), " of ", a->size(), " operands stands in the place of ", Describe(b),
                        " of ", b->size()));
    for (auto [x, y] : llvm::zip(a->inputs(), b->inputs())) Pair(x.get(), y.get());
  }

  void Expand(const FuncGraph* a, const FuncGraph* b) {
    if (a->is_block() != b->is_block() || a->never_inline != b->never_inline)
      return Differ(Str(Describe(a), " is another kind of graph than ", Describe(b)));
    auto effects = [](const FuncGraph* graph) {
      SmallVector<const Node*> ordered;
      for (const Apply& apply : graph->body())
        if (!apply.primitive() || apply.primitive()->effect >= Effect::kRead) ordered.push_back(&apply);
      return ordered;
    };
    for (auto [x, y] : llvm::zip_longest(a->parameters(), b->parameters()))
      Pair(x.value_or(nullptr), y.value_or(nullptr));
    SmallVector<const Node*> xs = effects(a), ys = effects(b);
    for (auto [x, y] : llvm::zip_longest(xs, ys)) Pair(x.value_or(nullptr), y.value_or(nullptr));
    Pair(a->result(), b->result());
    graphs_.emplace_back(a, b);
  }

  void PairLeftovers(const FuncGraph* a, const FuncGraph* b) {
    auto x = a->body().rbegin(), y = b->body().rbegin();
    while (difference_.empty()) {
      while (x != a->body().rend() && partners_.contains(&*x)) ++x;
      while (y != b->body().rend() && taken_.contains(&*y)) ++y;
      if (x == a->body().rend() && y == b->body().rend()) return;
      Pair(x == a->body().rend() ? nullptr : &*x, y == b->body().rend() ? nullptr : &*y);
      Drain();
    }
  }

  /// Symbols are paired where they stand alone, before any dim that is made of them is compared.
  void CompareTypes(Types& types, const Node* a, const Node* b, bool bind) {
    if (!a->type || !b->type || !difference_.empty()) return;
    const FuncGraph* function = (isa<FuncGraph>(a) ? cast<FuncGraph>(a) : a->parent())->function();
    auto key = [&](const Atom& symbol) { return std::pair(symbol.is_local() ? function : nullptr, &symbol); };
    if (bind) {
      Conforms(b->type, a->type, [&](Dim x, Dim y) {
        if (x.symbol() && y.symbol() && !symbols_.contains(key(*x.symbol())) &&
            used_.insert(key(*y.symbol())).second)
          symbols_[key(*x.symbol())] = y;
        return true;
      });
      return;
    }
    Type renamed = types.MapDims(a->type, [&](Dim dim) {
      auto partner = [&](const Atom& symbol) { return symbols_.lookup_or(key(symbol), Dim::Unknown()); };
      return dim.is_unknown() ? dim : Substitute(dim, partner);
    });
    if (renamed != b->type) Differ(Str(Describe(a), " has type ", a->type, ", not ", b->type));
  }

  using Symbol = std::pair<const FuncGraph*, const Atom*>;
  std::deque<std::pair<const Node*, const Node*>> pairs_;
  size_t done_ = 0;
  std::vector<std::pair<const FuncGraph*, const FuncGraph*>> graphs_;
  llvm::DenseMap<const Node*, const Node*> partners_;
  llvm::DenseSet<const Node*> taken_;
  llvm::DenseMap<Symbol, Dim> symbols_;
  llvm::DenseSet<Symbol> used_;
  std::string difference_;
};

}  // namespace

std::string FindStructuralDifference(const Module& a, const Module& b) { return Matcher().Run(a, b); }

}  // namespace sorus
