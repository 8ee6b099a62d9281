// Calls of Python's own functions, compiled on demand.
#include "driver/explain.h"
#include "python/bindings/bindings.h"
#include "python/bindings/claims.h"
#include "python/bindings/error_state.h"
#include "python/bindings/replay.h"
#include "python/bindings/running.h"

namespace sorus::bindings {
namespace {

std::vector<Adaptive::Habit> HabitsOf(nb::handle snapshot) {
  std::vector<Adaptive::Habit> habits;
  for (nb::handle each : snapshot.attr("habits"))
    habits.push_back(static_cast<Adaptive::Habit>(nb::cast<int>(each)));
  return habits;
}

/// The guards and the compiled variants for one structure of a function, its arguments and all that they
/// reach. `snapshot` describes that structure.
class Structure {
 public:
  Structure(nb::handle snapshot, Adaptive::Settings settings)
      : guards_(snapshot),
        origin_(OriginOf(snapshot)),
        program_(settings, HabitsOf(snapshot)),
        exceptions_(snapshot.attr("exceptions")) {}

  /// Null unless the call has this structure, and something has been compiled for it.
  std::shared_ptr<const Adaptive::Variant> Find(Found& found) const {
    return Match(found) ? program_.Find(found.loan.values()) : nullptr;
  }

  /// Gives whether the call has this structure.
  bool Compile(Found& found) {
    if (!Match(found)) return false;
    if (program_.Find(found.loan.values())) return true;
    if (found.loan.IsDelicate()) {
      Adaptive::Variant probe;
      Adaptive::Example example(found.loan);
      Attempt(probe.compilation, [&]() -> Status {
        SORUS_CHECK(origin_.Load(probe.compilation));
        return program_.Probe(probe, example);
      });
      program_.NoteWrites(probe);
      if (!Match(found)) return false;
    }
    Adapt(program_, origin_, Adaptive::Example(found.loan));
    ++compilations;
    std::shared_ptr<const Adaptive::Variant> variant = program_.Find(found.loan.values());
    if (!variant) throw std::logic_error("a program does not take the arguments that it was compiled for");
    stores_.AddFrom(variant->compilation.module());
    return true;
  }

  /// Null if another thread is changing the same objects, and the call has to be tried again.
  nb::object Call(const Adaptive::Variant& variant, const Found& found) const {
    Claim claim(stores_.Contended(guards_, found));
    if (!claim.is_granted()) return {};
    Ending ending;
    Result<Outcome> outcome = Run(variant, found.loan.values(), ending);
    Decoder decoder(found, ending.effects);
    if (!ending.effects.published.empty()) Replay(ending.effects, guards_, found, decoder);
    if (!outcome.ok())
      RaiseRunError(variant, *outcome.error(), ending, exceptions_, Thrown(ending.effects, decoder));
    return decoder.Decode(outcome->result);
  }

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(exceptions_.ptr());
    return guards_.Traverse(visit, arg);
  }

  int compilations = 0;

 private:
  bool Match(Found& found) const { return guards_.Match(found) && found.loan.Protect(program_.written()); }

  Guards guards_;
  Origin origin_;
  Adaptive program_;
  Stores stores_;
  nb::object exceptions_;
};

/// What a call gives if nothing has been compiled for it. It lasts as long as the process.
nb::handle Uncompiled() {
  static nb::handle marker = nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))().release();
  return marker;
}

/// The structures of one piece of code, the latest first. Any function may use them, since the guards also
/// test the function itself.
class Dispatcher {
 public:
  Dispatcher(bool strict_fp, bool any_size, bool profiles)
      : settings_{.strict_fp = strict_fp, .any_size = any_size, .profiles = profiles} {}

  nb::object Call(nb::handle function, nb::handle arguments, nb::handle keywords) const {
    CheckErrorState();
    while (true) {
      if (nb::object result = TryCall(function, arguments, keywords)) return result;
      Pause();
    }
  }

  /// Compiles for a call, if its structure is known. Only one thread at a time may be in this or in Add.
  bool Compile(nb::handle function, nb::handle arguments, nb::handle keywords) {
    Found found = Start(function, arguments, keywords);
    // A signal's handler may add to the list meanwhile.
    std::vector<std::shared_ptr<Structure>> known = structures_;
    try {
      return llvm::any_of(known, [&](const auto& structure) { return structure->Find(found); }) ||
             llvm::any_of(known, [&](const auto& structure) { return structure->Compile(found); });
    } catch (const Uncaptured&) {
      return false;
    }
  }

  /// Compiles for a call of a new structure. Gives whether the call has it, or else the handle of an object
  /// that the snapshot should not have left out.
  nb::object Add(nb::handle snapshot, nb::handle function, nb::handle arguments, nb::handle keywords) {
    constexpr size_t kMaxStructures = 64;
    auto structure = std::make_shared<Structure>(snapshot, settings_);
    Found found = Start(function, arguments, keywords);
    try {
      if (!structure->Compile(found)) return nb::bool_(false);
    } catch (const Uncaptured& wanted) {
      return nb::int_(wanted.handle);
    }
    if (structures_.size() == kMaxStructures) {
      std::shared_ptr<Structure> oldest = structures_.back();
      structures_.pop_back();
      dropped_compilations_ += oldest->compilations;
    }
    structures_.insert(structures_.begin(), std::move(structure));
    return nb::bool_(true);
  }

  /// Makes a call with a dispatcher that profiles, and gives what it has found in place of the result.
  nb::object Explain(nb::handle function, nb::handle arguments, nb::handle keywords) const {
    CheckErrorState();
    Found found = Start(function, arguments, keywords);
    for (const std::shared_ptr<Structure>& structure : std::vector(structures_)) {
      std::shared_ptr<const Adaptive::Variant> variant = structure->Find(found);
      if (!variant) continue;
      if (structure->Call(*variant, found))
        return nb::str(sorus::Explain(variant->compilation, *variant->profile).c_str());
      Pause();
    }
    return nb::borrow(Uncompiled());
  }

  int compilations() const {
    int count = dropped_compilations_;
    for (const auto& structure : structures_) count += structure->compilations;
    return count;
  }

  /// The guards hold the function's globals, which often hold the function. Python's collector has to see
  /// that cycle, or it would never finalise those globals, and their files would not be flushed at exit.
  static int Traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) return 0;
    for (const auto& structure : nb::inst_ptr<Dispatcher>(self)->structures_)
      if (int status = structure->Traverse(visit, arg)) return status;
    return 0;
  }
  static int Clear(PyObject* self) {
    // To release an object may run any code, which must find the list empty by then.
    if (nb::inst_ready(self)) std::exchange(nb::inst_ptr<Dispatcher>(self)->structures_, {});
    return 0;
  }

 private:
  nb::object TryCall(nb::handle function, nb::handle arguments, nb::handle keywords) const {
    Found found = Start(function, arguments, keywords);
    // Other threads may add to the list whenever Python code runs.
    for (size_t i = 0; i < structures_.size(); ++i) {  // NOLINT(modernize-loop-convert)
      std::shared_ptr<Structure> structure = structures_[i];
      if (auto variant = structure->Find(found)) return structure->Call(*variant, found);
    }
    return nb::borrow(Uncompiled());
  }

  /// Lets other threads and the handlers of signals run.
  static void Pause() {
    nb::module_::import_("time").attr("sleep")(1e-4);
    Check(PyErr_CheckSignals());
  }

  static Found Start(nb::handle function, nb::handle arguments, nb::handle keywords) {
    Found found;
    for (nb::handle each : {function, arguments, keywords}) found.objects.push_back(nb::borrow(each));
    return found;
  }

  Adaptive::Settings settings_;
  std::vector<std::shared_ptr<Structure>> structures_;
  int dropped_compilations_ = 0;
};

}  // namespace

void BindFunctions(nb::module_& module) {
  static const PyType_Slot kSlots[] = {{Py_tp_traverse, reinterpret_cast<void*>(&Dispatcher::Traverse)},
                                       {Py_tp_clear, reinterpret_cast<void*>(&Dispatcher::Clear)},
                                       {}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(kSlots))
      .def(nb::init<bool, bool, bool>())
      .def("call", &Dispatcher::Call)
      .def("compile", &Dispatcher::Compile)
      .def("explain", &Dispatcher::Explain)
      .def("add", &Dispatcher::Add)
      .def_prop_ro("compilations", &Dispatcher::compilations);
  module.attr("UNCOMPILED") = Uncompiled();
  module.def(
      "is_leaf", [](nb::handle object) { return AsArray(object) || AsNumber(object); }, nb::arg().none());
  module.def("type_of", [](nb::handle object) {
    return nb::str(Str(Types().TypeOfDatum(ToDatum(object), true)).c_str());
  });
}

}  // namespace sorus::bindings
