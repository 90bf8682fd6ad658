//! LLVM's types as SPIR-V's.

use khronos::{Decoration, FPEncoding};

use super::Selector;
use super::odd_instructions::width_of;
use super::pointees::Pointee;
use crate::llvm::Result;
use crate::llvm::ir::{Shape, Type, Value};
use crate::spirv::module::{Dialect, Kind};
use crate::spirv::words::{Id, Opcode, string_words};
use crate::spirv::{MAX_TYPE_DEPTH, TypeLimit};

impl<'m> Selector<'_, 'm> {
    /// Makes a part of a type or constant.
    pub(super) fn nested<T>(&mut self, make: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_TYPE_DEPTH {
            return Err(untyped!("a type or constant is refused because {}", TypeLimit::Depth));
        }
        self.depth += 1;
        let made = make(self);
        self.depth -= 1;
        made
    }

    /// Any pointer in it is to bytes.
    pub fn ty(&mut self, ty: Type<'m>) -> Result<Id> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let id = self.nested(|this| this.new_type(ty))?;
        self.types.insert(ty, id);
        Ok(id)
    }

    fn new_type(&mut self, ty: Type<'m>) -> Result<Id> {
        let is_shader = self.out.dialect == Dialect::Shader;
        if let Some(bits) = width_of(ty).filter(|_| !is_shader) {
            return self.odd_type(ty, bits);
        }
        let kind = match ty.shape() {
            Shape::Void => Kind::Void,
            Shape::Int(1) => Kind::Bool,
            Shape::Int(bits) => Kind::Int(bits),
            Shape::Float(bits) => Kind::Float(bits),
            Shape::Pointer(space) => {
                Kind::Pointer(self.flavour.storage_class(space)?, self.out.ty(Kind::Int(8))?)
            }
            Shape::Vector(lane, lanes)
                if !self.out.has_vectors_of(lanes) || lane.address_space().is_some() =>
            {
                Kind::Array(self.ty(lane)?, lanes.into())
            }
            Shape::Vector(lane, lanes) => Kind::Vector(self.ty(lane)?, lanes),
            Shape::Array(_, 0) if self.depth > 1 => {
                return Err(untyped!(
                    "SPIR-V has no empty array, which would move what follows it"
                ));
            }
            Shape::Array(element, length) => Kind::Array(self.ty(element)?, length.max(1)),
            Shape::Struct { name, members: None, .. } => {
                Kind::Other(Opcode::TypeOpaque, string_words(name.unwrap_or_default())?.into())
            }
            Shape::Struct { name, members: Some(members), is_packed } => {
                let members = members.into_iter().map(|it| self.ty(it)).collect::<Result<_>>()?;
                let id = self.out.distinct_struct(members)?;
                // Mesa 22 refuses OpCopyLogical between structs whose names differ.
                self.name(id, name.unwrap_or(if is_shader { b"" } else { b"structtype" }));
                if is_packed && !is_shader {
                    self.out.decorate(id, Decoration::CPacked, &[])?;
                }
                return Ok(id);
            }
            Shape::Target { name, types, numbers } => {
                let types: Vec<_> =
                    types.into_iter().map(|it| self.ty(it)).collect::<Result<_>>()?;
                let name = String::from_utf8_lossy(name);
                return self.flavour.target_type(self.out, &name, &types, &numbers);
            }
            Shape::Other if ty.is_bfloat() && !is_shader => {
                Kind::OtherFloat(16, FPEncoding::BFloat16KHR)
            }
            Shape::Other => return Err(untyped!("SPIR-V has no type like {ty}")),
        };
        self.out.ty(kind)
    }

    pub fn type_of(&mut self, value: Value<'m>) -> Result<Id> {
        let ty = self.scalar_type(value);
        if let Some(bits) = width_of(ty) {
            return self.odd_type(ty, bits);
        }
        // What an intrinsic gives for one lane.
        if let Some(Shape::Struct { members: Some(members), .. }) = self.lane.map(|_| ty.shape()) {
            let lanes = members.into_iter().map(|it| match width_of(it) {
                Some(bits) => self.carrier(bits),
                None => self.ty(it.lane()),
            });
            return lanes.collect::<Result<_>>().and_then(|it| self.out.ty(Kind::Struct(it)));
        }
        self.guessed(ty, value)
    }

    /// Whether its layout in LLVM is not that of its type here, as it has in it a split vector, an
    /// integer of over 64 bits, or an empty array.
    pub(super) fn is_kept_as_bytes(&mut self, ty: Type<'m>) -> Result<bool> {
        if !ty.is_array() && !ty.is_struct() {
            return Ok(self.is_split(ty) || width_of(ty) > Some(64));
        }
        if let Some(&known) = self.kept_as_bytes.get(&ty) {
            return Ok(known);
        }
        let mut has_any = false;
        for part in (0..if ty.is_array() { 1 } else { u32::MAX }).map_while(|at| ty.part(at)) {
            has_any |= matches!(part.shape(), Shape::Array(_, 0))
                || self.nested(|this| this.is_kept_as_bytes(part))?;
        }
        Ok(*self.kept_as_bytes.entry(ty).or_insert(has_any))
    }

    /// Gives the bytes that stand for such a type in memory.
    pub(super) fn bytes_for(&mut self, ty: Type<'m>) -> Result<Option<Id>> {
        if !self.is_kept_as_bytes(ty)? {
            return Ok(None);
        }
        let (byte, size) = (self.out.ty(Kind::Int(8))?, self.module.size_of(ty).unwrap_or(1));
        self.out.ty(Kind::Array(byte, size.max(1))).map(Some)
    }

    /// `ty`, but if it is a pointer, then to what has been guessed for `owner`.
    pub(super) fn guessed(&mut self, ty: Type<'m>, owner: Value<'m>) -> Result<Id> {
        let chain = self.pointees.chain(owner);
        match (&chain[..], ty.address_space()) {
            (&[Pointee::Object(object)], _) => self.ty(object),
            (_, Some(space)) => {
                let pointee = self.pointee_of(owner)?;
                self.out.ty(Kind::Pointer(self.flavour.storage_class(space)?, pointee))
            }
            _ => self.ty(ty),
        }
    }

    pub(super) fn pointee_of(&mut self, pointer: Value<'m>) -> Result<Id> {
        let mut chain = self.pointees.chain(pointer);
        let mut ty = match chain.last() {
            Some(&Pointee::Plain(ty)) => self.bytes_for(ty)?.map_or_else(|| self.ty(ty), Ok)?,
            Some(&Pointee::Object(ty)) => {
                chain.truncate(chain.len().saturating_sub(2));
                self.ty(ty)?
            }
            _ => self.out.ty(Kind::Int(8))?,
        };
        for level in chain.into_iter().rev() {
            if let Pointee::Pointer(space, _) = level {
                ty = self.out.ty(Kind::Pointer(self.flavour.storage_class(space)?, ty))?;
            }
        }
        Ok(ty)
    }
}
