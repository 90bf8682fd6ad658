// Stops a plugin that is loaded into another release of MLIR, before it can crash there.
//
// The plugin is linked with `-z initfirst`, so this runs before the initializers
// of the second libMLIR and libLLVM that it has brought into such a process.

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

__attribute__((constructor(101))) static void checkRelease() {
  // The host's libraries are searched before the plugin's.
  void *found = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
  unsigned major = LLVM_VERSION_MAJOR;
  if (auto get = reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(found))
    get(&major, nullptr, nullptr);
  if (major == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr,
               "error: this spirvane plugin is for MLIR %u, but its host is "
               "MLIR %u; build one for the host with `cmake -DMLIR_DIR=...`\n",
               unsigned(LLVM_VERSION_MAJOR), major);
  std::_Exit(EXIT_FAILURE);
}
