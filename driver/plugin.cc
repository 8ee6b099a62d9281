#include "driver/plugin.h"

#include <dlfcn.h>

#include <mutex>

#include "driver/compilation.h"
#include "runtime/fork.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, StringRef> kCannotLoad{"bad-plugin", "cannot load the plugin {0}: {1}"};
constexpr Diag<StringRef, StringRef> kOtherVersion{
    "bad-plugin", "the plugin {0} was built for Sorus {1}; build it again for this one, " SORUS_VERSION};

std::mutex mutex;
std::vector<const Plugin*> loaded;

/// Python loads an extension with RTLD_LOCAL, but a plugin must link against our symbols.
void ShareOwnSymbols() {
  if (Dl_info self; dladdr(&loaded, &self)) dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

}  // namespace

Result<const Plugin*> LoadPlugin(StringRef path) {
  ShareOwnSymbols();
  // RTLD_LAZY lets the version be read even if functions are missing. Without a slash, dlopen would search
  // the library path.
  void* library = dlopen(Str(path.contains('/') ? "" : "./", path).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) return kCannotLoad(path, dlerror());
  const auto* version = static_cast<const char*>(dlsym(library, "sorus_plugin_version"));
  if (version && StringRef(version) != SORUS_VERSION) return kOtherVersion(path, version);
  auto* describe = reinterpret_cast<const Plugin* (*)()>(dlsym(library, "sorus_plugin"));
  if (!version || !describe) return kCannotLoad(path, "it has no SORUS_PLUGIN");

  const Plugin* plugin = describe();
  ForkGuard guard;
  static std::mutex loading;
  std::scoped_lock one_at_a_time(loading);
  if (llvm::is_contained(LoadedPlugins(), plugin)) return plugin;
  SORUS_CHECK(Compilation().Extend(*plugin));
  std::scoped_lock lock(mutex);
  loaded.push_back(plugin);
  return plugin;
}

std::vector<const Plugin*> LoadedPlugins() {
  ForkGuard guard;
  std::scoped_lock lock(mutex);
  return loaded;
}

JoinedExtensions::JoinedExtensions(ArrayRef<const Plugin*> plugins, const Extensions& own)
    : passes_(own.passes), rules_(own.rules) {
  for (const Plugin* plugin : plugins)
    llvm::append_range(passes_, plugin->passes), llvm::append_range(rules_, plugin->rules);
}

}  // namespace sorus
