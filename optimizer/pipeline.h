// The optimizer: named passes over a verified, typed module. None changes the entry's signature, loses a
// check or a raise, or reorders effects, and each leaves a module that verifies.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus {

struct Rule;
class Workspace;

struct Pass {
  StringRef name;
  StringRef doc;
  bool (*run)(Workspace&);  ///< Tells whether it changed anything. Null for the pass that runs the rules.
};

/// Passes and rules of the caller's own. The rules are tried before the built-in ones.
struct Extensions {
  ArrayRef<Pass> passes;
  ArrayRef<const Rule*> rules;
};

/// A pass or a rule, as a list shows it.
struct Described {
  StringRef name;
  StringRef doc;
};

std::vector<Described> ListPasses(const Extensions& extensions = {});
std::vector<Described> ListRules(const Extensions& extensions = {});

struct Statistics {
  struct Pass {
    unsigned runs = 0;
    unsigned changes = 0;  ///< The runs that changed the module.
    double seconds = 0;
  };
  std::map<StringRef, Pass> passes;
  std::map<StringRef, uint64_t> rules;  ///< How often each one fired.
};

struct OptimizeOptions {
  /// Names of passes, with commas between them. "default" stands for the whole pipeline.
  StringRef passes = "default";
  /// The rules that `simplify` may use, with commas between them. Empty allows all.
  StringRef rules;
  Extensions extensions;

  /// These hooks see a module that is fit to verify, print or run. An error from one ends the optimisation.
  std::function<Status(StringRef pass)> after_pass;
  std::function<Status(StringRef rule, const Location* where)> after_rule;
  Statistics* statistics = nullptr;
  bool strict_fp = false;  ///< Keeps the order of each sum of floats that is written as a loop.
  /// Called after each pass that `expand` runs, when the module may still hold transforms. If it is set,
  /// `after_rule` is called for the rules of those passes too.
  std::function<Status(StringRef pass)> inside_expand;
};

/// A root that the entry calls stops being a root, and so may be changed or removed.
/// Fails on a name that it does not know, before it changes anything.
Status Optimize(Module& module, const OptimizeOptions& options = {});

/// The pass `expand`, without algebraic rules. `--check` takes its derivatives as the reference.
Status ExpandPlainly(Module& module);

}  // namespace sorus
