/* Spirvane's passes, for a program that links MLIR. */

#ifndef SPIRVANE_H
#define SPIRVANE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Registers the passes, in place of upstream's of the same names. Call it after
   registering upstream's, if you do, and before any thread parses a pipeline. */
void spirvaneRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif
