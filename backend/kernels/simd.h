// Loops over vectors are written once, as SORUS_INLINE templates, and compiled for each instruction set:
// `Avx2::Compiled<Loop<Avx2>>` is a function that Loop, and all that it calls, is inlined into.
#pragma once

#include <cstring>
#include <span>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "backend/kernels/matrix.h"

#define SORUS_INLINE [[gnu::always_inline]] static inline

namespace sorus {

/// An instruction set has vectors of kBytes, and registers for 6 rows of kWidth vectors and a few more.
/// LoadFirst and StoreFirst touch only the first `words` of 4 bytes.
struct Portable {
  static constexpr int kBytes = 16, kWidth = 2;

  template <auto Loop, typename Result, typename... Arguments>
  static Result Compiled(Arguments... arguments) {
    return Loop(arguments...);
  }
  static void LoadFirst(void* vector, const void* from, int words) {
    std::memcpy(std::memset(vector, 0, kBytes), from, 4 * words);
  }
  static void StoreFirst(void* to, const void* vector, int words) { std::memcpy(to, vector, 4 * words); }
};

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)
struct Avx2 {
  static constexpr int kBytes = 32, kWidth = 2;

  template <auto Loop, typename Result, typename... Arguments>
  [[gnu::target("avx2,fma")]] static Result Compiled(Arguments... arguments) {
    return Loop(arguments...);
  }
  [[gnu::target("avx2")]] static __m256i Mask(int words) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
  [[gnu::target("avx2")]] static void LoadFirst(void* vector, const void* from, int words) {
    _mm256_storeu_ps(static_cast<float*>(vector),
                     _mm256_maskload_ps(static_cast<const float*>(from), Mask(words)));
  }
  /// Plain stores of halves, since AMD's masked ones are slow.
  [[gnu::target("avx2")]] static void StoreFirst(void* to, const void* vector, int words) {
    auto* at = static_cast<float*>(to);
    __m256 all = _mm256_loadu_ps(static_cast<const float*>(vector));
    if (words == 8) return _mm256_storeu_ps(at, all);
    __m128 rest = _mm256_castps256_ps128(all);
    if (words & 4) _mm_storeu_ps(at, rest), rest = _mm256_extractf128_ps(all, 1), at += 4;
    if (words & 2) _mm_storeu_si64(at, _mm_castps_si128(rest)), rest = _mm_movehl_ps(rest, rest), at += 2;
    if (words & 1) _mm_store_ss(at, rest);
  }
};

struct Avx512 {
  static constexpr int kBytes = 64, kWidth = 4;

  template <auto Loop, typename Result, typename... Arguments>
  [[gnu::target("avx512f,fma")]] static Result Compiled(Arguments... arguments) {
    return Loop(arguments...);
  }
  [[gnu::target("avx512f")]] static void LoadFirst(void* vector, const void* from, int words) {
    _mm512_storeu_ps(vector, _mm512_maskz_loadu_ps((1 << words) - 1, from));
  }
  [[gnu::target("avx512f")]] static void StoreFirst(void* to, const void* vector, int words) {
    _mm512_mask_storeu_ps(to, (1 << words) - 1, _mm512_loadu_ps(vector));
  }
};
// NOLINTEND(portability-simd-intrinsics)
#endif

/// `Loops<T, Set>::kTable` for each instruction set that this machine can run, fastest first.
template <typename Table, template <typename, typename> typename Loops, typename T>
std::span<const Table> ForThisMachine() {
#ifdef __x86_64__
  static constexpr Table kAll[] = {Loops<T, Avx512>::kTable, Loops<T, Avx2>::kTable,
                                   Loops<T, Portable>::kTable};
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return std::span(kAll).subspan(__builtin_cpu_supports("avx512f") ? 0 : avx2 ? 1 : 2);
#else
  return {&Loops<T, Portable>::kTable, 1};
#endif
}

/// Vectors of kCount elements. A complex element takes two lanes.
template <typename T, typename Set>
struct Simd {
  using Real = RealOf<T>;
  using Vector [[gnu::vector_size(Set::kBytes)]] = Real;
  static constexpr int kParts = kIsReal<T> ? 1 : 2;
  static constexpr int64_t kLanes = Set::kBytes / sizeof(Real), kCount = kLanes / kParts;

  SORUS_INLINE Vector Load(const T* from) {
    Vector x;
    std::memcpy(&x, from, sizeof x);
    return x;
  }
  SORUS_INLINE void Store(T* to, Vector x) { std::memcpy(static_cast<void*>(to), &x, sizeof x); }

  /// Only `count` elements, from 0 to kCount. The others are 0.
  SORUS_INLINE Vector Load(const T* from, int64_t count) {
    Vector x;
    Set::LoadFirst(&x, from, count * (sizeof(T) / 4));
    return x;
  }
  SORUS_INLINE void Store(T* to, Vector x, int64_t count) {
    Set::StoreFirst(to, &x, count * (sizeof(T) / 4));
  }

  /// The real part of an element, or for 1 the imaginary.
  SORUS_INLINE Real Part(const T* x, int part) { return reinterpret_cast<const Real*>(x)[part]; }

  /// The same element everywhere. If it is real, that is `re`.
  SORUS_INLINE Vector Repeat(Real re, Real im) {
    Vector x;
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) x[i] = i % kParts ? im : re;
    return x;
  }

  /// Exchanges the parts of each element.
  SORUS_INLINE Vector Swap(Vector x) { return Swap(x, std::make_index_sequence<kLanes>()); }
  template <size_t... Lane>
  SORUS_INLINE Vector Swap(Vector x, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(x, x, (Lane ^ 1)...);
  }

  /// Sums of products a b are kept apart, as those of re(a) b and of im(a) b. This joins them, and can
  /// conjugate the factors by exact changes of sign.
  struct Joiner {
    [[gnu::always_inline]] explicit Joiner(bool conjugates_a = false, bool conjugates_b = false) {
      Real a = conjugates_a ? -1 : 1, b = conjugates_b ? -1 : 1;
      straight = Repeat(1, b);
      crossed = Repeat(-a * b, a);
    }
    [[gnu::always_inline]] Vector operator()(const Vector (&sums)[kParts]) const {
      if constexpr (kParts == 2) return (straight * sums[0]) + (crossed * Swap(sums[1]));
      return sums[0];
    }

    Vector straight, crossed;
  };

  /// The sum of the elements.
  template <int Bytes = Set::kBytes>
  SORUS_INLINE T Total(const auto& x) {
    if constexpr (Bytes > 2 * sizeof(Real)) {
      using Half [[gnu::vector_size(Bytes / 2)]] = Real;
      Half halves[2];
      std::memcpy(halves, &x, Bytes);
      return Total<Bytes / 2>(halves[0] + halves[1]);
    } else if constexpr (kParts == 2) {
      return {x[0], x[1]};
    } else {
      return x[0] + x[1];
    }
  }
};

}  // namespace sorus
