/* The pass registry and the main loops, which MLIR's C API lacks.

   The C++ files in this folder define these functions, and src/host calls them
   through bindings that the build script generates from this header. */

#ifndef SPIRVANE_HOST_SHIM_H
#define SPIRVANE_HOST_SHIM_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SpirvaneOptionBool,
  SpirvaneOptionInt,
  SpirvaneOptionText,
} SpirvaneOptionKind;

typedef struct {
  MlirStringRef argument, help, defaultValue;
  SpirvaneOptionKind kind;
} SpirvaneOption;

/* A pass. Its strings and its entry must live until the process ends. */
typedef struct {
  MlirStringRef name, argument, summary;
  /* The op that it runs on, or empty for any. */
  MlirStringRef anchor;
  const SpirvaneOption *options;
  size_t optionCount;
  /* An opaque pointer, which is passed to `create` as its first argument. */
  const void *entry;
  /* Takes each option's value as text. Gives an instance, or reports why not
     and gives null. */
  void *(*create)(const void *entry, const MlirStringRef *values,
                  MlirStringCallback report, void *reportData);
  bool (*run)(void *instance, MlirOperation op);
  void (*destroy)(void *instance);
} SpirvanePass;

/* Registers a pass, in place of any that already has its argument. */
void spirvaneRegisterPass(const SpirvanePass *pass);

/* Gives `replace` a new text for `input`, or does nothing to keep it. */
typedef void (*SpirvaneInputFilter)(MlirStringRef input,
                                    MlirStringCallback replace,
                                    void *replaceData);

/* Says whether `input`, from the file `name`, may be parsed, and reports why
   if it may not. */
typedef bool (*SpirvaneInputCheck)(MlirStringRef input, MlirStringRef name);

/* Makes `--version` print this line before LLVM's own. The text must live
   until the process ends. */
void spirvaneSetVersion(MlirStringRef line);

/* mlir-opt's main. `registerPasses` runs once upstream's are registered. */
int spirvaneOptMain(int argc, char **argv, void (*registerPasses)(void),
                    SpirvaneInputCheck check, SpirvaneInputFilter filter);

/* The translations. Each reports its own errors as diagnostics. */
typedef struct {
  /* Gives `write` the whole binary of a spirv.module, or nothing. */
  void (*serialize)(MlirOperation module, bool debugLines,
                    MlirStringCallback write, void *writeData);
  /* Gives a verified spirv.module for the caller to own, or null. */
  MlirOperation (*deserialize)(MlirContext context, MlirStringRef binary,
                               MlirStringRef name, bool structurize);
} SpirvaneTranslations;

/* mlir-translate's main, with only these translations. */
int spirvaneTranslateMain(int argc, char **argv, SpirvaneInputCheck check,
                          SpirvaneTranslations translations);

#ifdef __cplusplus
}
#endif

#endif
