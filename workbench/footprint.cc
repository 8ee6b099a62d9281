#include "workbench/footprint.h"

#include <cstring>

#include "abstract/builders/builder.h"
#include "backend/writes.h"
#include "ops/strided.h"
#include "optimizer/copy.h"

namespace sorus {
namespace {

thread_local Footprint* current = nullptr;

/// Takes the operands of a write, with the mask of what it stores in the place of its value, and evaluates
/// that write on a blank copy.
template <const OpDef* Write>
Status Report(Datum& /*out*/, ArrayRef<Datum> in) {
  std::optional<Array> marks = current ? current->MarksOf(*in[0].array()) : std::nullopt;
  if (!marks) return Ok();
  std::string stored(marks->size(), 0);
  Datum elements = Array(DType::kBool, marks->shape(), {std::shared_ptr<void>(), stored.data()});
  SmallVector<Datum> operands(in);
  operands[0] = elements;
  SORUS_CHECK(Write->eval(elements, operands));
  size_t width = ByteSize(marks->dtype());
  for (size_t i = stored.find('\1'); i != std::string::npos; i = stored.find('\1', i + 1))
    std::memset(static_cast<char*>(marks->data()) + (i * width), 1, width);
  return Ok();
}

template <const OpDef* Write>
constexpr OpDef kProbe{{Primitive::Form::kOperator, Effect::kOrdered, "probe", ""}, nullptr, Report<Write>};

void AddProbe(GraphBuilder& b, Apply& write) {
  b.MoveBefore(&write);
  SmallVector<Node*, 4> operands = write.operands();
  // A choice between two numbers may become any arithmetic, so only that between arrays is a mask.
  std::optional<MaskedWrite> masked =
      operands[1]->type->rank() > 0 ? MaskedWrite::Match(write) : std::nullopt;
  operands[1] = !masked             ? b.Const(Number::Bool(true))
                : masked->stores_if ? masked->mask
                                    : b.Call(kInvert, masked->mask);
  const OpDef& probe = write.is(kWrite)     ? kProbe<&kWrite>
                       : write.is(kWriteAt) ? kProbe<&kWriteAt>
                                            : kProbe<&kWriteStrided>;
  b.Emit(probe, operands, b.types().Scalar(kPyBool));
}

}  // namespace

void CopyWithProbes(const Module& from, Module& into) {
  CopyModule(from, into);
  GraphBuilder b(into);
  for (FuncGraph* graph : ReachableGraphs(into.roots))
    for (Apply& apply : graph->body())
      if (IsWrite(&apply)) AddProbe(b, apply);
}

Footprint::Footprint(ArrayRef<Datum> arguments) {
  ForEachArray(arguments, "", [&](const Array& array, const std::string& /*path*/) {
    starts_.push_back(array.bytes() ? array.data() : nullptr);
    marks_.emplace_back(array.bytes(), 0);
  });
  current = this;
}

Footprint::~Footprint() { current = nullptr; }

std::optional<Array> Footprint::MarksOf(const Array& array) {
  size_t index = llvm::find(starts_, array.data()) - starts_.begin();
  if (index == starts_.size() || !array.bytes()) return std::nullopt;
  return Array(array.dtype(), array.shape(), {std::shared_ptr<void>(), marks_[index].data()});
}

void ForEachArray(ArrayRef<Datum> values, const std::string& name,
                  function_ref<void(const Array&, const std::string&)> visit) {
  for (auto [i, value] : llvm::enumerate(values)) {
    if (value.array()) visit(*value.array(), Str(name, '[', i, ']'));
    if (value.items()) ForEachArray(value.items()->values, Str(name, '[', i, ']'), visit);
  }
}

}  // namespace sorus
