#include "abstract/engine/engine.h"

#include "abstract/engine/entry.h"
#include "abstract/engine/evaluator.h"
#include "abstract/engine/pack.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus {
namespace engine {
namespace {

/// Facts from attempts that were taken back lie in blocks that nothing reaches.
std::vector<Fact> LiveFacts(ArrayRef<Fact> facts, ArrayRef<FuncGraph*> graphs) {
  std::vector<Fact> kept;
  llvm::DenseSet<const FuncGraph*> live(graphs.begin(), graphs.end());
  llvm::DenseSet<std::tuple<const FuncGraph*, const Location*, const char*, Type>> seen;
  kept.reserve(facts.size()), seen.reserve(facts.size());
  for (Fact fact : facts) {
    if (!live.contains(fact.function)) continue;
    fact.function = fact.function->function();
    if (seen.insert({fact.function, fact.location, fact.name.data(), fact.type}).second) kept.push_back(fact);
  }
  return kept;
}

constexpr StringRef kNoAttribute = "no-attribute";

struct Attempt {
  Result<Analysis> analysis;
  const Location* failed_at;
  bool is_fatal;
};

Attempt TryOnce(const AnalysisRequest& request, Module& typed, const Strategy& strategy, Escapes& escapes) {
  ContextOf(typed).dims().ForgetAssumptions();
  for (auto [symbol, range] : request.assumptions) ContextOf(typed).dims().Assume(*symbol, range);
  Evaluator evaluator(request.source, request.library, typed, strategy, escapes);
  evaluator.is_survey = request.is_survey;
  evaluator.heap.in_place = request.in_place;
  Result<Type> result = AnalyseEntry(evaluator, request.entry, request.arguments);
  if (!result.ok())
    return {result.error().At(request.entry->location), evaluator.failed_at, evaluator.is_fatal()};
  return {Analysis{*result,
                   LiveFacts(evaluator.facts, typed.Sweep()),
                   {evaluator.warnings.values().begin(), evaluator.warnings.values().end()}}};
}

/// Analyses until nothing more escapes.
Attempt Try(const AnalysisRequest& request, Module& typed, const Strategy& strategy, Escapes& escapes) {
  constexpr int kMaxRounds = 100;
  for (int round = 0; round < kMaxRounds; ++round) {
    Attempt attempt = TryOnce(request, typed, strategy, escapes);
    if (getenv("TRACE")) llvm::errs() << "round " << round << " nodes " << typed.node_count() << ' ' << (attempt.analysis.ok() ? "ok" : attempt.analysis.error()->message) << '\n'; // DEBUG
    if (!escapes.Conclude(attempt.analysis.ok())) return attempt;
  }
  return {kUnsupported("objects whose attributes or items take ever new types").At(request.entry->location)};
}

/// Turns errors into raises, one by one, until the analysis gets through.
Attempt TryDeferring(const AnalysisRequest& request, Module& typed, Strategy& strategy, Escapes& escapes, Attempt last) {
  constexpr size_t kMaxDeferred = 8;
  while (!last.analysis.ok() && !last.is_fatal && !IsUnsupported(*last.analysis.error()) && last.failed_at &&
         strategy.deferred.size() < kMaxDeferred && strategy.deferred.insert(last.failed_at))
    last = Try(request, typed, strategy, escapes);
  return last;
}

/// `first` is set to the outcome before any error was deferred.
Attempt Solve(const AnalysisRequest& request, Module& typed, Strategy& strategy, Escapes& escapes,
              std::optional<Attempt>& first) {
  Attempt last = Try(request, typed, strategy, escapes);
  if (!first) first = last;
  if (last.analysis.ok()) return last;
  if (request.defer_errors) return TryDeferring(request, typed, strategy, escapes, last);
  if (last.analysis.error()->name != kNoAttribute) return last;
  // While a tree has one node, `node.left.key` is an error. What is stored beyond it may show otherwise.
  Strategy lenient = strategy;
  TryDeferring(request, typed, lenient, escapes, last);
  return escapes.has_boxes() ? Try(request, typed, strategy, escapes) : last;
}

}  // namespace
}  // namespace engine

Result<Analysis> Analyse(const AnalysisRequest& request, Module& typed) {
  std::optional<engine::Attempt> first;
  engine::Strategy strategy;
  for (bool unroll : {false, true}) {
    engine::Escapes escapes(ContextOf(typed));
    strategy.unroll = unroll;
    escapes.boxes_recursive_types = !unroll;
    engine::Attempt last = engine::Solve(request, typed, strategy, escapes, first);
    if (last.analysis.ok() && (strategy.deferred.empty() || !last.analysis->result->is_never())) return last.analysis;
    if (last.analysis.ok() || last.is_fatal || !IsUnsupported(*last.analysis.error())) break;
  }
  return first->analysis;
}

std::vector<Diagnostic> FindAllErrors(const AnalysisRequest& request) {
  constexpr size_t kMaxAttempts = 40;
  std::vector<Diagnostic> errors;
  engine::Strategy strategy;
  while (strategy.failed.size() < kMaxAttempts) {
    Module scratch(request.source.types());
    engine::Escapes escapes(ContextOf(scratch));
    std::optional<engine::Attempt> first;
    engine::Attempt attempt = engine::Solve(request, scratch, strategy, escapes, first);
    if (attempt.analysis.ok()) break;
    if (attempt.analysis.error()->name != engine::kDependsOnError.name)
      errors.push_back(*attempt.analysis.error());
    if (attempt.is_fatal || !attempt.failed_at || !strategy.failed.insert(attempt.failed_at)) break;
  }
  // An error that could not be stepped over comes twice.
  errors.erase(llvm::unique(errors,
                            [](const auto& a, const auto& b) {
                              return a.span.data() == b.span.data() && a.message == b.message;
                            }),
               errors.end());
  return errors;
}

}  // namespace sorus
