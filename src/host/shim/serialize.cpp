// MLIR's SPIR-V serializer, which has no C API.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;

bool spirvaneSerialize(MlirOperation module, MlirStringCallback write,
                       void *writeData) {
  SmallVector<uint32_t> words;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(unwrap(module)), words)))
    return false;
  write({reinterpret_cast<const char *>(words.data()), words.size_in_bytes()},
        writeData);
  return true;
}
