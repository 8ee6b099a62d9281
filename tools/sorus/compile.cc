// `sorus compile`: a shared library and its C header.
#include "backend/native/aot/library.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "tools/sorus/commands.h"
#include "tools/sorus/system.h"

namespace sorus {
namespace {

namespace path = llvm::sys::path;

constexpr Diag<std::string> kCannotLink{"cannot-link", "cannot link the library:\n{0}"};

/// "model" for libmodel.so.
std::string NameOf(StringRef output) {
  StringRef stem = path::filename(output).split('.').first;
  stem.consume_front("lib");
  std::string name = stem.empty() || llvm::isDigit(stem[0]) ? "lib" : "";
  for (char c : stem) name += llvm::isAlnum(c) ? c : '_';
  return name;
}

/// Gives the library's bytes.
Result<FileContents> Link(const LibraryParts& parts, StringRef name, StringRef file_name) {
  ScratchFile wrapper("c"), data("bin"), object("o"), exports("map"), library("so");
  SORUS_CHECK(WriteFile(wrapper.path(), parts.wrapper));
  SORUS_CHECK(WriteFile(data.path(), parts.data));
  SORUS_CHECK(WriteFile(object.path(), parts.object));
  SORUS_CHECK(WriteFile(exports.path(), Str("{ global: ", name, "_run; ", name, "_free; local: *; };")));
  std::string self = llvm::sys::fs::getMainExecutable("sorus", nullptr);
  std::vector<std::string> words{
      llvm::sys::Process::GetEnv("CXX").value_or(SORUS_CXX),
      "-shared",
      "-fPIC",
      "-O1",
      "-fwrapv",
      "-w",
      "-o",
      library.path(),
      "-Wl,--gc-sections,--as-needed,--no-undefined,--version-script=" + exports.path(),
      "-Xlinker",
      Str("-soname=", file_name),
      Str("-DSORUS_DATA=\"", data.path(), '"'),
      "-xc",
      wrapper.path(),
      "-xnone",
      object.path(),
      Str(path::parent_path(self), "/../lib/sorus/libsorus_standalone.a")};
  for (StringRef needed : llvm::split(SORUS_STANDALONE_NEEDS, ',')) words.push_back(needed.str());
  SORUS_TRY(Exit exit, Execute(words));
  return exit.status ? kCannotLink(exit.errors) : ReadFile(library.path());
}

Status Compile(Compilation& compilation, const Flags& flags) {
  Phases phase(flags.time);
  std::string name = NameOf(flags.output);
  FileContents library{};
  LibraryParts parts;
  SORUS_CHECK(phase("load", [&] { return compilation.LoadFile(flags.file, {flags.entry, flags.results}); }));
  SORUS_CHECK(phase("analyse", [&] { return compilation.Analyse(TypesOf(flags), Results::kPromoted); }));
  SORUS_CHECK(phase("optimise", [&] { return compilation.Optimize({.strict_fp = flags.strict_fp}); }));
  SORUS_CHECK(phase("compile", [&]() -> Status {
    SORUS_TRY(parts, EmitLibrary(compilation.module(), name, {flags.cpu, flags.strict_fp}));
    return Ok();
  }));
  SORUS_CHECK(phase("link", [&]() -> Status {
    SORUS_TRY(library, Link(parts, name, path::filename(flags.output)));
    return Ok();
  }));
  llvm::SmallString<128> header(flags.output);
  path::replace_extension(header, "h");
  return WriteFiles({{flags.output, library.bytes()}, {header, parts.header}});
}

}  // namespace

int CompileCommand(const Flags& flags) {
  Compilation compilation;
  return Finish(Compile(compilation, flags), compilation.sources());
}

}  // namespace sorus
