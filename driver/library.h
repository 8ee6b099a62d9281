// The library that programs are analysed against: the meta-graphs, the operators of models, and the prelude.
#pragma once

#include "abstract/library.h"
#include "composite/composites.h"

namespace sorus {

struct Plugin;

class StandardLibrary final : public Library {
 public:
  explicit StandardLibrary(Module& source) : source_(source) {}
  Result<Definition> Find(StringRef path) override;
  std::vector<StringRef> NamesIn(StringRef space) override;
  bool IsPublic(StringRef path) const override;
  /// Fails if one of its names is taken.
  Status Add(const Plugin& plugin);

  Composites composites;

 private:
  Module& source_;
  llvm::StringMap<Definition> added_;
};

}  // namespace sorus
