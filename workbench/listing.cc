#include "workbench/listing.h"

#include "abstract/builders/type_check.h"
#include "abstract/operators/op_def.h"
#include "abstract/types/context.h"
#include "ir/blocks.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

constexpr Diag<std::string> kNoRoundTrip{"no-round-trip", "left IR whose text {0}"};

Status Parse(StringRef text, Module& module) {
  Context& context = ContextOf(module);
  return ParseText(context.sources.Add("<text>", text).text, module,
                   [&](StringRef name) { return context.operators.lookup(name); });
}

}  // namespace

std::string WriteListing(const Module& module) {
  return Str("version ", kTextVersion, "\n\n", ToText(module));
}

Status ReadListing(StringRef text, Module& module) {
  SORUS_CHECK(Parse(text, module));
  SORUS_CHECK(VerifyStructure(module));
  if (!IsFirstOrder(module)) return Ok();
  SORUS_CHECK(CompleteTypes(module));
  return Verify(module);
}

Status CheckRoundTrip(const Module& module, function_ref<Status(const Module&)> use) {
  Context context;
  context.operators = ContextOf(module).operators;
  Module copy(context);
  std::string text = ToText(module);
  Status status = Parse(text, copy);
  if (status.ok())
    status = module.roots[0]->type && IsFirstOrder(module) ? Verify(copy) : VerifyStructure(copy);
  if (!status.ok()) {
    return kNoRoundTrip(Str("does not read back: ", status.error()->message))
        .WithNote(Str("in ", context.sources.Find(status.error()->span).line_text.trim()), {});
  }
  std::string again = ToText(copy);
  for (auto [first, second] : llvm::zip_longest(llvm::split(text, '\n'), llvm::split(again, '\n'))) {
    if (first == second) continue;
    return kNoRoundTrip("reads back as other text")
        .WithNote(Str("first: ", first.value_or("").trim()), {})
        .WithNote(Str("then:  ", second.value_or("").trim()), {});
  }
  if (status = use ? use(copy) : Ok(); status.ok()) return status;
  // The places in the error would outlive the text that they point to.
  Error error = kNoRoundTrip(status.error()->message);
  for (const Note& note : status.error()->notes) error = error.WithNote(note.message, {});
  return error;
}

size_t CountApplications(const Module& module) {
  size_t count = 0;
  for (const FuncGraph* graph : ReachableGraphs(module.roots)) count += graph->body().size();
  return count;
}

}  // namespace sorus
