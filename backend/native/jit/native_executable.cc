#include "backend/native/jit/native_executable.h"

#include <exception>

#include "backend/native/abi/marshal.h"
#include "runtime/values/format.h"

namespace sorus::native {
namespace {

constexpr RunTimeDiag<> kOverflow{"OverflowError", "the result does not fit in a 64-bit int"};
constexpr RunTimeDiag<> kOutOfMemory{"MemoryError", "out of memory"};
constexpr RunTimeDiag<> kTooDeep{"RecursionError", "maximum recursion depth exceeded"};
constexpr RunTimeDiag<> kInterrupted{"KeyboardInterrupt", "the run was interrupted"};
constexpr RunTimeDiag<> kBadListIndex{"IndexError", "list index out of range"};
constexpr RunTimeDiag<size_t, size_t> kArgumentCount{"TypeError", "the program takes {0} arguments, not {1}"};

StringRef TextAt(const Apply& apply, size_t index) {
  return *apply.operand(index)->type->literal<StringRef>();
}

/// The message at operand `index`, with the values that follow it filled in.
std::string Format(const Apply& apply, size_t index, Marshal& marshal, const uint64_t* words) {
  SmallVector<std::string> values;
  for (size_t i = index + 1; i < apply.size(); ++i)
    values.push_back(
        Display(marshal.Peek(apply.operand(i)->type, words).value_or(Datum(std::string("...")))));
  return Substitute(TextAt(apply, index), values);
}

Error Describe(const Trap& trap, Marshal& marshal, const uint64_t* words) {
  switch (trap.kind) {
    case Trap::Kind::kOverflow: return kOverflow();
    case Trap::Kind::kNoMemory: return kOutOfMemory();
    case Trap::Kind::kTooDeep: return kTooDeep();
    case Trap::Kind::kInterrupt: return kInterrupted();
    case Trap::Kind::kBadIndex: return kBadListIndex();
    case Trap::Kind::kMessage: break;
  }
  const auto& apply = *cast<Apply>(trap.node);
  size_t exception = apply.is(kCheck);
  return Raised(TextAt(apply, exception), Format(apply, exception + 1, marshal, words));
}

/// The callbacks of compiled code. That code has no unwind tables, so an exception is caught here, ends the
/// run, and is then rethrown.
struct Host {
  bool Print(TrapId trap_id) {
    return Catching([&] {
      options.print(Format(*cast<Apply>(interface.traps[trap_id].node), 0, marshal, call.words));
      return !thrown;
    });
  }
  bool Resume() { return Catching(options.resume); }

  bool Catching(function_ref<bool()> callback) try { return callback(); } catch (...) {
    thrown = std::current_exception();
    return false;
  }

  Call& call;
  const RunOptions& options;
  const Interface& interface;
  Marshal& marshal;
  std::exception_ptr thrown;
};

}  // namespace

Result<Datum> NativeExecutable::Run(ArrayRef<Datum> arguments, const RunOptions& options) const {
  Call call;
  return Run(call, arguments, options);
}

Result<Datum> NativeExecutable::Run(Call& call, ArrayRef<Datum> arguments, const RunOptions& options) const {
  if (arguments.size() != entry_.parameters().size())
    return kArgumentCount(entry_.parameters().size(), arguments.size());
  SmallVector<uint64_t, 64> words(interface_.words);
  call.heap.guard_pages = options.guard_pages;
  Marshal marshal(call, interface_);
  SmallVector<Buffer, 4> constants;
  for (const Array* array : interface_.constants) constants.push_back({.data = marshal.DataOf(*array)});
  call.constants = constants.data();
  uint64_t* next = call.words = words.data();
  for (auto [parameter, argument] : llvm::zip(entry_.parameters(), arguments))
    marshal.Write(parameter->type, argument, next);

  Host host{call, options, interface_, marshal};
  call.host = &host;
  if (options.print)
    call.print = [](void* self, TrapId trap_id) { return static_cast<Host*>(self)->Print(trap_id); };
  if (options.resume) call.resume = [](void* self) { return static_cast<Host*>(self)->Resume(); };
  call.threads = options.threads;
  if (options.interrupt) call.interrupt = options.interrupt;
  TrapId trap_id = call.Run(code_.entry, interface_.recursive);

  Result<Datum> result = Datum();
  const uint64_t* results = words.data();
  if (trap_id && !host.thrown) {
    const Trap& trap = interface_.traps[trap_id];
    // A nest or a kernel has one trap, for a lack of memory, and also stops there for an interrupt.
    Error error = call.is_stopped() ? kInterrupted() : Describe(trap, marshal, results);
    result = error.At(trap.node->location);
  } else if (!trap_id) {
    std::optional<Datum> taken = marshal.Take(entry_.type, results);
    result = taken ? Result<Datum>(*std::move(taken)) : kOutOfMemory().At(entry_.location);
  }
  Effects unwanted;
  if (!marshal.TakeEffects(options.effects ? *options.effects : unwanted))
    return kOutOfMemory().At(entry_.location);
  if (host.thrown) std::rethrow_exception(host.thrown);
  return result;
}

}  // namespace sorus::native
