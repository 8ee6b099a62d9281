#include "api/adaptive.h"

#include "ir/blocks.h"

namespace sorus {

std::shared_ptr<const Adaptive::Variant> Adaptive::Find(ArrayRef<Datum> values) const {
  for (const auto& variant : variants_)
    if (variant->compilation.Accepts(values)) return variant;
  return nullptr;
}

Status Adaptive::Compile(Variant& variant, ArrayRef<NamedValue> arguments, const NativeOptions& options) {
  std::vector<Sample> now;
  for (const auto& [name, value] : arguments) {
    Sample& sample = now.emplace_back(Sample{name});
    if (value.array())
      sample = {Str(name, ShortName(value.dtype()), value.shape().size()), value.array()->shape()};
    if (value.number()) sample.number = *value.number();
  }
  auto known = llvm::find_if(histories_, [&](const std::vector<Sample>& first) {
    return llvm::equal(first, now, [](const Sample& a, const Sample& b) { return a.kind == b.kind; });
  });
  std::vector<Sample> history = known == histories_.end() ? now : *known;
  bool resized = false;
  for (auto [first, sample] : llvm::zip(history, now)) {
    first.changed |= first.number != sample.number;
    for (size_t axis = 0; axis < first.shape.size(); ++axis)
      first.changed |= uint64_t{first.shape[axis] != sample.shape[axis]} << (axis % 64);
    resized |= first.changed && !first.shape.empty();
  }

  Compilation& compilation = variant.compilation;
  auto analyse = [&](function_ref<bool(size_t, size_t)> is_free) {
    auto is_constant = [&](size_t i) { return i < steady_.size() && steady_[i] && !history[i].changed; };
    return compilation.AnalyseFor(arguments, {is_free, is_constant, !compilation.model()});
  };
  // A program may need some sizes to be constants, as one that unpacks an array does.
  bool is_general =
      resized && (analyse([](size_t, size_t) { return true; }).ok() ||
                  analyse([&](size_t i, size_t axis) { return history[i].changed >> (axis % 64) & 1; }).ok());
  auto finish = [&]() -> Status {
    SORUS_CHECK(compilation.Optimize());
    return compilation.Compile(Backend::kNative, options);
  };
  if (!is_general || !finish().ok()) {
    SORUS_CHECK(analyse(nullptr));
    SORUS_CHECK(finish());
  }
  FuncGraph* entry = compilation.module().roots[0];
  variant.may_loop = ReachableGraphs(entry).size() > 1;
  variant.writes = llvm::any_of(entry->parameters(), [](const Parameter* each) { return each->written; });
  (known == histories_.end() ? histories_.emplace_back() : *known) = std::move(history);
  return Ok();
}

void Adaptive::Add(std::shared_ptr<const Variant> variant) {
  constexpr size_t kMaxVariants = 64;
  if (variants_.size() == kMaxVariants) variants_.erase(variants_.begin());
  variants_.push_back(std::move(variant));
}

}  // namespace sorus
