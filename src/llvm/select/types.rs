//! Translates LLVM's types to SPIR-V's.
//!
//! Most have a twin. A pointer gets the pointee that has been guessed for it, an odd integer the
//! wider *carrier* that holds it, and a split vector an array. The array, or a carrier of over 64
//! bits, may not have the size or alignment that LLVM's layout gives. So a type in memory that has
//! one in it is *kept as bytes*: its variable is a byte array, and a `getelementptr` into it counts
//! bytes.
//!
//! ```text
//! LLVM's type                 as a value                  in memory
//! <4 x float>                 vector of 4 floats          the same
//! <5 x float>                 array of 5 floats           array of 32 bytes
//! i96                         vector of 2 longs           array of 16 bytes
//! ```

use khronos::{Decoration, FPEncoding};
use rustc_hash::FxHashMap;

use super::decorations::set_name;
use super::flavour::{Flavour, Pointee};
use super::legality::{is_split, odd_width, width_of};
use super::odd_integers::carrier;
use super::pointees::{Guess, Pointees};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Module, Type, TypeKind, Value};
use crate::spirv::module::{Convention, Kind, TypedBuilder};
use crate::spirv::words::{Id, Opcode, string_words};
use crate::spirv::{MAX_TYPE_DEPTH, TypeLimit};

/// The SPIR-V type of each LLVM type that has been used.
pub struct Types<'m> {
    module: &'m Module,
    pub pointees: Pointees<'m>,
    ids: FxHashMap<Type<'m>, Id>,
    /// The answers of [`Self::is_kept_as_bytes`] for structs and arrays.
    kept_as_bytes: FxHashMap<Type<'m>, bool>,
    /// The answers of [`Self::has_usual_types`] for single types.
    usual_types: FxHashMap<Type<'m>, bool>,
    /// How deeply the type or constant that is being translated is nested in others.
    depth: usize,
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module, pointees: Pointees<'m>) -> Self {
        Self {
            module,
            pointees,
            ids: FxHashMap::default(),
            kept_as_bytes: FxHashMap::default(),
            usual_types: FxHashMap::default(),
            depth: 0,
        }
    }

    /// Enters a part of a type or constant. It fails before the recursion can overflow the stack.
    pub fn descend(&mut self) -> Result {
        if self.depth == MAX_TYPE_DEPTH {
            return Err(over_limit!("a type or constant is refused because {}", TypeLimit::Depth));
        }
        self.depth += 1;
        Ok(())
    }

    /// Leaves the part that [`Self::descend`] entered.
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Runs `work` one level deeper.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let translated = work(self);
        self.ascend();
        translated
    }

    /// Returns the SPIR-V type for `ty`. Any pointer in it is to bytes.
    pub fn ty(
        &mut self,
        out: &mut TypedBuilder,
        flavour: &mut dyn Flavour<'m>,
        ty: Type<'m>,
    ) -> Result<Id> {
        if let Some(&known) = self.ids.get(&ty) {
            return Ok(known);
        }
        let id = self.nested(|this| this.new_type(out, flavour, ty))?;
        self.ids.insert(ty, id);
        Ok(id)
    }

    fn new_type(
        &mut self,
        out: &mut TypedBuilder,
        flavour: &mut dyn Flavour<'m>,
        ty: Type<'m>,
    ) -> Result<Id> {
        let is_shader = out.convention == Convention::Shader;
        if let Some(bits) = width_of(ty).filter(|_| !is_shader) {
            return odd_type(out, ty, bits);
        }
        let kind = match ty.kind() {
            TypeKind::Void => Kind::Void,
            TypeKind::Int(1) => Kind::Bool,
            TypeKind::Int(bits) => Kind::Int(bits),
            TypeKind::Float(bits) => Kind::Float(bits),
            TypeKind::Pointer(space) => {
                Kind::Pointer(flavour.storage_class(space)?, out.ty(Kind::Int(8))?)
            }
            TypeKind::Vector(lane, lanes)
                if !out.has_vectors_of(lanes) || lane.address_space().is_some() =>
            {
                Kind::Array(self.ty(out, flavour, lane)?, lanes.into())
            }
            TypeKind::Vector(lane, lanes) => Kind::Vector(self.ty(out, flavour, lane)?, lanes),
            // An empty array gets one element, which is harmless only if it is in no other type.
            TypeKind::Array(_, 0) if self.depth > 1 => {
                return Err(unsupported!(
                    "SPIR-V has no empty array, which would move what follows it"
                ));
            }
            TypeKind::Array(element, length) => {
                Kind::Array(self.ty(out, flavour, element)?, length.max(1))
            }
            TypeKind::Struct { name, members: None, .. } => {
                Kind::Other(Opcode::TypeOpaque, string_words(name.unwrap_or_default())?.into())
            }
            TypeKind::Struct { name, members: Some(members), is_packed } => {
                let members = members
                    .into_iter()
                    .map(|it| self.ty(out, flavour, it))
                    .collect::<Result<_>>()?;
                let id = out.distinct_struct(members)?;
                // In a shader, an unnamed struct gets no default name, because Mesa 22 refuses
                // `OpCopyLogical` between structs whose names differ.
                set_name(out, id, name.unwrap_or(if is_shader { b"" } else { b"structtype" }));
                if is_packed && !is_shader {
                    out.decorate(id, Decoration::CPacked, &[])?;
                }
                return Ok(id);
            }
            TypeKind::Target { name, types, numbers } => {
                let types: Vec<_> =
                    types.into_iter().map(|it| self.ty(out, flavour, it)).collect::<Result<_>>()?;
                let name = String::from_utf8_lossy(name);
                return flavour.target_type(out, &name, &types, &numbers);
            }
            TypeKind::Other if ty.is_bfloat() && !is_shader => {
                Kind::OtherFloat(16, FPEncoding::BFloat16KHR)
            }
            TypeKind::Other => return Err(unsupported!("SPIR-V has no type like {ty}")),
        };
        out.ty(kind)
    }

    /// Returns the type of a value, with the guessed pointee if it is a pointer. With `is_by_lane`,
    /// it returns the type that one lane of the value has.
    pub fn type_of(
        &mut self,
        out: &mut TypedBuilder,
        flavour: &mut dyn Flavour<'m>,
        value: Value<'m>,
        is_by_lane: bool,
    ) -> Result<Id> {
        let ty = if is_by_lane { value.ty().lane() } else { value.ty() };
        if let Some(bits) = width_of(ty) {
            return odd_type(out, ty, bits);
        }
        // One lane of a struct of vectors, as some intrinsics return, is a struct of scalars.
        if let Some(TypeKind::Struct { members: Some(members), .. }) = is_by_lane.then(|| ty.kind())
        {
            let lanes = members.into_iter().map(|it| match width_of(it) {
                Some(bits) => carrier(out, bits),
                None => self.ty(out, flavour, it.lane()),
            });
            return lanes.collect::<Result<_>>().and_then(|it| out.ty(Kind::Struct(it)));
        }
        self.type_with_guess(out, flavour, ty, value)
    }

    /// Returns the type for `ty`. If that is a pointer, it has the pointee guessed for `owner`.
    pub fn type_with_guess(
        &mut self,
        out: &mut TypedBuilder,
        flavour: &mut dyn Flavour<'m>,
        ty: Type<'m>,
        owner: Value<'m>,
    ) -> Result<Id> {
        let chain = self.pointees.chain(owner);
        match (&chain[..], ty.address_space()) {
            (&[Guess::Leaf(Pointee::Object(object))], _) => self.ty(out, flavour, object),
            (_, Some(space)) => {
                let pointee = self.pointee_of(out, flavour, owner)?;
                out.ty(Kind::Pointer(flavour.storage_class(space)?, pointee))
            }
            _ => self.ty(out, flavour, ty),
        }
    }

    /// Returns the type that a pointer is guessed to point at, or a byte if nothing is known.
    pub fn pointee_of(
        &mut self,
        out: &mut TypedBuilder,
        flavour: &mut dyn Flavour<'m>,
        pointer: Value<'m>,
    ) -> Result<Id> {
        let mut chain = self.pointees.chain(pointer);
        let mut ty = match chain.last() {
            Some(&Guess::Leaf(Pointee::Plain(ty))) => {
                self.bytes_for(out, ty)?.map_or_else(|| self.ty(out, flavour, ty), Ok)?
            }
            Some(&Guess::Leaf(Pointee::Object(ty))) => {
                // The last pointer in the chain is the object itself, and not a pointer to it.
                chain.truncate(chain.len().saturating_sub(2));
                self.ty(out, flavour, ty)?
            }
            _ => out.ty(Kind::Int(8))?,
        };
        for level in chain.into_iter().rev() {
            if let Guess::Pointer(space, _) = level {
                ty = out.ty(Kind::Pointer(flavour.storage_class(space)?, ty))?;
            }
        }
        Ok(ty)
    }

    /// Returns the width of a scalar, or of each lane of a vector.
    pub fn lane_bits(
        &mut self,
        out: &mut TypedBuilder,
        flavour: &mut dyn Flavour<'m>,
        ty: Type<'m>,
    ) -> Result<u32> {
        match ty.lane().kind() {
            TypeKind::Int(bits) => Ok(bits),
            TypeKind::Pointer(_) => Ok(out.pointer_bits),
            _ => self.ty(out, flavour, ty.lane()).map(|it| out.bits(it)),
        }
    }

    /// Whether no SPIR-V type has the layout that `ty` has in LLVM. That is so if it is or contains
    /// a split vector or an integer of 65 to 128 bits, or if it contains an empty array.
    pub fn is_kept_as_bytes(&mut self, out: &TypedBuilder, ty: Type<'m>) -> Result<bool> {
        if !ty.is_array() && !ty.is_struct() {
            return Ok(is_split(out, ty) || width_of(ty) > Some(64));
        }
        if let Some(&known) = self.kept_as_bytes.get(&ty) {
            return Ok(known);
        }
        let mut has_any = false;
        for part in (0..if ty.is_array() { 1 } else { u32::MAX }).map_while(|at| ty.part(at)) {
            has_any |= matches!(part.kind(), TypeKind::Array(_, 0))
                || self.nested(|this| this.is_kept_as_bytes(out, part))?;
        }
        Ok(*self.kept_as_bytes.entry(ty).or_insert(has_any))
    }

    /// Returns the byte array that stands for `ty` in memory, if it is kept as bytes.
    fn bytes_for(&mut self, out: &mut TypedBuilder, ty: Type<'m>) -> Result<Option<Id>> {
        if !self.is_kept_as_bytes(out, ty)? {
            return Ok(None);
        }
        let (byte, size) = (out.ty(Kind::Int(8))?, self.module.size_of(ty).unwrap_or(1));
        out.ty(Kind::Array(byte, size.max(1))).map(Some)
    }

    /// Whether an instruction involves no vector and no odd integer. That holds for most, and this
    /// one cached check spares them several calls into LLVM.
    pub fn has_usual_types(&mut self, instruction: Instruction<'m>) -> bool {
        [instruction.value()].into_iter().chain(instruction.operands()).all(|value| {
            let is_usual = || value.ty().lanes().is_none() && odd_width(value).is_none();
            *self.usual_types.entry(value.ty()).or_insert_with(is_usual)
        })
    }
}

/// Returns the type that holds an odd integer, or a vector of them.
fn odd_type(out: &mut TypedBuilder, ty: Type, bits: u32) -> Result<Id> {
    let lane = carrier(out, bits)?;
    ty.lanes().map_or(Ok(lane), |lanes| out.ty(Kind::Array(lane, lanes.into())))
}
