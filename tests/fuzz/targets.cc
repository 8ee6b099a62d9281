// libFuzzer's entry to each reader of untrusted bytes. SORUS_FUZZ names the reader.
#include <cstdlib>
#include <map>

#include "abstract/builders/type_check.h"
#include "driver/compilation.h"
#include "driver/report.h"
#include "frontend/tensorflow/table.h"
#include "llvm/Support/ErrorHandling.h"
#include "tools/io/npy.h"

namespace sorus {
namespace {

void Require(bool holds, const std::string& failure) {
  if (!holds) llvm::reportFatalInternalError(StringRef(failure));
}

/// Does what `sorus infer` does. A parameter's type follows from its name, so that the input chooses it.
void Infer(StringRef file, StringRef bytes) {
  constexpr const char* kTypes[] = {"f64[N]", "f32[3,3]", "int", "i64[4]", "float", "f64[N,M]"};
  Compilation compilation;
  Status status = compilation.LoadText(file, bytes, {.for_report = true});
  if (status.ok()) {
    std::vector<NamedType> types;
    for (const Parameter* each : compilation.entry()->parameters())
      if (!each->type && !each->name.empty())
        types.emplace_back(each->name, kTypes[each->name.bytes_begin()[0] % std::size(kTypes)]);
    status = compilation.Analyse(types);
  }
  Report report = MakeReport(compilation,
                             status.ok() ? std::vector<Diagnostic>() : compilation.AllErrors(status.error()));
  ToJson(report, compilation.sources());
  for (const Diagnostic& diagnostic : report.diagnostics) Render(diagnostic, compilation.sources());
  if (!status.ok()) return;
  Annotate(report, compilation);
  if (compilation.model() || !compilation.Optimize().ok()) return;
  status = Verify(compilation.module());
  Require(status.ok(), status.ok() ? "" : status.error()->message);
}

void ReadType(StringRef text) {
  Types types;
  Scanner in(text);
  Result<Type> type = types.ParseType(in);
  if (!type.ok()) return;
  std::string printed = Str(*type);
  Scanner again(printed);
  Result<Type> read = types.ParseType(again);
  Require(read.ok() && Str(*read) == printed, printed + " does not read back");
}

using Target = void (*)(StringRef);

Target Chosen() {
  const std::map<StringRef, Target> targets{
      {"python", [](StringRef bytes) { Infer("input.py", bytes); }},
      {"ir", [](StringRef bytes) { Infer("input.sir", bytes); }},
      {"onnx", [](StringRef bytes) { Infer("input.onnx", bytes); }},
      {"tensorflow",
       [](StringRef bytes) { Infer(bytes.starts_with("node") ? "input.pbtxt" : "input.pb", bytes); }},
      {"type", ReadType},
      {"npy", [](StringRef bytes) { std::ignore = DecodeNpy(bytes); }},
      {"variables", [](StringRef bytes) { tensorflow::ReadTable(bytes); }}};
  const char* name = std::getenv("SORUS_FUZZ");
  Require(name && targets.contains(name), "SORUS_FUZZ names no target");
  return targets.at(name);
}

}  // namespace
}  // namespace sorus

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const sorus::Target kTarget = sorus::Chosen();
  kTarget({data, size});
  return 0;
}
