#include "workbench/check.h"

#include "abstract/builders/type_check.h"
#include "ir/text.h"
#include "optimizer/copy.h"
#include "workbench/listing.h"

namespace sorus {
namespace {

constexpr Diag<> kInvalidIr{"invalid-ir", "left IR that does not verify"};

struct Firing {
  StringRef rule;
  const Location* where = nullptr;
};

/// Finds the rewrite that breaks a module, by running `simplify` again on copies and stopping it part way.
class Bisector {
 public:
  Bisector(const Module& before, const OptimizeOptions& options, const Checks& checks)
      : before_(before), options_(options), checks_(checks) {}

  std::optional<Error> Run(size_t firings) {
    std::optional<Error> blame;
    for (size_t good = 0, bad = firings + 1; good + 1 < bad;) {
      size_t middle = (good + bad) / 2;
      Status status = InspectAfter(middle);
      if (!status.ok()) blame = status.error();
      (status.ok() ? good : bad) = middle;
    }
    return blame;
  }

 private:
  Status InspectAfter(size_t firings) {
    Module copy(before_.types());
    CopyModule(before_, copy);
    Firing last;
    OptimizeOptions replay{.passes = "simplify", .rules = options_.rules, .extensions = options_.extensions};
    replay.after_rule = [&](StringRef rule, const Location* where) -> Status {
      last = {rule, where};
      return --firings ? Status(Ok()) : Error({});
    };
    (void)Optimize(copy, replay);
    Status status = Inspect(copy, checks_);
    if (status.ok()) return status;
    return Blame(Str("the rule '", last.rule, "' of the pass 'simplify'"), status.error()).At(last.where);
  }

  const Module& before_;
  const OptimizeOptions& options_;
  const Checks& checks_;
};

}  // namespace

Error Blame(StringRef culprit, const Error& error) {
  Diagnostic blamed = *error;
  blamed.message = Str(culprit, ' ', blamed.message);
  return Error(std::move(blamed));
}

Status Inspect(const Module& module, const Checks& checks) {
  if (Status valid = Verify(module); !valid.ok())
    return kInvalidIr().WithNote(Str(valid.error()->message, " [", valid.error()->name, ']'),
                                 valid.error()->span);
  auto behaves = [&](const Module& each) {
    return checks.reference ? checks.reference->Compare(each) : Ok();
  };
  SORUS_CHECK(behaves(module));
  return checks.round_trip ? CheckRoundTrip(module, behaves) : Ok();
}

Status OptimizeChecked(Module& module, const OptimizeOptions& options, const Checks& checks) {
  // The text tells whether a pass changed anything, since a faulty pass may be wrong about that too.
  std::string text;
  std::optional<Module> before;
  auto remember = [&](std::string now) {
    text = std::move(now), CopyModule(module, before.emplace(module.types()));
  };
  remember(ToText(module));

  size_t firings = 0;
  Checks current = checks;
  auto inspect = [&](StringRef pass, const OptimizeOptions& ran_with) -> Status {
    size_t fired = std::exchange(firings, 0);
    std::string now = ToText(module);
    if (now == text) return Ok();
    Status status = Inspect(module, current);
    if (status.ok()) {
      remember(std::move(now));
      return Ok();
    }
    if (std::optional<Error> blame = Bisector(*before, ran_with, current).Run(fired)) return *blame;
    return Blame(Str("the pass '", pass, '\''), status.error()).At(module.roots[0]->location);
  };

  OptimizeOptions watched = options;
  watched.after_rule = [&](StringRef rule, const Location* where) {
    ++firings;
    return options.after_rule ? options.after_rule(rule, where) : Ok();
  };
  if (checks.reference) watched.inside_expand = [&](StringRef pass) { return inspect(pass, {}); };
  std::optional<Reference> expanded;
  watched.after_pass = [&](StringRef pass) -> Status {
    if (options.after_pass) SORUS_CHECK(options.after_pass(pass));
    if (pass == "expand") firings = 0;
    SORUS_CHECK(inspect(pass, options));
    if (pass != "expand" || !checks.reference) return Ok();
    // From here on the order of the terms is settled, and the passes are held to it.
    SORUS_TRY(expanded, checks.reference->Renewed(module));
    current.reference = &*expanded;
    return Ok();
  };
  return Optimize(module, watched);
}

}  // namespace sorus
