// Ends the process with an error if the plugin is loaded into a different build
// of MLIR than it was compiled for, before it can crash there.
//
// The plugin is linked with `-z initfirst`, so this runs before the initializers
// of the second libMLIR and libLLVM that it has brought into such a process.

#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

// Returns the host's major version, or the plugin's if the host has no
// LLVMGetVersion.
static unsigned hostRelease() {
  unsigned major = LLVM_VERSION_MAJOR;
  // The host's libraries are searched before the plugin's.
  void *found = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
  if (auto get = reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(found))
    get(&major, nullptr, nullptr);
  return major;
}

// Returns whether the plugin's libMLIR is a second copy of MLIR in the process.
// That happens if a host of the same release is linked statically, or to
// another libMLIR. The symbol mlir::PassInfo::lookup then has two addresses.
static bool bringsSecondCopy() {
  const char *lookUpPass = "_ZN4mlir8PassInfo6lookupEN4llvm9StringRefE";
  void *ours = dlsym(RTLD_NEXT, lookUpPass);
  return ours && ours != dlsym(RTLD_DEFAULT, lookUpPass);
}

// glibc gives a constructor the arguments of `main`.
__attribute__((constructor(101))) static void checkHost(int, char **argv) {
  unsigned release = hostRelease();
  if (release != LLVM_VERSION_MAJOR)
    std::fprintf(stderr,
                 "error: this spirvane plugin is for MLIR %u, but its host is MLIR %u",
                 unsigned(LLVM_VERSION_MAJOR), release);
  else if (bringsSecondCopy())
    std::fprintf(stderr,
                 "error: this spirvane plugin is for another build of MLIR than its host's");
  else
    return;
  std::fprintf(stderr, "; build one for the host with `scripts/plugin --for %s`\n", argv[0]);
  std::_Exit(EXIT_FAILURE);
}
