#include "backend/native/native.h"

#include "backend/native/aot/c_wrapper.h"
#include "backend/native/jit/loader.h"
#include "backend/native/jit/native_executable.h"
#include "backend/native/llvm/unit.h"

namespace sorus {

Result<std::unique_ptr<Executable>> CompileNative(const Module& module, const NativeOptions& options) {
  SORUS_TRY(native::Machine * machine, native::Machine::Find(options.cpu));
  if (!options.cpu.empty()) SORUS_CHECK(machine->CheckRunsHere());
  native::Unit unit(module, *machine, options);
  SORUS_CHECK(unit.Emit());
  SORUS_TRY(native::LoadedCode code, native::Load(machine->GenerateQuickly(unit.module)));
  return {std::make_unique<native::NativeExecutable>(*module.roots.front(), std::move(unit.interface),
                                                     std::move(code))};
}

Result<std::string> EmitNative(const Module& module, NativeFormat format, const NativeOptions& options) {
  SORUS_TRY(native::Machine * machine, native::Machine::Find(options.cpu));
  native::Unit unit(module, *machine, options);
  std::string listing;
  if (format == NativeFormat::kLoops) unit.schedule.listing = &listing;
  SORUS_CHECK(unit.Emit());
  if (format == NativeFormat::kLoops) return listing;
  return format == NativeFormat::kLlvm ? Str(unit.module)
                                       : machine->Generate(unit.module, format == NativeFormat::kAssembly);
}

Result<LibraryParts> EmitLibrary(const Module& module, StringRef name, const NativeOptions& options) {
  SORUS_TRY(native::Machine * machine, native::Machine::Find(options.cpu));
  native::Unit unit(module, *machine, options);
  SORUS_CHECK(unit.Emit());
  SORUS_TRY(LibraryParts parts, native::WrapInC(module, unit.interface, name));
  parts.object = machine->Generate(unit.module, false);
  return parts;
}

}  // namespace sorus
