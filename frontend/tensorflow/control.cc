// Calls, branches, loops, and the lists that loops read and fill.
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
#include "composite/sequences/lists.h"
#include "frontend/tensorflow/operators.h"

namespace sorus::tensorflow {
namespace {

Results Call(Operation& o) { return CallGraph(o, "f", o.inputs()); }

/// A number is true unless it is 0, and any other tensor unless it is empty.
Node* Truth(Tracer& t, Node* value) {
  Tensor x = Operation(t, value).Ranked(0, 0, DType::kBool);
  return (x.rank() == 0 ? Flushed(x.Scalar()) : x.Int(x.count())).As(DType::kBool).node();
}

Node* Branch(const Operation& o, Node* graph) {
  Node* results = o.t.Call(graph, o.inputs().drop_front());
  if (results->type->items().size() != o.outputs)
    Invalid("a branch's outputs do not match those of the node");
  return results;
}

Results If(Operation& o) {
  return o.t.Items(o.t.If(Truth(o.t, o.Input(0)), [&](bool holds) {
    return Branch(o, o.Required(holds ? "then_branch" : "else_branch"));
  }));
}

/// The last branch is for any index that no other has.
Results Case(Operation& o) {
  Nodes branches = o.t.Items(o.Required("branches"));
  Tensor index = o.Scalar(0, DType::kI32);
  if (branches.empty()) Invalid("there are no branches");
  auto among = [&](auto& self, ArrayRef<Node*> some) -> Node* {
    if (some.size() == 1) return Branch(o, some[0]);
    size_t half = some.size() / 2;
    return o.t.If(((index >= 0) & (index < &some[half] - branches.data())).node(), [&](bool is_low) {
      return self(self, is_low ? some.take_front(half) : some.drop_front(half));
    });
  };
  return o.t.Items(among(among, branches));
}

Results While(Operation& o) {
  auto call = [&](StringRef name, ArrayRef<Node*> values, size_t count) {
    Nodes results = CallGraph(o, name, values);
    if (results.size() != count) Invalid("the ", name, " has ", results.size(), " outputs, and not ", count);
    return results;
  };
  return o.t.While(
      o.inputs(), [&](ArrayRef<Node*> now) { return Truth(o.t, call("cond", now, 1)[0]); },
      [&](ArrayRef<Node*> now) { return call("body", now, now.size()); });
}

Results Assert(Operation& o) {
  Check(o.Scalar(0, DType::kBool), "AssertionError", "the assertion failed");
  return Nodes();
}

/// A list that was made from a tensor is that tensor, while its items have one shape. Any other is a pair: a
/// tensor without elements whose first size is the length, and the items up to the last that has been set.
/// The others are zeros.
struct TensorList {
  explicit TensorList(const Operation& o) : o(o) {
    if (!o.Input(0)->type->is(Compound::kTuple)) {
      whole = o[0].OfRank(1, INT_MAX);
    } else if (Nodes parts = o.t.Items(o.Input(0)); parts.size() == 2) {
      whole = Tensor(o.t, parts[0]).OfRank(2), items.emplace(o.t, parts[1]);
    } else {
      Invalid("expected a list, not ", o.Input(0)->type);
    }
  }

  static Node* Make(Tensor like, Dim length, List items) {
    return like.tracer().Tuple({like.Int(0).Broadcast({length, 0}).node(), items.node()});
  }

  Tensor Position(size_t input) const { return CheckIndices(o[input].Scalar(), whole, 0, false); }

  /// The items, as far as `end`. The input tells their shape if none has been set.
  List Filled(Tensor end, size_t shape_input) const {
    Tensor blank = items->is_empty()
                       ? whole.Like(0).As(o.DTypeOr("element_dtype")).Broadcast(o[shape_input].Sizes())
                       : items->Blank();
    return items->Extend(items->length(), end, [&](Tensor) { return blank.node(); });
  }

  /// Whether the list is a tensor, and the item is known to have the shape of its rows.
  bool HasRowsLike(Tensor item) const { return !items && item.shape() == whole.shape().drop_front(); }

  Node* Set(Tensor position, Dim length, Tensor item) const {
    auto row = [&](Tensor i) { return whole.At(0, i).node(); };
    List old = items ? *items : List::Of(o.t, {}).Extend(whole.Int(0), whole.Int(whole.dim(0)), row);
    Node* blank = item.Like(0).Broadcast(item.shape()).node();
    return Make(
        whole, length,
        old.Extend(old.length(), position + 1, [&](Tensor) { return blank; }).Put(position, item.node()));
  }

  const Operation& o;
  Tensor whole;
  std::optional<List> items;
};

Results GetItem(Operation& o) {
  TensorList list(o);
  Tensor position = list.Position(1);
  return list.items ? list.Filled(position + 1, 2).At(position) : list.whole.At(0, position).node();
}

Results SetItem(Operation& o) {
  TensorList list(o);
  if (!o.Flag("resize_if_index_out_of_bounds")) {
    return list.HasRowsLike(o[2]) ? list.whole.Put(0, list.Position(1), o[2]).node()
                                  : list.Set(list.Position(1), list.whole.dim(0), o[2]);
  }
  Tensor position = list.whole.Int(o[1].Size());
  return list.Set(position, (position + 1)(kMaximum, position.Int(list.whole.dim(0))).Size(), o[2]);
}

Results PushBack(Operation& o) {
  TensorList list(o);
  Dim length = list.whole.dim(0);
  return list.HasRowsLike(o[1]) ? Concat({list.whole, o[1].Insert(0)}, 0).node()
                                : list.Set(o[1].Int(length), length + 1, o[1]);
}

Tensor StackItems(Operation& o) {
  TensorList list(o);
  Dim length = list.whole.dim(0);
  if (int64_t count = o.Int("num_elements", -1); count != -1)
    Require(o.t, Equal(length, count), "the list does not have ", count, " items");
  return list.items ? list.Filled(list.whole.Int(length), 1).Stack(length) : list.whole;
}

constexpr Translator kRows[] = {
    {"Assert", Assert},
    {"Case", Case, "?"},
    {"EmptyTensorList", [](Operation& o) -> Results { return TensorList::Make(o[1], 0, List::Of(o.t, {})); },
     "?"},
    {"If", If, "?"},
    {"NoOp", [](Operation&) -> Results { return Nodes(); }},
    {"PartitionedCall", Call, "?"},
    {"StatefulPartitionedCall", Call, "?"},
    {"StatelessCase", Case, "?"},
    {"StatelessIf", If, "?"},
    {"StatelessWhile", While, "?"},
    {"TensorListFromTensor", [](Operation& o) { return o[0]; }},
    {"TensorListGetItem", GetItem, "element_dtype"},
    {"TensorListLength",
     [](Operation& o) {
       Tensor whole = TensorList(o).whole;
       return whole.Int(whole.dim(0)).As(DType::kI32);
     },
     "i32"},
    {"TensorListPushBack", PushBack, "?"},
    {"TensorListReserve",
     [](Operation& o) -> Results { return TensorList::Make(o[1], o[1].Size(), List::Of(o.t, {})); }, "?"},
    {"TensorListSetItem", SetItem, "?"},
    {"TensorListStack", StackItems, "element_dtype"},
    {"While", While, "?"},
};

}  // namespace

Family ControlOperators() { return kRows; }

}  // namespace sorus::tensorflow
