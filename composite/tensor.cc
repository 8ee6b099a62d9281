#include "composite/tensor.h"

#include "abstract/operators/contents.h"

namespace sorus::traced {

Ints CheckAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Ints checked;
  for (int64_t axis : axes) {
    if (llvm::is_contained(checked, CheckAxis(axis, rank))) Invalid("axis ", axis, " is given twice");
    checked.push_back(CheckAxis(axis, rank));
  }
  return checked;
}

Tensors TensorsOf(Tracer& t, ArrayRef<Node*> nodes) {
  return Tensors(llvm::map_range(nodes, [&](Node* node) { return Tensor(t, node); }));
}

void Check(Tensor holds, StringRef exception, StringRef message) {
  Tracer& t = holds.tracer();
  t.Call(kCheck, {holds.ReduceAll(kReduceMin).Scalar(), t.Text(exception), t.Text(message)});
}

Tensor Vector(Tracer& t, ArrayRef<Dim> elements, DType dtype) {
  if (llvm::is_contained(elements, Dim::Unknown())) throw SizeTooLarge();
  return {t, FromContents(t, dtype, Dim(elements.size()), elements)};
}

Tensor CallLibrary(Tracer& t, StringRef name, ArrayRef<Node*> operands) {
  Nodes given(operands);
  llvm::replace(given, static_cast<Node*>(nullptr), static_cast<Node*>(t.Const(None())));
  return {t, t.Call(name, given)};
}

Node* TupleOf(Tracer& t, ArrayRef<Dim> sizes) {
  return t.Tuple(llvm::map_to_vector(sizes, [&](Dim size) { return t.Size(size); }));
}

Tensors For(Dim count, ArrayRef<Tensor> carried, function_ref<Tensors(Tensor, ArrayRef<Tensor>)> body) {
  Tracer& t = carried[0].tracer();
  Nodes values = NodesOf(carried);
  values.push_back(t.Int(0));
  values = t.While(
      values, [&](ArrayRef<Node*> now) { return t.Call(kLess, {now.back(), t.Size(count)}); },
      [&](ArrayRef<Node*> now) {
        Tensor index(t, now.back());
        Tensors results = body(index, TensorsOf(t, now.drop_back()));
        for (auto [result, first] : llvm::zip(results, carried)) result = result.Reshape(first.shape());
        results.push_back(index + 1);
        return NodesOf(results);
      });
  return TensorsOf(t, ArrayRef(values).drop_back());
}

Node* WithAxis(Tensor given, int64_t rank, function_ref<Node*(int64_t)> arm) {
  Tracer& t = given.tracer();
  Tensor axis = given.Scalar().As(DType::kI64);
  if (std::optional<int64_t> known = axis.node()->integer()) return arm(CheckAxis(*known, rank));
  Check((axis >= -rank) & (axis < rank), "ValueError", Str("the axis is out of bounds for rank ", rank));
  int64_t failures = 0;
  auto attempt = [&](int64_t i) {
    Result<Node*> result = t.Attempt([&] { return arm(i); });
    if (result.ok()) return *result;
    if (++failures == rank || result.fails_as(ErrorKind::kUnsupported)) throw Error(result.error());
    return t.Call(kRaise, {t.Text("ValueError"), t.Text("{0}"), t.Text(result.error()->message)});
  };
  auto from = [&](auto& self, int64_t i) -> Node* {
    if (i + 1 >= rank) return attempt(i);
    return t.If((axis.Is(i) | axis.Is(i - rank)).node(),
                [&](bool holds) { return holds ? attempt(i) : self(self, i + 1); });
  };
  return from(from, 0);
}

}  // namespace sorus::traced
