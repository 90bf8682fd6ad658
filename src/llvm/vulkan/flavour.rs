//! Answers the questions that the shared selector asks about its environment.
//!
//! For a shader those are only two: what LLVM's `target("spirv.*")` types are in SPIR-V, and how
//! to call a math function. The selector never sees a shader's pointers.

use khronos::StorageClass;
use rustc_hash::FxHashMap;

use super::image_types;
use super::math::MathLibrary;
use super::types::{BUFFER, IMAGES, LAYOUT, PADDING, SIGNED_IMAGE};
use crate::llvm::Result;
use crate::llvm::select::Flavour;
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The selector's flavour for shaders, whose math is the GLSL.std.450 instruction set.
pub struct Glsl {
    math: MathLibrary,
    /// The selector needs an id for every type, so each `spirv.Literal` gets one that nothing
    /// defines. This maps it back to the word, for the `spirv.Type` that has it as an operand.
    literals: FxHashMap<Id, u32>,
}

impl Glsl {
    pub fn new(math: MathLibrary) -> Self {
        Self { math, literals: FxHashMap::default() }
    }

    /// Declares a `spirv.Type`, with which HLSL spells any SPIR-V type by its opcode and operands.
    fn inline_type(&self, out: &mut TypedBuilder, opcode: u32, operands: &[Id]) -> Result<Id> {
        let opcode = Opcode::from_u32(opcode).filter(|opcode| opcode.is_type());
        let opcode = opcode.ok_or_else(|| invalid!("a spirv.Type needs the opcode of a type"))?;
        let words = operands.iter().map(|id| *self.literals.get(id).unwrap_or(id));
        let id = out.ty(Kind::Other(opcode, words.collect()))?;
        let are_ids = operands.iter().map(|id| !self.literals.contains_key(id));
        out.inline_types.insert((opcode as u16, id), are_ids.collect());
        Ok(id)
    }
}

impl Flavour<'_> for Glsl {
    fn storage_class(&self, _: u32) -> Result<StorageClass> {
        Err(unsupported!("a shader cannot keep a pointer in memory, or in a struct or array"))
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
            // Nothing reads padding. It is a member only so that those after it keep their numbers.
            (PADDING, [], _) => out.word_type(),
            (_, &[texel], _) if IMAGES.contains(&name) => {
                image_types::declare(out, texel, name == SIGNED_IMAGE, numbers)
            }
            ("spirv.SampledImage", &[texel], _) => {
                let image = image_types::declare(out, texel, false, numbers)?;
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
            (BUFFER, ..) => Err(unsupported!(
                "a buffer cannot be passed to another module, or kept in an array or with other data"
            )),
            _ => Err(unsupported!(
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
        self.math.call(out, name, ty, operands)
    }
}
