#include "embed/c_api.h"

#include "driver/in_place/in_place.h"
#include "driver/leaves.h"
#include "embed/program.h"
#include "runtime/values/canonical.h"

struct SorusProgram {
  sorus::Program program;
  std::map<std::string, std::string> types;
  std::string error, text;
  std::atomic<bool> is_cancelled = false;
};

struct SorusResults {
  std::vector<sorus::Datum> values;
  std::vector<SorusArray> arrays;
  // The same for a call in place.
  std::vector<sorus::HostValue> leaves;
  std::vector<SorusView> views;
};

namespace sorus {
namespace {

static_assert(SORUS_C128 == static_cast<int>(DType::kC128) && SORUS_F32 == static_cast<int>(DType::kF32));

constexpr Diag<StringRef> kNoValue{"no-value", "inference has found no value called '{0}'"};
constexpr Diag<StringRef, Type, int32_t> kNoAxis{"bad-axis", "'{0}' is {1}, which has no axis {2}",
                                                 "AxisError"};
constexpr Diag<Dim> kUndecided{"no-value", "the sizes that were given do not decide {0}"};
constexpr Diag<StringRef> kBadArray{"wrong-argument", "{0}"};

int Attempt(SorusProgram* self, function_ref<Status()> work) {
  try {
    Status status = work();
    if (!status.ok()) self->error = self->program.Explain(*status.error());
    return !status.ok();
  } catch (const std::bad_alloc&) {
    self->error = "out of memory";
    return 1;
  }
}

Result<Type> TypeOf(const SorusProgram* self, StringRef name) {
  if (const Value* value = self->program.Find(name)) return value->type;
  return kNoValue(name);
}

Result<Dim> DimOf(const SorusProgram* self, StringRef name, int32_t axis) {
  SORUS_TRY(Type type, TypeOf(self, name));
  int64_t rank = type->is_tensor() ? std::ssize(type->shape()) : 0;
  if (axis < -rank || axis >= rank) return kNoAxis(name, type, axis);
  return type->shape()[axis < 0 ? axis + rank : axis];
}

Result<Array> Borrow(const SorusArray& given) {
  if (given.dtype < 0 || given.dtype > SORUS_C128 || given.rank < 0)
    return kBadArray("an argument has no valid dtype or rank");
  HostArray array{static_cast<DType>(given.dtype),
                  const_cast<void*>(given.data),
                  {given.shape, given.shape + given.rank}};
  if (!ByteSize(array.dtype, array.shape)) return kBadArray("an argument has no valid shape");
  return array.Borrow();
}

SorusArray ArrayOf(const Datum& leaf) {
  if (leaf.is_none()) return {.rank = -1};
  return {leaf.data(), leaf.shape().data(), static_cast<int32_t>(leaf.shape().size()),
          static_cast<int32_t>(leaf.dtype())};
}

Status Run(SorusProgram* self, ArrayRef<SorusArray> arrays, SorusResults** out) {
  std::vector<HostValue> leaves;
  for (const SorusArray& array : arrays) {
    SORUS_TRY(leaves.emplace_back(), Borrow(array));
  }
  std::vector<Datum> arguments;
  if (const Module* typed = self->program.typed()) {
    SORUS_TRY(std::vector<NamedValue> nested, Unflatten(*typed->roots[0], leaves));
    llvm::append_range(arguments, llvm::make_second_range(nested));
  }
  Result<Datum> result = self->program.Run(arguments, {.interrupt = &self->is_cancelled});
  self->is_cancelled = false;
  if (!result.ok()) return result.error();
  auto results = std::make_unique<SorusResults>();
  if (!AddLeaves(*result, results->values)) return kUnsupported("returning a string, in the C API");
  for (Datum& leaf : results->values) {
    // The interpreter may give an argument back, whose memory is only lent.
    if (leaf.array() && !leaf.array()->memory().use_count()) leaf = CopyOf(*leaf.array());
    results->arrays.push_back(ArrayOf(leaf));
  }
  *out = results.release();
  return Ok();
}

SorusView ViewOf(HostValue& leaf) {
  if (const auto* array = std::get_if<HostArray>(&leaf))
    return {array->data,
            array->shape.data(),
            array->strides.data(),
            static_cast<int32_t>(array->shape.size()),
            static_cast<int32_t>(array->dtype),
            (array->is_writable ? 0 : SORUS_READ_ONLY) | (array->is_swapped ? SORUS_SWAPPED : 0)};
  auto& number = std::get<Datum>(leaf);
  if (number.is_none()) return {.rank = -1};
  return {.data = number.data(), .dtype = static_cast<int32_t>(number.dtype())};
}

Status Call(SorusProgram* self, ArrayRef<SorusView> views, SorusResults** out) {
  std::vector<HostValue> arguments;
  for (const SorusView& view : views) {
    SORUS_TRY(Array dense, Borrow({view.data, view.shape, view.rank, view.dtype}));
    HostArray array = HostArray::Of(dense);
    if (view.strides) array.strides.assign(view.strides, view.strides + view.rank);
    array.is_writable = !(view.flags & SORUS_READ_ONLY);
    array.is_swapped = view.flags & SORUS_SWAPPED;
    arguments.emplace_back(std::move(array));
  }
  Result<std::vector<HostValue>> leaves = self->program.Call(arguments, {.interrupt = &self->is_cancelled});
  self->is_cancelled = false;
  if (!leaves.ok()) return leaves.error();
  auto results = std::make_unique<SorusResults>();
  results->leaves = std::move(*leaves);
  for (HostValue& leaf : results->leaves) results->views.push_back(ViewOf(leaf));
  *out = results.release();
  return Ok();
}

}  // namespace
}  // namespace sorus

using namespace sorus;

SorusProgram* sorus_create() {
  try {
    return new SorusProgram;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void sorus_destroy(SorusProgram* program) { delete program; }
const char* sorus_error(const SorusProgram* program) { return program->error.c_str(); }

int sorus_load(SorusProgram* program, const char* path, const char* entry) {
  return Attempt(program, [&] {
    program->types.clear();
    return program->program.Load(path, entry);
  });
}

int sorus_load_bytes(SorusProgram* program, const char* name, const void* bytes, int64_t size,
                     const char* entry) {
  StringRef text(static_cast<const char*>(bytes), size);
  return Attempt(program, [&] {
    program->types.clear();
    return program->program.LoadText(name, text, entry);
  });
}

int sorus_set_type(SorusProgram* program, const char* input, const char* type) {
  return Attempt(program, [&] {
    program->types[input] = type;
    return Status(Ok());
  });
}

int sorus_assume(SorusProgram* program, const char* symbol, int64_t low, int64_t high) {
  return Attempt(program, [&] { return program->program.Assume(symbol, {low, high}); });
}

int sorus_infer(SorusProgram* program) {
  return Attempt(program, [&] { return program->program.Infer(program->types); });
}

const char* sorus_report(SorusProgram* program) {
  auto write = [&] {
    program->text = program->program.Json();
    return Status(Ok());
  };
  return Attempt(program, write) ? nullptr : program->text.c_str();
}

const char* sorus_type(SorusProgram* program, const char* value) {
  auto write = [&]() -> Status {
    SORUS_TRY(Type type, TypeOf(program, value));
    program->text = Str(type);
    return Ok();
  };
  return Attempt(program, write) ? nullptr : program->text.c_str();
}

int sorus_rank(SorusProgram* program, const char* value, int32_t* rank) {
  return Attempt(program, [&]() -> Status {
    SORUS_TRY(Type type, TypeOf(program, value));
    if (!type->is_numeric()) return kNoAxis(value, type, 0);
    *rank = type->shape().size();
    return Ok();
  });
}

int sorus_size(SorusProgram* program, const char* value, int32_t axis, const char* const* symbols,
               const int64_t* sizes, int64_t count, int64_t* size) {
  return Attempt(program, [&]() -> Status {
    SORUS_TRY(Dim dim, DimOf(program, value, axis));
    std::map<std::string, int64_t> given;
    for (int64_t i = 0; i < count; ++i) given[symbols[i]] = sizes[i];
    std::optional<int64_t> found = SizeAt(dim, given);
    if (!found) return kUndecided(dim);
    *size = *found;
    return Ok();
  });
}

int sorus_same_size(SorusProgram* program, const char* a, int32_t a_axis, const char* b, int32_t b_axis,
                    int* same) {
  return Attempt(program, [&]() -> Status {
    SORUS_TRY(Dim left, DimOf(program, a, a_axis));
    SORUS_TRY(Dim right, DimOf(program, b, b_axis));
    *same = ProvablyEqual(left, right);
    return Ok();
  });
}

int sorus_compile(SorusProgram* program, int flags) {
  CompileOptions options{(flags & SORUS_INTERPRET) != 0, (flags & SORUS_STRICT_FP) != 0};
  return Attempt(program, [&] { return program->program.Compile(options); });
}

int sorus_run(SorusProgram* program, const SorusArray* arguments, int64_t count, SorusResults** results) {
  *results = nullptr;
  return Attempt(program, [&] { return Run(program, ArrayRef(arguments, count), results); });
}

int sorus_call(SorusProgram* program, const SorusView* arguments, int64_t count, SorusResults** results) {
  *results = nullptr;
  return Attempt(program, [&] { return Call(program, ArrayRef(arguments, count), results); });
}

void sorus_cancel(SorusProgram* program) { program->is_cancelled = true; }

int64_t sorus_result_count(const SorusResults* results) {
  return std::ssize(results->arrays) + std::ssize(results->views);
}

const SorusArray* sorus_result(const SorusResults* results, int64_t index) {
  return index >= 0 && index < std::ssize(results->arrays) ? &results->arrays[index] : nullptr;
}

const SorusView* sorus_result_view(const SorusResults* results, int64_t index) {
  return index >= 0 && index < std::ssize(results->views) ? &results->views[index] : nullptr;
}

void sorus_free_results(SorusResults* results) { delete results; }
