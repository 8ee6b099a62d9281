#include "abstract/engine/arrays/writes.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/arrays/views.h"
#include "abstract/engine/evaluator.h"

namespace sorus::engine {
namespace {

/// One axis of a block, as `slice` takes it. A count of None drops the axis.
struct Range {
  Node *start, *count, *step;
  bool is_kept() const { return !count->literal<None>(); }
};
using Ranges = SmallVector<Range, 4>;

Ranges RangesOf(ArrayRef<Val> operands) {
  Ranges ranges;
  for (size_t i = 0; i < operands.size(); i += 3)
    ranges.push_back({operands[i]->node, operands[i + 1]->node, operands[i + 2]->node});
  return ranges;
}

Nodes With(Nodes operands, ArrayRef<Range> ranges) {
  for (const Range& range : ranges) operands.append({range.start, range.count, range.step});
  return operands;
}

Nodes WithSizes(GraphBuilder& b, Node* first, ArrayRef<Dim> shape) {
  Nodes operands{first};
  for (Dim dim : shape) operands.push_back(b.Size(dim));
  return operands;
}

/// Writes to an array that is boxed or is the caller's (IsSeenByOthers).
class Writer {
 public:
  Writer(AbstractHeap& heap, Val array) : heap_(heap), b_(heap.b), root_(array->root()) {}

  /// Folds the view's slices and transposes into the ranges, so that passes see an ordinary update's ranges.
  Status Block(Val array, Node* value, Ranges ranges) {
    for (; array->is_view() && root_->is_object(); array = array->items[0]) {
      if (array->op == heap_.ops.slice) {
        ranges = Compose(RangesOf(array->items.drop_front()), ranges);
      } else if (array->op == heap_.ops.transpose) {
        Untranspose(array, value, ranges);
      } else {
        break;
      }
    }
    if (array->is_object()) {
      SORUS_TRY(Val content, heap_.Load(array));
      return heap_.Store(array, heap_.Leaf(b_.Compute("write", With({content->node, value}, ranges))));
    }
    Vals items{array};
    for (Node* node : With({}, ranges)) items.push_back(heap_.Leaf(node));
    Val block =
        heap_.View(*heap_.ops.slice, items, heap_.types.Tensor(value->type->dtype(), BlockShape(ranges)));
    return Strided(block, value);
  }

  /// Given any tensor of the array's shape, `pick` gathers the elements at the written places.
  /// `flat_positions` has those places as row-major positions, or is null.
  Status Scattered(Val array, Node* value, Node* flat_positions, function_ref<Node*(Node*)> pick) {
    Geometry geometry = PlacedGeometryOf(heap_, array);
    DType unit = UnitOf(heap_, array);
    int64_t parts = ByteSize(geometry.dtype) / ByteSize(unit);
    SORUS_TRY(Nodes placement, Placement(heap_, geometry, unit));
    // In a dense array the flat positions are the addresses. A rewrite can then still see a mask in them.
    Node* addresses =
        parts == 1 && geometry.offset == 0 && geometry.IsContiguous() == true ? flat_positions : nullptr;
    if (!addresses) addresses = pick(Addresses(geometry.shape(), placement));
    if (parts > 1) {
      Shape column(addresses->type->shape());
      column.push_back(1);
      addresses = b_.Compute("reshape", WithSizes(b_, addresses, column));
      addresses = b_.Compute("add", {addresses, b_.Compute("iota", b_.Int(parts))});
    }
    SORUS_TRY(value, InUnits(array, value, unit));
    return Change(unit, [&](Node* memory) {
      return heap_.in_place ? b_.Compute("write_at", {memory, value, addresses})
                            : b_.Compute("scatter", {memory, value, addresses, b_.Int(0), b_.Int(0)});
    });
  }

 private:
  Node* Add(Node* x, Node* y) { return Arithmetic("add", 0, x, y); }
  Node* Multiply(Node* x, Node* y) { return Arithmetic("multiply", 1, x, y); }
  Node* Arithmetic(StringRef op, int64_t identity, Node* x, Node* y) {
    if (x->integer() == identity || y->integer() == identity) return x->integer() == identity ? y : x;
    return b_.Compute(op, {x, y});
  }

  /// The ranges of `base[outer][inner]`, relative to `base`.
  Ranges Compose(Ranges outer, ArrayRef<Range> inner) {
    for (Range& range : outer) {
      if (!range.is_kept()) continue;
      const Range& own = inner.consume_front();
      range = {Add(range.start, Multiply(own.start, range.step)), own.count,
               own.is_kept() ? Multiply(own.step, range.step) : own.step};
    }
    return outer;
  }

  Shape BlockShape(ArrayRef<Range> ranges) {
    Shape shape;
    for (const Range& range : ranges)
      if (range.is_kept()) shape.push_back(b_.Symbolise(range.count));
    return shape;
  }

  void Untranspose(Val view, Node*& value, Ranges& ranges) {
    AxisOrder axes, kept;
    for (Val axis : view->items.drop_front())
      axes.push_back((*axis->integer() + ranges.size()) % ranges.size());
    for (auto [axis, range] : llvm::zip(axes, ranges))
      if (range.is_kept()) kept.push_back(axis);
    if (value->type->rank() > 0 && !llvm::is_sorted(kept)) {
      value = b_.Compute("broadcast", WithSizes(b_, value, BlockShape(ranges)));
      Nodes operands{value};
      for (size_t axis = 0; axis < axes.size(); ++axis)
        if (llvm::is_contained(kept, axis)) operands.push_back(b_.Int(llvm::find(kept, axis) - kept.begin()));
      value = b_.Compute("transpose", operands);
    }
    ranges = llvm::map_to_vector<4>(Inverse(axes), [&](size_t i) { return ranges[i]; });
  }

  /// The bytes that the memory is to hold. A last axis holds the parts of a wider element.
  Result<Node*> InUnits(Val array, Node* value, DType unit) {
    SORUS_TRY(bool is_byteswapped, IsByteswapped(heap_, array));
    if (!is_byteswapped && value->type->dtype() == unit) return value;
    if (value->type->is_scalar()) value = b_.Compute("reshape", value);
    if (is_byteswapped) value = b_.Compute("byteswap", value);
    if (value->type->dtype() == unit) return value;
    return b_.Compute(unit == DType::kBool ? "cast" : "bitcast", {value, b_.Const(NumberType{unit})});
  }

  Status Strided(Val block, Node* value) {
    DType unit = UnitOf(heap_, block);
    Geometry geometry = PlacedGeometryOf(heap_, block);
    geometry.Reinterpret(unit);
    SORUS_TRY(Nodes placement, Placement(heap_, geometry, unit));
    SORUS_TRY(value, InUnits(block, value, unit));
    // Broadcast first: Change takes the elements out of the buffer, and a failed check would leave it empty.
    if (value->type->rank() > 0) value = b_.Compute("broadcast", WithSizes(b_, value, geometry.shape()));
    return Change(unit, [&](Node* memory) {
      Nodes operands{memory, value};
      operands.append(placement);
      return b_.Compute(heap_.in_place ? "write_strided" : "update_strided", operands);
    });
  }

  /// A tensor of the positions in memory of all elements. Only those that are read are ever computed.
  Node* Addresses(ArrayRef<Dim> shape, ArrayRef<Node*> placement) {
    Node* sum = b_.Cast(placement[0], {DType::kI64});
    for (auto [axis, size] : llvm::enumerate(shape)) {
      Shape column(shape.size() - axis, 1);
      column[0] = size;
      Node* steps = b_.Compute("multiply", {b_.Compute("iota", b_.Size(size)), placement[2 + (2 * axis)]});
      sum = b_.Compute("add", {sum, b_.Compute("reshape", WithSizes(b_, steps, column))});
    }
    return sum;
  }

  /// `write` takes and gives all of the memory, as a vector of `unit`.
  Status Change(DType unit, function_ref<Node*(Node*)> write) {
    auto change = [&](Node* memory) {
      Type type = memory->type;
      Node* written = write(Reinterpret(heap_, Flatten(heap_, memory), unit));
      Shape parts(type->shape());
      if (int64_t count = ByteSize(type->dtype()) / ByteSize(unit); count > 1) parts.push_back(count);
      if (parts.size() != 1)
        written = b_.Emit(*heap_.types.operators.lookup("alias"), WithSizes(b_, written, parts),
                          heap_.types.Tensor(unit, parts));
      return unit == type->dtype() ? written
                                   : b_.Compute("bitcast", {written, b_.Const(NumberType{type->dtype()})});
    };
    if (root_->is_boxed()) {
      ChangeBuffer(heap_, root_, change);
      return Ok();
    }
    SORUS_TRY(Val content, heap_.Load(root_));
    return heap_.Store(root_, heap_.Leaf(change(content->node)));
  }

  AbstractHeap& heap_;
  GraphBuilder& b_;
  Val root_;
};

}  // namespace

Result<Val> RequireWritable(Evaluator& e, Val array) {
  // For a virtual array, the view's WriteBack rule reports this at compile time.
  bool is_read_only = !array->is_object() && IsSeenByOthers(array) && !GeometryOf(e.heap, array).is_writable;
  return is_read_only ? e.Raise("ValueError", "assignment destination is read-only") : e.heap.Const(None());
}

Result<Val> WriteBlock(Evaluator& e, Val array, Val value, ArrayRef<Val> ranges) {
  AbstractHeap& heap = e.heap;
  if (Result<Val> writable = RequireWritable(e, array); !writable.ok() || !*writable) return writable;
  Type type = heap.ArrayType(array);
  SORUS_TRY(Val loaded, heap.Load(value));
  Node* content = loaded->node;
  if (IsSeenByOthers(array)) {
    Ranges block = RangesOf(ranges);
    for (Dim size : ranges.empty() ? type->shape() : ArrayRef<Dim>())
      block.push_back({e.b.Int(0), e.b.Size(size), e.b.Int(1)});
    SORUS_CHECK(Writer(heap, array).Block(array, content, block));
    return heap.Const(None());
  }
  if (!ranges.empty() || content->type != type) {
    SORUS_TRY(Val old, heap.Load(array));
    content = ranges.empty() ? e.b.Compute("broadcast", WithSizes(e.b, content, type->shape()))
                             : e.b.Compute("update", With({old->node, content}, RangesOf(ranges)));
  }
  SORUS_CHECK(heap.Store(array, heap.Leaf(content)));
  return heap.Const(None());
}

Result<Val> WriteScattered(Evaluator& e, Val array, const OpDef& scatter, Val value, Val positions, Val axis,
                           ArrayRef<Val> shape) {
  AbstractHeap& heap = e.heap;
  GraphBuilder& b = e.b;
  if (Result<Val> writable = RequireWritable(e, array); !writable.ok() || !*writable) return writable;
  Type type = heap.ArrayType(array);
  Shape merged(llvm::map_range(shape, [](Val size) { return size->node->type->value(); }));
  auto reshape = [&](Node* tensor, ArrayRef<Dim> to) {
    return tensor->type->is_tensor() && tensor->type->shape() == to
               ? tensor
               : b.Compute("reshape", WithSizes(b, tensor, to));
  };
  SORUS_TRY(Val old, heap.Load(array));
  SORUS_TRY(value, heap.Load(value));
  SORUS_TRY(positions, heap.Load(positions));
  Node* after =
      b.Call(scatter, {reshape(old->node, merged), value->node, positions->node, axis->node, b.Int(0)});
  if (!IsSeenByOthers(array)) {
    SORUS_CHECK(heap.Store(array, heap.Leaf(reshape(after, type->shape()))));
    return heap.Const(None());
  }
  auto pick = [&](Node* tensor) {
    return b.Compute("gather", {reshape(tensor, merged), positions->node, axis->node, b.Int(0)});
  };
  // A scatter that accumulates is computed on a copy, and the final values at its positions are stored.
  bool only_stores = &scatter == heap.ops.scatter;
  Node* stored = only_stores ? value->node : pick(after);
  if (only_stores) cast<Apply>(after)->Erase();
  SORUS_CHECK(
      Writer(heap, array).Scattered(array, stored, merged.size() == 1 ? positions->node : nullptr, pick));
  return heap.Const(None());
}

}  // namespace sorus::engine
