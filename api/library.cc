#include "api/library.h"

#include "frontend/python/prelude.h"

namespace sorus {

Result<Definition> StandardLibrary::Find(StringRef path) {
  if (const MetaFuncGraph* meta = composites.Find(path)) return meta;
  return python::FindInPrelude(path, source_);
}

}  // namespace sorus
