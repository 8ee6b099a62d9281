#include "optimizer/passes.h"

#include <chrono>

#include "optimizer/simplify.h"
#include "optimizer/transforms.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kUnknownPass{"unknown-pass", "there is no pass named '{0}'"};
constexpr Diag<StringRef> kUnknownRule{"unknown-rule", "there is no rule named '{0}'"};

struct Pass {
  StringRef name;
  StringRef doc;
  bool (*run)(Workspace&);  // Null for the one that runs rules.
};

constexpr Pass kPasses[] = {
    {"inline", "Copies small functions, and those with one caller, into their callers.", Inline},
    {"simplify", "Folds constants and applies the rewrite rules until none fires.", nullptr},
    {"sizes", "Replaces a local symbol by the dim that it always equals.", PropagateSizes},
    {"branches", "Takes decided branches, merges blocks, and turns small scalar arms into select.",
     SimplifyBranches},
    {"thread", "Sends a jump past a block that only switches on a constant that it passes.", ThreadJumps},
    {"arguments", "Replaces a parameter by the one value that it is always given.", PropagateArguments},
    {"tuples", "Passes the items of a tuple, list or dict as separate arguments.", SplitTuples},
    {"results", "Removes the results of a function that no caller reads.", RemoveDeadResults},
    {"dce", "Removes the applications and parameters that nothing needs.", RemoveDeadCode},
    {"cse", "Reuses equal values and checks, and conditions that are already known.", ShareCommonValues},
    {"licm", "Moves what does not change out of loops.", HoistInvariants},
};
constexpr Described kDefault{"default", "All the passes, until they find nothing more to do."};

// Functions are cleaned before their size decides whether they are inlined.
constexpr StringRef kRound = "tuples,sizes,simplify,arguments,dce,branches,cse,thread,results,inline";
constexpr int kMaxRounds = 12;

SmallVector<StringRef> Split(StringRef list) {
  SmallVector<StringRef> names;
  list.split(names, ',', -1, /*KeepEmpty=*/false);
  for (StringRef& name : names) name = name.trim();
  return names;
}

const Pass* FindPass(StringRef name) {
  const Pass* pass = llvm::find_if(kPasses, [&](const Pass& known) { return known.name == name; });
  return pass == std::end(kPasses) ? nullptr : pass;
}

std::vector<const Rule*> AllRules(ArrayRef<const Rule*> extra = {}) {
  std::vector<const Rule*> rules = extra;
  for (ArrayRef<Rule> family : {StructureRules(), AlgebraRules(), LayoutRules(), SliceRules()})
    for (const Rule& rule : family) rules.push_back(&rule);
  return rules;
}

Result<std::vector<const Rule*>> ChooseRules(const OptimizeOptions& options) {
  std::vector<const Rule*> rules = AllRules(options.extra_rules);
  SmallVector<StringRef> names = Split(options.rules);
  for (StringRef name : names)
    if (llvm::none_of(rules, [&](const Rule* rule) { return rule->name == name; })) return kUnknownRule(name);
  if (!names.empty())
    llvm::erase_if(rules, [&](const Rule* rule) { return !llvm::is_contained(names, rule->name); });
  return rules;
}

class Manager {
 public:
  Manager(Module& module, const OptimizeOptions& options, std::vector<const Rule*> rules)
      : workspace_(module), options_(options), simplifier_(std::move(rules)) {}

  Status Run(const Pass& pass) {
    auto start = std::chrono::steady_clock::now();
    SORUS_TRY(bool changed, pass.run ? pass.run(workspace_) : Simplify());
    version_ += changed;
    // Rules run until none fires, but any other pass may find more in what it has left.
    if (!changed || !pass.run) settled_at_[&pass] = version_;
    if (options_.statistics) {
      Statistics::Pass& counts = options_.statistics->passes[pass.name];
      counts.runs += 1;
      counts.changes += changed;
      counts.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return options_.after_pass ? options_.after_pass(pass.name) : Ok();
  }

  Status RunDefault() {
    SORUS_CHECK(Run(*FindPass("dce")));
    SORUS_CHECK(Settle());
    SORUS_CHECK(Run(*FindPass("licm")));
    return Settle();
  }

 private:
  Result<bool> Simplify() {
    return simplifier_.Run(workspace_, [&](const Rule& rule) -> Status {
      if (options_.statistics) ++options_.statistics->rules[rule.name];
      return options_.after_rule ? options_.after_rule(rule.name) : Ok();
    });
  }

  /// Runs each pass again whenever the module has changed since it last found nothing.
  Status Settle() {
    SmallVector<const Pass*> round = llvm::to_vector(llvm::map_range(Split(kRound), FindPass));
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

std::vector<Described> ListPasses() {
  std::vector<Described> passes{kDefault};
  for (const Pass& pass : kPasses) passes.push_back({pass.name, pass.doc});
  return passes;
}

std::vector<Described> ListRules() {
  std::vector<Described> rules;
  for (const Rule* rule : AllRules()) rules.push_back({rule->name, rule->doc});
  return rules;
}

Status Optimize(Module& module, const OptimizeOptions& options) {
  SmallVector<StringRef> names = Split(options.passes);
  for (StringRef name : names)
    if (name != kDefault.name && !FindPass(name)) return kUnknownPass(name);
  SORUS_TRY(std::vector<const Rule*> rules, ChooseRules(options));
  if (names.empty()) return Ok();
  Manager manager(module, options, std::move(rules));
  for (StringRef name : names)
    SORUS_CHECK(name == kDefault.name ? manager.RunDefault() : manager.Run(*FindPass(name)));
  return Ok();
}

}  // namespace sorus
