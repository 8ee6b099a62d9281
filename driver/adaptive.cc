#include "driver/adaptive.h"

#include "driver/in_place/forms.h"
#include "driver/in_place/written.h"
#include "ir/blocks.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus {
namespace {

std::string OwnSymbol(size_t argument, size_t axis) { return Str("size_", argument, '_', axis); }

bool IsSmall(Type type) {
  constexpr int64_t kMaxElements = 256;
  int64_t count = 1;
  for (Dim dim : type->shape()) {
    count *= std::min(dim.constant().value_or(INT64_MAX), kMaxElements + 1);
    if (count > kMaxElements) return false;
  }
  return !type->is_list() && llvm::all_of(type->items(), IsSmall);
}

bool IsBrief(FuncGraph* entry) {
  constexpr size_t kMaxSteps = 100;
  auto is_small = [](const Node& node) { return IsSmall(node.type); };
  return ReachableGraphs(entry).size() == 1 && entry->unused() && entry->body().size() <= kMaxSteps &&
         llvm::all_of(entry->body(), is_small) &&
         llvm::all_of(llvm::make_pointee_range(entry->parameters()), is_small);
}

}  // namespace

Adaptive::Example::Example(const Loan& loan) : bases(loan.bases()) {
  for (const Datum& value : loan.values()) arguments.emplace_back("", value);
}

std::shared_ptr<const Adaptive::Variant> Adaptive::Find(ArrayRef<Datum> values) const {
  for (const auto& variant : variants_)
    if (variant->compilation.Accepts(values)) return variant;
  return nullptr;
}

std::vector<Adaptive::Sample> Adaptive::HistoryWith(ArrayRef<NamedValue> arguments) const {
  std::vector<Sample> now;
  for (const auto& [name, value] : arguments) {
    Sample& sample = now.emplace_back(Sample{name});
    if ((value.array() || IsForm(value)) && !Has(now.size() - 1, Habit::kAnySize))
      sample.kind += SplitSizes(value, sample.shape);
    if (value.number()) sample.number = *value.number();
  }
  auto known = llvm::find(histories_, now);
  std::vector<Sample> history = known == histories_.end() ? now : *known;
  for (auto [first, sample] : llvm::zip(history, now)) {
    first.changed |= first.number != sample.number;
    for (size_t axis = 0; axis < first.shape.size(); ++axis)
      first.changed |= uint64_t{first.shape[axis] != sample.shape[axis]} << (axis % 64);
  }
  return history;
}

Status Adaptive::Analyse(Variant& variant, const Example& example, ArrayRef<Sample> history,
                         Symbols symbol_of) const {
  Compilation& compilation = variant.compilation;
  auto is_constant = [&](size_t i) { return Has(i, Habit::kSteady) && !history[i].changed; };
  auto symbols = [&](size_t i, size_t axis) {
    return Has(i, Habit::kAnySize) ? OwnSymbol(i, axis) : symbol_of ? symbol_of(i, axis) : "";
  };
  Generality generality{symbols, is_constant, !compilation.model(), example.bases};
  if (compilation.model() && !symbol_of) generality.symbol_of = nullptr;
  SORUS_CHECK(compilation.AnalyseFor(example.arguments, generality));
  if (example.bases) variant.written = FindWrittenArguments(compilation.module());
  return Ok();
}

Status Adaptive::Build(Variant& variant, const Example& example, ArrayRef<Sample> history,
                       Symbols symbol_of) const {
  Compilation& compilation = variant.compilation;
  SORUS_CHECK(Analyse(variant, example, history, symbol_of));
  SORUS_CHECK(compilation.Optimize({.strict_fp = settings_.strict_fp}));
  if (settings_.profiles) variant.profile = std::make_unique<native::Profile>();
  SORUS_CHECK(compilation.Compile(settings_.backend, {.profile = variant.profile.get()}));
  variant.is_brief = !compilation.model() && IsBrief(compilation.module().roots[0]);
  return Ok();
}

Status Adaptive::Probe(Variant& variant, const Example& example) const {
  return Analyse(variant, example, HistoryWith(example.arguments), nullptr);
}

Status Adaptive::Compile(Variant& variant, const Example& example) {
  std::vector<Sample> history = HistoryWith(example.arguments);
  auto if_changed = [&](size_t i, size_t axis) {
    return history[i].has_changed(axis) ? OwnSymbol(i, axis) : "";
  };
  auto is_resized = [&](const Sample& first) {
    return (first.changed || settings_.any_size) && !first.shape.empty();
  };
  // A program may need some sizes to be constants, as one that unpacks an array does.
  if (llvm::any_of(history, is_resized)) {
    Status status = Build(variant, example, history, OwnSymbol);
    if (status.fails_as(ErrorKind::kNeedsCapture)) return status;
    variant.is_general = status.ok() || Build(variant, example, history, if_changed).ok();
  }
  if (!variant.is_general) SORUS_CHECK(Build(variant, example, history, nullptr));
  auto known = llvm::find(histories_, history);
  (known == histories_.end() ? histories_.emplace_back() : *known) = std::move(history);
  return Ok();
}

Status Adaptive::CompileForLikelySizes(Variant& variant, const Example& example) {
  constexpr int64_t kLong = 20;
  std::vector<Sample> history = HistoryWith(example.arguments);
  auto symbol_of = [&](size_t i, size_t axis) -> std::string {
    int64_t first = history[i].shape[axis];
    if (!history[i].has_changed(axis) && (!settings_.any_size || first < kLong)) return "";
    if (first < 0) return OwnSymbol(i, axis);
    Extents now;
    SplitSizes(example.arguments[i].second, now);
    std::string name = Str("size_", first, '_', now[axis]);
    variant.compilation.Assume(name, {.low = kLong});
    return name;
  };
  return Build(variant, example, history, symbol_of);
}

void Adaptive::Add(std::shared_ptr<const Variant> variant) {
  constexpr size_t kMaxVariants = 64;
  if (variants_.size() == kMaxVariants) variants_.erase(variants_.begin());
  NoteWrites(*variant);
  variants_.push_back(std::move(variant));
}

}  // namespace sorus
