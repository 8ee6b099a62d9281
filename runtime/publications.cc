#include "runtime/publications.h"

#include <new>

namespace sorus {
namespace {

Object* NewHolder(Heap& heap, const ItemLayout* layout, Buffer* nothing) {
  Object* holder = heap.NewObject(layout);
  if (!holder) throw std::bad_alloc();
  for (int64_t word : layout->counted()) reinterpret_cast<Buffer**>(holder)[word] = nothing;
  return holder;
}

}  // namespace

Object* Publications::Find(Heap& heap, int64_t handle, int64_t key, int64_t form, const ItemLayout* layout,
                           Buffer* nothing) {
  auto [place, is_new] = places_.try_emplace({handle, key}, values_.size());
  if (is_new) values_.push_back({handle, form, NewHolder(heap, layout, nothing)});
  PublishedValue& value = values_[place->second];
  if (value.form != form) {
    RecentPlace(handle, value.form) = {};
    heap.Release(std::exchange(value.holder, NewHolder(heap, layout, nothing)));
    value.form = form;
  }
  RecentPlace(handle, form) = value;
  return value.holder;
}

}  // namespace sorus
