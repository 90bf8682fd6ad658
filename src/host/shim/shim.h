/* The registry and the main loops, which MLIR's C API lacks. */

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
  /* For `create` to take first. */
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

/* Says whether the text of this name can be parsed at all, and reports why if not. */
typedef bool (*SpirvaneInputCheck)(MlirStringRef input, MlirStringRef name);

/* Makes `--version` print this line, which must outlive it, before LLVM's own. */
void spirvaneSetVersion(MlirStringRef line);

/* mlir-opt's main. `registerPasses` runs once upstream's are registered. */
int spirvaneOptMain(int argc, char **argv, void (*registerPasses)(void),
                    SpirvaneInputCheck check, SpirvaneInputFilter filter);

/* Each reports why it fails, if it does. */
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
