// The passes on the loop IR. Each keeps what a routine computes, which error it raises first, and what the
// caller then sees. docs/loops.md has an example of each.
#pragma once

#include "backend/native/loops/builder.h"
#include "backend/native/profile.h"

namespace sorus::native {

/// All that the passes know of the processor.
struct Target {
  unsigned vector_bytes = 16;
  bool has_masks = false;  ///< A masked load or store costs no more than a plain one.
};

struct PassContext {
  /// Records what became of one of the user's loops. An empty `obstacle` says that it got the feature.
  void Note(const Inst* loop, Remark::Feature feature, StringRef obstacle = "",
            const Inst* culprit = nullptr) const;

  Routine& routine;
  Target target;
  bool strict_fp = false;
  std::vector<Remark>* remarks = nullptr;
};

// Cleaning, of all that lies inside `scope`.

/// Folds constants, shares equal values, and forwards what variables and elements are known to hold.
void NumberValues(Routine& routine, Inst* scope);
/// A `while` stays for its own sake, since it may never end, unless `loops_end`.
void RemoveDeadInstructions(Routine& routine, Inst* scope, bool loops_end = false);
/// Removes needless exits and blocks, and turns small branches into masks. Gives whether it changed anything.
bool SimplifyControl(Routine& routine, Inst* scope);
/// Those three, until they settle.
void Simplify(Routine& routine, Inst* scope);
/// Moves what does not change out of loops.
void Hoist(Routine& routine, Inst* scope);
/// Keeps an element that a loop reads and writes at a fixed place in a variable.
void PromoteElements(const PassContext& cx, Inst* scope);

/// Gives each trip its own work space if it overwrites that first, and sets `is_overwritten`.
void Privatise(const PassContext& cx);
/// Gives the nest a copy without the checks that one test before it can decide.
void GuardChecks(const PassContext& cx);
/// Unrolls short loops, and turns small scratch arrays into variables.
void Unroll(const PassContext& cx);
/// Puts the checks of an index, and its wrap if it is negative, behind one test.
void WrapIndices(const PassContext& cx);
/// Hands a nest that multiplies two matrices to the matmul kernel.
void FindProducts(const PassContext& cx);
/// These three make loops go through memory in its order.
void ReverseLoops(const PassContext& cx);
void Interchange(const PassContext& cx);
void Tile(const PassContext& cx);
/// Runs the outermost loops whose trips are independent on all threads, and tiles time loops.
void Parallelise(const PassContext& cx);
/// Runs the steps of a stencil in tiles that stay in the cache, on all threads. Gives the code that has taken
/// the loop's place, or null.
Inst* TileTime(const PassContext& cx, Inst* loop);
/// Moves updates that would stall a vector loop to loops of their own.
void Distribute(const PassContext& cx);
/// Runs several trips of a loop at once, wherever the cost model expects most gain.
void Vectorise(const PassContext& cx);
/// Runs a few rows of a recurrence in one loop, so that their chains of dependent steps overlap.
void Jam(const PassContext& cx);
/// Adds up a tensor's long sum in blocks, so that its error does not grow with its length.
void CompensateSums(const PassContext& cx);
/// Lets an interrupt end each loop that may run long.
void PlacePolls(const PassContext& cx);

}  // namespace sorus::native
