// Finds and lowers the functions of live.h.
#pragma once

#include "frontend/python/globals.h"
#include "frontend/python/live.h"
#include "frontend/python/scopes.h"
#include "ir/module.h"

namespace sorus::python {

class LiveModule {
 public:
  /// The functions' graphs are nested in `setup`.
  LiveModule(const LiveProgram& program, Module& module, FuncGraph* setup, bool name_values)
      : program_(program),
        module_(module),
        setup_(setup),
        name_values_(name_values),
        files_(program.files.size()) {}

  /// What a name of the main module stands for, if the host says.
  std::optional<Result<Global>> Resolve(StringRef name, Globals& main) {
    return Resolve(program_.names, name, main);
  }

  /// The graphs that have been made. Each gives one function.
  std::vector<FuncGraph*> makers;

 private:
  class Names;
  struct File {
    StringRef text;
    const Ast* tree = nullptr;
  };

  std::optional<Result<Global>> Resolve(const LiveNames& names, StringRef name, Globals& main);
  Result<Global> Lower(const LiveFunction& function, Globals& main);
  Result<const Ast*> Find(const LiveFunction& function);
  /// A definition without its decorators, and with names for its defaults.
  const Ast* Strip(const Ast& definition, const LiveFunction& function);
  const Ast* With(Ast node, ArrayRef<const Ast*> children);

  const LiveProgram& program_;
  Module& module_;
  FuncGraph* setup_;
  bool name_values_;
  std::vector<File> files_;
  llvm::BumpPtrAllocator arena_;
};

}  // namespace sorus::python
