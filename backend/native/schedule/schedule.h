// The order of the passes on the loop IR, and the choice of which of a function's loops go through them.
#pragma once

#include "backend/native/loops/raise.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {

struct ScheduleOptions {
  Target target;
  bool strict_fp = false;
  /// If set, each routine is verified after each pass and its text is added to this.
  std::string* listing = nullptr;
  /// If not empty, the passes end with the one of this name.
  std::string last_pass;
};

/// The names of the passes, in order.
SmallVector<StringRef> ListLoopPasses();

/// Schedules a routine that LowerAlone has made.
void ScheduleNest(Routine& routine, const Nest& nest, const ScheduleOptions& options);

using RaisedLoops = llvm::DenseMap<const Node*, std::unique_ptr<RaisedLoop>>;

/// Raises and schedules the outermost loops that can be. They are keyed by their headers. Adds remarks on
/// all.
RaisedLoops ScheduleLoops(Plan& plan, bool lends, bool is_entry, DimPool& pool,
                          const ScheduleOptions& options, std::vector<Remark>& remarks);

}  // namespace sorus::native
