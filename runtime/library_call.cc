// What the C code of an ahead-of-time library (backend/native/aot/c_wrapper.h) calls to run its program.
#include <cstring>
#include <new>
#include <span>
#include <vector>

#include "runtime/call.h"
#include "runtime/values/array.h"

namespace sorus {
namespace {

using Owner = std::shared_ptr<void>;
constexpr TrapId kNoMemory = -1;

/// Takes a count, and then that many integers.
std::span<const int64_t> NextList(const int64_t*& table) {
  std::span list(table + 1, *table);
  table += 1 + list.size();
  return list;
}

TrapId Run(Call& call, Call::Entry entry, bool recursive, const char* data, const int64_t* table,
           void** owners) {
  std::vector<Buffer> constants;
  for (int64_t offset : NextList(table)) constants.push_back({.data = const_cast<char*>(data + offset)});
  call.constants = constants.data();
  std::span arguments = NextList(table), results = NextList(table);
  std::vector<Buffer> lent(arguments.size());
  for (size_t i = 0; i < lent.size(); ++i) {
    lent[i].data = reinterpret_cast<void*>(call.words[arguments[i]]);
    call.words[arguments[i]] = reinterpret_cast<uint64_t>(&lent[i]);
  }
  if (TrapId trap_id = call.Run(entry, recursive)) return trap_id;

  std::vector<std::unique_ptr<Owner>> taken;
  for (; !results.empty(); results = results.subspan(3)) {
    uint64_t* word = call.words + results[0];
    auto *buffer = reinterpret_cast<Buffer*>(*word), *own = buffer;
    // The caller may write to a result, so none shares memory with an argument or with another result.
    if (buffer->owners != 1) {
      // Only an empty array can have sizes that overflow.
      int64_t bytes =
          ByteSize(static_cast<DType>(results[1]), Extents(word + 1, word + 1 + results[2])).value_or(0);
      own = call.heap.Allocate(bytes);
      if (!own) return kNoMemory;
      if (bytes) std::memcpy(own->data, buffer->data, bytes);
      call.heap.Release(buffer);
    }
    *word =
        reinterpret_cast<uint64_t>(taken.emplace_back(std::make_unique<Owner>(call.heap.Detach(own)))->get());
  }
  for (std::unique_ptr<Owner>& owner : taken) *owners++ = owner.release();
  return 0;
}

}  // namespace

/// In `words`, an array is the address of its elements, before the run and after it. `table` has three lists:
/// where each constant lies in `data`, the word of each array argument, and the word, dtype and rank of each
/// array result.
extern "C" TrapId sorus_library_run(Call::Entry entry, int recursive, uint64_t* words, const int64_t* sizes,
                                    const char* data, const int64_t* table, void** owners) {
  Call call;
  call.words = words, call.sizes = sizes;
  try {
    return Run(call, entry, recursive, data, table, owners);
  } catch (const std::bad_alloc&) {
    return kNoMemory;
  }
}

extern "C" void sorus_library_free(void* owner) { delete static_cast<Owner*>(owner); }

}  // namespace sorus
