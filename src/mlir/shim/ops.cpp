// Makes and changes ops without the C API's costs: copying every array twice,
// hashing each name, and going through all attributes to reach one.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Operation.h"

using namespace mlir;

// A handle of the C API and the C++ value that it wraps are the same pointer.
template <typename T, typename Handle>
static ArrayRef<T> view(const Handle *first, intptr_t count) {
  static_assert(sizeof(T) == sizeof(Handle));
  return {reinterpret_cast<const T *>(first), static_cast<size_t>(count)};
}

const void *spirvaneOpName(MlirContext context, MlirStringRef name) {
  return OperationName(unwrap(name), unwrap(context)).getAsOpaquePointer();
}

MlirOperation spirvaneOpCreate(MlirContext context, const void *name,
                               const MlirOperationState *state) {
  return wrap(Operation::create(
      unwrap(state->location), OperationName::getFromOpaquePointer(name),
      view<Type>(state->results, state->nResults),
      view<Value>(state->operands, state->nOperands),
      DictionaryAttr::getWithSorted(unwrap(context), {}), nullptr,
      view<Block *>(state->successors, state->nSuccessors), state->nRegions));
}

bool spirvaneOpInsertBefore(MlirOperation next, MlirOperation op) {
  Block *block = unwrap(next)->getBlock();
  if (block)
    block->getOperations().insert(Block::iterator(unwrap(next)), unwrap(op));
  return block;
}

void spirvaneOpSetInherent(MlirOperation op, MlirStringRef name,
                           MlirAttribute value) {
  for (StringAttr listed : unwrap(op)->getName().getAttributeNames())
    if (listed.getValue() == unwrap(name))
      return unwrap(op)->setInherentAttr(listed, unwrap(value));
  mlirOperationSetInherentAttributeByName(op, name, value);
}

MlirAttribute spirvaneOpAttributes(MlirOperation op, bool withInherent) {
  return wrap(withInherent ? unwrap(op)->getAttrDictionary()
                           : unwrap(op)->getRawDictionaryAttrs());
}

void spirvaneOpSetAttributes(MlirOperation op, MlirAttribute dictionary) {
  unwrap(op)->setAttrs(cast<DictionaryAttr>(unwrap(dictionary)));
}

void spirvaneEmitRemark(MlirLocation location, const char *message) {
  emitRemark(unwrap(location), message);
}
