#include "workbench/reference.h"

#include <charconv>
#include <cmath>
#include <set>

#include "abstract/types/abstract.h"
#include "backend/interpreter/interpreter.h"
#include "ir/blocks.h"
#include "llvm/ADT/StringExtras.h"
#include "optimizer/copy.h"
#include "optimizer/expand.h"
#include "optimizer/pipeline.h"
#include "runtime/values/canonical.h"
#include "runtime/values/format.h"

namespace sorus {
namespace {

constexpr Diag<std::string> kNothingCompared{"nothing-compared", "there is nothing to compare: {0}"};
constexpr Diag<> kChangedResult{"changed-result", "changed the result"};
constexpr Diag<> kChangedDerivative{"changed-derivative", "changed a derivative, or another result"};
constexpr Diag<> kChangedOutput{"changed-output", "changed what is printed"};
constexpr Diag<> kChangedWrites{"changed-writes", "changed what is written to the arguments"};
constexpr Diag<> kWidenedWrite{"widened-write", "widened a write"};
constexpr Diag<> kChangedEffects{"changed-effects", "changed what is left in objects"};
constexpr Diag<> kChangedError{"changed-error", "changed an error"};
constexpr Diag<> kLostError{"lost-error", "lost an error"};
constexpr Diag<> kNewError{"new-error", "added an error"};

constexpr uint64_t kSlack = 16;                  // How many times more steps a changed program may take.
constexpr size_t kMaxSampledBytes = 256U << 20;  // Sampling stops once the arguments take this much.
constexpr double kDerivativeTolerance = 1e-3;

bool Close(double a, double b, double tolerance) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  if (tolerance == 0 || std::isinf(a) || std::isinf(b)) return a == b && std::signbit(a) == std::signbit(b);
  return std::abs(a - b) <= tolerance * (1 + std::abs(a));
}

/// With a tolerance, numbers in the texts need only be close, and the padding that lines them up is ignored.
bool SameText(StringRef a, StringRef b, double tolerance) {
  auto take_number = [](StringRef& text, double& value) {
    auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error == std::errc()) text = text.drop_front(end - text.begin());
    return error == std::errc();
  };
  while (tolerance > 0 && !(a = a.ltrim()).empty() && !(b = b.ltrim()).empty()) {
    double x = 0, y = 0;
    bool is_number = take_number(a, x);
    if (is_number ? !take_number(b, y) || !Close(x, y, tolerance) : !b.consume_front(a.take_front()))
      return false;
    if (!is_number) a = a.drop_front();
  }
  return tolerance > 0 ? a.ltrim() == b.ltrim() : a == b;
}

std::string Brief(StringRef text) {
  constexpr size_t kMaxLength = 240;
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  std::string line = llvm::join(words, " ");
  return line.size() <= kMaxLength ? line : line.substr(0, kMaxLength) + "...";
}

/// The place of the first element that differs, in row-major order.
std::optional<int64_t> FirstDifference(const Datum& a, const Datum& b, double tolerance) {
  bool is_complex = IsComplex(a.dtype());
  int64_t count = (a.array() ? a.array()->size() : 1) << is_complex;
  int64_t at = VisitDType(is_complex ? PartOf(a.dtype()) : a.dtype(), [&]<typename T>(T) -> int64_t {
    const auto *x = static_cast<const T*>(a.data()), *y = static_cast<const T*>(b.data());
    auto same = [&](T p, T q) {
      if constexpr (std::is_integral_v<T>) return p == q;
      return Close(Convert<double>(p), Convert<double>(q), tolerance);
    };
    return std::mismatch(x, x + count, y, same).first - x;
  });
  return at == count ? std::nullopt : std::optional(at >> is_complex);
}

/// Says where two values differ, or is empty.
std::string Difference(const std::string& path, const Datum& a, const Datum& b, double tolerance) {
  auto whole = [&] { return Str(path, " was ", Brief(Repr(a)), ", and is now ", Brief(Repr(b))); };
  const Items *xs = a.items(), *ys = b.items();
  if (xs && ys && xs->kind == ys->kind && xs->values.size() == ys->values.size()) {
    for (size_t i = 0; i < xs->values.size(); ++i) {
      bool is_union = xs->kind == Compound::kUnion;
      if (is_union && i > 0 && i != 1 + xs->values[0].number()->As<size_t>()) continue;
      std::string key = xs->kind == Compound::kDict ? Repr(xs->values[i & ~size_t{1}]) : Str(i);
      std::string found =
          Difference(is_union ? path : Str(path, '[', key, ']'), xs->values[i], ys->values[i], tolerance);
      if (!found.empty()) return is_union && i == 0 ? whole() : found;
    }
    return "";
  }
  if (a.number() && b.number() && a.number()->type() == b.number()->type())
    return FirstDifference(a, b, tolerance) ? whole() : "";
  if (!a.array() || !b.array()) return Repr(a) == Repr(b) ? "" : whole();
  if (a.dtype() != b.dtype() || a.array()->shape() != b.array()->shape()) {
    return Str(path, " was ", ShortName(a.dtype()), " of shape ", ShapeRepr(a.shape()), ", and is now ",
               ShortName(b.dtype()), " of shape ", ShapeRepr(b.shape()));
  }
  std::optional<int64_t> at = FirstDifference(a, b, tolerance);
  return at ? Str(path, ".flat[", *at, "] was ", ToString(ElementOf(*a.array(), *at)), ", and is now ",
                  ToString(ElementOf(*b.array(), *at)))
            : "";
}

/// The first element of the arguments that only the second run stores to, or empty.
std::string NewStore(const Arguments& arguments, const Footprint::Marks& before,
                     const Footprint::Marks& after) {
  std::string found;
  size_t index = 0;
  ForEachArray(arguments, "arguments", [&](const Array& array, const std::string& path) {
    const std::string &was = before[index], &is = after[index];
    size_t at = std::ranges::mismatch(was, is, std::greater_equal()).in1 - was.begin();
    if (found.empty() && at < was.size())
      found = Str(path, ".flat[", at / ByteSize(array.dtype()), "] was left alone, and is now stored to");
    ++index;
  });
  return found;
}

/// Objects are numbered as they are reached, so equal graphs of them have equal numbers.
std::string Difference(const Effects& a, const Effects& b, double tolerance) {
  auto published = [](const Effects& effects) {
    std::vector<Datum> all;
    all.reserve(effects.published.size());
    for (const auto& [handle, key, value] : effects.published)
      all.emplace_back(Compound::kTuple, std::vector<Datum>{Number::Int(handle), key, value});
    return Datum(Compound::kList, all);
  };
  std::string found = Difference("published", published(a), published(b), tolerance);
  if (!found.empty()) return found;
  return Difference("objects", {Compound::kList, a.objects}, {Compound::kList, b.objects}, tolerance);
}

Datum DeepCopy(const Datum& value) {
  if (value.array()) return CopyOf(*value.array());
  if (!value.items()) return value;
  std::vector<Datum> items;
  llvm::transform(value.items()->values, std::back_inserter(items), DeepCopy);
  return {value.items()->kind, items};
}

size_t BytesOf(ArrayRef<Datum> values) {
  size_t bytes = 0;
  for (const Datum& value : values)
    bytes += value.array() ? value.array()->bytes() : value.items() ? BytesOf(value.items()->values) : 0;
  return bytes;
}

/// The name and place of each error that a `check` or a `raise` may give. Passes must keep those. Any other
/// is a limit of the machine, such as an int's overflow, and may go with a value that nothing needs.
std::set<std::pair<StringRef, const char*>> PromisedErrors(const Module& module) {
  std::set<std::pair<StringRef, const char*>> errors;
  for (FuncGraph* graph : ReachableGraphs(module.roots))
    for (const Apply& apply : graph->body())
      if (apply.is(kCheck) || apply.is(kRaise))
        errors.emplace(*apply.operand(apply.is(kCheck))->type->literal<StringRef>(),
                       apply.location ? apply.location->span.data() : nullptr);
  return errors;
}

std::string Ending(const Result<Datum>& outcome) {
  return outcome.ok() ? Str("gave ", Brief(Repr(*outcome)))
                      : Str("raised ", outcome.error()->name, ": ", outcome.error()->message);
}

/// Gives `use` a module without transforms: this one, or its plain expansion.
Status WithExpanded(const Module& module, function_ref<Status(const Module&)> use) {
  if (!HasMarkers(module)) return use(module);
  Module expanded(module.types());
  CopyModule(module, expanded);
  SORUS_CHECK(ExpandPlainly(expanded));
  return use(expanded);
}

}  // namespace

Reference::Run Reference::Observe(const Executable& executable, const Arguments& arguments) {
  Run run{arguments};
  llvm::transform(arguments, std::back_inserter(run.left), DeepCopy);
  Footprint footprint(run.left);
  run.outcome = executable.Run(
      run.left, {.print = [&](std::string_view text) { run.printed += text; }, .effects = &run.effects});
  run.stored = footprint.marks();
  return run;
}

Result<Reference> Reference::Record(const Module& module, const CheckOptions& options) {
  Reference reference;
  reference.options_ = options;
  reference.has_transforms_ = HasMarkers(module);
  reference.tolerance_ = std::max(options.tolerance, reference.has_transforms_ ? kDerivativeTolerance : 0);
  SORUS_CHECK(WithExpanded(module, [&](const Module& plain) { return reference.RecordRuns(plain); }));
  return reference;
}

Status Reference::RecordRuns(const Module& module) {
  const FuncGraph& entry = *module.roots[0];
  std::vector<Arguments> inputs = options_.inputs;
  for (size_t i = 0, bytes = 0; i < options_.samples && bytes < kMaxSampledBytes; ++i) {
    unsigned seed = (options_.seed * options_.samples) + i;
    if (has_transforms_ && IsExtremeSeed(seed) && !entry.parameters().empty()) continue;
    if (std::optional<Arguments> arguments = SampleArguments(entry, seed))
      bytes += BytesOf(inputs.emplace_back(*arguments));
    if (entry.parameters().empty()) break;
  }

  Module probed(module.types());
  CopyWithProbes(module, probed);
  std::unique_ptr<Executable> executable = Interpret(probed, options_.step_limit);
  std::set<std::pair<StringRef, const char*>> promised = PromisedErrors(module);
  std::string reason = "there are no inputs";
  for (const Arguments& arguments : inputs) {
    Run run = Observe(*executable, arguments);
    if (run.outcome.ok() ||
        promised.contains({run.outcome.error()->name, run.outcome.error()->span.data()})) {
      runs_.push_back(std::move(run));
    } else {
      reason = Str("each run met a limit, and the last ", Ending(run.outcome));
      ++left_out_;
    }
  }
  if (runs_.empty()) return kNothingCompared(reason).At(entry.location);
  return Ok();
}

Status Reference::Compare(const Run& before, const Run& after) const {
  const Result<Datum>&was = before.outcome, &is = after.outcome;
  auto differs = [&](const Diag<>& kind, const std::string& how) {
    SmallVector<std::string> inputs =
        llvm::map_to_vector(before.arguments, [](const Datum& x) { return Brief(Repr(x)); });
    return kind().WithNote(Str("on the input (", llvm::join(inputs, ", "), ')'), {}).WithNote(how, {});
  };
  if (was.ok() != is.ok() ||
      (!was.ok() && (was.error()->name != is.error()->name ||
                     !SameText(was.error()->message, is.error()->message, tolerance_)))) {
    Error error = differs(was.ok()  ? kNewError
                          : is.ok() ? kLostError
                                    : kChangedError,
                          Str("before, it ", Ending(was), "; after, it ", Ending(is)));
    return error.WithNote("the error was raised here", (was.ok() ? is : was).error()->span);
  }
  if (!SameText(before.printed, after.printed, tolerance_))
    return differs(kChangedOutput, Difference("the text", Datum(before.printed), Datum(after.printed), 0));
  std::string difference = was.ok() ? Difference("result", *was, *is, tolerance_) : "";
  if (!difference.empty()) return differs(has_transforms_ ? kChangedDerivative : kChangedResult, difference);
  difference =
      Difference("arguments", {Compound::kTuple, before.left}, {Compound::kTuple, after.left}, tolerance_);
  if (!difference.empty()) return differs(kChangedWrites, difference);
  difference = NewStore(before.arguments, before.stored, after.stored);
  if (!difference.empty()) return differs(kWidenedWrite, difference);
  difference = Difference(before.effects, after.effects, tolerance_);
  return difference.empty() ? Status(Ok()) : differs(kChangedEffects, difference);
}

Status Reference::Compare(const Executable& other) const {
  for (const Run& run : runs_) SORUS_CHECK(Compare(run, Observe(other, run.arguments)));
  return Ok();
}

Status Reference::Compare(const Module& other) const {
  return WithExpanded(other, [&](const Module& plain) {
    Module probed(plain.types());
    CopyWithProbes(plain, probed);
    return Compare(*Interpret(probed, llvm::SaturatingMultiply(options_.step_limit, kSlack)));
  });
}

std::string Reference::Summary() const {
  size_t results = llvm::count_if(runs_, [](const Run& run) { return run.outcome.ok(); });
  size_t inputs = runs_.size() + left_out_;
  return Str(inputs, inputs == 1 ? " input: " : " inputs: ", results, " with a result, ",
             runs_.size() - results, " with an error, ", left_out_, " left out");
}

}  // namespace sorus
