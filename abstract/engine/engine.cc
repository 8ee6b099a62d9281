#include "abstract/engine/engine.h"

#include "abstract/engine/entry.h"
#include "abstract/engine/evaluator.h"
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

/// Gives each analysis of a program the same graphs, so that what one has learnt of them holds in the next.
class CachedLibrary final : public Library {
 public:
  explicit CachedLibrary(Library& library) : library_(library) {}

  Result<Definition> Find(StringRef path) override {
    if (auto known = found_.find(path); known != found_.end()) return known->second;
    SORUS_TRY(Definition definition, library_.Find(path));
    return found_[path] = definition;
  }
  std::vector<StringRef> NamesIn(StringRef space) override { return library_.NamesIn(space); }
  bool IsPublic(StringRef path) const override { return library_.IsPublic(path); }

 private:
  Library& library_;
  llvm::StringMap<Definition> found_;
};

struct Attempt {
  Result<Analysis> analysis;
  const Location* failed_at;
  bool is_fatal;

  bool asks_for_capture() const { return analysis.fails_as(ErrorKind::kNeedsCapture); }
};

/// Analyses one program repeatedly. Each analysis uses the escapes that the earlier ones found.
class Search {
 public:
  Search(const AnalysisRequest& request, Library& library, Module& typed, Strategy& strategy)
      : request_(request), library_(library), typed_(typed), strategy_(strategy), escapes_(ContextOf(typed)) {
    escapes_.boxes_recursive_types = !strategy.unroll;
  }

  /// Analyses without turning any further error into a raise.
  Attempt Strict() {
    Attempt first = Settle(strategy_);
    if (request_.defer_errors || first.analysis.ok() || first.analysis.error()->exception != "AttributeError")
      return first;
    // `node.left.key` fails while only None has been stored in `left`. Analysing past the error may find
    // other stores that widen the field, so do that and then try again.
    Strategy lenient = strategy_;
    Defer(lenient, first);
    return escapes_.has_boxes() ? Settle(strategy_) : first;
  }

  /// Turns errors into raises, one by one, until the analysis gets through.
  Attempt Defer(Strategy& strategy, Attempt last) {
    constexpr size_t kMaxDeferred = 8;
    while (last.analysis.fails_as(ErrorKind::kInvalid) && !last.is_fatal && last.failed_at &&
           strategy.deferred.size() < kMaxDeferred && strategy.deferred.insert(last.failed_at))
      last = Settle(strategy);
    return last;
  }

 private:
  /// Analyses until nothing more escapes.
  Attempt Settle(const Strategy& strategy) {
    constexpr int kMaxRounds = 100;
    for (int round = 0; round < kMaxRounds; ++round) {
      Attempt attempt = Try(strategy);
      if (!escapes_.Conclude(attempt.analysis.ok()) || attempt.asks_for_capture()) return attempt;
    }
    return {
        kUnsupported("objects whose attributes or items take ever new types").At(request_.entry->location)};
  }

  Attempt Try(const Strategy& strategy) {
    DimPool& dims = ContextOf(typed_).dims();
    dims.ForgetAssumptions();
    for (auto [symbol, range] : request_.assumptions) dims.Assume(*symbol, range);
    Evaluator evaluator(request_.source, library_, typed_, strategy, escapes_);
    evaluator.is_shape_only = request_.is_shape_only;
    evaluator.heap.in_place = request_.in_place;
    Result<Type> result = AnalyseEntry(evaluator, request_);
    if (!result.ok())
      return {result.error().At(request_.entry->location), evaluator.failed_at, evaluator.is_fatal()};
    return {Analysis{*result,
                     LiveFacts(evaluator.facts, typed_.Sweep()),
                     {evaluator.warnings.values().begin(), evaluator.warnings.values().end()}}};
  }

  const AnalysisRequest& request_;
  Library& library_;
  Module& typed_;
  Strategy& strategy_;
  Escapes escapes_;
};

}  // namespace
}  // namespace engine

Result<Analysis> Analyse(const AnalysisRequest& request, Module& typed) {
  engine::CachedLibrary library(request.library);
  engine::Strategy strategy;
  std::optional<engine::Attempt> first;
  for (bool unroll : {false, true}) {
    strategy.unroll = unroll;
    engine::Search search(request, library, typed, strategy);
    engine::Attempt last = search.Strict();
    if (!first) first = last;
    if (request.defer_errors) last = search.Defer(strategy, last);
    // An error that every run meets is reported now.
    bool is_usable = last.analysis.ok() && (strategy.deferred.empty() || !last.analysis->result->is_never());
    if (is_usable || last.asks_for_capture()) return last.analysis;
    if (last.is_fatal || !last.analysis.fails_as(ErrorKind::kUnsupported)) break;
  }
  return first->analysis;
}

std::vector<Diagnostic> FindAllErrors(const AnalysisRequest& request) {
  constexpr size_t kMaxAttempts = 40;
  std::vector<Diagnostic> errors;
  engine::CachedLibrary library(request.library);
  engine::Strategy strategy;
  while (strategy.failed.size() < kMaxAttempts) {
    Module scratch(request.source.types());
    engine::Attempt attempt = engine::Search(request, library, scratch, strategy).Strict();
    if (attempt.analysis.ok()) break;
    if (!attempt.analysis.fails_as(ErrorKind::kConsequence)) errors.push_back(*attempt.analysis.error());
    if (attempt.is_fatal || !attempt.failed_at || !strategy.failed.insert(attempt.failed_at)) break;
  }
  // An error is found twice if marking its application as failed did not get the analysis past it.
  errors.erase(llvm::unique(errors,
                            [](const auto& a, const auto& b) {
                              return a.span.data() == b.span.data() && a.message == b.message;
                            }),
               errors.end());
  return errors;
}

}  // namespace sorus
