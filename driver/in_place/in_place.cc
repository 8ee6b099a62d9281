#include "driver/in_place/in_place.h"

#include <cstring>

#include "driver/in_place/exports.h"
#include "runtime/fork.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kBadArgument{"wrong-argument", "{0}"};

/// Nests flat arguments as a program declares them.
class Nester {
 public:
  /// Without `copies`, the arrays that it gives have the right types, but must not be read.
  Nester(ArrayRef<HostValue> given, bool copies) : left_(given), copies_(copies) {}

  Result<std::vector<NamedValue>> Run(const FuncGraph& entry) {
    std::vector<NamedValue> values;
    for (const Parameter* parameter : entry.parameters()) {
      SORUS_TRY(Datum value, Take(parameter->type));
      values.emplace_back("", std::move(value));
    }
    if (!left_.empty()) return kBadArgument("there are too many arguments");
    return values;
  }

  /// The arguments, with each number as a number and each array as a HostArray.
  std::vector<HostValue> leaves;

 private:
  Result<Datum> Take(Type type, bool is_key = false) {
    if (type->literal<None>()) return Datum();
    if (const auto* text = type->literal<StringRef>()) return Datum(text->str());
    if (is_key && type->literal<Number>()) return *type->literal<Number>();
    if (type->is_list() || (type->is(Compound::kUnion) && !copies_))
      return kUnsupported(Str("giving an argument of type ", type, " as its numbers and arrays"));
    if (!type->is_aggregate()) return TakeLeaf(type);
    std::vector<Datum> items;
    for (auto [i, item] : llvm::enumerate(type->items())) {
      SORUS_TRY(items.emplace_back(), Take(item, is_key || (type->is(Compound::kDict) && i % 2 == 0)));
    }
    return Datum(type->compound(), std::move(items));
  }

  Result<Datum> TakeLeaf(Type type) {
    if (left_.empty()) return kBadArgument("there are too few arguments");
    HostValue& leaf = leaves.emplace_back(left_.consume_front());
    if (const auto* value = std::get_if<Datum>(&leaf)) {
      if (!value->array()) return *value;
      leaf = HostArray::Of(*value->array());
    }
    const auto& array = std::get<HostArray>(leaf);
    if (array.strides.size() != array.shape.size() || !ByteSize(array.dtype, array.shape))
      return kBadArgument("an argument has no valid shape and strides");
    bool is_number = type->is_scalar() && array.shape.empty() && type->dtype() == array.dtype;
    std::optional<Array> dense = copies_ || is_number ? array.Dense() : array.Borrow();
    if (!dense) throw std::bad_alloc();
    if (!is_number) return *dense;
    Number number(type->number_type());
    std::memcpy(number.data(), dense->data(), dense->bytes());
    leaf = number;
    return number;
  }

  ArrayRef<HostValue> left_;
  bool copies_;
};

bool HasSymbols(const Compilation& compilation) {
  return llvm::any_of(compilation.arguments(),
                      [](const EntryArgument& each) { return each.type->is_symbolic(); });
}

void Lend(ArrayRef<HostValue> leaves, Loan& loan) {
  loan.Clear();
  for (const HostValue& leaf : leaves) std::visit([&](const auto& value) { loan.Add(value); }, leaf);
}

}  // namespace

Result<std::vector<NamedValue>> Unflatten(const FuncGraph& entry, ArrayRef<HostValue> leaves) {
  return Nester(leaves, /*copies=*/true).Run(entry);
}

InPlace::InPlace(const Compilation& declared, std::function<Status(Compilation&)> load, bool strict_fp,
                 Backend backend)
    : declared_(declared), load_(std::move(load)), program_({strict_fp, HasSymbols(declared), backend}) {}

Status InPlace::Call(ArrayRef<HostValue> arguments, const RunOptions& options,
                     std::vector<HostValue>& results) {
  // A model or a typed graph has no views to return, so it can be run on dense copies.
  bool copies = declared_.model() || declared_.came_typed();
  Nester nester(arguments, copies);
  SORUS_TRY(std::vector<NamedValue> nested, nester.Run(*declared_.module().roots[0]));
  SORUS_TRY(std::vector<Datum> values, declared_.Arrange(nested));
  Effects effects;
  Loan loan;
  if (copies) {
    SORUS_TRY(Outcome outcome, declared_.RunArranged(values, options));
    if (!outcome.written.empty())
      return kUnsupported("calling a typed graph in place, if it returns what it writes");
    return AddExportedLeaves(outcome.result, effects, loan, results);
  }
  SORUS_TRY(std::shared_ptr<const Adaptive::Variant> variant, Prepare(nester.leaves, loan));
  RunOptions own = options;
  own.effects = &effects;
  SORUS_TRY(Outcome outcome, variant->compilation.RunArranged(loan.values(), own));
  return AddExportedLeaves(outcome.result, effects, loan, results);
}

Result<std::shared_ptr<Adaptive::Variant>> InPlace::Load() {
  latest_ = std::make_shared<Adaptive::Variant>();
  SORUS_CHECK(load_(latest_->compilation));
  latest_->compilation.Spread(declared_.arguments());
  return latest_;
}

Result<std::shared_ptr<const Adaptive::Variant>> InPlace::Prepare(ArrayRef<HostValue> leaves, Loan& loan) {
  ForkGuard guard;
  std::scoped_lock lock(mutex_);
  for (bool has_probed = false;;) {
    Lend(leaves, loan);
    loan.Protect(program_.written());
    if (auto variant = program_.Find(loan.values())) return variant;
    SORUS_TRY(std::shared_ptr<Adaptive::Variant> variant, Load());
    if (loan.IsDelicate() && !std::exchange(has_probed, true)) {
      SORUS_CHECK(program_.Probe(*variant, Adaptive::Example(loan)));
      program_.NoteWrites(*variant);
      continue;
    }
    SORUS_CHECK(program_.Compile(*variant, Adaptive::Example(loan)));
    SORUS_ASSERT(variant->compilation.Accepts(loan.values()), "a program accepts what it was compiled for");
    program_.Add(std::move(variant));
  }
}

std::optional<std::string> InPlace::Explain(const Diagnostic& diagnostic) const {
  ForkGuard guard;
  std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<const Adaptive::Variant>> all = program_.variants();
  if (latest_) all.push_back(latest_);
  for (const auto& variant : all)
    if (variant->compilation.sources().Find(diagnostic.span).file)
      return Render(diagnostic, variant->compilation.sources());
  return std::nullopt;
}

}  // namespace sorus
