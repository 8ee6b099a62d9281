#include "driver/report.h"

#include "abstract/builders/builder.h"
#include "ir/blocks.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "ops/ops.h"

namespace sorus {
namespace {

void AddLeaves(Type type, std::vector<Report::Value>& leaves) {
  if (type->literal<None>() || type->is_never()) return;
  if (!type->is_aggregate() || type->compound() > Compound::kDict)
    return leaves.push_back({Str(leaves.size()), type});
  for (auto [i, item] : llvm::enumerate(type->items()))
    if (!type->is(Compound::kDict) || i % 2 == 1) AddLeaves(item, leaves);
}

/// Follows the code that every successful run goes through, and notes what its checks ask of the input
/// symbols.
class ConditionFinder {
 public:
  explicit ConditionFinder(Report& report) : report_(report) {}

  void Run(FuncGraph* entry) {
    Enter(entry);
    while (!pending_.empty())
      for (Apply& apply : pending_.pop_back_val()->body()) Visit(apply);
  }

 private:
  void Enter(FuncGraph* graph) {
    if (seen_.insert(graph).second) pending_.push_back(graph);
  }

  void Visit(Apply& apply) {
    if (auto* callee = dyn_cast<FuncGraph>(apply.callee())) Enter(callee);
    if (IsRequirement(apply)) Note(apply, true);
    if (apply.is(sorus::kRaise)) Refuse(apply);
    if (!apply.is(kSwitch)) return;
    for (bool holds : {true, false}) {
      const Apply* other = cast<FuncGraph>(apply.operand(holds ? 2 : 1))->tail();
      if (other && other->is(sorus::kRaise)) {
        Note(apply, holds);
        return Enter(cast<FuncGraph>(apply.operand(holds ? 1 : 2)));
      }
    }
  }

  /// A raise that every run reaches is an error that the analysis can report.
  void Refuse(const Apply& raise) {
    SmallVector<std::string> values;
    for (auto operands = raise.operands(); Node* value : llvm::drop_begin(operands, 2))
      values.push_back(value->literal<StringRef>() ? value->literal<StringRef>()->str()
                                                   : report_.Spell(Str(value->type)));
    Error error({raise.operand(0)->literal<StringRef>()->str(),
                 Substitute(*raise.operand(1)->literal<StringRef>(), values)});
    report_.diagnostics.push_back(*error.At(raise.location));
  }

  void Note(const Apply& test, bool holds) {
    std::optional<std::string> text = Describe(test.operand(0), holds, true);
    if (text && noted_.insert(*text).second)
      report_.conditions.push_back({*text, test.location ? test.location->span : Span()});
  }

  std::optional<std::string> Operand(const Node* node) const {
    Dim value = node->type->value();
    bool of_inputs = !value.is_unknown();
    ForEachSymbol(value, [&](const Atom& symbol) {
      of_inputs &= !symbol.is_local() || report_.parameter_symbols.contains(symbol.name);
    });
    return of_inputs ? std::optional(report_.Spell(Str(value))) : std::nullopt;
  }

  std::optional<std::string> Describe(const Node* node, bool holds, bool outermost, int depth = 0) const {
    constexpr int kMaxDepth = 8;
    const OpDef* op = OperatorOf(node);
    if (!op || depth > kMaxDepth) return std::nullopt;
    const auto& apply = *cast<Apply>(node);
    bool on_bools = apply.operand(0)->type->dtype() == DType::kBool;
    if (on_bools && (op == &kInvert || op == &kCast))
      return Describe(apply.operand(0), holds == (op == &kCast), outermost, depth + 1);
    if (on_bools && (op == &kAnd || op == &kOr)) {
      bool either = (op == &kOr) == holds;
      auto left = Describe(apply.operand(0), holds, either && outermost, depth + 1),
           right = Describe(apply.operand(1), holds, either && outermost, depth + 1);
      if (!left || !right) return std::nullopt;
      std::string text = Str(*left, either ? " or " : " and ", *right);
      return either && !outermost ? Str('(', text, ')') : text;
    }
    StringRef symbol = op == &kLess                        ? (holds ? "<" : ">=")
                       : op == &kLessEqual                 ? (holds ? "<=" : ">")
                       : op == &kEqual || op == &kNotEqual ? (holds == (op == &kEqual) ? "==" : "!=")
                                                           : "";
    if (symbol.empty()) return std::nullopt;
    auto left = Operand(apply.operand(0)), right = Operand(apply.operand(1));
    if (!left || !right) return std::nullopt;
    if (apply.operand(0)->integer() && (op == &kEqual || op == &kNotEqual)) left.swap(right);
    return Str(*left, ' ', symbol, ' ', *right);
  }

  Report& report_;
  SmallVector<FuncGraph*> pending_;
  llvm::DenseSet<FuncGraph*> seen_;
  llvm::StringSet<> noted_;
};

void FindUnknowns(const Module& module, Report& report) {
  llvm::DenseSet<const Atom*> wanted;
  for (const Report::Value& value : llvm::concat<const Report::Value>(report.values, report.outputs))
    ForEachDim(value.type, [&](Dim dim) {
      ForEachSymbol(dim, [&](const Atom& symbol) {
        if (symbol.is_local() && !report.parameter_symbols.contains(symbol.name)) wanted.insert(&symbol);
      });
    });
  auto visit = [&](const Node& node, StringRef reason) {
    ForEachDim(node.type, [&](Dim dim) {
      if (wanted.erase(dim.symbol()) && node.location)
        report.unknowns.push_back({Str(report.Spell(Str(dim)), ' ', reason), node.location->span});
    });
  };
  for (FuncGraph* graph : ReachableGraphs(module.roots)) {
    auto goes_back = [&](const Use& jump) { return Encloses(graph, jump.user()->parent()); };
    for (const Parameter* parameter : graph->parameters())
      visit(*parameter, !graph->is_block()                       ? "differs between calls"
                        : llvm::any_of(graph->uses(), goes_back) ? "changes from trip to trip"
                                                                 : "differs between paths");
    for (const Apply& apply : graph->body())
      if (!apply.is_tail() || Targets(apply).empty())
        visit(apply, apply.is(kSwitch)            ? "differs between paths"
                     : MatchBlock(apply.callee()) ? "depends on the trips of a loop"
                                                  : "is decided by the data");
  }
}

/// A type in a model's terms: a number is a tensor, and a union of tensors is one tensor of unknown rank.
Type AsInModel(Types& types, Type type) {
  if (type->is_scalar()) return types.Tensor(type->dtype(), {});
  if (type->is_list()) return types.List(AsInModel(types, type->item(0)));
  if (!type->is_aggregate()) return type;
  bool is_union = type->is(Compound::kUnion);
  SmallVector<Type> items(type->items());
  SmallVector<std::optional<DType>> dtypes;
  for (Type& item : llvm::drop_begin(items, is_union)) {
    item = AsInModel(types, item);
    if (item->is_tensor()) dtypes.push_back(item->dtype());
    if (const auto* opaque = item->literal<Opaque>()) dtypes.push_back(opaque->dtype);
  }
  if (!is_union || dtypes.size() + 1 != items.size()) return types.Aggregate(type->compound(), items);
  return types.TypeOf(Opaque{llvm::all_equal(dtypes) ? dtypes[0] : std::nullopt});
}

void DescribeModel(const Compilation& compilation, Report& report) {
  const model::Model& model = *compilation.model();
  llvm::append_range(report.diagnostics, model.warnings);
  llvm::append_range(report.diagnostics, compilation.analysis().warnings);
  for (auto [name, weight] : model.weights)
    report.values.push_back({name.str(), weight->type, "main", {}, weight});
  Type result = compilation.analysis().result;
  for (auto [name, type] : llvm::zip(model.outputs, result->items())) report.outputs.push_back({name, type});
  llvm::DenseMap<StringRef, Report::Value*> outputs;
  for (Report::Value& output : report.outputs) outputs[output.name] = &output;
  Types& types = ContextOf(compilation.module());
  for (Report::Value& value : llvm::concat<Report::Value>(report.values, report.outputs)) {
    if (Report::Value* output = outputs.lookup(value.name);
        output && value.function == "main" && output->type == value.type)
      output->node = value.node;
    value.type = AsInModel(types, value.type);
  }
}

}  // namespace

std::string Report::Spell(StringRef text) const {
  std::string spelled;
  for (bool quoted = false; !text.empty();) {
    size_t length = text[0] == '$' && !quoted ? text.find_if_not(llvm::isDigit, 1) : text[0] == '\\' ? 2 : 1;
    StringRef word = text.take_front(length);
    quoted ^= word == "\"";
    spelled += word[0] != '$' || quoted           ? word.str()
               : parameter_symbols.contains(word) ? parameter_symbols.lookup(word)
                                                  : Str('_', word.drop_front());
    text = text.substr(length);
  }
  return spelled;
}

Report MakeReport(const Compilation& compilation, ArrayRef<Diagnostic> errors) {
  Report report{.diagnostics = errors};
  if (!compilation.is_typed()) return report;
  FuncGraph* entry = compilation.module().roots[0];
  for (Parameter* parameter : entry->parameters()) {
    report.inputs.push_back({parameter->name.str(), parameter->type});
    for (const Use& use : parameter->uses())
      if (Apply* bind = MatchApply(use.user(), kBind); bind && bind->type->value().symbol())
        report.parameter_symbols[bind->type->value().symbol()->name] = parameter->name;
  }
  for (const Fact& fact : compilation.analysis().facts)
    report.values.push_back({fact.name.str(), fact.type, fact.source, fact.location->span, fact.node});
  compilation.model() ? DescribeModel(compilation, report)
                      : AddLeaves(compilation.analysis().result, report.outputs);
  FindUnknowns(compilation.module(), report);
  ConditionFinder(report).Run(entry);
  llvm::sort(report.conditions, [](const auto& a, const auto& b) { return a.span.data() < b.span.data(); });
  return report;
}

}  // namespace sorus
