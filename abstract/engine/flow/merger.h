// The implementation of Merge (merge.h). It walks the values of all edges side by side, and adds a component
// to the abstract state at each step. merge.cc handles immutable values, and merge_objects.cc objects.
#pragma once

#include <map>

#include "abstract/engine/arrays/views.h"
#include "abstract/engine/flow/merge.h"

namespace sorus::engine {

/// What each edge has in one position. Null where an edge takes another alternative of a union.
using Column = Vals;

inline Val First(const Column& column) {
  return *llvm::find_if(column, [](Val value) { return value; });
}

inline bool Agrees(const Column& column, function_ref<bool(Val)> test) {
  return llvm::all_of(column, [&](Val value) { return !value || test(value); });
}

inline Column Map(const Column& column, function_ref<Val(Val)> f) {
  return llvm::map_to_vector<4>(column, [&](Val value) { return value ? f(value) : nullptr; });
}

/// Whether two dicts have the same keys, or two records the same class and attributes.
bool SameKeys(Val a, Val b);

class Merger {
 public:
  Merger(AbstractHeap& heap, ArrayRef<Edge> edges, Watermark parted, const MergeOptions& options);

  Result<Merged> Run();

 private:
  static constexpr const char* kShapesDiffer =
      "assigning the shape of an array on only some of the paths that meet here";

  // merge.cc
  /// Switches to an edge: the heap shows that path's writes, and new nodes go at the end of its block.
  void Enter(size_t edge);
  /// Calls `f` on each edge that has a value.
  Status ForEach(const Column& column, function_ref<Status(size_t, Val)> f);
  bool IsOld(Val value) const { return value->birth < parted_.values; }
  bool IsOld(Dim dim) const;
  Type WithoutNewSizes(Type type);
  void Add(Component component, const Column& column);
  Status AddSame(const Column& column);
  Status AddSlot(Type type, const Column& column, function_ref<Result<Node*>(size_t, Val)> pass);
  /// The component at the current position in MergeOptions::guide, or null.
  const Component* Guide() const;
  bool IsSame(const Column& column, bool numbers_vary) const;
  Status Visit(Column column, bool numbers_vary = false);
  size_t GroupFor(SmallVectorImpl<Column>& groups, size_t edge, Val value);
  Status VisitUnion(const Column& column, llvm::MutableArrayRef<Column> groups,
                    ArrayRef<SmallVector<size_t, 2>> tags);
  Status VisitCarrier(const Column& column, NumberType type);
  bool Alike(const Column& group, size_t edge, Val b);
  Status VisitAlike(const Column& column, bool numbers_vary);
  Status VisitItems(const Column& column, bool numbers_vary);
  Status VisitNumbers(const Column& column, bool exact);
  Dim PlaceholderFor(const Shape& sizes, bool is_signed, bool alone = false);
  Type JoinTensors(const Column& column, function_ref<Type(Val)> type_of);

  // merge_objects.cc
  Val ContentThroughLinks(Val object);
  bool AlikeObjects(size_t a_edge, Val a, size_t b_edge, Val b);
  Status VisitBoxed(const Column& column);
  Status VisitObjects(const Column& column);
  bool KeepsView(const Column& column);
  Status AddView(Component component, const Column& views);
  Status VisitViews(const Column& column);
  std::optional<AxisOrder> SharedOrder(const Column& arrays);
  bool IsByteswappedOn(size_t edge, Val array);
  Status VisitByteswapped(const Column& arrays);
  Status VisitTransposed(const Column& arrays, const AxisOrder& order);
  Traits JoinTraits(const Column& objects, bool has_one_order);
  Status AddIdentity(const Column& objects, size_t component);
  Status VisitContent(const Column& objects, Traits::Owner owner = Traits::Owner::kProgram);
  Status VisitClobbered(const Column& objects);
  Column WithSameAttributes(const Column& records);
  bool ChangedLength(Val list) const;
  Status VisitLists(const Column& objects, const Column& contents);
  void NoteNesting(size_t inner_depth);
  void AddAliases();

  AbstractHeap& heap_;
  GraphBuilder& b_;
  Context& types_;
  ArrayRef<Edge> edges_;
  Watermark parted_;
  const MergeOptions& options_;
  Merged out_;
  std::vector<SmallVector<Guard, 2>> guards_;  // For each edge.
  std::map<Column, uint32_t> objects_;         // For each column of objects, the component that joins them.
  std::map<Column, uint32_t> views_;           // Likewise for each column of views that stay views.
  SmallVector<std::pair<Val, uint32_t>> written_lists_;
  std::vector<std::pair<Shape, Dim>> placeholders_;
  /// The containers that the walk is inside, the outermost first, each with a record's class name.
  SmallVector<std::pair<Val, Val>> open_;
};

}  // namespace sorus::engine
