// The part of a compilation that deals with the values of arguments: analysing for them, and running on them.
#include <cstring>

#include "driver/compilation.h"
#include "driver/in_place/forms.h"
#include "driver/models.h"

namespace sorus {
namespace {

constexpr Diag<> kNotGiven{"missing-argument", "the input was not given"};
constexpr Diag<StringRef> kOtherValue{"wrong-argument",
                                      "the program was compiled for another value of '{0}'"};
constexpr Diag<StringRef, size_t, size_t> kArgumentCount{"wrong-argument-count",
                                                         "{0} takes {1} arguments but was given {2}"};
constexpr Diag<StringRef, StringRef, std::string> kNoParameter{
    "unknown-keyword", "{0}() has no parameter '{1}' that is still to be given{2}"};
constexpr Diag<StringRef, Type, Type> kArgumentType{"wrong-argument",
                                                    "the argument '{0}' must be {1}, not {2}"};

/// Compares values with types. It makes no type, so that threads may share a compilation.
class Matcher {
 public:
  bool Fits(const Datum& value, Type type) {
    if (const Array* array = value.array())
      return type->is_tensor() && type->dtype() == array->dtype() &&
             llvm::equal(type->shape(), array->shape(),
                         [&](Dim dim, int64_t size) { return Fits(size, dim); });
    // In a form, a number stands for its dtype.
    if (const auto* dtype = type->literal<NumberType>())
      return value.number() && value.number()->type() == *dtype;
    if (const Number* number = value.number())
      return type->literal<Number>()
                 ? *type->literal<Number>() == *number
                 : type->is_scalar() && type->number_type() == number->type() &&
                       (!type->is_symbolic() || Fits(number->As<int64_t>(), type->value()));
    if (value.text()) return type->literal<StringRef>() && *type->literal<StringRef>() == *value.text();
    if (value.is_none()) return type->literal<None>();
    const Items& items = *value.items();
    if (type->is_list())
      return items.kind == Compound::kList &&
             llvm::all_of(items.values, [&](const Datum& item) { return Fits(item, type->item(0)); });
    return type->is(items.kind) && llvm::equal(items.values, type->items(),
                                               [&](const Datum& item, Type own) { return Fits(item, own); });
  }

  /// A dim such as `N + 1` may mention the symbols of a later argument, so it waits for a second round.
  bool has_skipped = false;
  bool is_second_round = false;

 private:
  bool Fits(int64_t size, Dim dim) {
    if (dim.constant() || dim.is_unknown()) return dim.constant().value_or(size) == size;
    if (dim.symbol())
      return size >= dim.range().low && size <= dim.range().high &&
             sizes_.try_emplace(dim.symbol(), size).first->second == size;
    if (!is_second_round) return has_skipped = true;
    return size == Evaluate(dim, [&](const Atom& symbol) { return sizes_.lookup(&symbol); });
  }

  llvm::SmallDenseMap<const Atom*, int64_t, 16> sizes_;
};

}  // namespace

Result<std::vector<NamedValue>> Compilation::Fit(ArrayRef<NamedValue> arguments) const {
  std::vector<NamedValue> fitted = arguments;
  if (!model_) return fitted;
  SmallVector<const Parameter*> left(entry_->parameters());
  // Those without a name take, in order, the inputs that the others leave.
  for (bool named : {true, false}) {
    for (auto [given, own] : llvm::zip(arguments, fitted)) {
      if (given.first.empty() == named) continue;
      auto* input = llvm::find_if(
          left, [&, name = given.first](const Parameter* each) { return !named || each->name == name; });
      if (input == left.end())
        return named ? NoInput(*entry_, given.first)
                     : kArgumentCount("the model", entry_->parameters().size(), arguments.size())
                           .At(entry_->location);
      SORUS_TRY(own.second, FitToInput(given.second, **input));
      own.first = (*input)->name;
      left.erase(input);
    }
  }
  for (const Parameter* input : left)
    if (!input->fallback.get()) return kNotGiven().At(input->location);
  return fitted;
}

std::vector<EntryArgument> Compilation::Describe(ArrayRef<NamedValue> values, const Generality& generality,
                                                 Numbers numbers) {
  std::vector<EntryArgument> arguments;
  ArrayRef<Parameter*> unfilled = entry_->parameters().take_while(
      [](Parameter* each) { return each->passing < Parameter::Passing::kVariadic; });
  Matcher declared;
  for (const auto& [name, value] : values) {
    size_t i = arguments.size();
    bool is_int = value.number() && !IsInexact(value.dtype());
    Type type = nullptr;
    if (const Items* list = value.items();
        generality.any_length && list && list->kind == Compound::kList && !list->values.empty()) {
      type = context_.List(
          context_.MapDims(context_.TypeOfDatum(list->values[0]), [](Dim) { return Dim::Unknown(); }));
    } else if (value.array() || IsForm(value)) {
      type = TypeOfForm(context_, value, [&](size_t axis) {
        return generality.symbol_of ? generality.symbol_of(i, axis) : "";
      });
    } else {
      type = context_.TypeOfDatum(value, numbers == Numbers::kFixed ||
                                             (numbers == Numbers::kIntsFixed && is_int) ||
                                             (generality.is_constant && generality.is_constant(i)));
    }
    if (model_ && generality.symbol_of && type->is_tensor()) {
      // A model's own symbols say which of its sizes are equal, unless these values show otherwise.
      auto* input = llvm::find_if(entry_->parameters(),
                                  [&, name = name](Parameter* each) { return each->name == name; });
      if (declared.Fits(value, (*input)->type)) type = (*input)->type;
    }
    std::string own = !name.empty()      ? name
                      : unfilled.empty() ? Str("arg_", i)
                                         : unfilled.consume_front()->name.str();
    arguments.push_back(
        {own, type, !name.empty(), nullptr, i + generality.bases.value_or(0) >= values.size()});
  }
  return arguments;
}

Status Compilation::AnalyseModelFor(std::vector<EntryArgument> arguments, ArrayRef<NamedValue> values) {
  constexpr size_t kMaxFreed = 8;
  if (Analyse(arguments, false).ok()) return Ok();
  SmallVector<EntryArgument*> pinned;
  for (auto [argument, value] : llvm::zip(arguments, llvm::make_second_range(values))) {
    const Array* array = value.array();
    if (!array || IsInexact(array->dtype()) || array->size() > kSmallArray) continue;
    argument.constant = context_.Keep(array->dtype(), array->shape(), array->data());
    argument.type = context_.TypeOfDatum(value);
    pinned.push_back(&argument);
  }
  SORUS_CHECK(Analyse(arguments, true));
  if (pinned.size() < 2) return Ok();
  for (EntryArgument* argument : ArrayRef(pinned).take_front(kMaxFreed)) {
    const Array* constant = std::exchange(argument->constant, nullptr);
    if (!Analyse(arguments, false).ok()) argument->constant = constant;
  }
  return Analyse(arguments, true);
}

Status Compilation::AnalyseFor(ArrayRef<NamedValue> given, const Generality& generality) {
  if (came_typed()) return Ok();
  in_place_ = generality.bases.has_value();
  SORUS_TRY(std::vector<NamedValue> values, Fit(given));
  std::vector<EntryArgument> arguments = Describe(values, generality, Numbers::kVary);
  if (model_) return AnalyseModelFor(arguments, values);
  for (Numbers next : {Numbers::kIntsFixed, Numbers::kFixed}) {
    std::vector<EntryArgument> exact = Describe(values, generality, next);
    if (llvm::equal(arguments, exact, [](const auto& a, const auto& b) { return a.type == b.type; }))
      continue;
    if (Status status = Analyse(arguments, false); status.ok() || status.fails_as(ErrorKind::kNeedsCapture))
      return status;
    arguments = std::move(exact);
  }
  return Analyse(arguments, true);
}

size_t Compilation::FindMisfit(ArrayRef<Datum> values) const {
  ArrayRef<Parameter*> parameters = typed_->roots[0]->parameters();
  for (Matcher matcher;; matcher.is_second_round = true) {
    for (auto [i, value] : llvm::enumerate(values)) {
      const Array* constant = i < arguments_.size() ? arguments_[i].constant : nullptr;
      if (!matcher.Fits(value, parameters[i]->type) ||
          (constant && std::memcmp(constant->data(), value.data(), constant->bytes()) != 0))
        return i;
    }
    if (!matcher.has_skipped || matcher.is_second_round) return values.size();
  }
}

Result<std::vector<Datum>> Compilation::Arrange(ArrayRef<NamedValue> given) const {
  SORUS_TRY(std::vector<NamedValue> arguments, Fit(given));
  const FuncGraph& entry = *typed_->roots[0];
  ArrayRef<Parameter*> parameters = entry.parameters();
  if (arguments.size() != parameters.size())
    return kArgumentCount(Str(entry.name, "()"), parameters.size(), arguments.size()).At(entry.location);
  SmallVector<const Datum*> places(parameters.size());
  for (const auto& [name, value] : arguments) {
    if (name.empty()) continue;
    size_t i = llvm::find_if(parameters, [&, name = name](Parameter* each) { return each->name == name; }) -
               parameters.begin();
    if (i == places.size() || std::exchange(places[i], &value))
      return kNoParameter(entry.name, name, Suggestion(name, entry.ParameterNames())).At(entry.location);
  }
  for (const auto& [name, value] : arguments)
    if (name.empty()) *llvm::find(places, nullptr) = &value;

  std::vector<Datum> values;
  for (const Datum* value : places) values.push_back(*value);
  size_t misfit = FindMisfit(values);
  if (misfit == values.size()) return values;
  const Parameter& parameter = *parameters[misfit];
  if (Matcher().Fits(values[misfit], parameter.type) && misfit < arguments_.size() &&
      arguments_[misfit].constant)
    return kOtherValue(parameter.name).At(entry.location);
  return kArgumentType(parameter.name, parameter.type, Types().TypeOfDatum(values[misfit], true))
      .At(parameter.location);
}

Result<Outcome> Compilation::Run(ArrayRef<NamedValue> arguments, const RunOptions& options) const {
  SORUS_TRY(std::vector<Datum> values, Arrange(arguments));
  return RunArranged(values, options);
}

Result<Outcome> Compilation::RunArranged(ArrayRef<Datum> values, const RunOptions& options) const {
  SORUS_TRY(Datum whole, executable_->Run(values, options));
  if (in_place_) return Outcome{std::move(whole)};
  Outcome outcome{whole};
  for (const Parameter* parameter : typed_->roots[0]->parameters()) {
    if (!parameter->written) continue;
    outcome.result = whole.items()->values[0];
    outcome.written.emplace_back(parameter->name, whole.items()->values[outcome.written.size() + 1]);
  }
  return outcome;
}

}  // namespace sorus
