#include "embed/program.h"

#include "abstract/operators/contents.h"
#include "abstract/types/symbols.h"
#include "driver/guard.h"
#include "driver/in_place/in_place.h"
#include "driver/report.h"
#include "ir/blocks.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kTooSoon{"wrong-order", "the program has not been {0}"};
constexpr Diag<StringRef> kBadAssumption{"bad-assumption", "no size satisfies the assumptions about '{0}'"};
constexpr Diag<StringRef> kNoSymbol{"bad-assumption", "no input has a size called '{0}'"};

Value Describe(const Report::Value& value) {
  Value own{value.name, value.type};
  if (const auto* number = value.type->literal<Number>()) own.constant = *number;
  if (!value.node) return own;
  if (const auto* number = value.node->literal<Number>()) own.constant = *number;
  if (const auto* array = value.node->literal<const Array*>()) own.constant = **array;
  if (value.node->type->is_numeric() && !IsInexact(value.node->type->dtype()))
    own.elements = ContentsOf(value.node);
  return own;
}

/// Graphs that come from no source have no variables, so their named nodes stand in.
void AddNamedNodes(const Module& module, Report& report) {
  for (const FuncGraph* graph : ReachableGraphs(module.roots))
    for (const Apply& apply : graph->body())
      if (!apply.name.empty())
        report.values.push_back({apply.name.str(), apply.type, graph->function()->name, {}, &apply});
}

}  // namespace

/// A description keeps what a run does without, and optimising would undo it. So there are two compilations,
/// and the second repeats the steps that made the first.
struct Program::State {
  using Step = std::function<Status(Compilation&, bool for_report)>;

  Status Start(Step load) {
    *this = {.plugins = std::move(plugins), .described = std::make_unique<Compilation>(), .is_loaded = true};
    for (const Plugin* plugin : plugins)
      SORUS_CHECK(Add([=](Compilation& c, bool) { return c.Extend(*plugin); }));
    return Add(std::move(load));
  }

  Status Add(Step step) {
    if (!is_loaded) return kTooSoon("loaded");
    Forget();
    Status status = GuardOnLargeStack([&] { return step(*described, true); });
    steps.push_back(std::move(step));
    is_loaded = status.ok();
    if (!is_loaded) report.diagnostics = {*status.error()};
    return status;
  }

  void Forget() {
    report = {};
    inputs = outputs = values = {};
    is_inferred = is_compiled = false;
    in_place = nullptr;
  }

  std::vector<const Plugin*> plugins;
  std::vector<Step> steps;
  std::map<std::string, Interval> assumed;
  std::vector<NamedType> types;
  std::unique_ptr<Compilation> described, compiled;
  std::unique_ptr<InPlace> in_place;
  Report report;
  std::vector<Value> inputs, outputs, values;
  bool is_loaded = false, is_inferred = false, is_compiled = false;
};

Program::Program() : state_(std::make_unique<State>()) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

void Program::Extend(const Plugin& plugin) { state_->plugins.push_back(&plugin); }

Status Program::Load(StringRef path, StringRef entry) {
  auto files = std::make_shared<FileSnapshot>();
  return state_->Start([path = path.str(), files, entry = entry.str()](Compilation& c, bool for_report) {
    return c.LoadFile(path, {entry, {}, for_report, files});
  });
}

Status Program::LoadText(StringRef name, StringRef text, StringRef entry) {
  // A model's weights stay where they are in this copy.
  auto kept = std::make_shared<std::string>(text);
  auto files = std::make_shared<FileSnapshot>();
  return state_->Start(
      [name = name.str(), kept, files, entry = entry.str()](Compilation& c, bool for_report) {
        return c.LoadText(name, *kept, {entry, {}, for_report, files});
      });
}

Status Program::Build(std::function<Result<FuncGraph*>(Module&)> build) {
  return state_->Start([build = std::move(build)](Compilation& c, bool) { return c.LoadBuilt(build); });
}

const FuncGraph* Program::graph() const { return state_->is_loaded ? state_->described->entry() : nullptr; }

Status Program::Edit(std::function<Status(Module&, FuncGraph& entry)> edit) {
  return state_->Add([edit = std::move(edit)](Compilation& c, bool) { return c.Edit(edit); });
}

Status Program::Assume(StringRef symbol, Interval range) {
  if (symbol.empty() || !llvm::isAlpha(symbol[0])) return kNoSymbol(symbol);
  auto known = state_->assumed.find(symbol.str());
  Interval before = known == state_->assumed.end() ? Interval{.low = 0} : known->second;
  range = {std::max(before.low, range.low), std::min(before.high, range.high)};
  if (range.low > range.high) return kBadAssumption(symbol);
  state_->assumed[symbol.str()] = range;
  return state_->Add([symbol = symbol.str(), range](Compilation& c, bool) {
    c.Assume(symbol, range);
    return Status(Ok());
  });
}

Status Program::Infer(const std::map<std::string, std::string>& types) {
  State& s = *state_;
  if (!s.is_loaded) return kTooSoon("loaded");
  s.Forget();
  s.types.assign(types.begin(), types.end());
  return GuardOnLargeStack([&]() -> Status {
    if (Status status = s.described->Analyse(s.types, Results::kPromoted); !status.ok()) {
      s.report.diagnostics = s.described->AllErrors(status.error());
      return status;
    }
    s.report = MakeReport(*s.described, {});
    if (auto error = llvm::find_if_not(s.report.diagnostics, std::mem_fn(&Diagnostic::is_warning));
        s.report.has_errors())
      return Error(*error);
    std::map<std::string, Interval> unused = s.assumed;
    for (const Report::Value& input : s.report.inputs)
      ForEachBareSymbol(input.type, [&](const Atom& symbol) { unused.erase(symbol.name); });
    if (!unused.empty()) return kNoSymbol(unused.begin()->first);
    if (s.report.values.empty()) AddNamedNodes(s.described->module(), s.report);
    llvm::append_range(s.inputs, llvm::map_range(s.report.inputs, Describe));
    llvm::append_range(s.outputs, llvm::map_range(s.report.outputs, Describe));
    llvm::append_range(s.values, llvm::map_range(s.report.values, Describe));
    s.is_inferred = true;
    return Ok();
  });
}

ArrayRef<Value> Program::inputs() const { return state_->inputs; }
ArrayRef<Value> Program::outputs() const { return state_->outputs; }
ArrayRef<Value> Program::values() const { return state_->values; }
ArrayRef<Diagnostic> Program::diagnostics() const { return state_->report.diagnostics; }
const Module* Program::typed() const { return state_->is_inferred ? &state_->described->module() : nullptr; }

const Value* Program::Find(StringRef name) const {
  for (ArrayRef<Value> list : {values(), inputs(), outputs()})
    for (const Value& value : llvm::reverse(list))
      if (value.name == name) return &value;
  return nullptr;
}

std::string Program::Json() const {
  return state_->described ? ToJson(state_->report, state_->described->sources()) : ToJson({}, {});
}

Status Program::Compile(const CompileOptions& options) {
  State& s = *state_;
  if (!s.is_inferred) return kTooSoon("inferred");
  s.is_compiled = false;
  return GuardOnLargeStack([&]() -> Status {
    auto load = [&s](Compilation& compilation) -> Status {
      for (const State::Step& step : s.steps) SORUS_CHECK(step(compilation, false));
      return Ok();
    };
    Backend backend = options.interpret ? Backend::kInterpreter : Backend::kNative;
    s.in_place = nullptr;
    s.compiled = std::make_unique<Compilation>();
    SORUS_CHECK(load(*s.compiled));
    SORUS_CHECK(s.compiled->Analyse(s.types, Results::kPromoted));
    SORUS_CHECK(s.compiled->Optimize({.strict_fp = options.strict_fp}));
    SORUS_CHECK(s.compiled->Compile(backend));
    s.in_place = std::make_unique<InPlace>(*s.compiled, load, options.strict_fp, backend);
    s.is_compiled = true;
    return Ok();
  });
}

Result<Datum> Program::Run(ArrayRef<Datum> arguments, const RunOptions& options) const {
  if (!state_->is_compiled) return kTooSoon("compiled");
  std::vector<Datum> all;
  SORUS_CHECK(Guard([&]() -> Status {
    std::vector<NamedValue> given;
    for (const Datum& argument : arguments) given.emplace_back("", argument);
    SORUS_TRY(Outcome outcome, state_->compiled->Run(given, options));
    all.push_back(outcome.result);
    llvm::append_range(all, llvm::make_second_range(outcome.written));
    return Ok();
  }));
  return all.size() == 1 ? all[0] : Datum(Compound::kTuple, std::move(all));
}

Result<std::vector<HostValue>> Program::Call(ArrayRef<HostValue> arguments, const RunOptions& options) const {
  if (!state_->is_compiled) return kTooSoon("compiled");
  std::vector<HostValue> results;
  SORUS_CHECK(Guard([&] { return state_->in_place->Call(arguments, options, results); }));
  return results;
}

std::string Program::Explain(const Diagnostic& diagnostic) const {
  if (std::optional<std::string> text =
          state_->in_place ? state_->in_place->Explain(diagnostic) : std::nullopt)
    return *text;
  for (const Compilation* compilation : {state_->described.get(), state_->compiled.get()})
    if (compilation && compilation->sources().Find(diagnostic.span).file)
      return Render(diagnostic, compilation->sources());
  return Render(diagnostic, {});
}

std::optional<int64_t> v1::SizeAt(Dim dim, const std::map<std::string, int64_t>& sizes) {
  if (dim.is_unknown()) return std::nullopt;
  auto size_of = [&](const Atom& symbol) {
    return sizes.contains(symbol.name) ? sizes.at(symbol.name) : symbol.self;
  };
  return Substitute(dim, size_of).constant();
}

}  // namespace sorus
