#include "backend/native/schedule/pack.h"

#include "backend/native/schedule/cost.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// How many times the loops around `loop` repeat a load of it.
double CountRepeats(const Routine& routine, const Inst* loop, const Inst* load) {
  double repeats = 1;
  for (const Inst* outer = LoopAround(loop); outer; outer = LoopAround(outer))
    if (outer->is(Kind::kFor) && Coefficient(load->index, outer->symbol) == Dim(0))
      repeats *= EstimateTrips(routine, outer);
  return repeats;
}

}  // namespace

Packing::Packing(Routine& routine, Inst* loop) : routine_(&routine) {
  // The copy is made by one thread, and must be small beside the work and the cache.
  constexpr int64_t kMaxColumns = 64, kLeastRepeats = 64, kMaxRowsPerTrip = 8;
  Walk(loop, [&](Inst* load) {
    if (!load->is(Kind::kLoad) || !load->target->is_global() || load->target->may_be_absent ||
        load->shape.size() != 2)
      return;
    Dim rows = load->shape[0], columns = load->shape[1], row = load->position[0], column = load->position[1];
    auto writes_it = [&](const Inst* inst) { return inst->writes_memory() && inst->target == load->target; };
    if (row.is_unknown() || column.is_unknown() ||
        columns.constant().value_or(kMaxColumns + 1) > kMaxColumns || columns == 1 ||
        routine.VariesIn(rows, routine.root()) || Coefficient(row, loop->symbol) != Dim(1) ||
        Coefficient(column, loop->symbol) != Dim(0) || CountRepeats(routine, loop, load) < kLeastRepeats ||
        static_cast<double>(rows.constant().value_or(0)) > kMaxRowsPerTrip * EstimateTrips(routine, loop) ||
        Find(routine.root(), writes_it))
      return;
    auto* copy = llvm::find_if(copies_, [&](const Copy& each) {
      return each.matrix == load->target && each.columns == columns && each.transposed->dtype == load->dtype;
    });
    if (copy == copies_.end()) {
      Inst scratch{
          .kind = Kind::kScratch, .dtype = load->dtype, .index = rows * columns, .origin = load->origin};
      copy = &copies_.emplace_back(Copy{load->target, routine.New(scratch), rows, columns});
    }
    load->target = copy->transposed;
    load->index = column * rows + row;
    load->shape = {columns, rows};
    load->position = {column, row};
  });
}

void Packing::Apply(Inst* inside) const {
  Inst* outermost = inside;
  for (Inst* outer = inside; outer; outer = outer->parent)
    if (outer->is_loop() || outer->is(Kind::kParallel)) outermost = outer;
  InsertBefore(*routine_, outermost, [&](Builder& b) {
    for (const Copy& copy : copies_) {
      b.Append(copy.transposed);
      b.For(0, copy.rows, [&](Dim row) {
         b.For(0, copy.columns, [&](Dim column) {
           b.Store(copy.transposed, column * copy.rows + row,
                   b.Load(copy.matrix, copy.transposed->dtype, row * copy.columns + column));
         });
       })->is_cold = true;
    }
  });
}

}  // namespace sorus::native
