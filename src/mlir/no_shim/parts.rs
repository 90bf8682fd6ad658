//! What is directly inside a type or an attribute, so that it can be measured before it is printed.
//!
//! The C API has getters for the builtin kinds and for LLVM's types. It has none for SPIR-V's, so
//! their storage is read in place, once samples have shown it to be laid out as it is here.

use std::slice;
use std::sync::OnceLock;

use melior::ir::attribute::AttributeLike;
use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::*;

use super::host_function;
use crate::mlir::{AttributeExt, AttributeParts, TypeExt, TypeParts, text};

/// The start of the storage of a pointer, an array or an image.
#[repr(C)]
struct HolderStorage {
    kind: usize,
    part: MlirType,
}

/// The start of `spirv::detail::StructTypeStorage`.
#[repr(C)]
struct StructStorage {
    kind: usize,
    /// LLVM keeps a flag in its low bits.
    members: *const MlirType,
    offsets: *const u32,
    count: u32,
}

/// The type ids of the kinds whose storage is as above.
struct ReadableKinds {
    holders: Vec<usize>,
    structure: Option<usize>,
}

/// # Safety
/// The type must be alive.
unsafe fn kind_of(ty: MlirType) -> usize {
    // SAFETY: the caller promises so.
    unsafe { mlirTypeGetTypeID(ty) }.ptr.addr()
}

/// # Safety
/// It must be a live struct, whose storage is a [`StructStorage`].
unsafe fn members<'c>(ty: MlirType) -> &'c [MlirType] {
    // SAFETY: a struct has as many members as it counts, and one with no body counts none.
    unsafe {
        let storage = &*ty.ptr.cast::<StructStorage>();
        let first = storage.members.map_addr(|address| address & !(align_of::<MlirType>() - 1));
        if storage.count == 0 { &[] } else { slice::from_raw_parts(first, storage.count as usize) }
    }
}

impl ReadableKinds {
    /// # Safety
    /// The context must be alive, and have loaded the dialect.
    unsafe fn probe(context: MlirContext) -> Self {
        const IMAGE: &str =
            "!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>";
        let sampled = format!("!spirv.sampled_image<{IMAGE}>");
        let samples = [
            ("!spirv.ptr<f32, Private>", "f32"),
            ("!spirv.array<2 x f32>", "f32"),
            ("!spirv.rtarray<f32>", "f32"),
            (IMAGE, "f32"),
            (&sampled, IMAGE),
        ];
        // SAFETY: whatever its order, each sample's storage holds its kind and its parameters, so
        // is no smaller than what is read. A struct's list is followed only if all else is in place.
        unsafe {
            let parse = |text| {
                Some(mlirTypeParseGet(context, text::borrow(text))).filter(|ty| !ty.ptr.is_null())
            };
            let holds = |(whole, part)| {
                let (whole, part) = (parse(whole)?, parse(part)?);
                ((*whole.ptr.cast::<HolderStorage>()).part.ptr == part.ptr).then(|| kind_of(whole))
            };
            let structure = parse("!spirv.struct<(f32, f32, f32)>").zip(parse("f32")).filter(
                |&(whole, part)| {
                    let storage = &*whole.ptr.cast::<StructStorage>();
                    storage.count == 3
                        && storage.offsets.is_null()
                        && !storage.members.is_null()
                        && members(whole).iter().all(|member| member.ptr == part.ptr)
                },
            );
            Self {
                holders: samples.into_iter().filter_map(holds).collect(),
                structure: structure.map(|(whole, _)| kind_of(whole)),
            }
        }
    }
}

/// # Safety
/// It must be a live type of the `spirv` dialect.
unsafe fn spirv_parts(ty: MlirType) -> Vec<MlirType> {
    static KINDS: OnceLock<ReadableKinds> = OnceLock::new();
    // SAFETY: the storage is read only as the samples of its kind could be.
    unsafe {
        let (kinds, kind) =
            (KINDS.get_or_init(|| ReadableKinds::probe(mlirTypeGetContext(ty))), kind_of(ty));
        if kinds.structure == Some(kind) {
            return members(ty).to_vec();
        }
        Vec::from_iter(
            kinds.holders.contains(&kind).then(|| (*ty.ptr.cast::<HolderStorage>()).part),
        )
    }
}

/// # Safety
/// It must be a live type of the `llvm` dialect.
unsafe fn llvm_parts(ty: MlirType) -> Option<Vec<MlirType>> {
    let is_struct = host_function!(c"mlirTypeIsALLVMStructType": fn(MlirType) -> bool)?;
    let is_opaque = host_function!(c"mlirLLVMStructTypeIsOpaque": fn(MlirType) -> bool)?;
    let count = host_function!(c"mlirLLVMStructTypeGetNumElementTypes": fn(MlirType) -> isize)?;
    let member =
        host_function!(c"mlirLLVMStructTypeGetElementType": fn(MlirType, isize) -> MlirType)?;
    let array = host_function!(c"mlirLLVMArrayTypeGet": fn(MlirType, u32) -> MlirType)?;
    let element = host_function!(c"mlirLLVMArrayTypeGetElementType": fn(MlirType) -> MlirType);
    // SAFETY: these are the C API's signatures, and each getter matches the kind.
    unsafe {
        if is_struct(ty) {
            return (!is_opaque(ty))
                .then(|| (0..count(ty)).map(|index| member(ty, index)).collect());
        }
        let some_array = array(mlirIntegerTypeGet(mlirTypeGetContext(ty), 8), 1);
        element.filter(|_| kind_of(ty) == kind_of(some_array)).map(|element| vec![element(ty)])
    }
}

pub fn type_parts(ty: Type) -> (Vec<Type>, Vec<Attribute>) {
    let raw = ty.to_raw();
    // SAFETY: each getter matches the kind, and gives parts that live as long as the whole.
    unsafe {
        let wrap = |types: Vec<_>| Vec::from_iter(types.into_iter().map(|it| Type::from_raw(it)));
        match ty.parts() {
            TypeParts::MemRef { element, space } => (vec![element], Vec::from_iter(space)),
            TypeParts::Tuple(members) => (members, Vec::new()),
            TypeParts::Function { inputs, results } => ([inputs, results].concat(), Vec::new()),
            TypeParts::Dialect(b"spirv") => (wrap(spirv_parts(raw)), Vec::new()),
            TypeParts::Dialect(b"llvm") => (wrap(llvm_parts(raw).unwrap_or_default()), Vec::new()),
            _ if ty.is_tensor() => {
                let encoding = ty.is_ranked_tensor().then(|| mlirRankedTensorTypeGetEncoding(raw));
                let encoding = encoding.and_then(|it| Attribute::from_option_raw(it));
                (wrap(vec![mlirShapedTypeGetElementType(raw)]), Vec::from_iter(encoding))
            }
            _ => Default::default(),
        }
    }
}

/// The getters for locations came with release 21.
///
/// # Safety
/// The location must be alive.
unsafe fn location_parts(location: MlirLocation) -> Option<Vec<MlirAttribute>> {
    let is_fused = host_function!(c"mlirLocationIsAFused": fn(MlirLocation) -> bool)?;
    let count = host_function!(c"mlirLocationFusedGetNumLocations": fn(MlirLocation) -> u32)?;
    let fused = host_function!(c"mlirLocationFusedGetLocations": fn(MlirLocation, *mut MlirLocation) -> ())?;
    let metadata =
        host_function!(c"mlirLocationFusedGetMetadata": fn(MlirLocation) -> MlirAttribute)?;
    let is_call = host_function!(c"mlirLocationIsACallSite": fn(MlirLocation) -> bool)?;
    let callee =
        host_function!(c"mlirLocationCallSiteGetCallee": fn(MlirLocation) -> MlirLocation)?;
    let caller =
        host_function!(c"mlirLocationCallSiteGetCaller": fn(MlirLocation) -> MlirLocation)?;
    let is_name = host_function!(c"mlirLocationIsAName": fn(MlirLocation) -> bool)?;
    let named = host_function!(c"mlirLocationNameGetChildLoc": fn(MlirLocation) -> MlirLocation)?;
    // SAFETY: these are the C API's signatures, each getter matches the kind, and the list has room.
    unsafe {
        let (mut places, mut extra) = (Vec::new(), None);
        if is_fused(location) {
            places.resize(count(location) as usize, location);
            fused(location, places.as_mut_ptr());
            extra = Some(metadata(location)).filter(|it| !it.ptr.is_null());
        } else if is_call(location) {
            places.extend([callee(location), caller(location)]);
        } else if is_name(location) {
            places.push(named(location));
        }
        Some(places.into_iter().map(|it| mlirLocationGetAttribute(it)).chain(extra).collect())
    }
}

pub fn attribute_parts(attribute: Attribute) -> (Vec<Type>, Vec<Attribute>) {
    let raw = attribute.to_raw();
    match attribute.parts() {
        AttributeParts::Type(ty) => (vec![ty], Vec::new()),
        AttributeParts::Array(elements) => (Vec::new(), elements),
        AttributeParts::Dictionary(entries) => {
            (Vec::new(), entries.into_iter().map(|it| it.1).collect())
        }
        // SAFETY: only what is a location is taken for one, and its parts live as long as it does.
        _ => unsafe {
            let parts = mlirAttributeIsALocation(raw)
                .then(|| location_parts(mlirLocationFromAttribute(raw)));
            (
                Vec::new(),
                parts.flatten().into_iter().flatten().map(|it| Attribute::from_raw(it)).collect(),
            )
        },
    }
}
