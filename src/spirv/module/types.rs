//! Declares each type once, and answers questions about it.

use khronos::{Decoration, StorageClass};

use super::Result;
use super::{Dialect, Kind, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode};

impl TypedBuilder {
    pub fn ty(&mut self, kind: Kind) -> Result<Id> {
        if let Some(&known) = self.types.get(&kind) {
            return Ok(known);
        }
        let (opcode, operands) = match kind {
            Kind::Vector(lane, lanes @ (1 | 5..)) if self.dialect == Dialect::Shader => {
                return self.ty(Kind::Array(lane, lanes.into()));
            }
            Kind::Void => (Opcode::TypeVoid, vec![]),
            Kind::Bool => (Opcode::TypeBool, vec![]),
            Kind::Int(bits @ (8 | 16 | 32 | 64)) => (Opcode::TypeInt, vec![bits, 0]),
            Kind::Int(bits) => {
                return Err(untyped!("SPIR-V has no i{bits}; use 1, 8, 16, 32 or 64 bits"));
            }
            Kind::Float(bits) => (Opcode::TypeFloat, vec![bits]),
            Kind::OtherFloat(bits, encoding) => (Opcode::TypeFloat, vec![bits, encoding as u32]),
            Kind::Vector(lane, lanes) if self.has_vectors_of(lanes) && self.is_scalar(lane) => {
                (Opcode::TypeVector, vec![lane, lanes])
            }
            Kind::Vector(..) => {
                return Err(untyped!("a vector in SPIR-V has 2, 3, 4, 8 or 16 numbers"));
            }
            Kind::Array(element, length) => {
                let size = self.size_type()?;
                (Opcode::TypeArray, vec![self.declared(element), self.number(size, length)?.id])
            }
            Kind::Struct(ref members) => (Opcode::TypeStruct, self.all_declared(members)),
            Kind::Pointer(class, pointee) => {
                let id = self.pointer_type(class, pointee)?;
                return Ok(*self.types.entry(kind).or_insert(id));
            }
            Kind::Other(opcode @ Opcode::TypeFunction, ref types) => {
                (opcode, self.all_declared(types))
            }
            Kind::Other(opcode, ref operands) => (opcode, operands.to_vec()),
        };
        let id = self.module.declare_type(opcode, &operands)?;
        self.types.insert(kind.clone(), id);
        // An inline type may spell one that has a kind of its own.
        if !(matches!(kind, Kind::Other(..)) && self.kinds.contains_key(&id)) {
            self.kinds.insert(id, kind);
        }
        Ok(id)
    }

    fn all_declared(&self, types: &[Id]) -> Vec<Id> {
        types.iter().map(|&ty| self.declared(ty)).collect()
    }

    fn is_scalar(&self, ty: Id) -> bool {
        matches!(self.kind(ty), Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::OtherFloat(..))
    }

    /// Whether `OpTypeVector` may have so many lanes.
    pub fn has_vectors_of(&self, lanes: u32) -> bool {
        match self.dialect {
            Dialect::Shader => matches!(lanes, 2..=4),
            _ => {
                matches!(lanes, 2..=4 | 8 | 16)
                    || ["SPV_EXT_long_vector", "SPV_INTEL_vector_compute"]
                        .iter()
                        .any(|it| self.permits(it))
            }
        }
    }

    /// An array whose length is a specialization constant.
    pub fn specialized_array(&mut self, element: Id, length: Id) -> Result<Id> {
        let id = self.module.declare_type(Opcode::TypeArray, &[self.declared(element), length])?;
        self.kinds.insert(id, Kind::Array(element, 0));
        Ok(id)
    }

    /// A struct that is distinct from any other with these members.
    pub fn distinct_struct(&mut self, members: Vec<Id>) -> Result<Id> {
        let (id, declared) = (self.module.new_id(), self.all_declared(&members));
        self.module.globals.push_parts(Opcode::TypeStruct as u16, &[&[id], &declared])?;
        self.kinds.insert(id, Kind::Struct(members.into()));
        Ok(id)
    }

    /// With no length, it is a runtime array.
    pub fn strided_array(&mut self, element: Id, length: Option<u64>, stride: u32) -> Result<Id> {
        let count = length.map(|length| self.word(length as u32)).transpose()?;
        let opcode = if count.is_some() { Opcode::TypeArray } else { Opcode::TypeRuntimeArray };
        let operands = [&[element], &ids(count.as_slice())[..]].concat();
        let (id, is_new) = self.module.declare_decorated_type(opcode, &operands, &[stride])?;
        if is_new {
            self.decorate(id, Decoration::ArrayStride, &[stride])?;
            self.kinds.insert(id, Kind::Array(element, length.unwrap_or(0)));
        }
        Ok(id)
    }

    pub fn kind(&self, ty: Id) -> Kind {
        self.kinds.get(&ty).cloned().unwrap_or(Kind::Void)
    }

    pub fn word_type(&mut self) -> Result<Id> {
        self.ty(Kind::Int(32))
    }

    pub fn size_type(&mut self) -> Result<Id> {
        self.ty(Kind::Int(self.pointer_bits))
    }

    /// A vector's lane and how many it has; anything else is its own one lane.
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        if let Kind::Vector(lane, lanes) = self.kind(ty) { (lane, lanes) } else { (ty, 1) }
    }

    pub fn lane_kind(&self, ty: Id) -> Kind {
        self.kind(self.lanes(ty).0)
    }

    /// Of each lane.
    pub fn bits(&self, ty: Id) -> u32 {
        match self.lane_kind(ty) {
            Kind::Int(bits) | Kind::Float(bits) | Kind::OtherFloat(bits, _) => bits,
            _ => 1,
        }
    }

    /// Whether it is an image, a sampler or the like.
    pub fn is_object(&self, ty: Id) -> bool {
        matches!(self.kind(ty), Kind::Other(opcode, _) if opcode != Opcode::TypeOpaque)
    }

    pub fn is_float(&self, ty: Id) -> bool {
        matches!(self.lane_kind(ty), Kind::Float(_) | Kind::OtherFloat(..))
    }

    /// As many lanes as `ty` has, of another kind.
    pub fn with_lanes_of(&mut self, ty: Id, lane: Kind) -> Result<Id> {
        let lane = self.ty(lane)?;
        match self.kind(ty) {
            Kind::Vector(_, lanes) => self.ty(Kind::Vector(lane, lanes)),
            _ => Ok(lane),
        }
    }

    /// A pointer's storage class and pointee.
    pub fn pointer(&self, ty: Id) -> Result<(StorageClass, Id)> {
        match self.kind(ty) {
            Kind::Pointer(class, pointee) => Ok((class, pointee)),
            _ => Err(untyped!("it needs a pointer where it is given something else")),
        }
    }

    pub fn part_type(&self, whole: Id, path: &[u32]) -> Result<Id> {
        let step = |whole, &index: &u32| match self.kind(whole) {
            Kind::Vector(part, _) | Kind::Array(part, _) => Some(part),
            Kind::Struct(members) => members.get(index as usize).copied(),
            _ => None,
        };
        path.iter()
            .try_fold(whole, step)
            .ok_or_else(|| untyped!("it takes a part of what has none"))
    }
}
