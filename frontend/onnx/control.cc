// Branches, loops, sequences and optionals.
#include "composite/indexing/shapes.h"
#include "composite/sequences/lists.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

Results If(Operation& o) {
  Node* results = o.t.If(o.Scalar(0, DType::kBool).node(), [&](bool holds) {
    Nodes outputs = CallGraph(o, holds ? "then_branch" : "else_branch", {});
    if (outputs.size() != o.outputs)
      Invalid("a branch has ", outputs.size(), " outputs, and the node ", o.outputs);
    return o.t.Tuple(outputs);
  });
  return o.t.Items(results);
}

/// Runs trips for as long as `goes_on` holds. Each gives the values that it carries, and then one item for
/// each of `collected` lists. So does this, with the lists in the place of the items.
Nodes Iterate(Tracer& t, ArrayRef<Node*> carried, size_t collected,
              function_ref<Tensor(Tensor trip, ArrayRef<Node*>)> goes_on,
              function_ref<Nodes(Tensor trip, ArrayRef<Node*>)> body) {
  Nodes values(carried);
  values.append(collected, List::Of(t, {}).node());
  values.push_back(t.Int(0));
  values = t.While(
      values, [&](ArrayRef<Node*> now) { return goes_on({t, now.back()}, now).node(); },
      [&](ArrayRef<Node*> now) {
        Nodes next = body({t, now.back()}, now.take_front(carried.size()));
        if (next.size() + 1 != now.size()) Invalid("the body's outputs do not match those of the node");
        for (size_t i = carried.size(); i < next.size(); ++i)
          next[i] = List(t, now[i]).Append(next[i]).node();
        next.push_back((Tensor(t, now.back()) + 1).node());
        return next;
      });
  values.pop_back();
  return values;
}

Nodes Repeat(Tensor count, ArrayRef<Node*> carried, size_t collected,
             function_ref<Nodes(Tensor, ArrayRef<Node*>)> body) {
  return Iterate(
      count.tracer(), carried, collected, [&](Tensor trip, ArrayRef<Node*>) { return trip < count; }, body);
}

/// In a shape-only analysis, one output that cannot be stacked leaves the others known.
Node* Stacked(
    Tracer& t, Node* list, Dim count, function_ref<Tensor(Tensor)> finish = [](Tensor x) { return x; }) {
  if (t.is_shape_only() && list->type->is_list() && !list->type->item(0)->is_numeric())
    return t.Const(Opaque());
  return finish(List(t, list).Stack(count)).node();
}

Results Loop(Operation& o) {
  Node* yes = o.t.Const(Number({DType::kBool}, true));
  Tensor limit = o.has(0) ? o.Scalar(0, DType::kI64) : Tensor();
  Nodes carried{o.has(1) ? o.Scalar(1, DType::kBool).node() : yes};
  llvm::append_range(carried, o.inputs().drop_front(std::min<size_t>(o.size(), 2)));
  size_t count = carried.size() - 1;
  bool never_breaks = carried[0]->integer() == 1;
  auto as_declared = [&](Tensor x, StringRef name, int64_t fallback) {
    size_t rank = o.Index(name, INT8_MAX, fallback);
    return rank == 0 ? x.node() : x.Insert(0, rank).node();
  };
  auto goes_on = [&](Tensor trip, ArrayRef<Node*> now) {
    return limit ? trip.With(now[0]) & (trip < limit) : trip.With(now[0]);
  };
  Nodes results = Iterate(
      o.t, carried, std::max(o.outputs, count) - count, goes_on, [&](Tensor trip, ArrayRef<Node*> now) {
        Nodes arguments{
            as_declared(trip, "counter_rank", 0),
            as_declared(trip.With(yes), "condition_rank", o.has(1) ? o.RankOf(1).value_or(0) : 0)};
        llvm::append_range(arguments, now.drop_front());
        Nodes next = CallGraph(o, "body", arguments);
        if (next.empty()) return next;
        // A loop that is given only a count ignores its body's condition.
        next[0] = o.has(1) || !limit ? Operation(o.t, next[0]).Scalar(0, DType::kBool).node() : yes;
        never_breaks &= next[0]->integer() == 1;
        return next;
      });
  results.erase(results.begin());
  for (Node*& list : llvm::drop_begin(results, count))
    list = Stacked(o.t, list, limit && never_breaks ? o.t.AsSize(Max(limit.Dims()[0], 0)) : Dim::Unknown());
  return results;
}

/// 0 is forward, and 1 backward.
Shape Directions(const Operation& o, StringRef name, size_t count) {
  Shape directions = o.IntList(name, count, 0);
  for (Dim each : directions)
    if (each != 0 && each != 1) Unsupported("the value ", each, " of the attribute '", name, '\'');
  return directions;
}

Nodes ScanOver(const Operation& o, ArrayRef<Node*> inputs, StringRef input_directions) {
  int64_t scanned = o.Int("num_scan_inputs"), states = std::ssize(inputs) - scanned;
  if (scanned < 1 || states < 0 || std::cmp_less(o.outputs, states))
    Invalid("num_scan_inputs does not fit the inputs and outputs");
  size_t collected = o.outputs - states;
  Tensors sequences = TensorsOf(o.t, inputs.drop_front(states));
  for (auto [x, axis, reverses] : llvm::zip(sequences, o.IntList("scan_input_axes", scanned, 0),
                                            Directions(o, input_directions, scanned))) {
    x = x.MoveAxis(axis.offset(), 0);
    if (reverses != 0) x = x.Flip(0);
    Require(o.t, Equal(x.dim(0), sequences[0].dim(0)), "the scanned inputs differ in length");
  }
  Dim length = sequences[0].dim(0);
  Nodes results = Repeat(sequences[0].Int(length), inputs.take_front(states), collected,
                         [&](Tensor i, ArrayRef<Node*> now) {
                           Nodes arguments(now);
                           for (Tensor x : sequences) arguments.push_back(x.At(0, i).node());
                           return CallGraph(o, "body", arguments);
                         });
  Shape axes = o.IntList("scan_output_axes", collected, 0),
        reverses = Directions(o, "scan_output_directions", collected);
  for (size_t i = 0; i < collected; ++i)
    results[states + i] = Stacked(o.t, results[states + i], length, [&](Tensor y) {
      return (reverses[i] != 0 ? y.Flip(0) : y).MoveAxis(0, axes[i].offset());
    });
  return results;
}

/// In opset 8, every input and output has an axis for a batch in front.
Results BatchedScan(Operation& o) {
  if (o.has(0)) Unsupported("sequence_lens");
  Tensor first = o[1];
  Nodes results = Repeat(first.Int(first.dim(0)), {}, o.outputs, [&](Tensor i, ArrayRef<Node*>) {
    Nodes inputs;
    for (size_t k = 1; k < o.size(); ++k) {
      Require(o.t, Equal(o[k].dim(0), first.dim(0)), "the inputs differ in their batch");
      inputs.push_back(o[k].At(0, i).node());
    }
    return ScanOver(o, inputs, "directions");
  });
  for (Node*& list : results) list = Stacked(o.t, list, first.dim(0));
  return results;
}

List SequenceOf(const Operation& o) { return {o.t, o.Input(0)}; }

Results SequenceMap(Operation& o) {
  Tensor length = SequenceOf(o).length();
  auto is_list = [](const Node* input) { return input->type->is_list() || input->type->is(Compound::kList); };
  for (Node* input : llvm::make_filter_range(o.inputs(), is_list))
    Check(List(o.t, input).length().Is(length), "ValueError", "the sequences differ in length");
  if (length.node()->integer() == 0) return Nodes(o.outputs, o.Input(0));
  return Repeat(length, {}, o.outputs, [&](Tensor i, ArrayRef<Node*>) {
    return CallGraph(o, "body", llvm::map_to_vector(o.inputs(), [&](Node* input) {
                       return is_list(input) ? List(o.t, input).At(i) : input;
                     }));
  });
}

/// The sequence with `removed` items at a position taken out, and one put in if it is given.
Node* Splice(const Operation& o, Tensor position, int removed, Node* item) {
  List list = SequenceOf(o);
  Tensor length = list.length();
  position = position.Scalar().As(DType::kI64);
  Check((position >= -length) & (position <= length - removed), "IndexError",
        "the position is outside the sequence");
  position = (position + length).Where(position < 0, position);
  auto old = [&](Tensor i) { return list.At(i); };
  List front = List::Of(o.t, {}).Extend(length.Int(0), position, old);
  return (item ? front.Append(item) : front).Extend(position + removed, length, old).node();
}

Results SequenceInsert(Operation& o) {
  return o.has(2) ? Splice(o, o[2], 0, o.Input(1)) : SequenceOf(o).Append(o.Input(1)).node();
}

Results SplitToSequence(Operation& o) {
  Tensor x = o[0];
  int64_t axis = x.axis(o.Int("axis", 0));
  if (o.has(1) && o[1].rank() > 0) return List::Of(o.t, NodesOf(Split(x, axis, o[1].Sizes()))).node();
  Dim size = o.has(1) ? o[1].Size() : 1, length = x.dim(axis);
  Require(o.t, AtMost(1, size), "the parts must have a size of at least 1");
  auto part = [&](Tensor i) {
    if (size == 1) return x.At(axis, i).Insert(axis, o.has(1) || o.Flag("keepdims", true)).node();
    Dim start = i.Dims()[0] * size;
    return x.Along(axis, start, o.t.AsSize(Min(size, length - start))).node();
  };
  return List::Of(o.t, {}).Extend(x.Int(0), x.Int(FloorDiv(length + size - 1, size)), part).node();
}

Tensor ConcatFromSequence(Operation& o) {
  return o.Flag("new_axis") ? SequenceOf(o).Stack().MoveAxis(0, o.Int("axis"))
                            : SequenceOf(o).Concat(o.Int("axis"));
}

Tensor OptionalHasElement(Operation& o) {
  if (o.has(0) && o.Input(0)->literal<Opaque>() && o.t.is_shape_only()) return o.Unknown(DType::kBool, {});
  return {o.t, o.t.Const(Number::Bool(o.has(0)))};
}

constexpr Translator kRows[] = {
    {"ConcatFromSequence", ConcatFromSequence, "?"},
    {"If", If, "?"},
    {"Loop", Loop, "?"},
    {"Optional", [](Operation& o) -> Results { return o.has(0) ? o.Input(0) : o.t.Const(None()); }},
    {"OptionalGetElement", [](Operation& o) -> Results { return o.Input(0); }},
    {"OptionalHasElement", OptionalHasElement},
    {"Scan", [](Operation& o) -> Results { return ScanOver(o, o.inputs(), "scan_input_directions"); }, "?"},
    {"Scan_8", BatchedScan, "?"},
    {"SequenceAt", [](Operation& o) -> Results { return SequenceOf(o).At(o.Scalar(1, DType::kI64)); }, "?"},
    {"SequenceConstruct", [](Operation& o) -> Results { return List::Of(o.t, o.inputs()).node(); }, "?"},
    {"SequenceEmpty", [](Operation& o) -> Results { return List::Of(o.t, {}).node(); }, "?"},
    {"SequenceErase",
     [](Operation& o) -> Results {
       return Splice(o, o.has(1) ? o[1] : Tensor(o.t, o.t.Int(-1)), 1, nullptr);
     },
     "?"},
    {"SequenceInsert", SequenceInsert, "?"},
    {"SequenceLength",
     [](Operation& o) {
       o.result_rank = 0;
       return SequenceOf(o).length();
     },
     "i64"},
    {"SequenceMap", SequenceMap, "?"},
    {"SplitToSequence", SplitToSequence, "?"},
};

}  // namespace

Family ControlOperators() { return kRows; }

}  // namespace sorus::onnx
