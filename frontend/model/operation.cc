#include "frontend/model/operation.h"

#include "abstract/types/symbols.h"

namespace sorus::model {
namespace {

std::optional<DType> DTypeOf(const Node* node) {
  if (const auto* opaque = node->literal<Opaque>()) return opaque->dtype;
  if (const auto* type = node->literal<NumberType>()) return type->dtype;
  return node->type->is_numeric() ? std::optional(node->type->dtype()) : std::nullopt;
}

std::optional<DType> DTypeFrom(const Operation& o, StringRef rule) {
  auto [word, fallback] = rule.split('|');
  if (word == "?" || FindDType(word)) return FindDType(word);
  size_t input = 0;
  Node* source = word.getAsInteger(10, input) ? o.Attribute(word) : o.has(input) ? o.Input(input) : nullptr;
  if (source) return DTypeOf(source);
  return word == "0" ? std::nullopt : DTypeFrom(o, fallback.empty() ? "0" : fallback);
}

}  // namespace

Operation::Operation(Tracer& tracer, ArrayRef<Node*> arguments)
    : t(tracer),
      inputs_(arguments.take_until([](const Node* node) { return node->literal<StringRef>(); })),
      attributes_(arguments.drop_front(inputs_.size())) {
  constexpr int64_t kMaxOutputs = 1 << 20;
  int64_t count = Int("outputs", 1);
  if (count < 0 || count > kMaxOutputs) Invalid("a node cannot have ", count, " outputs");
  outputs = count;
}

Node* Operation::Input(size_t i) const {
  if (!has(i)) Invalid("input ", i, " is missing");
  return inputs_[i];
}

Tensor Operation::Wide(size_t i) {
  if (IsHalf((*this)[i].dtype())) narrowed = (*this)[i].dtype();
  return (*this)[i].Widened();
}

Tensor Operation::Ranked(size_t i, int64_t rank, std::optional<DType> dtype) const {
  const auto* opaque = Input(i)->literal<Opaque>();
  if (!opaque || !t.is_shape_only() || (!opaque->dtype && !dtype)) return (*this)[i];
  return Unknown(opaque->dtype ? *opaque->dtype : *dtype, Shape(rank, Dim::Unknown()));
}

std::optional<int64_t> Operation::RankOf(size_t i) const {
  return Input(i)->literal<Opaque>() ? std::nullopt : std::optional((*this)[i].rank());
}

Nodes Operation::WithInput(size_t i, Tensor x) const {
  Nodes arguments(inputs_);
  arguments[i] = x.node();
  llvm::append_range(arguments, attributes_);
  return arguments;
}

Node* Operation::Attribute(StringRef name) const {
  for (size_t i = 0; i + 1 < attributes_.size(); i += 2)
    if (const auto* own = attributes_[i]->literal<StringRef>(); own && *own == name)
      return attributes_[i + 1]->literal<None>() ? nullptr : attributes_[i + 1];
  return nullptr;
}

Node* Operation::Required(StringRef name) const {
  if (Node* value = Attribute(name)) return value;
  Invalid("the attribute '", name, "' is missing");
}

int64_t Operation::Int(StringRef name) const {
  if (std::optional<int64_t> value = Required(name)->integer()) return *value;
  Invalid("the attribute '", name, "' must be an int");
}

size_t Operation::Index(StringRef name, int64_t count, int64_t fallback) const {
  int64_t given = Int(name, fallback);
  if (given < 0 || given >= count) Unsupported("the value ", given, " of the attribute '", name, '\'');
  return given;
}

double Operation::Float(StringRef name, double fallback) const {
  if (!Attribute(name)) return fallback;
  if (const auto* number = Attribute(name)->literal<Number>()) return number->As<double>();
  Invalid("the attribute '", name, "' must be a number");
}

StringRef Operation::Text(StringRef name, StringRef fallback) const {
  if (!Attribute(name)) return fallback;
  if (const auto* text = Attribute(name)->literal<StringRef>()) return *text;
  Invalid("the attribute '", name, "' must be a string");
}

size_t Operation::Choice(StringRef name, ArrayRef<StringRef> choices) const {
  StringRef given = Text(name, choices[0]);
  const auto* found =
      llvm::find_if(choices, [&](StringRef choice) { return choice.equals_insensitive(given); });
  if (found == choices.end()) Unsupported("the value '", given, "' of the attribute '", name, '\'');
  return found - choices.begin();
}

DType Operation::DTypeOr(StringRef name, std::optional<DType> fallback) const {
  if (!Attribute(name) && fallback) return *fallback;
  if (const auto* type = Required(name)->literal<NumberType>()) return type->dtype;
  Unsupported("tensors of type ", Text(name));
}

Shape Operation::IntList(StringRef name, size_t count, int64_t fallback) const {
  Ints values = IntList(name);
  if (!values.empty() && values.size() != count)
    Invalid("the attribute '", name, "' must have ", count, " items");
  return values.empty() ? Shape(count, fallback) : Shape(values.begin(), values.end());
}

Tensor Operation::Unknown(DType dtype, ArrayRef<Dim> shape) const {
  Type type = t.types().TensorOrScalar(dtype, shape);
  return {t, t.Emit(kUndefined, {}, NameSizes(t.types(), type))};
}

Node* Translator::Trace(Tracer& t, ArrayRef<Node*> arguments) const {
  Nodes filtered;
  if (filter) arguments = filtered = Nodes(llvm::map_range(arguments, [&](Node* x) { return filter(t, x); }));
  Operation o(t, arguments);
  auto whole = [&](const Nodes& results) { return results.size() == 1 ? results[0] : t.Tuple(results); };
  if (!t.is_shape_only()) return whole(Translate(o));
  Result<Node*> result = t.Attempt([&] { return whole(Translate(o)); });
  if (!result.fails_as(ErrorKind::kUnsupported)) return Must(result);
  if (result.error()->name != kOpaque.name) t.Warn(result.error());
  return whole(Guess(o));
}

Nodes Translator::Translate(Operation& o) const {
  Results results = one_ ? one_(o) : many_(o);
  if (results.size() < o.outputs ||
      llvm::is_contained(ArrayRef<Node*>(results).take_front(o.outputs), nullptr))
    Invalid("the node has ", o.outputs, " outputs, which is more than its operator gives");
  if (o.narrowed) results[0] = o.t.Cast(results[0], {*o.narrowed});
  results.resize(o.outputs);
  if (filter)
    for (Node*& result : results) result = filter(o.t, result);
  return results;
}

Nodes Translator::Guess(const Operation& o) const {
  Nodes results;
  for (StringRef rest = dtypes_, word; results.size() < o.outputs;) {
    if (!rest.empty()) std::tie(word, rest) = rest.split(' ');
    std::optional<DType> dtype = DTypeFrom(o, word);
    results.push_back(dtype && o.result_rank ? o.Unknown(*dtype, Shape(*o.result_rank, Dim::Unknown())).node()
                                             : o.t.Const(Opaque{dtype}));
  }
  return results;
}

Table::Table(std::initializer_list<ArrayRef<Translator>> families) {
  for (ArrayRef<Translator> family : families)
    for (const Translator& row : family) rows_[row.name] = &row;
}

std::vector<StringRef> Table::names() const {
  std::vector<StringRef> names(rows_.keys().begin(), rows_.keys().end());
  llvm::sort(names);
  return names;
}

}  // namespace sorus::model
