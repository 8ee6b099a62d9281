// Lowers a nest of tensor stages to plain loops, which the passes then schedule as they do the user's.
#pragma once

#include "backend/native/loops/builder.h"
#include "backend/native/plan/plan.h"

namespace sorus::native {

/// What the cells and symbols of a function are in a routine. As it stands, all of them are inputs.
class Environment {
 public:
  Environment(Routine& routine, const Plan& plan) : routine_(routine), plan_(plan) {}
  virtual ~Environment() = default;

  virtual Inst* Scalar(Builder& b, Cell cell);
  virtual Inst* Memory(Cell cell) { return routine_.Buffer(cell, plan_.cell_origins[cell]); }
  virtual Dim Symbol(const Atom& symbol) { return symbol.self; }
  Dim Translate(Dim dim);

 protected:
  Routine& routine_;
  const Plan& plan_;
};

/// Gives the nest's result if that is a scalar, and otherwise null.
Inst* LowerNest(Builder& b, const Nest& nest, Environment& environment);

/// Makes a whole routine of a nest, whose loops run as tasks. A scalar result is the routine's.
void LowerAlone(Routine& routine, const Nest& nest, const Plan& plan);
/// Likewise for a kernel's epilogue. A task does the rows that are its trips, and the columns that are its
/// terms.
void LowerEpilogue(Routine& routine, const Nest& nest, const Plan& plan);

}  // namespace sorus::native
