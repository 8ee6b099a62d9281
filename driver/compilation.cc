#include "driver/compilation.h"

#include "abstract/builders/type_check.h"
#include "abstract/types/symbols.h"
#include "backend/interpreter/interpreter.h"
#include "driver/guard.h"
#include "driver/in_place/written.h"
#include "driver/models.h"
#include "driver/plugin.h"
#include "frontend/python/live_module.h"
#include "frontend/python/program.h"
#include "ir/blocks.h"
#include "ir/limits.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"
#include "ops/ops.h"
#include "runtime/fork.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kNoMetaGraph{"no-entry", "there is no meta-graph '{0}'"};
constexpr Diag<StringRef, StringRef> kNoGraph{"no-entry", "{0} defines no graph '{1}'"};
constexpr Diag<StringRef> kNotAModel{"not-a-model", "only a model's results can be chosen, and {0} is none"};
constexpr Diag<Dim> kBadSize{"wrong-argument",
                             "a size of an argument must be a count, a name that starts with a letter, or an "
                             "expression of such sizes, not {0}"};
constexpr Diag<StringRef> kMissingType{"missing-type",
                                       "the parameter '{0}' has no type; give one, as in {0}=f32[N,3]"};

bool IsIrText(StringRef name) { return name.ends_with_insensitive(".sir"); }

std::shared_ptr<FileSnapshot> FilesOf(const LoadOptions& options) {
  return options.files ? options.files : std::make_shared<FileSnapshot>(ReadMode::kMap);
}

Status CheckLength(StringRef name, StringRef text) {
  size_t most = IsIrText(name) ? limits::kIrTextBytes : limits::kPythonBytes;
  if (text.size() <= most) return Ok();
  return kUnsupported(Str(name, ", which is longer than ", most >> 20, " MiB"));
}

/// A run can bind a symbol only if some size of an argument is just that symbol: `f32[2 * N]` alone fails.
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

}  // namespace

Compilation::Compilation() {
  ForkGuard guard;
  RegisterBuiltinOperators(context_);
  // LoadPlugin has checked that each is compatible with those before it.
  for (const Plugin* plugin : LoadedPlugins()) std::ignore = Extend(*plugin);
}

Status Compilation::Extend(const Plugin& plugin) {
  SORUS_CHECK(library_.Add(plugin));
  plugins_.push_back(&plugin);
  return Ok();
}

Status Compilation::LoadFile(StringRef path, const LoadOptions& options) {
  std::shared_ptr<FileSnapshot> files = FilesOf(options);
  if (IsModel(path, *files)) return LoadModel(path, std::nullopt, options);
  return Guard([&]() -> Status {
    SORUS_TRY(FileContents file, files->Read(path));
    return LoadText(path, file.bytes(), options);
  });
}

Status Compilation::LoadText(StringRef name, StringRef text, const LoadOptions& options) {
  std::shared_ptr<FileSnapshot> files = FilesOf(options);
  if (IsModel(name, *files)) return LoadModel(name, text, options);
  if (!options.results.empty()) return kNotAModel(name);
  SORUS_CHECK(CheckLength(name, text));
  return GuardOnLargeStack([&] {
    file_ = &context_.sources.Add(name.str(), text);
    return IsIrText(name) ? LoadGraphs(options.entry) : LoadPython(options, *files);
  });
}

Status Compilation::LoadModel(StringRef path, std::optional<StringRef> bytes, const LoadOptions& options) {
  file_ = &context_.sources.Add(path.str(), "");
  is_shape_only_ = options.for_report;
  std::shared_ptr<FileSnapshot> files = FilesOf(options);
  return GuardOnLargeStack([&]() -> Status {
    SORUS_TRY(model_,
              ImportModel({*file_, *files, source_, library_, options.entry, options.results, is_shape_only_},
                          bytes));
    entry_ = model_->entry;
    return Ok();
  });
}

Status Compilation::LoadPython(const LoadOptions& options, FileSnapshot& files) {
  auto find_sibling = [&](StringRef module) -> const SourceFile* {
    llvm::SmallString<128> path(llvm::sys::path::parent_path(file_->name));
    llvm::sys::path::append(path, module + ".py");
    Result<FileContents> file = files.ReadPlain(path);
    if (!file.ok()) return nullptr;
    if (Status status = CheckLength(path, file->bytes()); !status.ok()) throw FatalError{status.error()};
    return &context_.sources.Add(path.str().str(), file->bytes());
  };
  SORUS_TRY(python::Program program,
            python::Load(*file_, source_, {options.entry, options.for_report, find_sibling}));
  entry_ = program.entry;
  annotations_ = std::move(program.annotations);
  return Ok();
}

Status Compilation::LoadLive(const python::LiveProgram& program, bool for_report) {
  file_ = &context_.sources.Add("<call>", "");
  return GuardOnLargeStack([&]() -> Status {
    SORUS_TRY(entry_, python::LoadLive(program, *file_, source_, for_report));
    return Ok();
  });
}

Status Compilation::LoadMetaGraph(StringRef name, ArrayRef<std::string> texts) {
  if (!library_.composites.Find(name)) return kNoMetaGraph(name);
  file_ = &context_.sources.Add(name.str(), "");
  entry_ = source_.NewFunction(name);
  for (auto [i, text] : llvm::enumerate(texts)) {
    SORUS_TRY(Type type, ParseType(context_.sources.Add("a type", text).text));
    source_.AddParameter(entry_, Str('x', i), type);
  }
  Apply* call =
      source_.NewApply(source_.Const(Name{name}), llvm::to_vector_of<Node*>(entry_->parameters()), nullptr);
  entry_->Insert(call);
  entry_->SetResult(call);
  source_.roots = {entry_};
  SORUS_CHECK(Analyse({}));
  return Optimize({.passes = "dce"});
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
  return AdoptGraphs();
}

Status Compilation::LoadBuilt(function_ref<Result<FuncGraph*>(Module&)> build) {
  file_ = &context_.sources.Add("<built>", "");
  SORUS_TRY(entry_, build(source_));
  source_.roots = {entry_};
  SORUS_CHECK(VerifyStructure(source_));
  return AdoptGraphs();
}

Status Compilation::Edit(function_ref<Status(Module&, FuncGraph& entry)> edit) {
  bool was_typed = came_typed();
  executable_.reset(), typed_ = nullptr, analysis_ = {};
  SORUS_CHECK(edit(source_, *entry_));
  SORUS_CHECK(VerifyStructure(source_));
  return was_typed ? AdoptGraphs() : Ok();
}

void Compilation::Assume(StringRef symbol, Interval range) {
  assumptions_.push_back({context_.dims().Symbol(symbol).symbol(), range});
  if (came_typed()) context_.dims().Assume(*assumptions_.back().symbol, range);
}

/// Graphs of primitives alone, whose parameters have types, need no analysis.
Status Compilation::AdoptGraphs() {
  if (!IsFirstOrder(source_)) return Ok();
  SORUS_CHECK(CompleteTypes(source_));
  typed_ = &source_;
  analysis_.result = entry_->type;
  SORUS_CHECK(Verify(source_));
  return CheckWrites(entry_);
}

Result<Type> Compilation::ParseType(Span text) {
  Scanner in(text);
  SORUS_TRY(Type type, context_.ParseType(in));
  if (!in.at_end()) return in.Expected("the end of the type");
  if (!model_ && type->literal<Opaque>())
    return kUnsupported("a tensor of unknown rank, outside a model").At(text);
  return type;
}

Status Compilation::Analyse(ArrayRef<NamedType> types, Results results) {
  if (came_typed()) return Ok();
  std::vector<EntryArgument> arguments;
  SmallVector<std::pair<Type, Span>> written;
  auto add = [&](StringRef name, Span text, bool by_keyword) -> Status {
    SORUS_TRY(Type type, ParseType(text));
    written.emplace_back(type, text);
    arguments.push_back({name.str(), type, by_keyword});
    return Ok();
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
  promote_result_ = results == Results::kPromoted;
  return Analyse(arguments, false);
}

AnalysisRequest Compilation::Request(bool defer_errors) {
  return {source_,        entry_,       arguments_, library_,       defer_errors,
          is_shape_only_, assumptions_, in_place_,  promote_result_};
}

Status Compilation::Analyse(ArrayRef<EntryArgument> arguments, bool defer_errors) {
  executable_.reset();
  arguments_ = arguments;
  typed_ = nullptr;
  specialised_ = std::make_unique<Module>(context_);
  return GuardOnLargeStack([&]() -> Status {
    SORUS_TRY(analysis_, sorus::Analyse(Request(defer_errors), *specialised_));
    for (size_t i = 0; model_ && !is_shape_only_ && i < analysis_.result->items().size(); ++i)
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
    std::ignore = GuardOnLargeStack([&] {
      errors = FindAllErrors(Request(false));
      return Ok();
    });
  return errors.empty() ? std::vector{*first} : errors;
}

Status Compilation::Optimize(const OptimizeOptions& options) {
  JoinedExtensions all(plugins_, options.extensions);
  strict_fp_ |= options.strict_fp;
  OptimizeOptions extended = options;
  extended.extensions = all;
  return GuardOnLargeStack([&] { return sorus::Optimize(*typed_, extended); });
}

Status Compilation::Compile(Backend backend, const NativeOptions& options) {
  if (is_shape_only_) return kUnsupported("compiling a model that was loaded for a report");
  SORUS_CHECK(Optimize({.passes = "expand"}));
  NativeOptions native = options;
  native.strict_fp |= strict_fp_;
  return GuardOnLargeStack([&]() -> Status {
    SORUS_TRY(executable_, backend == Backend::kNative ? CompileNative(*typed_, native) : Interpret(*typed_));
    return Ok();
  });
}

}  // namespace sorus
