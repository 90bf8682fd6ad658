// The parts of dialects' types, which the C API handles only whole and as text.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Config/llvm-config.h"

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

bool spirvaneTypeIsContainer(MlirType type, MlirStringRef *name) {
  if (auto body = dyn_cast<spirv::StructType>(unwrap(type)))
    *name = wrap(body.getIdentifier());
  return isa<spirv::PointerType, spirv::ArrayType, spirv::RuntimeArrayType,
             spirv::StructType>(unwrap(type));
}

MlirType spirvaneTypeWithParts(MlirType type, const MlirType *parts) {
  if (auto pointer = dyn_cast<spirv::PointerType>(unwrap(type)))
    return wrap(
        spirv::PointerType::get(unwrap(*parts), pointer.getStorageClass()));
  if (auto array = dyn_cast<spirv::ArrayType>(unwrap(type)))
    return wrap(spirv::ArrayType::get(unwrap(*parts), array.getNumElements(),
                                      array.getArrayStride()));
  if (auto array = dyn_cast<spirv::RuntimeArrayType>(unwrap(type)))
    return wrap(
        spirv::RuntimeArrayType::get(unwrap(*parts), array.getArrayStride()));

  auto body = cast<spirv::StructType>(unwrap(type));
  if (body.getNumElements() == 0)
    return wrap(spirv::StructType::getEmpty(body.getContext()));
  SmallVector<Type> members;
  SmallVector<spirv::StructType::OffsetInfo> offsets;
  for (unsigned index = 0; index < body.getNumElements(); ++index) {
    members.push_back(unwrap(parts[index]));
    if (body.hasOffset())
      offsets.push_back(body.getMemberOffset(index));
  }
  SmallVector<spirv::StructType::MemberDecorationInfo> memberDecorations;
  body.getMemberDecorations(memberDecorations);
#if LLVM_VERSION_MAJOR < 22
  return wrap(spirv::StructType::get(members, offsets, memberDecorations));
#else
  SmallVector<spirv::StructType::StructDecorationInfo> decorations;
  body.getStructDecorations(decorations);
  return wrap(
      spirv::StructType::get(members, offsets, memberDecorations, decorations));
#endif
}

void spirvaneVisitParts(MlirType type, MlirAttribute attribute,
                        void (*visit)(MlirType, MlirAttribute, void *),
                        void *data) {
  auto onType = [=](Type part) { visit(wrap(part), {}, data); };
  auto onAttribute = [=](Attribute part) { visit({}, wrap(part), data); };
  if (attribute.ptr)
    return unwrap(attribute).walkImmediateSubElements(onAttribute, onType);
  // SPIR-V's types do not show their parts to MLIR's walk.
  size_t count = 0;
  for (; Type part = unwrap(spirvaneTypePart(type, count)); ++count)
    onType(part);
  if (count == 0)
    unwrap(type).walkImmediateSubElements(onAttribute, onType);
}
