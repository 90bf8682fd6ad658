//! The types that only shaders have, and what the selector asks of this flavour.

use khronos::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};

use super::images;
use super::intrinsics::math::Library;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Shape, Type};
use crate::llvm::select::Flavour;
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

pub const BUFFER: &str = "spirv.VulkanBuffer";
pub const LAYOUT: &str = "spirv.Layout";
pub const PADDING: &str = "spirv.Padding";
pub const SIGNED_IMAGE: &str = "spirv.SignedImage";
pub const IMAGES: [&str; 2] = ["spirv.Image", SIGNED_IMAGE];
const RESOURCES: [&str; 5] = [BUFFER, IMAGES[0], IMAGES[1], "spirv.SampledImage", "spirv.Sampler"];

/// The parameters of a `target` type, if it has this name.
pub fn parameters<'m>(ty: Type<'m>, wanted: &str) -> Option<(Vec<Type<'m>>, Vec<u32>)> {
    match ty.is_target().then(|| ty.shape())? {
        Shape::Target { name, types, numbers } if name == wanted.as_bytes() => {
            Some((types, numbers))
        }
        _ => None,
    }
}

pub fn is_resource(ty: Type) -> bool {
    ty.is_target() && RESOURCES.iter().any(|name| parameters(ty, name).is_some())
}

/// Whether it is a pointer or a resource, neither of which a shader can compute with.
pub fn is_reference(ty: Type) -> bool {
    ty.address_space().is_some() || is_resource(ty)
}

pub fn holds_reference(ty: Type) -> bool {
    holds(ty, is_reference)
}

/// Whether `is_wanted` picks the type, or any part of it.
pub fn holds(ty: Type, is_wanted: impl Fn(Type) -> bool) -> bool {
    let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
    let mut next = Some(ty);
    while let Some(ty) = next.filter(|&ty| !is_wanted(ty)) {
        match ty.shape() {
            Shape::Array(element, _) => pending.push(element),
            Shape::Struct { members: Some(members), .. } if seen.insert(ty) => {
                pending.extend(members)
            }
            _ => {}
        }
        next = pending.pop();
    }
    next.is_some()
}

/// Whether it is a vector that only an array can stand for.
pub fn is_long_vector(ty: Type) -> bool {
    ty.lanes().is_some_and(|lanes| !(2..=4).contains(&lanes))
}

pub fn has_long_vector(instruction: Instruction) -> bool {
    instruction.operands().chain([instruction.value()]).any(|it| is_long_vector(it.ty()))
}

pub struct Glsl {
    library: Library,
    /// The ids that stand for each `spirv.Literal` until a `spirv.Type` takes it.
    literals: FxHashMap<Id, u32>,
}

impl Glsl {
    pub fn new(library: Library) -> Self {
        Self { library, literals: FxHashMap::default() }
    }

    fn inline_type(&self, out: &mut TypedBuilder, opcode: u32, operands: &[Id]) -> Result<Id> {
        let opcode = Opcode::from_u32(opcode).filter(|opcode| opcode.is_type());
        let opcode = opcode.ok_or_else(|| untyped!("a spirv.Type needs the opcode of a type"))?;
        let words = operands.iter().map(|id| *self.literals.get(id).unwrap_or(id));
        let id = out.ty(Kind::Other(opcode, words.collect()))?;
        let are_ids = operands.iter().map(|id| !self.literals.contains_key(id));
        out.inline_types.insert((opcode as u16, id), are_ids.collect());
        Ok(id)
    }
}

impl Flavour<'_> for Glsl {
    fn storage_class(&self, _: u32) -> Result<StorageClass> {
        Err(untyped!("a shader cannot keep a pointer in memory, or in a struct or array"))
    }

    fn target_type(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        types: &[Id],
        numbers: &[u32],
    ) -> Result<Id> {
        match (name, types, numbers) {
            (LAYOUT, &[content], _) => Ok(content),
            // Nothing reads it. It only keeps the numbers of the members after it.
            (PADDING, [], _) => out.word_type(),
            (_, &[texel], _) if IMAGES.contains(&name) => {
                images::declare_type(out, texel, name == SIGNED_IMAGE, numbers)
            }
            ("spirv.SampledImage", &[texel], _) => {
                let image = images::declare_type(out, texel, false, numbers)?;
                out.ty(Kind::Other(Opcode::TypeSampledImage, [image].into()))
            }
            ("spirv.Sampler", [], []) => out.ty(Kind::Other(Opcode::TypeSampler, [].into())),
            ("spirv.IntegralConstant", &[ty], &[low, ref high @ ..]) => {
                let high = u64::from(high.first().copied().unwrap_or(0));
                Ok(out.number(ty, high << 32 | u64::from(low))?.id)
            }
            ("spirv.Literal", [], &[word]) => {
                let id = out.module.new_id();
                self.literals.insert(id, word);
                Ok(id)
            }
            ("spirv.Type", _, &[opcode, _, _]) => self.inline_type(out, opcode, types),
            (BUFFER, ..) => Err(untyped!(
                "a buffer cannot be passed to another module, or kept in an array or with other data"
            )),
            _ => Err(untyped!(
                "spirvane has no SPIR-V for the type target({name:?}) with these parameters"
            )),
        }
    }

    fn math(
        &mut self,
        out: &mut TypedBuilder,
        name: &str,
        ty: Id,
        operands: &[Typed],
    ) -> Result<Typed> {
        self.library.call(out, name, ty, operands)
    }
}
