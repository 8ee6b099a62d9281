#include "abstract/engine/calls/binding.h"

namespace sorus::engine {
namespace {

constexpr Diag<StringRef, size_t, StringRef, size_t> kTooManyArguments{
    "too-many-arguments", "{0}() takes {1} positional argument{2} but was given {3}"};
constexpr Diag<StringRef, StringRef> kMissingArgument{"missing-argument",
                                                      "{0}() is missing the argument '{1}'"};
constexpr Diag<StringRef, StringRef, std::string> kUnknownKeyword{"unknown-keyword",
                                                                  "{0}() has no keyword argument '{1}'{2}"};
constexpr Diag<StringRef, StringRef> kRepeatedArgument{"repeated-argument",
                                                       "{0}() was given the argument '{1}' twice"};

}  // namespace

Result<Vals> BindArguments(AbstractHeap& heap, const FuncGraph& graph, StringRef function_name,
                           ArrayRef<Val> arguments, function_ref<Result<Val>(Node*)> evaluate_default) {
  using enum Parameter::Passing;
  ArrayRef<Parameter*> parameters = graph.parameters();
  auto takes = [&](Parameter::Passing passing) {
    return llvm::any_of(parameters,
                        [&](const Parameter* parameter) { return parameter->passing == passing; });
  };
  size_t positional =
      llvm::count_if(parameters, [](const Parameter* each) { return each->passing < kVariadic; });

  Vals bound(parameters.size()), rest, keywords;
  size_t given = 0;
  for (Val argument : arguments)
    if (!argument->is(Compound::kKeyword))
      given++ < positional ? void(bound[given - 1] = argument) : rest.push_back(argument);
  if (!rest.empty() && !takes(kVariadic))
    return kTooManyArguments(function_name, positional, positional == 1 ? "" : "s", given);

  for (Val argument : arguments) {
    if (!argument->is(Compound::kKeyword)) continue;
    StringRef name = *argument->items[0]->literal<StringRef>();
    const auto* match = llvm::find_if(parameters, [&](const Parameter* parameter) {
      return parameter->name == name &&
             (parameter->passing == kOrdinary || parameter->passing == kKeywordOnly);
    });
    if (match != parameters.end()) {
      if (std::exchange(bound[match - parameters.begin()], argument->items[1]))
        return kRepeatedArgument(function_name, name);
    } else if (!takes(kVariadicKeywords)) {
      return kUnknownKeyword(function_name, name, Suggestion(name, graph.ParameterNames()));
    } else {
      for (size_t i = 0; i < keywords.size(); i += 2)
        if (keywords[i] == argument->items[0]) return kRepeatedArgument(function_name, name);
      llvm::append_range(keywords, argument->items);
    }
  }

  for (auto [parameter, value] : llvm::zip(parameters, bound)) {
    if (parameter->passing == kVariadic) value = heap.Tuple(rest);
    if (parameter->passing == kVariadicKeywords) value = heap.Make(Compound::kDict, keywords);
    if (value) continue;
    if (!parameter->fallback.get()) return kMissingArgument(function_name, parameter->name);
    SORUS_TRY(value, evaluate_default(parameter->fallback.get()));
  }
  return bound;
}

}  // namespace sorus::engine
