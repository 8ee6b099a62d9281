#include "composite/indexing/search.h"

namespace sorus {

Num FlatNonzero(Num x) {
  Num mask = x.As(DType::kBool).Flat();
  return mask(kNonzero, mask.As(DType::kI64).ReduceAll(kReduceSum));
}

SmallVector<Num, 4> Unravel(Num positions, ArrayRef<Num> sizes) {
  SmallVector<Num, 4> indices(sizes.size(), positions);
  for (size_t axis = sizes.size(); axis-- > 1;) {
    indices[axis - 1] = indices[axis](kFloorDivide, sizes[axis]);
    indices[axis] = indices[axis] - (indices[axis - 1] * sizes[axis]);
  }
  return indices;
}

Num FindExtremes(Num x, Num extremes, Num positions, Num none) {
  return positions.Where(x.Is(extremes) | x.IsNan(), none);
}

void AddSearches(Composites& composites) {
  using Arguments = ArrayRef<Node*>;
  TypeTest numeric = [](Type type) { return type->is_numeric(); };
  TypeTest tuple = [](Type type) { return type->is(Compound::kTuple); };
  composites.Overloads("flat_nonzero").Add({numeric}, [](GraphBuilder& b, Arguments x) {
    return FlatNonzero({b, x[0]});
  });
  composites.Overloads("unravel").Add({numeric, tuple}, [](GraphBuilder& b, Arguments x) {
    auto sizes = llvm::map_to_vector(b.Items(x[1]), [&](Node* size) { return Num(b, size); });
    return b.Tuple(llvm::to_vector_of<Node*>(Unravel({b, x[0]}, sizes)));
  });
  composites.Overloads("find_extremes")
      .Add({numeric, numeric, numeric, numeric}, [](GraphBuilder& b, Arguments x) {
        return FindExtremes({b, x[0]}, {b, x[1]}, {b, x[2]}, {b, x[3]});
      });
}

}  // namespace sorus
