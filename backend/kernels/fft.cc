// The Fourier transform, on FFTW. That library is under the GPL, and no other file uses it.
#include <fftw3.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <tuple>

#include "backend/kernels/kernels.h"
#include "backend/kernels/tasks.h"
#include "runtime/fork.h"

// FFTW asserts that each allocation succeeds, and its own handlers end the process.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::visibility("hidden")]] void fftw_assertion_failed(const char* /*what*/, int /*line*/,
                                                         const char* /*file*/) {
  throw std::bad_alloc();
}
[[gnu::visibility("hidden")]] void fftwf_assertion_failed(const char* /*what*/, int /*line*/,
                                                          const char* /*file*/) {
  throw std::bad_alloc();
}
}
// NOLINTEND(readability-identifier-naming)

namespace sorus {
namespace {

/// Contiguous lines that start `distance` apart, on multiples of 16 bytes, and are transformed into other
/// memory.
struct Lines {
  int64_t length, count, distance;
  int sign;

  friend auto operator<=>(const Lines&, const Lines&) = default;
};

template <typename T>
constexpr auto kLibrary = std::make_tuple(fftw_plan_guru64_dft, fftw_execute_dft, fftw_destroy_plan);
template <>
constexpr auto kLibrary<float> =
    std::make_tuple(fftwf_plan_guru64_dft, fftwf_execute_dft, fftwf_destroy_plan);

/// Plans are estimated, not measured, so the same lines always get the same plan and the same rounding.
template <typename T>
class Plan {
 public:
  /// Plans may run on many threads at once, but only one thread may make or destroy any.
  static std::shared_ptr<const Plan> For(const Lines& lines) {
    constexpr size_t kMostPlans = 256;
    ForkGuard guard;
    static auto& plans = *new std::map<Lines, std::shared_ptr<const Plan>>;
    std::scoped_lock lock(Planner());
    if (plans.size() >= kMostPlans && !plans.contains(lines)) plans.clear();
    std::shared_ptr<const Plan>& plan = plans[lines];
    if (!plan) plan = std::make_shared<Plan>(lines);
    return plan;
  }

  explicit Plan(const Lines& lines) {
    // An estimate never touches the arrays. It notes only their alignment, and that they differ.
    alignas(64) static Element from[1], to[1];
    fftw_iodim64 along{lines.length, 1, 1}, across{lines.count, lines.distance, lines.distance};
    plan_ = std::get<0>(kLibrary<T>)(1, &along, 1, &across, from, to, lines.sign, FFTW_ESTIMATE);
  }
  Plan(const Plan&) = delete;
  ~Plan() {
    ForkGuard guard;
    std::scoped_lock lock(Planner());
    std::get<2>(kLibrary<T>)(plan_);
  }

  /// Sets `exhausted` if there is not enough memory.
  void Run(Complex<T>* from, Complex<T>* to, std::atomic<bool>& exhausted) const {
    try {
      std::get<1>(kLibrary<T>)(plan_, reinterpret_cast<Element*>(from), reinterpret_cast<Element*>(to));
    } catch (const std::bad_alloc&) {
      exhausted = true;
    }
  }

 private:
  using Element = T[2];
  static std::recursive_mutex& Planner() {
    static std::recursive_mutex mutex;
    return mutex;
  }

  std::conditional_t<std::same_as<T, float>, fftwf_plan, fftw_plan> plan_;
};

/// Transforms the middle axis of a dense [outer, length, inner]. The two memories may be the same. Only sizes
/// decide how the lines are grouped.
template <typename T>
int32_t TransformAxis(SorusCall* call, Complex<T>* from, Complex<T>* to, int64_t outer, int64_t length,
                      int64_t inner, int sign) {
  // FFTW's estimates are poor for strided lines, so those are copied. The gap keeps them in different cache
  // sets.
  bool direct = inner == 1 && from != to && length * sizeof *to % 16 == 0 &&
                (reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to)) % 16 == 0;
  int64_t distance = direct ? length : length + (length % 2) + (length < 32 ? 0 : 4);
  int64_t step = inner == 1 ? length : 1, lines = inner == 1 ? outer : inner, slabs = inner == 1 ? 1 : outer;
  int64_t width = std::min(lines, std::max<int64_t>(1024 / length, inner == 1 ? 1 : 64 / sizeof *to));
  int64_t groups = CeilDivide(lines, width);
  auto plan = [&](int64_t count) { return Plan<T>::For({length, count, distance, sign}); };
  std::shared_ptr whole = plan(width), last = plan(lines - ((groups - 1) * width));
  int64_t scratch_bytes = direct ? 0 : 2 * width * distance * sizeof *to;
  std::atomic<bool> exhausted = false;
  auto transform = [&](int64_t index, void* scratch) {
    int64_t first = index % groups * width, count = std::min(width, lines - first);
    int64_t offset = (index / groups * length * inner) + (first * step);
    const Plan<T>& own = count == width ? *whole : *last;
    Complex<T>*source = from + offset, *target = to + offset;
    if (direct) return own.Run(source, target, exhausted);
    auto *before = static_cast<Complex<T>*>(scratch), *after = before + (width * distance);
    auto each = [=](auto move) {
      for (int64_t j = 0; inner == 1 && j < count; ++j)
        for (int64_t k = 0; k < length; ++k) move((j * distance) + k, (j * length) + k);
      for (int64_t k = 0; inner != 1 && k < length; ++k)
        for (int64_t j = 0; j < count; ++j) move((j * distance) + k, (k * inner) + j);
    };
    each([=](int64_t packed, int64_t placed) { before[packed] = source[placed]; });
    own.Run(before, after, exhausted);
    each([=](int64_t packed, int64_t placed) { target[placed] = after[packed]; });
  };
  return ForEachPart(call, slabs * groups, 2. * width * length, scratch_bytes, transform) || exhausted;
}

template <typename T>
int32_t Transform(SorusCall* call, const SorusTensor* tensors, int64_t count) {
  const SorusTensor &out = tensors[0], &z = tensors[1];
  auto *from = static_cast<Complex<T>*>(z.data), *to = static_cast<Complex<T>*>(out.data);
  int64_t size = Stack(out, out.rank).size();
  if (size == 0) return 0;
  bool dense = true;
  for (int axis = 0; axis < z.rank; ++axis)
    dense &= z.shape[axis] == 1 || z.strides[axis] == out.strides[axis];
  if (!dense) {
    int64_t length = z.shape[z.rank - 1];
    ForEachPart(call, size / length, length, 0, [&](int64_t index, void*) {
      Row<Complex<T>> row(z, index);
      for (int64_t i = 0; i < length; ++i) to[(index * length) + i] = row[i];
    });
    from = to;
  }
  // The last axis goes first, since it can be transformed without a copy only from the operand.
  for (int axis = z.rank - 1; axis >= 0; --axis) {
    auto names_it = [&](const SorusTensor& given) { return (IntOf(given) + z.rank) % z.rank == axis; };
    if (z.shape[axis] == 1 || std::none_of(tensors + 3, tensors + count, names_it)) continue;
    int64_t outer = Stack(z, axis).size(), length = z.shape[axis];
    if (TransformAxis(call, from, to, outer, length, size / outer / length, IntOf(tensors[2]))) return 1;
    from = to;
  }
  if (from != to) std::copy_n(from, size, to);
  return 0;
}

}  // namespace

int32_t sorus_fft(SorusCall* call, const SorusTensor* tensors, int64_t count) {
  return (DTypeOf(tensors[0]) == DType::kC64 ? Transform<float> : Transform<double>)(call, tensors, count);
}

}  // namespace sorus
