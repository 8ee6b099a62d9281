#include "backend/kernels/factorisations/lapack.h"

#include <atomic>
#include <climits>
#include <new>
#include <utility>

#include "backend/kernels/factorisations/blis_memory.h"
#include "backend/kernels/matrix.h"

namespace {
thread_local constinit sorus::lapack::Session* session = nullptr;
/// Spares short sessions the thread-local lookup of `session`, which adds a tenth on small matrices.
constinit std::atomic<int> long_sessions = 0;
}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Routine = void();
Routine dsyevd_, zheevd_, dgeev_, zgeev_, dgesdd_, zgesdd_;

/// LAPACK's own handler ends the process, and a NaN can reach it. The routine still reports the failure.
[[gnu::visibility("hidden")]] void xerbla_(const char* /*name*/, const int* /*argument*/, size_t /*length*/) {
}

/// Compares two letters, whatever their case. Nearly every routine of LAPACK and BLAS starts by reading its
/// options with this, which makes it the place to poll.
[[gnu::visibility("hidden")]] int lsame_(const char* a, const char* b, size_t /*a_length*/,
                                         size_t /*b_length*/) {
  constexpr char kLowerCase = 0x20;
  if ((*a | kLowerCase) != (*b | kLowerCase)) return 0;
  if (long_sessions.load(std::memory_order_relaxed) > 0 && session) session->Poll();
  return 1;
}

/// All that these routines need of Fortran's run-time library. They always make room for both strings.
[[gnu::visibility("hidden")]] void _gfortran_concat_string(size_t /*room*/, char* to, size_t first_length,
                                                           const char* first, size_t length,
                                                           const char* second) {
  std::copy_n(second, length, std::copy_n(first, first_length, to));
}
}
// NOLINTEND(readability-identifier-naming)

namespace sorus::lapack {
namespace {

/// Fortran takes every argument by address, then the status, then the length of each string.
template <typename... Arguments>
bool Invoke(Routine* routine, Arguments... arguments) {
  auto address = []<typename A>(A& argument) -> void* {
    static_assert(std::is_pointer_v<A> || std::is_same_v<A, int> || std::is_same_v<A, char>);
    if constexpr (std::is_pointer_v<A>) return argument;
    return &argument;
  };
  ReserveForBlis();
  int status = 0;
  using Signature = void(decltype(address(arguments))..., int*, size_t, size_t);
  reinterpret_cast<Signature*>(routine)(address(arguments)..., &status, 1, 1);
  return status == 0;
}

/// Working memory. A routine that is given the length -1 only writes the length that it wants.
template <typename T>
struct Work {
  void Grant() {
    if (std::real(items[0]) > INT_MAX || std::real(items[0]) < 0) throw std::bad_alloc();
    length = std::max(static_cast<int>(std::real(items[0])), 1);
    items.resize(length);
  }
  T* data() { return items.data(); }

  std::vector<T> items = std::vector<T>(1);
  int length = -1;
};

/// Runs a routine once to ask for its working memory, and once to work.
template <typename Run, typename... T>
bool WithWork(Run run, Work<T>&... work) {
  run();
  (work.Grant(), ...);
  return run();
}

}  // namespace

Session::Session(Call& call, bool is_covered, bool is_long)
    : call_(call), is_long_(is_long), outer_(std::exchange(session, this)) {
  if (!is_covered) guard_.emplace();
  if (is_long) ++long_sessions;
}

Session::~Session() {
  session = outer_;
  if (is_long_) --long_sessions;
}

void Session::Poll() {
  if (call_.ShouldStop()) throw Stopped();
  if (guard_ && ForkGuard::IsAwaited()) ForkWindow window;
}

template <typename T>
bool Routines<T>::Eigh(Columns<T>& a, bool vectors, bool upper, std::vector<double>& values) {
  // The working memory holds two matrices, and LAPACK counts it in 32 bits.
  if (vectors && a.items.size() > INT_MAX / 3) throw std::bad_alloc();
  values.resize(a.rows);
  Work<T> work;
  Work<double> reals;
  Work<int> ints;
  auto call = [&](Routine* routine, auto... more) {
    return Invoke(routine, vectors ? 'V' : 'N', upper ? 'U' : 'L', a.rows, a.data(), a.stride(),
                  values.data(), work.data(), work.length, more..., ints.data(), ints.length);
  };
  return WithWork([&] { return kIsReal<T> ? call(dsyevd_) : call(zheevd_, reals.data(), reals.length); },
                  work, reals, ints);
}

template <typename T>
bool Routines<T>::Eig(Columns<T>& a, std::vector<Z>& values, Columns<Z>& vectors) {
  int n = a.rows;
  values.resize(n);
  Work<T> work;
  std::vector<double> reals(2 * n);
  auto call = [&](Routine* routine, auto... rest) {
    return Invoke(routine, 'N', vectors.columns ? 'V' : 'N', n, a.data(), a.stride(), rest...);
  };
  if constexpr (kIsReal<T>) {
    Columns<double> parts(n, vectors.columns);
    double *re = reals.data(), *im = re + n;
    auto run = [&] {
      return call(dgeev_, re, im, re, 1, parts.data(), a.stride(), work.data(), work.length);
    };
    if (!WithWork(run, work)) return false;
    // Of a conjugate pair of vectors, the first column holds the real parts and the second the imaginary.
    for (int j = 0; j < n; ++j) {
      values[j] = {re[j], im[j]};
      for (int i = 0; vectors.columns && i < n; ++i)
        vectors(i, j) =
            im[j] < 0 ? std::conj(vectors(i, j - 1)) : Z(parts(i, j), im[j] > 0 ? parts(i, j + 1) : 0);
    }
    return true;
  } else {
    auto run = [&] {
      return call(zgeev_, values.data(), values.data(), 1, vectors.data(), a.stride(), work.data(),
                  work.length, reals.data());
    };
    return WithWork(run, work);
  }
}

template <typename T>
bool Routines<T>::Svd(Columns<T>& a, char job, std::vector<double>& values, Columns<T>& u, Columns<T>& vh) {
  auto [k, most] = std::minmax<int64_t>({a.rows, a.columns});
  if (job != 'N' && k * k > INT_MAX / 8) throw std::bad_alloc();
  values.resize(k);
  if (k == 0) {
    for (int i = 0; i < u.columns; ++i) u(i, i) = 1;
    for (int i = 0; i < vh.rows; ++i) vh(i, i) = 1;
    return true;
  }
  Work<T> work;
  std::vector<int> ints(8 * k);
  std::vector<double> reals(kIsReal<T>   ? 0
                            : job == 'N' ? 7 * k
                                         : k * std::max((5 * k) + 7, (2 * (most + k)) + 1));
  auto call = [&](Routine* routine, auto... more) {
    return Invoke(routine, job, a.rows, a.columns, a.data(), a.stride(), values.data(), u.data(), u.stride(),
                  vh.data(), vh.stride(), work.data(), work.length, more..., ints.data());
  };
  return WithWork([&] { return kIsReal<T> ? call(dgesdd_) : call(zgesdd_, reals.data()); }, work);
}

template struct Routines<double>;
template struct Routines<Z>;

}  // namespace sorus::lapack
