//! Recognises the LLVM types that a shader treats specially: resources, pointers and long vectors.
//!
//! Clang spells what is particular to SPIR-V as target extension types, such as
//! `target("spirv.VulkanBuffer", [0 x i32], 12, 1)`. A value of a resource's type is a *handle*.

use rustc_hash::FxHashSet;

use crate::llvm::ir::{Instruction, Type, TypeKind};

/// A buffer. It takes its content's type, a storage class, and whether it is writable.
pub const BUFFER: &str = "spirv.VulkanBuffer";
/// A struct with explicit offsets.
pub const LAYOUT: &str = "spirv.Layout";
/// A gap in a struct. It takes its size in bytes.
pub const PADDING: &str = "spirv.Padding";
pub const SIGNED_IMAGE: &str = "spirv.SignedImage";
pub const IMAGES: [&str; 2] = ["spirv.Image", SIGNED_IMAGE];
const RESOURCES: [&str; 5] = [BUFFER, IMAGES[0], IMAGES[1], "spirv.SampledImage", "spirv.Sampler"];

/// Returns the type and number parameters of a `target` type, if its name is `wanted`.
pub fn target_parameters<'m>(ty: Type<'m>, wanted: &str) -> Option<(Vec<Type<'m>>, Vec<u32>)> {
    match ty.is_target().then(|| ty.kind())? {
        TypeKind::Target { name, types, numbers } if name == wanted.as_bytes() => {
            Some((types, numbers))
        }
        _ => None,
    }
}

pub fn is_resource(ty: Type) -> bool {
    ty.is_target() && RESOURCES.iter().any(|name| target_parameters(ty, name).is_some())
}

/// Returns whether it is a pointer or a resource, neither of which a shader can compute with.
pub fn is_reference(ty: Type) -> bool {
    ty.address_space().is_some() || is_resource(ty)
}

/// Returns whether the type, or any part of it, is a pointer or a resource.
pub fn holds_reference(ty: Type) -> bool {
    holds(ty, is_reference)
}

/// Returns whether `is_wanted` picks the type, or any part of it.
pub fn holds(ty: Type, is_wanted: impl Fn(Type) -> bool) -> bool {
    let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
    let mut next = Some(ty);
    while let Some(ty) = next.filter(|&ty| !is_wanted(ty)) {
        match ty.kind() {
            TypeKind::Array(element, _) => pending.push(element),
            TypeKind::Struct { members: Some(members), .. } if seen.insert(ty) => {
                pending.extend(members)
            }
            _ => {}
        }
        next = pending.pop();
    }
    next.is_some()
}

/// Returns whether it is a vector of other than 2, 3 or 4 lanes, which is an array in a shader.
pub fn is_long_vector(ty: Type) -> bool {
    ty.lanes().is_some_and(|lanes| !(2..=4).contains(&lanes))
}

/// Returns whether the result or any operand of an instruction is a long vector.
pub fn has_long_vector(instruction: Instruction) -> bool {
    instruction.operands().chain([instruction.value()]).any(|it| is_long_vector(it.ty()))
}
