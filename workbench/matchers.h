// GoogleTest matchers for modules. Each explains a mismatch.
//
//     EXPECT_THAT(module, IsIsomorphicTo("graph @main(%x: f32[N]) { return %x }"));
//     EXPECT_THAT(module, BehavesLike(text_before_the_pass));
//     EXPECT_THAT(module, AllOf(HasType("joined", "f32[M + N]"), ReturnsType("f32")));
#pragma once

#include <ostream>

#include "abstract/types/context.h"
#include "gmock/gmock.h"
#include "ir/blocks.h"
#include "ir/text.h"
#include "workbench/check.h"
#include "workbench/isomorphism.h"
#include "workbench/listing.h"

namespace sorus {

inline void PrintTo(const Module& module, std::ostream* out) { *out << '\n' << ToText(module); }

namespace matching {

inline bool Explain(const Status& status, const Module& module, testing::MatchResultListener* listener) {
  if (!status.ok()) *listener << Render(*status.error(), ContextOf(module).sources);
  return status.ok();
}

inline bool Behaves(const Module& module, StringRef text, const CheckOptions& options,
                    testing::MatchResultListener* listener) {
  Module model(module.types());
  auto compare = [&]() -> Status {
    SORUS_CHECK(ReadListing(text, model));
    auto signature = [](const Module& each) {
      return llvm::map_to_vector(each.roots[0]->parameters(),
                                 [](Parameter* parameter) { return parameter->type; });
    };
    if (!model.roots[0]->type || signature(model) != signature(module))
      return Error({"wrong-signature", "both must be typed, and take the same types"});
    SORUS_TRY(Reference reference, Reference::Record(model, options));
    return Inspect(module, {.reference = &reference});
  };
  return Explain(compare(), module, listener);
}

inline bool IsType(const Module& module, Type actual, StringRef text,
                   testing::MatchResultListener* listener) {
  Scanner in(text);
  Result<Type> expected = ContextOf(module).ParseType(in);
  if (!expected.ok() || !in.at_end()) {
    *listener << "but that is not a type";
    return false;
  }
  *listener << "where it has " << (actual ? Str("type ", actual) : "no type") << ' ';
  return actual == *expected;
}

}  // namespace matching

/// The entry and all that it reaches equal this text, but for names and the order of pure applications.
MATCHER_P(IsIsomorphicTo, text, Str(negation ? "is not" : "is", " isomorphic to\n", text)) {
  Module expected(arg.types());
  if (!matching::Explain(ReadListing(text, expected), arg, result_listener)) return false;
  std::string difference = FindStructuralDifference(arg, expected);
  *result_listener << difference;
  return difference.empty();
}

/// The entry prints, returns and raises what this text does, on seeded inputs or those of the options.
MATCHER_P2(BehavesLike, text, options, Str(negation ? "does not behave" : "behaves", " like\n", text)) {
  return matching::Behaves(arg, text, options, result_listener);
}
auto BehavesLike(const auto& text) { return BehavesLike(text, CheckOptions()); }

/// Some parameter or application of this name has this type. Dims are compared in their canonical form.
MATCHER_P2(HasType, name, type, Str(negation ? "has no %" : "has a %", name, " of type ", type)) {
  auto matches = [&](const Node& node) {
    return node.name == name && matching::IsType(arg, node.type, type, result_listener);
  };
  return llvm::any_of(ReachableGraphs(arg.roots), [&](const FuncGraph* graph) {
    return llvm::any_of(llvm::make_pointee_range(graph->parameters()), matches) ||
           llvm::any_of(graph->body(), matches);
  });
}

MATCHER_P(ReturnsType, type, Str(negation ? "does not return " : "returns ", type)) {
  return matching::IsType(arg, arg.roots[0]->type, type, result_listener);
}

}  // namespace sorus
