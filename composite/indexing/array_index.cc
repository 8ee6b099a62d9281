#include "composite/indexing/array_index.h"

#include "composite/arithmetic/ufunc.h"
#include "composite/indexing/slices.h"
#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<size_t, Type> kTooManyIndices{"too-many-indices", "{0} indices are too many for {1}",
                                             "IndexError"};
constexpr Diag<> kTwoEllipses{"two-ellipses", "an index can have only one ellipsis", "IndexError"};

struct Selection {
  SmallVector<Node*> ranges;  // The operands of `slice`, after the array.
  Shape block;                // What they select.
  Shape shape;                // `block`, with an axis of size 1 for each None.
  bool is_element = false;    // NumPy gives a scalar.
};

Selection Select(GraphBuilder& b, Type x, Node* index) {
  SmallVector<Node*> items = index->type->is(Compound::kTuple) ? b.Items(index) : SmallVector<Node*>{index};
  size_t used =
      llvm::count_if(items, [](Node* item) { return item->type->kind() != Abstract::Kind::kStatic; });

  Selection selection;
  selection.is_element =
      items.size() == x->rank() && llvm::all_of(items, [](Node* item) { return item->type->is_scalar(); });
  AddEllipsis(b, items, used, x);
  size_t axis = 0;
  auto keep = [&](const Bounds& bounds) {
    selection.ranges.append({b.Size(bounds.start), b.Size(bounds.count), b.Size(bounds.step)});
    selection.block.push_back(bounds.count);
    selection.shape.push_back(bounds.count);
    ++axis;
  };
  for (Node* item : items) {
    if (item->type->literal<None>()) {
      selection.shape.push_back(1);
    } else if (item->type->literal<Ellipsis>()) {
      for (size_t i = used; i < x->rank(); ++i) keep({0, x->dim(axis), 1});
    } else if (item->type->is_scalar()) {
      selection.ranges.append({WrapIndexOnAxis({b, item}, x, axis++), b.Const(None()), b.Int(1)});
    } else {
      Bounds bounds = ClampSlice(b, item->type, x->dim(axis));
      keep(bounds);
    }
  }
  // A view is an array, so one axis stays even where integers index them all.
  if (!selection.is_element && selection.block.empty() && x->rank() > 0) {
    selection.ranges.end()[-2] = b.Int(1);
    selection.block.push_back(1);
  }
  return selection;
}

Node* Read(GraphBuilder& b, Node* x, Selection selection) {
  if (!selection.is_element && x->type->rank() == 0) return Num(b, x).WithSizes(kReshape, selection.shape);
  selection.ranges.insert(selection.ranges.begin(), x);
  Node* block = b.Call(kSlice, selection.ranges);
  return selection.shape == selection.block ? block : Num(b, block).WithSizes(kReshape, selection.shape);
}

}  // namespace

bool IsBasicItem(Type type) {
  if (type->is(Compound::kSlice)) return HasPlainBounds(type);
  return (type->is_scalar() && IsInteger(type->dtype())) || type->literal<None>() ||
         type->literal<Ellipsis>();
}

void AddEllipsis(GraphBuilder& b, SmallVectorImpl<Node*>& items, size_t used, Type x) {
  size_t ellipses = llvm::count_if(items, [](Node* item) { return item->type->literal<Ellipsis>(); });
  if (used > x->rank()) throw kTooManyIndices(used, x);
  if (ellipses > 1) throw kTwoEllipses();
  if (!ellipses) items.push_back(b.Const(Ellipsis()));
}

bool IsBasicIndex(Type index) {
  return index->is(Compound::kTuple) ? llvm::all_of(index->items(), IsBasicItem) : IsBasicItem(index);
}

Node* GenerateArrayRead(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!arguments[0]->type->is_tensor() || !IsBasicIndex(arguments[1]->type))
    throw NoOverload("index_array", arguments);
  Selection selection = Select(b, arguments[0]->type, arguments[1]);
  return Read(b, arguments[0], selection);
}

Node* GenerateArrayWrite(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!arguments[0]->type->is_tensor() || !IsBasicIndex(arguments[1]->type) ||
      !arguments[2]->type->is_numeric())
    throw NoOverload("assign_array", arguments);
  Node *x = arguments[0], *value = arguments[2];
  b.Call("core.require_writable", x);
  Selection selection = Select(b, x->type, arguments[1]);
  // A value may have more axes than its target, if the first ones have size 1.
  ArrayRef<Dim> shape = value->type->shape();
  value = ConvertItem(b, value, {x->type->dtype()});
  if (shape.size() > selection.shape.size() && !selection.is_element)
    value = Num(b, value).Reshape(shape.take_back(selection.shape.size()));
  if (selection.shape != selection.block) return b.Call("core.assign", {Read(b, x, selection), value});
  selection.ranges.insert(selection.ranges.begin(), {x, value});
  return b.Call("core.assign", selection.ranges);
}

}  // namespace sorus
