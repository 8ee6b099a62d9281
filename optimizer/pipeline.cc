#include "optimizer/pipeline.h"

#include <chrono>

#include "ir/checkpoint.h"
#include "optimizer/expand.h"
#include "optimizer/passes/passes.h"
#include "optimizer/simplify.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kUnknownPass{"unknown-pass", "there is no pass named '{0}'{1}"};
constexpr Diag<StringRef, std::string> kUnknownRule{"unknown-rule", "there is no rule named '{0}'{1}"};

constexpr Pass kPasses[] = {
    {"inline", "Copies small functions, and those with one caller, into their callers.", Inline},
    {"specialise", "Copies a function for the calls that pass it the same deciding constants.", Specialise},
    {"simplify", "Folds constants and applies the rewrite rules until none fires.", nullptr},
    {"sizes", "Replaces a local symbol by the dim that it always equals.", PropagateSizes},
    {"branches",
     "Takes decided branches, merges blocks, hoists what both arms begin with, and turns small scalar arms "
     "into select.",
     SimplifyBranches},
    {"thread", "Sends a jump past a block that only switches on a constant that it passes.", ThreadJumps},
    {"arguments", "Replaces a parameter by the one value that it is always given.", PropagateArguments},
    {"tuples", "Passes the items of a tuple, list or dict as separate arguments.", SplitTuples},
    {"results", "Removes the results of a function that no caller reads.", RemoveDeadResults},
    {"dce", "Removes the applications and parameters that nothing needs.", RemoveDeadCode},
    {"cse", "Reuses equal values and checks, and conditions that are already known.", ShareCommonValues},
    {"writes", "Turns the writes that never meet the caller's memory into updates.", PurifyWrites},
    {"loads", "Replaces the load of a field by the value that it is known to hold.", ForwardLoads},
    {"unbox", "Turns the fields of an object that never escapes into variables.", UnboxObjects},
    {"licm", "Moves what does not change out of loops.", HoistInvariants},
    {"ranges", "Decides comparisons and clamps from the bounds of integers.", FollowRanges},
    {"promote", "Gives a loop a copy in which the arrays of objects are variables.", PromoteFields},
    {"carry", "Passes an element that one trip writes and the next reads as a parameter.", CarryElements},
};
constexpr Described kExpand{"expand", "Replaces grad, jvp and vmap by ordinary code."};
constexpr Described kDefault{"default", "All the passes, until they find nothing more to do."};

// Functions are cleaned before their size decides whether they are inlined.
constexpr StringRef kRound =
    "tuples,sizes,simplify,arguments,dce,branches,cse,loads,unbox,writes,thread,results,inline";
// All that `expand` needs to see which value is which: nothing here changes how a number is computed.
constexpr StringRef kPlainRound = "tuples,simplify,arguments,dce,cse,inline";
// A round follows each of these.
constexpr StringRef kSteps = "dce,specialise,ranges,licm,promote,carry,ranges,licm";
constexpr int kMaxRounds = 12;

SmallVector<StringRef> Split(StringRef list) {
  SmallVector<StringRef> names;
  list.split(names, ',', -1, /*KeepEmpty=*/false);
  for (StringRef& name : names) name = name.trim();
  return names;
}

Status CheckNames(ArrayRef<StringRef> names, ArrayRef<Described> known,
                  Diag<StringRef, std::string> unknown) {
  auto valid = llvm::map_to_vector(known, std::mem_fn(&Described::name));
  for (StringRef name : names)
    if (!llvm::is_contained(valid, name)) return unknown(name, Suggestion(name, valid));
  return Ok();
}

std::vector<const Rule*> AllRules(const Extensions& extensions) {
  std::vector<const Rule*> rules = extensions.rules;
  for (ArrayRef<Rule> family : {StructureRules(), AlgebraRules(), ComplexRules(), LayoutRules(), SliceRules(),
                                StrideRules(), MaskRules()})
    for (const Rule& rule : family) rules.push_back(&rule);
  return rules;
}

class Manager {
 public:
  Manager(Module& module, const OptimizeOptions& options, std::vector<const Rule*> rules)
      : workspace_(module, options.strict_fp), options_(options), simplifier_(std::move(rules)) {
    workspace_.awaits_derivatives = HasDerivatives(module);
  }

  /// Expands the transforms, with a round of these passes before each step.
  Status ExpandAfter(StringRef round) {
    return Placed([&]() -> Status {
      ExpandTransforms(workspace_, [&] {
        ++version_;
        Must(Settle(round));
      });
      return Ok();
    });
  }

  Status Run(StringRef name) {
    if (name == kExpand.name) return Expand();
    if (name != kDefault.name) return Run(*Find(name)[0]);
    SORUS_CHECK(Expand());
    for (const Pass* step : Find(kSteps)) {
      if (settled_at_.lookup(step) != version_) SORUS_CHECK(Run(*step));
      SORUS_CHECK(Settle(kRound));
    }
    return Ok();
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// The result of `work`, or the error that it throws, at the place where it was building.
  template <typename Work>
  auto Placed(Work work) -> decltype(work()) {
    try {
      return work();
    } catch (const Error& error) {
      return error.At(workspace_.location);
    }
  }

  /// Only the built-in rules are known to preserve derivatives, so an extension's rules do not run here.
  Status Expand() {
    if (!HasMarkers(workspace_.module())) return Ok();
    Clock::time_point start = Clock::now();
    OptimizeOptions inner{.after_pass = options_.inside_expand};
    if (options_.inside_expand) inner.after_rule = options_.after_rule;
    SORUS_CHECK(Manager(workspace_.module(), inner, AllRules({})).ExpandAfter(kRound));
    workspace_.awaits_derivatives = false;
    workspace_.Refresh();
    return Finish(kExpand.name, true, start);
  }

  SmallVector<const Pass*> Find(StringRef names) const {
    auto passes = llvm::concat<const Pass>(kPasses, options_.extensions.passes);
    return llvm::map_to_vector(Split(names), [&](StringRef name) {
      return &*llvm::find_if(passes, [&](const Pass& known) { return known.name == name; });
    });
  }

  Status Run(const Pass& pass) {
    Checkpoint();
    Clock::time_point start = Clock::now();
    SORUS_TRY(bool changed, Placed([&] { return pass.run ? pass.run(workspace_) : Simplify(); }));
    // Rules run until none fires, but any other pass may find more in what it has left.
    if (!changed || !pass.run) settled_at_[&pass] = version_ + changed;
    return Finish(pass.name, changed, start);
  }

  Status Finish(StringRef name, bool changed, Clock::time_point start) {
    version_ += changed;
    if (options_.statistics) {
      Statistics::Pass& counts = options_.statistics->passes[name];
      counts.runs += 1;
      counts.changes += changed;
      counts.seconds += std::chrono::duration<double>(Clock::now() - start).count();
    }
    return options_.after_pass ? options_.after_pass(name) : Ok();
  }

  Result<bool> Simplify() {
    return simplifier_.Run(workspace_, [&](const Rule& rule, const Location* where) -> Status {
      if (options_.statistics) ++options_.statistics->rules[rule.name];
      return options_.after_rule ? options_.after_rule(rule.name, where) : Ok();
    });
  }

  /// Runs each pass again whenever the module has changed since it last found nothing.
  Status Settle(StringRef names) {
    SmallVector<const Pass*> round = Find(names);
    for (int count = 0; count < kMaxRounds; ++count)
      for (const Pass* pass : round)
        if (settled_at_.lookup(pass) != version_) SORUS_CHECK(Run(*pass));
    return Ok();
  }

  Workspace workspace_;
  const OptimizeOptions& options_;
  Simplifier simplifier_;
  unsigned version_ = 1;  // Counts the passes that have changed the module.
  llvm::SmallDenseMap<const Pass*, unsigned, 16> settled_at_;
};

}  // namespace

std::vector<Described> ListPasses(const Extensions& extensions) {
  std::vector<Described> passes{kDefault, kExpand};
  for (const Pass& pass : llvm::concat<const Pass>(kPasses, extensions.passes))
    passes.push_back({pass.name, pass.doc});
  return passes;
}

std::vector<Described> ListRules(const Extensions& extensions) {
  std::vector<Described> rules;
  for (const Rule* rule : AllRules(extensions)) rules.push_back({rule->name, rule->doc});
  return rules;
}

Status ExpandPlainly(Module& module) {
  OptimizeOptions unwatched;
  std::vector<const Rule*> rules;
  for (const Rule& rule : StructureRules()) rules.push_back(&rule);
  return Manager(module, unwatched, std::move(rules)).ExpandAfter(kPlainRound);
}

Status Optimize(Module& module, const OptimizeOptions& options) {
  SmallVector<StringRef> names = Split(options.passes), allowed = Split(options.rules);
  SORUS_CHECK(CheckNames(names, ListPasses(options.extensions), kUnknownPass));
  SORUS_CHECK(CheckNames(allowed, ListRules(options.extensions), kUnknownRule));
  if (names.empty()) return Ok();
  std::vector<const Rule*> rules = AllRules(options.extensions);
  if (!allowed.empty())
    llvm::erase_if(rules, [&](const Rule* rule) { return !llvm::is_contained(allowed, rule->name); });
  Manager manager(module, options, std::move(rules));
  for (StringRef name : names) SORUS_CHECK(manager.Run(name));
  return Ok();
}

}  // namespace sorus
