// Escape analysis: which objects have to exist at run time, and what their fields hold.
//
// The engine starts from the hope that none does, and follows each object's content by itself. That fails
// here:
//
//   low, high = [], []
//   (low if v < 0 else high).append(v)   # The join makes a third list, which may be either.
//   return len(low)                      # The write has clobbered `low`.
//
// So the site that made `low` is noted, and the analysis starts again. Whatever that site makes is then
// boxed: it lies in memory, behind a reference. So is whatever is stored in a boxed object, or is joined with
// one, and so are objects that nest deeper on each trip of a loop, as the nodes of a tree do. A store that
// widens the type of a field asks for another analysis too. Sites and types only grow, so this ends.
#pragma once

#include <deque>
#include <map>

#include "abstract/engine/value.h"
#include "abstract/types/context.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

namespace sorus::engine {

/// A place that makes objects: an application of the user's, and the calls inside the library that lead on
/// from it. It is a hash, and the same in each analysis.
using Site = uint64_t;

constexpr Site Within(Site outer, uint64_t step) {
  Site mixed = (outer + step + 1) * 0x9E3779B97F4A7C15;
  return mixed ^ (mixed >> 29);
}

/// Where an object may come from.
struct Origin {
  Site site = 0;                     ///< 0 unless the object is new.
  std::optional<Compound> compound;  ///< The kind of container that the site makes. Nothing for an array.
  bool is_callers = false;
  SmallVector<Origin*, 2> sources;  ///< The origins of what a join or a call may have passed as this object.
  SmallVector<Origin*, 0> order_sources;  ///< The origins of the arrays whose order of axes this one took.
  Origin* items = nullptr;                ///< For a run-time list, one origin for all the objects in it.
};

/// The layout shared by all boxed objects that may reach the same variable or field. Field 0 holds the
/// caller's handle plus 1, or 0, and field 1 is a constant that tells the caller what the others are.
struct Box {
  /// A list's items, a cell's value, an array's elements, a record's class, or a dict's keys.
  static constexpr size_t kBody = 2;
  static constexpr size_t kHandle = 0, kFirstKey = 3;

  Type field(size_t index) const { return ref->object()->fields[index]; }
  /// Whether it is for dicts that differ in their keys, or in the keys' order.
  bool keys_vary() const { return compound == Compound::kDict && field(kBody)->is(Compound::kUnion); }
  /// The field for an attribute or a key, if anything has been stored there.
  std::optional<size_t> Find(Type key) const;

  Type ref;
  std::optional<Compound> compound;  ///< Nothing for the buffer of an array.
  SmallVector<Type> keys;
  int32_t sealed = Traits::kOpen;
  bool is_changed = false;  ///< Some object is written to after it is made.
  Box* merged_into = nullptr;
};

/// Lasts through all the analyses of one program.
class Escapes {
 public:
  explicit Escapes(Context& types) : types(types) {}

  // Origins last for one analysis.
  Origin* NewOrigin(Site site = 0, std::optional<Compound> compound = std::nullopt);
  Origin* ItemsOf(Origin* list);
  /// Notes that an object of the first origin may be one of the second.
  void AddSource(Origin* origin, Origin* source, bool is_list);

  bool IsBoxed(Site site) const { return !boxed_.empty() && boxed_.contains(site); }
  /// Boxes an object, or the one that a view looks into, from the next analysis on.
  void Escape(Val object);
  /// Like Escape, for the objects inside a run-time list.
  void EscapeItems(Val list);
  /// Like Escape, but only if this analysis fails, since unrolling a loop may yet tell the objects apart.
  /// Until then they are "in doubt". Gives the error to fail with.
  Error EscapeOnFailure(ArrayRef<Val> objects);
  /// Boxes all the arrays that an array's strides depend on, so that the strides exist at run time.
  void FollowStrides(Val array);
  Error FollowStridesOnFailure(Val array);
  /// Like Escape, but only if the finished analysis shows that the object may be the caller's.
  void EscapeIfCallers(Val object) { suspects_.insert({object->origin, KindOf(object)}); }
  void EscapeItemsIfCallers(Val list) { suspect_items_.insert(ItemsOf(list->origin)); }
  /// Like Escape. If another analysis is now due, also gives an error with which to end this one at once.
  std::optional<Error> Abandon(Val object);
  bool is_abandoned() const { return is_abandoned_; }
  /// Whether there will be another analysis. The rest of this one then serves only to find what else escapes.
  bool has_changed() const { return has_changed_; }
  /// How many objects are in doubt: they will be boxed if this analysis fails.
  size_t doubts() const { return doubts_.size(); }
  /// Ends an analysis, and gives whether there has to be another.
  bool Conclude(bool has_succeeded);

  /// Records share a box if their classes have one name, and arrays if they have one dtype.
  Box& BoxOfSite(Site site, Compound compound);
  Box& BoxOfClass(StringRef name);
  Box& BoxOfBuffer(DType dtype);
  Box& BoxOf(Type ref) const;
  bool has_boxes() const { return !storage_.empty(); }
  Box& Unify(Box& a, Box& b);
  /// Gives the field for a key, which starts as `initial`.
  size_t AddKey(Box& box, Type key, Type initial);
  /// Makes room in a field for values of a type, and gives the field's type.
  Type Widen(Box& box, size_t field, Type type);
  void Seal(Box& box, int32_t handle);
  /// A reference to an object without fields, which serves as an identity.
  Type token_type();

  Context& types;
  /// Whether objects that nest ever deeper are boxed. Otherwise only unrolling can follow them.
  bool boxes_recursive_types = true;
  /// The functions, classes and other constants that labels (labels.h) give by number.
  llvm::SetVector<Type> skeletons;

 private:
  using Request = std::pair<Origin*, int>;
  static constexpr int kArray = -1, kAnyKind = -2;
  static int KindOf(Val object) { return object->is_array() ? kArray : static_cast<int>(object->compound); }

  static SmallVector<Origin*> Reach(Origin* origin);
  static SmallVector<Origin*> DecidingStrides(Val array);
  void Add(Request request);
  Box& NewBox(StringRef name, std::optional<Compound> compound, Type body);
  void Describe(Box& box);

  std::deque<Origin> origins_;
  llvm::DenseSet<Site> boxed_;
  std::vector<Request> doubts_;
  llvm::SetVector<Request> suspects_;
  llvm::SetVector<Origin*> suspect_items_;
  bool has_changed_ = false, is_abandoned_ = false;

  std::deque<Box> storage_;
  std::map<Site, Box*> by_site_;
  llvm::StringMap<Box*> by_class_;
  std::map<DType, Box*> by_dtype_;
  llvm::DenseMap<Type, Box*> by_ref_;
  Type token_type_ = nullptr;
};

}  // namespace sorus::engine
