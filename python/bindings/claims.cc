#include "python/bindings/claims.h"

#include <pthread.h>

#include "abstract/types/abstract.h"
#include "ir/blocks.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "python/bindings/values.h"

namespace sorus::bindings {
namespace {

/// Never destroyed, since a daemon thread may outlive the statics. A forked child has none of the other
/// threads.
std::vector<const Claim*>& Granted() {
  static auto* granted = [] {
    pthread_atfork(nullptr, nullptr, [] { Granted().clear(); });
    return new std::vector<const Claim*>;
  }();
  return *granted;
}

}  // namespace

void Stores::AddFrom(const Module& typed) {
  for (const FuncGraph* graph : ReachableGraphs(typed.roots)) {
    for (const Apply& apply : graph->body()) {
      if (!apply.is(kPublish)) continue;
      bool is_item = *apply.operand(1)->type->item(0)->literal<StringRef>() == "item";
      std::optional<int64_t> handle = apply.operand(0)->integer();
      if (!handle && !unknown_) unknown_ = Change::kItems;
      Change& change = handle ? by_handle_[*handle] : *unknown_;
      if (!is_item) change = Change::kAny;
    }
  }
}

SmallVector<PyObject*> Stores::Contended(const Guards& guards, const Found& found) const {
  SmallVector<PyObject*> objects;
  auto add = [&](int64_t handle, Change change, bool may_be_global) {
    std::optional<Original> original = guards.OriginalOf(found, handle);
    if (!original || (original->kind == Holder::kGlobal && !may_be_global)) return;
    bool is_list = original->kind == Holder::kList || original->kind == Holder::kNumbers;
    if (is_list && (change != Change::kAny || original->values.empty())) return;
    // Another call may reach the attributes through their dict, as a function does those of its module.
    PyObject* object = original->object.ptr();
    nb::object own =
        nb::steal(original->kind == Holder::kInstance ? PyObject_GenericGetDict(object, nullptr) : nullptr);
    PyErr_Clear();
    objects.push_back(own.is_valid() ? own.ptr() : object);
  };
  for (auto [handle, change] : by_handle_) add(handle, change, true);
  if (!unknown_) return objects;
  for (size_t place = 0; place < found.objects.size(); ++place) {
    add(kFirstHandle + static_cast<int64_t>(place), *unknown_, false);
  }
  return objects;
}

Claim::Claim(SmallVector<PyObject*> objects) : objects_(std::move(objects)) {
  if (objects_.empty()) return;
  for (const Claim* other : Granted()) {
    llvm::SmallPtrSet<PyObject*, 8> taken(llvm::from_range, other->objects_);
    if (llvm::none_of(objects_, [&](PyObject* object) { return taken.contains(object); })) continue;
    // A signal's handler cannot wait for the call that it interrupts.
    if (other->thread_ == thread_)
      RefuseAtCaller("a call that may change an object which the call around it may change too");
    is_granted_ = false;
  }
  if (is_granted_) Granted().push_back(this);
}

Claim::~Claim() {
  if (!objects_.empty()) std::erase(Granted(), this);
}

}  // namespace sorus::bindings
