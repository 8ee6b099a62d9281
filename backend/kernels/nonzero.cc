// Lists the true elements of a mask, without a branch that depends on any one of them.
#include <algorithm>
#include <cstring>

#include "backend/kernels/kernels.h"

namespace sorus {

int32_t sorus_nonzero(SorusCall* /*call*/, const SorusTensor* tensors, int64_t /*count*/) {
  constexpr int64_t kBlock = 16;
  auto *out = static_cast<int64_t*>(tensors[0].data), *end = out + tensors[0].shape[0];
  const auto* mask = static_cast<const uint8_t*>(tensors[1].data);
  int64_t size = tensors[1].shape[0], stride = tensors[1].strides[0], i = 0;
  // Each position is written, and is kept by moving on only if its element is true.
  auto visit = [&](int64_t position, bool is_true) { *out = position, out += is_true; };
  for (; stride == 1 && i + kBlock <= size && out != end; i += kBlock) {
    unsigned __int128 any = 0;
    std::memcpy(&any, mask + i, kBlock);
    if (!any) continue;
    if (end - out >= kBlock) {
#pragma GCC unroll 16
      for (int64_t j = i; j < i + kBlock; ++j) visit(j, mask[j]);
    } else {
      for (int64_t j = i; j < i + kBlock && out != end; ++j) visit(j, mask[j]);
    }
  }
  for (; i < size && out != end; ++i) visit(i, mask[i * stride]);
  std::fill(out, end, 0);
  return 0;
}

}  // namespace sorus
