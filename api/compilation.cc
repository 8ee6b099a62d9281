#include "api/compilation.h"

#include "abstract/symbols.h"
#include "abstract/type_check.h"
#include "api/models.h"
#include "backend/interpreter/interpreter.h"
#include "frontend/python/program.h"
#include "ir/blocks.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"
#include "ops/ops.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kUnreadable{"unreadable-file", "cannot read {0}: {1}"};
constexpr Diag<StringRef, StringRef> kNoGraph{"no-entry", "{0} defines no graph '{1}'"};
constexpr Diag<StringRef> kNotAModel{"not-a-model", "only a model's results can be chosen, and {0} is none"};
constexpr Diag<Dim> kBadSize{"wrong-argument",
                             "a size of an argument must be a count, a name that starts with a letter, or an "
                             "expression of such sizes, not {0}"};
constexpr Diag<StringRef, std::string> kNoInput{"unknown-keyword",
                                                "the model has no input '{0}'; its inputs are {1}"};
constexpr Diag<> kNotGiven{"missing-argument", "the input was not given"};
constexpr Diag<StringRef> kOtherValue{"wrong-argument",
                                      "the program was compiled for another value of '{0}'"};
constexpr Diag<StringRef> kMissingType{"missing-type",
                                       "the parameter '{0}' has no type; give one, as in {0}=f32[N,3]"};
constexpr Diag<StringRef, size_t, size_t> kArgumentCount{"wrong-argument-count",
                                                         "{0} takes {1} arguments but was given {2}"};
constexpr Diag<StringRef, StringRef> kNoParameter{"unknown-keyword",
                                                  "{0}() has no parameter '{1}' that is still to be given"};
constexpr Diag<StringRef, Type, Type> kArgumentType{"wrong-argument",
                                                    "the argument '{0}' must be {1}, not {2}"};

/// The frontend and the analysis recurse on the nesting of the program, to a limit that this stack allows.
Status OnLargeStack(function_ref<Status()> work) {
  Status status = Ok();
  llvm::thread(std::optional(kAnalysisStack), [&] { status = work(); }).join();
  return status;
}

/// A run can tell only those symbols from its arguments that stand alone somewhere.
Status CheckSizes(ArrayRef<EntryArgument> arguments, ArrayRef<std::pair<Type, Span>> written) {
  SymbolSet bound;
  for (const EntryArgument& argument : arguments)
    ForEachBareSymbol(argument.type, [&](const Atom& symbol) { bound.insert(&symbol); });
  Status status = Ok();
  for (const auto& entry : written) {
    ForEachDim(entry.first, [&](Dim dim) {
      bool is_valid = !dim.is_unknown() && !dim.newest_local() && dim.range().high >= 0;
      ForEachSymbol(dim, [&](const Atom& symbol) { is_valid &= dim.symbol() || bound.contains(&symbol); });
      if (!is_valid) status = kBadSize(dim).At(entry.second);
    });
  }
  return status;
}

Error NoInput(const FuncGraph& model, StringRef name) {
  auto names = llvm::map_range(model.parameters(), [](const Parameter* input) { return input->name; });
  return kNoInput(name, llvm::join(names, ", ")).At(model.location);
}

}  // namespace

Compilation::Compilation() { RegisterBuiltinOperators(context_); }

Status Compilation::LoadFile(StringRef path, const LoadOptions& options) {
  if (IsModel(path)) return LoadModel(path, std::nullopt, options);
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer) return kUnreadable(path, buffer.getError().message());
  return LoadText(path, (*buffer)->getBuffer(), options);
}

Status Compilation::LoadText(StringRef name, StringRef text, const LoadOptions& options) {
  if (IsModel(name)) return LoadModel(name, text, options);
  if (!options.results.empty()) return kNotAModel(name);
  file_ = &context_.sources.Add(name.str(), text);
  return name.ends_with(".sir") ? LoadGraphs(options.entry)
                                : OnLargeStack([&] { return LoadPython(options); });
}

Status Compilation::LoadModel(StringRef path, std::optional<StringRef> bytes, const LoadOptions& options) {
  file_ = &context_.sources.Add(path.str(), "");
  is_survey_ = options.for_report;
  SORUS_TRY(model_,
            ImportModel({*file_, source_, library_, options.entry, options.results, is_survey_}, bytes));
  entry_ = model_->entry;
  return Ok();
}

Status Compilation::LoadPython(const LoadOptions& options) {
  auto find_sibling = [&](StringRef module) -> const SourceFile* {
    llvm::SmallString<128> path(llvm::sys::path::parent_path(file_->name));
    llvm::sys::path::append(path, module + ".py");
    auto buffer = llvm::MemoryBuffer::getFile(path);
    return buffer ? &context_.sources.Add(path.str().str(), (*buffer)->getBuffer()) : nullptr;
  };
  SORUS_TRY(python::Program program,
            python::Load(*file_, source_, {options.entry, options.for_report, find_sibling}));
  entry_ = program.entry;
  annotations_ = std::move(program.annotations);
  return Ok();
}

Status Compilation::LoadGraphs(StringRef entry) {
  SORUS_CHECK(
      ParseText(file_->text, source_, [&](StringRef name) { return context_.operators.lookup(name); }));
  SORUS_CHECK(VerifyStructure(source_));
  std::vector<FuncGraph*> graphs = source_.roots;
  llvm::append_range(graphs, ReachableGraphs(source_.roots));
  auto found = llvm::find_if(graphs, [&](FuncGraph* graph) {
    return !graph->is_block() && graph->name == (entry.empty() ? "main" : entry);
  });
  if (found == graphs.end() && !entry.empty()) return kNoGraph(file_->name, entry);
  entry_ = found == graphs.end() ? graphs.front() : *found;
  if (auto root = llvm::find(source_.roots, entry_); root != source_.roots.end())
    std::rotate(source_.roots.begin(), root, root + 1);
  if (!IsFirstOrder(source_)) return Ok();
  SORUS_CHECK(CompleteTypes(source_));
  typed_ = &source_;
  analysis_.result = entry_->type;
  return Verify(source_);
}

Result<Type> Compilation::ParseType(Span text) {
  Scanner in(text);
  SORUS_TRY(Type type, context_.ParseType(in));
  if (!in.at_end()) return in.Expected("the end of the type");
  if (!model_ && type->literal<Opaque>())
    return kUnsupported("a tensor of unknown rank, outside a model").At(text);
  return type;
}

Status Compilation::Analyse(ArrayRef<NamedType> types) {
  if (typed_ == &source_) return Ok();
  std::vector<EntryArgument> arguments;
  SmallVector<std::pair<Type, Span>> written;
  auto add = [&](StringRef name, Span text, bool by_keyword) -> Status {
    SORUS_TRY(Type type, ParseType(text));
    written.emplace_back(type, text);
    return arguments.push_back({name.str(), type, by_keyword}), Ok();
  };
  auto add_given = [&](const NamedType& given, bool by_keyword) {
    return add(given.first, context_.sources.Add(Str("the type of ", given.first), given.second).text,
               by_keyword);
  };
  std::vector<NamedType> left = types;
  bool skipped = false;
  for (auto [i, parameter] : llvm::enumerate(entry_->parameters())) {
    using enum Parameter::Passing;
    skipped |= parameter->passing > kOrdinary;
    if (parameter->passing == kVariadic || parameter->passing == kVariadicKeywords) continue;
    auto given = llvm::find_if(
        left, [&, name = parameter->name](const NamedType& each) { return each.first == name; });
    if (given != left.end()) {
      SORUS_CHECK(add_given(*given, skipped));
      left.erase(given);
    } else if (parameter->type && !(model_ && parameter->passing == kKeywordOnly)) {
      arguments.push_back({parameter->name.str(), parameter->type, skipped});
    } else if (i < annotations_.size() && !annotations_[i].empty()) {
      SORUS_CHECK(add(parameter->name, annotations_[i], skipped));
    } else if (parameter->fallback.get()) {
      skipped = true;
    } else {
      return kMissingType(parameter->name).At(parameter->location);
    }
  }
  if (model_ && !left.empty()) return NoInput(*entry_, left[0].first);
  for (const NamedType& extra : left) SORUS_CHECK(add_given(extra, true));
  SORUS_CHECK(CheckSizes(arguments, written));
  return Analyse(arguments, false);
}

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
      SORUS_TRY(own.second, FitToInput(given.second, **input, context_));
      own.first = (*input)->name;
      left.erase(input);
    }
  }
  for (const Parameter* input : left)
    if (!input->fallback.get()) return kNotGiven().At(input->location);
  return fitted;
}

Status Compilation::AnalyseModelFor(std::vector<EntryArgument> arguments, ArrayRef<NamedValue> values) {
  constexpr size_t kMaxFreed = 8;
  if (Analyse(arguments, false).ok()) return Ok();
  SmallVector<EntryArgument*> pinned;
  for (auto [argument, value] : llvm::zip(arguments, llvm::make_second_range(values))) {
    const Array* array = value.array();
    if (!array || IsInexact(array->dtype()) || array->size() > kSmallArray) continue;
    argument.constant = context_.Keep(array->dtype(), array->shape(), array->data());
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

Status Compilation::AnalyseFor(ArrayRef<NamedValue> given) {
  if (typed_ == &source_) return Ok();
  SORUS_TRY(std::vector<NamedValue> values, Fit(given));
  auto describe = [&](bool keep_numbers) {
    std::vector<EntryArgument> arguments;
    ArrayRef<Parameter*> unfilled = entry_->parameters().take_while(
        [](Parameter* each) { return each->passing < Parameter::Passing::kVariadic; });
    for (const auto& [name, value] : values) {
      std::string own = !name.empty()      ? name
                        : unfilled.empty() ? Str("arg_", arguments.size())
                                           : unfilled.consume_front()->name.str();
      arguments.push_back({own, context_.TypeOfDatum(value, keep_numbers), !name.empty()});
    }
    return arguments;
  };
  if (model_) return AnalyseModelFor(describe(false), values);
  std::vector<EntryArgument> general = describe(false), exact = describe(true);
  bool same = llvm::equal(general, exact, [](const auto& a, const auto& b) { return a.type == b.type; });
  if (!same && Analyse(general, false).ok()) return Ok();
  return Analyse(exact, true);
}

Status Compilation::Analyse(ArrayRef<EntryArgument> arguments, bool defer_errors) {
  executable_.reset();
  arguments_ = arguments;
  typed_ = nullptr;
  specialised_ = std::make_unique<Module>(context_);
  return OnLargeStack([&]() -> Status {
    SORUS_TRY(analysis_, sorus::Analyse({source_, entry_, arguments, library_, defer_errors, is_survey_},
                                        *specialised_));
    for (size_t i = 0; model_ && !is_survey_ && i < analysis_.result->items().size(); ++i)
      if (analysis_.result->item(i)->literal<Opaque>())
        return kUnsupported(Str("the output '", model_->outputs[i],
                                "', which is not a tensor of numbers of a known rank"))
            .At(entry_->location);
    typed_ = specialised_.get();
    return Ok();
  });
}

std::vector<Diagnostic> Compilation::AllErrors(const Error& first) {
  std::vector<Diagnostic> errors;
  if (specialised_)
    (void)OnLargeStack([&] {
      return errors = FindAllErrors({source_, entry_, arguments_, library_, false, is_survey_}), Ok();
    });
  return errors.empty() ? std::vector{*first} : errors;
}

Status Compilation::Optimize(const OptimizeOptions& options) { return sorus::Optimize(*typed_, options); }

Status Compilation::Compile(Backend backend, const NativeOptions& options) {
  if (is_survey_) return kUnsupported("compiling a model that was loaded for a report");
  SORUS_CHECK(Optimize({.passes = "expand"}));
  SORUS_TRY(executable_, backend == Backend::kNative ? CompileNative(*typed_, options) : Interpret(*typed_));
  return Ok();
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
      return kNoParameter(entry.name, name).At(entry.location);
  }
  for (const auto& [name, value] : arguments)
    if (name.empty()) *llvm::find(places, nullptr) = &value;

  llvm::SmallDenseMap<const Atom*, int64_t> sizes;
  auto bind = [&](Dim formal, Dim actual) {
    if (formal.symbol()) sizes.try_emplace(formal.symbol(), actual.offset());
    return !formal.symbol() || actual.offset() >= formal.range().low;
  };
  auto agrees = [&](Dim formal, Dim actual) {
    return formal.is_unknown() ||
           actual == Evaluate(formal, [&](const Atom& symbol) { return sizes.lookup(&symbol); });
  };
  // An expression may mention the symbols of a later argument.
  for (bool binds : {true, false}) {
    for (auto [parameter, value] : llvm::zip(parameters, places)) {
      Type type = context_.TypeOfDatum(*value, true);
      if (!(binds ? Conforms(type, parameter->type, bind) : Conforms(type, parameter->type, agrees)))
        return kArgumentType(parameter->name, parameter->type, type).At(parameter->location);
    }
  }
  for (auto [argument, value] : llvm::zip(arguments_, places))
    if (argument.constant &&
        std::memcmp(argument.constant->data(), value->data(), argument.constant->bytes()) != 0)
      return kOtherValue(argument.name).At(entry.location);
  std::vector<Datum> values;
  for (const Datum* value : places) values.push_back(*value);
  return values;
}

Result<Outcome> Compilation::Run(ArrayRef<NamedValue> arguments, const RunOptions& options) const {
  SORUS_TRY(std::vector<Datum> values, Arrange(arguments));
  SORUS_TRY(Datum whole, executable_->Run(values, options));
  Outcome outcome{whole};
  for (const Parameter* parameter : typed_->roots[0]->parameters()) {
    if (!parameter->written) continue;
    outcome.result = whole.items()->values[0];
    outcome.written.emplace_back(parameter->name, whole.items()->values[outcome.written.size() + 1]);
  }
  return outcome;
}

}  // namespace sorus
