// Rewrite rules. A rule is a pattern, and a function from what the pattern captures to a replacement or null:
//
//     {"double-invert", "~~x => x", Call(kInvert, Call(kInvert, kAny)), [](Rewriter&, Node* x) { return x; }}
//
// The function may add nodes, but changes none. The driver does that, and turns down a replacement that
// differs in type by more than the spelling of its dims.
#pragma once

#include <array>
#include <utility>

#include "abstract/builders/builder.h"

namespace sorus {

/// Builds just before the application that a rule has matched.
class Rewriter : public GraphBuilder {
 public:
  Rewriter(Module& module, Apply* root) : GraphBuilder(module), root(root) { MoveBefore(root); }

  /// An application with the type of the root.
  Node* Same(const Primitive& primitive, ArrayRef<Node*> operands) {
    return Emit(primitive, operands, root->type);
  }
  /// Likewise, with the operands given as the first and the rest.
  Node* Same(const Primitive& primitive, Node* first, ArrayRef<Node*> rest);
  /// An application with the type that its infer rule gives. Unlike Call it adds no run-time checks, so the
  /// matched nodes must imply what that rule requires. Null if an operand is null or is rejected.
  Node* Unchecked(const Primitive& primitive, ArrayRef<Node*> operands);
  /// A number of the root's number type.
  Node* Scalar(double value) { return Const(Number(root->type->number_type(), value)); }
  /// A value of the root's dtype as the root's type, by broadcasting it or changing whether it is weak. Null
  /// for an array that would have to become a scalar.
  Node* Fit(Node* value);

  Apply* const root;
};

/// A tree, written out in prefix order.
struct Pattern {
  enum class Kind : uint8_t { kAny, kInt, kNumber, kRest, kEqualTo, kCall, kAnyElementwise, kAnyPrimitive };
  struct Step {
    Kind kind = Kind::kAny;
    uint8_t arity = 0;
    const Primitive* primitive = nullptr;
    double value = 0;
  };
  std::array<Step, 12> steps;
  size_t size = 1;
};

namespace patterns {

// Each of these captures what it matches.
inline constexpr Pattern kAny{{{{Pattern::Kind::kAny}}}};  ///< As a Node*.
inline constexpr Pattern kInt{{{{Pattern::Kind::kInt}}}};  ///< A constant integer or bool, as an int64_t.
inline constexpr Pattern kNumber{{{{Pattern::Kind::kNumber}}}};  ///< Any constant number, as a Number.
/// The operands that the other patterns of a call leave, as an ArrayRef<Node*>.
inline constexpr Pattern kRest{{{{Pattern::Kind::kRest}}}};
// These two stand only for a whole pattern, and capture the operands.
inline constexpr Pattern kAnyElementwise{{{{Pattern::Kind::kAnyElementwise, 1}, {Pattern::Kind::kRest}}}, 2};
inline constexpr Pattern kAnyPrimitive{{{{Pattern::Kind::kAnyPrimitive, 1}, {Pattern::Kind::kRest}}}, 2};

/// A constant of any dtype with this value. For a float, the sign of a zero counts.
constexpr Pattern Is(double value) { return {{{{Pattern::Kind::kEqualTo, 0, nullptr, value}}}}; }

constexpr Pattern Call(const Primitive& primitive, const std::same_as<Pattern> auto&... operands) {
  Pattern call{{{{Pattern::Kind::kCall, sizeof...(operands), &primitive}}}};
  for (const Pattern& operand : std::initializer_list<Pattern>{operands...})
    for (size_t i = 0; i < operand.size; ++i) call.steps.at(call.size++) = operand.steps[i];
  return call;
}

}  // namespace patterns

/// What one step of a pattern matched, as whatever the rule's function asks for.
struct Capture {
  SmallVector<Node*, 4> nodes;

  operator Node*() const { return nodes[0]; }
  operator ArrayRef<Node*>() const { return nodes; }
  operator Number() const { return *nodes[0]->type->literal<Number>(); }
  operator int64_t() const { return nodes[0]->type->value().offset(); }
};

struct Rule {
  template <typename F>
  constexpr Rule(const char* name, const char* doc, const Pattern& pattern, F /*function*/)
      : name(name), doc(doc), pattern(pattern), rewrite(Unpack<F>(&F::operator())) {}

  const char* name;
  const char* doc;
  Pattern pattern;
  Node* (*rewrite)(Rewriter&, const Capture*);

 private:
  template <typename F, typename... Captured, size_t... Places>
  static Node* Invoke(Rewriter& r, [[maybe_unused]] const Capture* captures,
                      std::index_sequence<Places...> /*places*/) {
    return F()(r, captures[Places].operator Captured()...);
  }

  template <typename F, typename Out, typename... Captured>
  static constexpr auto Unpack(Out (F::* /*call*/)(Rewriter&, Captured...) const) {
    return +[](Rewriter& r, const Capture* captures) {
      return Invoke<F, Captured...>(r, captures, std::index_sequence_for<Captured...>());
    };
  }
};

// The built-in rules, each family in its file under rules/.
ArrayRef<Rule> StructureRules();
ArrayRef<Rule> AlgebraRules();
ArrayRef<Rule> ComplexRules();
ArrayRef<Rule> LayoutRules();
ArrayRef<Rule> SliceRules();
ArrayRef<Rule> StrideRules();
ArrayRef<Rule> MaskRules();

}  // namespace sorus
