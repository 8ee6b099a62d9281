#include "runtime/added_kernels.h"

#include <map>
#include <mutex>
#include <string>

#include "runtime/fork.h"

namespace sorus {
namespace {

std::mutex mutex;
std::map<std::string, SorusKernel, std::less<>> kernels;

}  // namespace

bool AddKernel(std::string_view name, SorusKernel kernel) {
  ForkGuard guard;
  std::scoped_lock lock(mutex);
  return kernels.emplace(name, kernel).first->second == kernel;
}

SorusKernel FindAddedKernel(std::string_view name) {
  ForkGuard guard;
  std::scoped_lock lock(mutex);
  auto found = kernels.find(name);
  return found == kernels.end() ? nullptr : found->second;
}

}  // namespace sorus
