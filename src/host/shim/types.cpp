// The shape of a SPIR-V type, which the C API shows only by printing it whole.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

MlirType spirvaneTypePart(MlirType type, size_t index) {
  if (auto body = dyn_cast<spirv::StructType>(unwrap(type)))
    return wrap(index < body.getNumElements() ? body.getElementType(index)
                                              : Type());
  if (index > 0)
    return wrap(Type());
  return wrap(
      llvm::TypeSwitch<Type, Type>(unwrap(type))
          .Case<spirv::ArrayType, spirv::RuntimeArrayType, spirv::ImageType>(
              [](auto container) { return container.getElementType(); })
          .Case([](spirv::PointerType pointer) {
            return pointer.getPointeeType();
          })
          .Case([](spirv::SampledImageType sampled) {
            return sampled.getImageType();
          })
          .Default([](Type) { return Type(); }));
}
