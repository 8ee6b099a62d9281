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
Attempt Try(const AnalysisRequest& request, Module& typed, const Strategy& strategy) {
  constexpr int kMaxRounds = 100;
  Escapes escapes(ContextOf(typed));
  escapes.boxes_recursive_types = !strategy.unroll;
  for (int round = 0; round < kMaxRounds; ++round) {
    Attempt attempt = TryOnce(request, typed, strategy, escapes);
    if (!escapes.Conclude(attempt.analysis.ok())) return attempt;
  }
  return {kUnsupported("objects whose attributes or items take ever new types").At(request.entry->location)};
}

}  // namespace
}  // namespace engine

Result<Analysis> Analyse(const AnalysisRequest& request, Module& typed) {
  constexpr size_t kMaxDeferred = 8;
  engine::Attempt first = engine::Try(request, typed, {}), last = first;
  engine::Strategy strategy;
  while (!last.analysis.ok() && !last.is_fatal) {
    bool has_another_way = IsUnsupported(*last.analysis.error())
                               ? !std::exchange(strategy.unroll, true)
                               : request.defer_errors && last.failed_at &&
                                     strategy.deferred.size() < kMaxDeferred &&
                                     strategy.deferred.insert(last.failed_at);
    if (!has_another_way) break;
    last = engine::Try(request, typed, strategy);
  }
  bool never_returns = last.analysis.ok() && last.analysis->result->is_never();
  return last.analysis.ok() && (strategy.deferred.empty() || !never_returns) ? last.analysis : first.analysis;
}

std::vector<Diagnostic> FindAllErrors(const AnalysisRequest& request) {
  constexpr size_t kMaxAttempts = 40;
  std::vector<Diagnostic> errors;
  engine::Strategy strategy;
  while (strategy.failed.size() < kMaxAttempts) {
    Module scratch(request.source.types());
    engine::Attempt attempt = engine::Try(request, scratch, strategy);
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
