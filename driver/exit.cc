// A host may exit while one of its threads is compiling, and that thread runs on until the process is gone.
// So a shared library of ours destroys no static variable, neither its own nor LLVM's. It is never unloaded,
// and sorus_keep_statics in cmake/targets.cmake has the linker send each registration of a destructor here.

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
