/* What MLIR's C API cannot do with IR, or does slowly. The Rust side has a
   plainer way for each, for hosts that offer nothing but the C API. */

#ifndef SPIRVANE_MLIR_SHIM_H
#define SPIRVANE_MLIR_SHIM_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A SPIR-V type's member, element or pointee by number; null past the last. */
MlirType spirvaneTypePart(MlirType type, size_t index);

/* Whether it is a pointer, array or struct. For a struct, sets its name. */
bool spirvaneTypeIsContainer(MlirType type, MlirStringRef *name);

/* Such a type with each of its parts replaced, and with no name. */
MlirType spirvaneTypeWithParts(MlirType type, const MlirType *parts);

/* Calls `visit` with each type and attribute directly inside a type or an
   attribute. In each such pair, one is null. */
void spirvaneVisitParts(MlirType type, MlirAttribute attribute,
                        void (*visit)(MlirType, MlirAttribute, void *data),
                        void *data);

/* An `OperationName`, which lives as long as the context. */
const void *spirvaneOpName(MlirContext context, MlirStringRef name);

/* Makes an op with empty regions, and only borrows the state's arrays. It
   takes its name from `name`, and no attributes. */
MlirOperation spirvaneOpCreate(MlirContext context, const void *name,
                               const MlirOperationState *state);

/* Puts `op`, which is in no block, before `next`. If `next` is in no block
   either, it does nothing and returns false. */
bool spirvaneOpInsertBefore(MlirOperation next, MlirOperation op);

/* Sets an attribute that the op's definition lists. */
void spirvaneOpSetInherent(MlirOperation op, MlirStringRef name,
                           MlirAttribute value);

/* An op's attributes as a dictionary, perhaps without those that its definition
   lists. */
MlirAttribute spirvaneOpAttributes(MlirOperation op, bool withInherent);

/* Takes such a dictionary back, with other values. */
void spirvaneOpSetAttributes(MlirOperation op, MlirAttribute dictionary);

/* As `mlirEmitError`, for a remark. */
void spirvaneEmitRemark(MlirLocation location, const char *message);

/* Calls `work` on as many threads as the context allows, but at most `limit`,
   and waits for all. */
void spirvaneRunOnThreads(MlirContext context, size_t limit,
                          void (*work)(const void *data), const void *data);

#ifdef __cplusplus
}
#endif

#endif
