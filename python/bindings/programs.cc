// Whole programs: their reports, their IR, and running a model.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "abstract/builders/type_check.h"
#include "driver/plugin.h"
#include "driver/report.h"
#include "frontend/python/prelude.h"
#include "ir/blocks.h"
#include "ir/text.h"
#include "python/bindings/bindings.h"
#include "python/bindings/error_state.h"
#include "python/bindings/running.h"
#include "runtime/thread_pool.h"
#include "workbench/draw.h"

namespace sorus::bindings {
namespace {

using Strings = std::vector<std::string>;
/// The contents of files, by their paths.
using Files = std::map<std::string, nb::bytes>;

std::shared_ptr<FileSnapshot> SnapshotOf(const Files& files) {
  FileSnapshot::Contents contents;
  for (const auto& [path, bytes] : files) {
    auto copy = std::make_shared<std::string>(bytes.c_str(), bytes.size());
    contents[path] = {{copy, copy->data()}, copy->size()};
  }
  return std::make_shared<FileSnapshot>(ReadMode::kCopy, std::move(contents));
}

Origin FromFile(std::string name, std::optional<nb::bytes> text, std::string entry, Strings results) {
  return {std::move(name),
          text ? std::optional(std::string(text->c_str(), text->size())) : std::nullopt,
          {std::move(entry), std::move(results)}};
}

std::string Infer(Origin origin, const std::vector<NamedType>& types) {
  Compilation compilation;
  origin.options.for_report = true;
  Report report;
  Attempt(compilation, [&]() -> Status {
    Status status = origin.Load(compilation);
    if (status.ok()) status = compilation.Analyse(types, Results::kPromoted);
    report = MakeReport(compilation,
                        status.ok() ? std::vector<Diagnostic>() : compilation.AllErrors(status.error()));
    return Ok();
  });
  if (report.has_errors()) RaiseCompileError(compilation, report.diagnostics);
  return ToJson(report, compilation.sources());
}

/// A model, or any other file that is to be called.
class Runner {
 public:
  /// `files` take the place of those on the disk.
  Runner(Origin origin, bool strict_fp, bool any_size, const Files& files)
      : origin_(std::move(origin)), program_({strict_fp, any_size}) {
    origin_.options.files = SnapshotOf(files);
    Compilation& first = loaded_->compilation;
    Attempt(first, [&] { return origin_.Load(first); });
    is_model_ = first.model();
    for (const Parameter* input : is_model_ ? first.model()->entry->parameters() : ArrayRef<Parameter*>())
      inputs.push_back(input->name.str());
    if (is_model_) outputs = first.model()->outputs;
  }

  /// Gives NotImplemented if nothing has been compiled for the call, unless it `compiles`. Only one thread at
  /// a time may ask for that.
  nb::object Call(const nb::list& given, bool compiles) {
    if (!is_model_) CheckErrorState();
    std::vector<NamedValue> arguments;
    for (nb::handle each : given) arguments.emplace_back(nb::cast<std::string>(each[0]), ToDatum(each[1]));
    for (;; compiles = false) {
      // NOLINTNEXTLINE(performance-for-range-copy): another thread may drop it during the run.
      for (std::shared_ptr<const Adaptive::Variant> variant : program_.variants())
        if (auto values = variant->compilation.Arrange(arguments); values.ok())
          return RunOn(*variant, *values);
      if (!compiles) return nb::borrow(Py_NotImplemented);
      Adapt(program_, origin_, Adaptive::Example(arguments), std::move(loaded_));
      ++compilations;
    }
  }

  /// Those that it has read.
  Files files() const {
    Files files;
    for (const auto& [path, file] : origin_.options.files->contents())
      files.emplace(path, nb::bytes(file.data.get(), file.size));
    return files;
  }

  Strings inputs, outputs;
  int compilations = 0;

 private:
  nb::object RunOn(const Adaptive::Variant& variant, ArrayRef<Datum> values) const {
    Ending ending;
    Result<Outcome> outcome = Run(variant, values, ending);
    if (!outcome.ok()) RaiseRunError(variant, *outcome.error(), ending, nb::dict());
    return ToPython(outcome->result, is_model_);
  }

  Origin origin_;
  Adaptive program_;
  std::shared_ptr<Adaptive::Variant> loaded_ = std::make_shared<Adaptive::Variant>();  // For the first call.
  bool is_model_;
};

void Optimize(Compilation& compilation, const std::string& passes, const std::string& rules) {
  Attempt(compilation, [&]() -> Status {
    if (!compilation.is_typed()) SORUS_CHECK(compilation.Analyse({}));
    SORUS_CHECK(compilation.Optimize({.passes = passes, .rules = rules}));
    return Verify(compilation.module());
  });
}

/// For each graph its name, its parameters and its applications. A node is a name, an operator and a type.
nb::list Graphs(const Compilation& compilation) {
  auto row = [](const Node& node, StringRef op) {
    return nb::make_tuple(node.name.str(), op.str(),
                          node.type ? std::optional(Str(node.type)) : std::nullopt);
  };
  nb::list graphs;
  for (const FuncGraph* graph : ReachableGraphs(compilation.module().roots)) {
    nb::list parameters, body;
    for (const Parameter* parameter : graph->parameters()) parameters.append(row(*parameter, ""));
    for (const Apply& apply : graph->body()) {
      const Name* path = apply.callee()->literal<Name>();
      body.append(row(apply, apply.primitive() ? apply.primitive()->name
                             : path            ? path->path
                                               : apply.callee()->name));
    }
    graphs.append(nb::make_tuple(graph->name.str(), parameters, body));
  }
  return graphs;
}

nb::dict Describe(ArrayRef<Described> items) {
  nb::dict docs;
  for (Described item : items) docs[item.name.str().c_str()] = item.doc.str();
  return docs;
}

/// Gives the names that it adds to `sorus.ops`.
Strings AddPlugin(const std::string& path) {
  Result<const Plugin*> plugin = LoadPlugin(path);
  if (!plugin.ok()) throw nb::import_error(plugin.error()->message.c_str());
  Strings names;
  for (const OpDef* op : (*plugin)->operators) names.emplace_back(op->name);
  for (const auto& [name, generator] : (*plugin)->meta_graphs) names.emplace_back(name);
  return names;
}

}  // namespace

void BindPrograms(nb::module_& module) {
  nb::class_<Origin>(module, "Origin")
      .def_static("from_description", OriginOf)
      .def_static("from_file", FromFile, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<Origin, bool, bool, const Files&>())
      .def("files", &Runner::files)
      .def("call", &Runner::Call)
      .def_ro("inputs", &Runner::inputs)
      .def_ro("outputs", &Runner::outputs)
      .def_ro("compilations", &Runner::compilations);
  nb::class_<Compilation>(module, "Compilation")
      .def(nb::init<>())
      .def("load",
           [](Compilation& self, const Origin& origin) { Attempt(self, [&] { return origin.Load(self); }); })
      .def("generate",
           [](Compilation& self, const std::string& name, const Strings& types) {
             Attempt(self, [&] { return self.LoadMetaGraph(name, types); });
           })
      .def("analyse",
           [](Compilation& self, const std::vector<NamedType>& types) {
             Attempt(self, [&] { return self.Analyse(types); });
           })
      .def("optimize", Optimize)
      .def("graphs", Graphs)
      .def("text", [](const Compilation& self) { return ToText(self.module()); })
      .def("dot", [](const Compilation& self) { return ToDot(self.module()); });
  module.def("infer", Infer);
  module.def("load_plugin", AddPlugin);
  module.def("set_num_threads", [](int count) { wanted_threads = count; });
  module.def("get_num_threads", [] { return UsableThreads(wanted_threads); });
  module.def("passes", [] { return Describe(ListPasses(JoinedExtensions(LoadedPlugins()))); });
  module.def("rules", [] { return Describe(ListRules(JoinedExtensions(LoadedPlugins()))); });
  module.def("meta_graphs", [] {
    Composites composites;
    std::vector<StringRef> names = composites.names();
    return Strings(names.begin(), names.end());
  });
  module.def("library_names", python::PublicNames);
  module.def("describe", [](const std::string& path) { return python::Describe(path); });
}

}  // namespace sorus::bindings

NB_MODULE(_core, module) {
  // Compiled functions hold on to classes and globals until the process ends.
  nanobind::set_leak_warnings(false);
  sorus::bindings::ImportNumPy();
  sorus::bindings::BindPrograms(module);
  sorus::bindings::BindFunctions(module);
}
