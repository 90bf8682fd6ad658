//! The option `push-scalars`, which passes a kernel's scalar arguments in push constants.
//!
//! By default each such argument has a buffer of its own, which costs the application an allocation
//! and a descriptor. This file only sets the arguments' `spirv.interface_var_abi`, as a user could
//! have; `memory` lays the push constants out later.

use super::queries::layout_of;
use crate::mlir::{
    ARGUMENT_ABI, AttributeExt, Context, MemRef, Op, Type, TypeExt, TypeLike, TypeParts,
};
use crate::spirv::StorageClass;

/// Every device has at least this many bytes of push constants (`maxPushConstantsSize`).
const MAX_BYTES: u32 = 128;
/// The number of the memory space that upstream maps to `PushConstant`.
const PUSH_CONSTANT_SPACE: i64 = 7;

/// Marks each scalar argument in turn as a push constant, for as long as there is sure to be room.
/// An argument that has an ABI of its own keeps that.
pub fn move_to_push_constants<'c>(context: &Context<'c>, kernel: Op<'c>) {
    let (types, _) = kernel.signature();
    let given = kernel.attribute("arg_attrs").map(AttributeExt::elements).unwrap_or_default();
    let abi_of = |number: usize| given.get(number).and_then(|all| all.entry(ARGUMENT_ABI));
    // An argument that the user has made a push constant is counted generously, as 32 bytes.
    let taken = types.iter().enumerate().map(|(number, &ty)| match abi_of(number) {
        Some(abi) if context.syntax(abi).words().any(|word| word == "PushConstant") => 32,
        _ => bytes_pushed_for(context, ty),
    });
    let mut used = taken.fold(0, u32::saturating_add);
    for (number, ty) in types.into_iter().enumerate().filter(|it| abi_of(it.0).is_none()) {
        let bits = if ty.is_index() { Some(32) } else { ty.bit_width().filter(|&bits| bits <= 64) };
        // A number of 8 bytes may need 4 bytes of padding before it.
        let Some(bytes) = bits.map(|bits| if bits > 32 { 12 } else { 4 }) else { continue };
        used = used.saturating_add(bytes);
        if let Some(abi) = context
            .parse_attribute(&format!("#{ARGUMENT_ABI}<(0, {number}), PushConstant>"))
            .filter(|_| used <= MAX_BYTES)
        {
            context.set_argument_attribute(kernel, number, ARGUMENT_ABI, abi);
        }
    }
}

/// Returns an upper bound on the bytes of push constants that a memref argument takes: its dynamic
/// sizes, offset and strides, and its padded address if it is passed by address. One whose contents
/// are push constants is taken to fill them all. Any other type takes none.
fn bytes_pushed_for<'c>(context: &Context<'c>, ty: Type<'c>) -> u32 {
    let Some(MemRef { sizes, strided, class, .. }) = layout_of(context, ty) else {
        return 0;
    };
    let layout = strided
        .filter(|it| !it.is_implied)
        .map_or(Vec::new(), |it| [vec![it.offset], it.strides].concat());
    let words = sizes.iter().chain(&layout).filter(|it| it.is_none()).count() as u32;
    let space = match ty.parts() {
        TypeParts::MemRef { space, .. } => space.and_then(AttributeExt::to_integer),
        _ => None,
    };
    let is_pushed = class == Some(StorageClass::PushConstant) || space == Some(PUSH_CONSTANT_SPACE);
    match class {
        _ if is_pushed => MAX_BYTES,
        Some(StorageClass::PhysicalStorageBuffer) => 4 * words + 12,
        _ => 4 * words,
    }
}
