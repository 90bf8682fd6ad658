//! LLVM's types as SPIR-V's.

use khronos::Decoration;

use super::Selector;
use super::odd_instructions::odd_width;
use super::pointees::Pointee;
use crate::llvm::ir::{Shape, Type, Value, ValueKind};
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Dialect, Kind};
use crate::spirv::words::{Id, Opcode, string_words};
use crate::spirv::{MAX_TYPE_DEPTH, TypeLimit};

impl<'m> Selector<'_, 'm> {
    /// Makes a part of a type or constant.
    pub(super) fn nested<T>(&mut self, make: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_TYPE_DEPTH {
            return Err(refusal!("a type or constant is refused because {}", TypeLimit::Depth));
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
        let kind = match ty.shape() {
            Shape::Void => Kind::Void,
            Shape::Int(1) => Kind::Bool,
            Shape::Int(bits) => Kind::Int(bits),
            Shape::Float(bits) => Kind::Float(bits),
            Shape::Pointer(space) => {
                Kind::Pointer(self.flavour.storage_class(space)?, self.out.ty(Kind::Int(8))?)
            }
            Shape::Vector(lane, lanes) => Kind::Vector(self.ty(lane)?, lanes),
            Shape::Array(_, 0) if self.depth > 1 => {
                return Err(refusal!(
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
                let is_shader = self.out.dialect == Dialect::Shader;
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
            Shape::Other => return Err(refusal!("SPIR-V has no type like {ty}")),
        };
        self.out.ty(kind)
    }

    pub fn type_of(&mut self, value: Value<'m>) -> Result<Id> {
        let is_parameter =
            || matches!(value.kind(), ValueKind::Local) && value.as_instruction().is_none();
        if let Some(bits) = odd_width(value).filter(|_| !is_parameter()) {
            return self.odd_type(value, bits);
        }
        self.guessed(value.ty(), value)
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
            Some(&Pointee::Plain(ty)) => self.ty(ty)?,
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
