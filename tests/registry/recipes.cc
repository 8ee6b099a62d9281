// The valid operands of each operator, and the shape of its result.
#include <numeric>

#include "llvm/ADT/StringExtras.h"
#include "ops/ops.h"
#include "tests/registry/sample.h"

namespace sorus {
namespace {

bool Any(DType /*t*/) { return true; }
bool NotBool(DType t) { return t != DType::kBool; }
bool NotComplex(DType t) { return !IsComplex(t); }
bool RealNumber(DType t) { return IsInteger(t) || IsFloat(t); }
bool Bits(DType t) { return !IsInexact(t); }
bool FullFloat(DType t) { return IsFloat(t) && !IsHalf(t); }

bool Doubles(DType t) { return PartOf(t) == DType::kF64; }

Extents Join(std::initializer_list<ArrayRef<int64_t>> parts) {
  Extents all;
  for (ArrayRef<int64_t> part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}
ArrayRef<int64_t> Part(const Extents& shape, size_t first, size_t end = SIZE_MAX) {
  return ArrayRef(shape.data(), shape.size()).take_front(end).drop_front(first);
}
ArrayRef<int64_t> All(const Extents& shape) { return Part(shape, 0); }

Extents BroadcastTogether(Extents a, Extents b) {
  if (a.size() < b.size()) a.swap(b);
  for (auto [x, y] : llvm::zip(llvm::reverse(a), llvm::reverse(b))) x = x == 1 ? y : x;
  return a;
}

Extents Shuffled(Sampler& s, Extents items) {
  for (size_t i = 1; i < items.size(); ++i) std::swap(items[i], items[s.Between(0, i)]);
  return items;
}
Extents ShuffledAxes(Sampler& s, size_t rank) {
  Extents axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return Shuffled(s, axes);
}

/// Specials matter to a sum, unless they make it depend on its order.
void LimitForSums(Sampler& s) { s.Limit(IsComplex(s.sample.dtype) ? Numbers::kSmooth : Numbers::kSpecial); }

/// The first sample has every combination of special numbers.
template <size_t Arity>
void Elementwise(Sampler& s) {
  Extents whole = s.AnyShape();
  for (size_t i = 0; i < Arity; ++i) {
    if (s.number == 0 && s.numbers != Numbers::kSmooth) {
      s.sample.shape.push_back(s.AddSpecials(Arity - i));
    } else {
      Extents own = Arity == 1 || s.OneIn(2) ? whole : s.Narrowed(whole);
      s.AddData(own);
      s.sample.shape = BroadcastTogether(s.sample.shape, own);
    }
  }
}

void Select(Sampler& s) {
  Extents whole = s.AnyShape();
  for (DType dtype : {DType::kBool, s.sample.dtype, s.sample.dtype}) {
    Extents own = s.Narrowed(whole);
    s.AddData(own, dtype);
    s.sample.shape = BroadcastTogether(s.sample.shape, own);
  }
}

DType AnyDType(Sampler& s) { return kAllDTypes[s.Between(0, std::size(kAllDTypes) - 1)]; }

void Cast(Sampler& s) {
  if (s.numbers != Numbers::kSmooth && s.OneIn(2)) {
    s.sample.shape = {s.AddSpecials(1)};
  } else {
    s.AddData(s.sample.shape = s.AnyShape());
  }
  s.AddConstant(Str(ShortName(AnyDType(s))));
}

void Bitcast(Sampler& s) {
  DType to = DType::kBool;
  while (to == DType::kBool) to = AnyDType(s);
  int64_t from_bytes = ByteSize(s.sample.dtype), to_bytes = ByteSize(to);
  Extents shape = s.sample.shape = s.AnyShape();
  if (from_bytes < to_bytes) shape.push_back(to_bytes / from_bytes);
  if (from_bytes > to_bytes) s.sample.shape.push_back(from_bytes / to_bytes);
  s.AddData(shape, s.sample.dtype, true);
  s.AddConstant(Str(ShortName(to)));
}

void Reduce(Sampler& s) {
  LimitForSums(s);
  Extents shape = s.AnyShape(), axes = ShuffledAxes(s, shape.size());
  axes.resize(s.Between(s.OneIn(8) || axes.empty() ? 0 : 1, axes.size()));
  s.AddData(shape);
  for (int64_t axis : axes) s.AddAxis(axis, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis))) s.sample.shape.push_back(shape[axis]);
}

void AlongAxis(Sampler& s) {
  s.AddData(s.sample.shape = s.AnyShape(1));
  s.AddAxis(s.Between(0, s.sample.shape.size() - 1), s.sample.shape.size());
}

template <bool Writes>
void Picks(Sampler& s) {
  Extents x = s.AnyShape(1), own = s.AnyShape(0, x.size() == 1 ? 2 : 1);
  int64_t axis = s.Between(0, x.size() - 1), batch = s.Between(0, axis);
  if (x[axis] == 0) own.push_back(0);
  Extents picked = Join({Part(x, 0, axis), All(own), Part(x, axis + 1)});
  s.AddData(x);
  if (Writes) s.AddData(s.Narrowed(picked));
  s.AddIndices(Join({Part(x, 0, batch), All(own)}), x[axis]);
  s.AddAxis(axis, x.size());
  s.AddInt(batch);
  s.sample.shape = Writes ? x : picked;
}

template <bool Writes>
void Block(Sampler& s) {
  Extents x = s.AnyShape(Writes ? 0 : 1), block;
  s.AddData(x, s.sample.dtype, true);
  for (int64_t length : x) {
    int64_t step = s.OneIn(2) ? 1 : s.Between(1, 3) * (s.OneIn(2) ? 1 : -1),
            start = length ? s.Between(0, length - 1) : 0;
    if (s.OneIn(2)) start = step > 0 || length == 0 ? 0 : length - 1;
    int64_t most = length ? ((step > 0 ? length - 1 - start : start) / std::abs(step)) + 1 : 0;
    s.AddSizes(start);
    length&& s.OneIn(4) ? s.AddConstant("None")
                        : s.AddSizes(block.emplace_back(s.OneIn(2) ? most : s.Between(0, most)));
    s.AddSizes(step);
  }
  if (Writes) {
    s.AddData(s.Narrowed(block));
    std::rotate(s.sample.operands.begin() + 1, s.sample.operands.end() - 1, s.sample.operands.end());
  }
  s.sample.shape = Writes ? x : block;
}

/// Half of the views have elements that coincide.
template <bool Writes>
void AnyView(Sampler& s) {
  Extents shape = s.AnyShape(), strides(shape.size());
  bool overlaps = s.OneIn(2);
  int64_t offset = s.Between(0, 2), span = 1;
  for (auto [size, stride] : llvm::reverse(llvm::zip_equal(shape, strides))) {
    stride = overlaps ? s.Between(0, 3) : span + s.Between(0, 1);
    int64_t reach = std::max<int64_t>(size - 1, 0) * stride;
    span += reach;
    if (s.OneIn(3)) stride = -stride, offset += reach;
  }
  Extents x{span + 2};
  s.AddData(x);
  if (Writes) s.AddData(s.Narrowed(shape));
  s.AddSizes(offset);
  for (auto [size, stride] : llvm::zip(shape, strides)) s.AddSizes({size, stride});
  s.sample.shape = Writes ? x : shape;
}

void WriteAt(Sampler& s) {
  Extents picked = s.AnyShape(0, 2);
  s.AddData(s.sample.shape = {s.Length() + 1});
  s.AddData(s.Narrowed(picked));
  s.AddIndices(picked, s.sample.shape[0]);
}

void BroadcastTo(Sampler& s) {
  s.AddData(s.Narrowed(s.sample.shape = s.AnyShape()));
  s.AddSizes(All(s.sample.shape));
}

void Concat(Sampler& s) {
  Extents shape = s.sample.shape = s.AnyShape(1);
  int64_t axis = s.Between(0, shape.size() - 1);
  s.sample.shape[axis] = 0;
  for (int64_t count = s.Between(1, 3); count > 0; --count, shape[axis] = s.Length()) {
    s.AddData(shape);
    s.sample.shape[axis] += shape[axis];
  }
  s.AddAxis(axis, shape.size());
}

void Stack(Sampler& s) {
  s.sample.shape = {s.Between(1, 4)};
  for (int64_t i = 0; i < s.sample.shape[0]; ++i) s.AddData({});
}

void Iota(Sampler& s) { s.AddSizes(s.sample.shape.emplace_back(s.Length())); }

void Matmul(Sampler& s) {
  LimitForSums(s);
  Extents batch(s.Between(0, 2));
  for (int64_t& size : batch) size = s.Between(s.OneIn(4) ? 0 : 1, 3);
  Extents a = s.Narrowed(batch), b = s.Narrowed(batch);
  int64_t rows = s.Length(), depth = s.Length(), columns = s.Length();
  s.AddData(Join({All(a), {rows, depth}}));
  s.AddData(Join({All(b), {depth, columns}}));
  if (s.OneIn(2)) s.AddInt(s.Between(1, 3));
  s.sample.shape = Join({All(BroadcastTogether(a, b)), {rows, columns}});
}

/// Both shapes are products of the same factors, in any order and grouping.
void Reshape(Sampler& s) {
  Extents factors = s.AnyShape();
  auto grouped = [&] {
    Extents shape(s.OneIn(4), 1);
    for (int64_t factor : Shuffled(s, factors))
      (shape.empty() || s.OneIn(2) ? shape.emplace_back(1) : shape.back()) *= factor;
    return shape;
  };
  s.AddData(grouped(), s.sample.dtype, s.sample.op == &kAlias);
  s.AddSizes(All(s.sample.shape = grouped()));
}

void Transpose(Sampler& s) {
  Extents shape = s.AnyShape();
  s.AddData(shape);
  for (int64_t axis : ShuffledAxes(s, shape.size())) {
    s.AddAxis(axis, shape.size());
    s.sample.shape.push_back(shape[axis]);
  }
}

void Nonzero(Sampler& s) {
  int64_t length = s.OneIn(2) ? s.Length() : 1000;
  std::span<uint8_t> mask = s.AddData({length}).array()->elements<uint8_t>();
  if (s.OneIn(2)) std::ranges::generate(mask, [&] { return s.OneIn(40); });
  s.AddSizes(s.sample.shape.emplace_back(s.OneIn(2) ? llvm::count(mask, 1) : s.Length()));
}

template <bool Adjoint>
void Windows(Sampler& s) {
  Extents x = s.AnyShape(1);
  int64_t axis = s.Between(0, x.size() - 1), size = s.Between(0, 4), dilation = s.Between(1, 3);
  int64_t count = x[axis], step = s.Between(1, 3);
  x[axis] = (size && count ? ((size - 1) * dilation) + ((count - 1) * step) + 1 : 0) + s.Between(0, 2);
  Extents windows = Join({Part(x, 0, axis), {size, count}, Part(x, axis + 1)});
  s.AddData(Adjoint ? windows : x);
  s.AddAxis(axis, x.size());
  Adjoint ? s.AddSizes({x[axis], dilation, step}) : s.AddSizes({size, dilation, count, step});
  s.sample.shape = Adjoint ? x : windows;
}

void ScanAffine(Sampler& s) {
  s.Limit(Numbers::kSmooth);
  s.AddData(s.sample.shape = s.AnyShape(1));
  s.AddData(s.sample.shape);
  s.AddAxis(s.Between(0, s.sample.shape.size() - 1), s.sample.shape.size());
}

void Fft(Sampler& s) {
  s.Limit(Numbers::kSmooth);
  s.AddData(s.sample.shape = s.AnyShape(1));
  s.AddInt(s.OneIn(2) ? 1 : -1);
  Extents axes = ShuffledAxes(s, s.sample.shape.size());
  for (int64_t axis : Part(axes, 0, s.Between(1, axes.size()))) s.AddAxis(axis, axes.size());
}

void Rows(Sampler& s) { s.AddData(s.sample.shape = s.AnyShape(1)); }

void Searchsorted(Sampler& s) {
  Extents shape = s.AnyShape(1);
  Datum unsorted = s.AddData(shape), sorted = *Array::Allocate(s.sample.dtype, shape);
  (void)kSort.eval(sorted, unsorted);
  s.sample.operands.back().value = sorted;
  shape.back() = s.Length();
  s.AddData(s.sample.shape = shape);
  s.AddInt(s.Between(0, 1));
}

/// Adds a stack of matrices, and starts the result's shape with that of the stack. Their diagonals are large
/// and apart, so that no factorisation is near to a failure, a tie or another choice of signs.
void AddMatrices(Sampler& s, int64_t rows, int64_t columns) {
  s.Limit(Numbers::kSmooth);
  s.sample.shape = Extents(s.Between(0, 1), s.Between(0, 3));
  Datum& stack = s.AddData(Join({All(s.sample.shape), {rows, columns}}));
  auto* parts = static_cast<char*>(stack.data());
  for (int64_t at = 0; Doubles(stack.dtype()) && at < stack.array()->size(); ++at)
    if (int64_t row = at / columns % rows; row == at % columns)
      *reinterpret_cast<double*>(parts + (at * ByteSize(stack.dtype()))) += 6 * (row + 1);
}

void Factorisation(Sampler& s) {
  StringRef name = s.sample.op->name;
  int64_t m = s.Between(s.OneIn(8) ? 0 : 1, 4), n = name == "qr" || name == "svd" ? s.Between(1, 4) : m;
  int64_t vectors = s.Between(0, name == "qr" || name == "svd" ? 2 : 1), k = s.Between(0, 3);
  AddMatrices(s, m, n);
  Extents item;
  if (name == "solve") item = {m, k}, s.AddData(Join({All(s.Narrowed(s.sample.shape)), All(item)}));
  if (name == "slogdet") item = {2};
  if (name == "cholesky" || name == "adjugate") item = {m, m};
  if (name == "qr") item = vectors ? Extents{m + n, vectors == 2 ? m : std::min(m, n)} : Extents{n + 1, m};
  if (name == "svd") item = {vectors ? 1 + m + n : 1, vectors == 2 ? std::max(m, n) : std::min(m, n)};
  if (name.starts_with("eig")) item = {vectors ? 1 + m : 1, m};
  if (name == "qr" || name == "svd" || name.starts_with("eig")) s.AddInt(vectors);
  if (name == "eigh") s.AddInt(s.Between(0, 1));
  llvm::append_range(s.sample.shape, item);
}

/// Leaves only the sign of a zero free.
constexpr double kEitherZero = 1e-9;
/// Ours and the C library's errors together.
constexpr double kMath = 5;
constexpr double kSum = 40;

const Recipe kRecipes[] = {
    {"negative", NotBool, Elementwise<1>},
    {"abs", RealNumber, Elementwise<1>},
    {"invert", Bits, Elementwise<1>},
    {"floor ceil trunc rint sqrt", IsFloat, Elementwise<1>},
    {"exp expm1 log log1p log2 log10 erf sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh",
     IsFloat, Elementwise<1>, kMath},
    {"real imag", IsComplex, Elementwise<1>},
    {"add equal not_equal", Any, Elementwise<2>},
    {"multiply", Any,
     [](Sampler& s) { Elementwise<2>(s), s.sample.ulps = IsComplex(s.sample.dtype) ? 2 : 0; }},
    {"subtract", NotBool, Elementwise<2>},
    {"divide", [](DType t) { return IsFloat(t) || t == DType::kI64; }, Elementwise<2>},
    {"copysign", IsFloat, Elementwise<2>},
    {"floor_divide remainder fmod", RealNumber, Elementwise<2>},
    {"power", RealNumber, Elementwise<2>, kMath},
    {"hypot atan2", IsFloat, Elementwise<2>, kMath},
    {"minimum maximum less less_equal", NotComplex, Elementwise<2>},
    {"and or xor", Bits, Elementwise<2>},
    {"left_shift right_shift", IsInteger, Elementwise<2>},
    {"make_complex", FullFloat, Elementwise<2>},
    {"select", Any, Select},
    {"cast", Any, Cast},
    {"bitcast", Any, Bitcast},
    {"reduce_sum reduce_prod", Any, Reduce, kSum},
    {"reduce_min reduce_max", NotComplex, Reduce, kEitherZero},
    {"scan_sum scan_prod", Any, [](Sampler& s) { LimitForSums(s), AlongAxis(s); }, kSum},
    {"scan_min scan_max", NotComplex, AlongAxis},
    {"scan_affine", Any, ScanAffine, 10 * kSum},
    {"fft", IsComplex, Fft, 10 * kSum},
    {"sort", NotComplex, Rows, kEitherZero},
    {"argsort", NotComplex, Rows},
    {"searchsorted", NotComplex, Searchsorted},
    {"solve det adjugate slogdet cholesky qr eigh eig svd", Doubles, Factorisation},
    {"gather", Any, Picks<false>},
    {"scatter scatter_add", Any, Picks<true>},
    {"scatter_multiply", Any, [](Sampler& s) { LimitForSums(s), Picks<true>(s); }, kSum},
    {"scatter_min scatter_max", NotComplex, Picks<true>},
    {"slice", Any, Block<false>},
    {"update write", Any, Block<true>},
    {"strided", Any, AnyView<false>},
    {"update_strided write_strided", Any, AnyView<true>},
    {"write_at", Any, WriteAt},
    {"private", Any, [](Sampler& s) { s.AddData(s.sample.shape = s.AnyShape(), s.sample.dtype, true); }},
    {"byteswap", Any, Elementwise<1>},
    {"broadcast", Any, BroadcastTo},
    {"concat", Any, Concat},
    {"stack", Any, Stack},
    {"iota", Any, Iota},
    {"matmul", Any, Matmul, kSum},
    {"reshape alias", Any, Reshape},
    {"transpose", Any, Transpose},
    {"nonzero", [](DType t) { return t == DType::kBool; }, Nonzero},
    {"windows", Any, Windows<false>},
    {"overlap_add", Any, Windows<true>},
};

}  // namespace

const Recipe* FindRecipe(const OpDef& op) {
  const Recipe* found = llvm::find_if(kRecipes, [&](const Recipe& recipe) {
    return llvm::is_contained(llvm::split(recipe.operators, ' '), op.name);
  });
  return found == std::end(kRecipes) ? nullptr : found;
}

}  // namespace sorus
