//! The builder's methods that declare types.
//!
//! [`TypedBuilder::ty`] turns a [`Kind`] into an id, so that equal types have equal ids, and
//! rejects the widths and vector lengths that SPIR-V lacks. The other methods make the types that a
//! `Kind` cannot tell apart. Questions about existing types are answered in `tables`.

use khronos::Decoration;

use super::builder::TypedBuilder;
use super::value::{Convention, Kind, Result, ids};
use crate::spirv::is_vector_length;
use crate::spirv::words::{Id, Opcode};

impl TypedBuilder {
    /// Returns the id of a type, and declares it if it is new. For Vulkan, a vector of one lane or
    /// of more than four becomes an array.
    pub fn ty(&mut self, kind: Kind) -> Result<Id> {
        if let Some(&known) = self.types.ids.get(&kind) {
            return Ok(known);
        }
        let (opcode, operands) = match kind {
            // Vulkan's vectors have 2 to 4 lanes (VUID-RuntimeSpirv-None-12295).
            Kind::Vector(lane, lanes @ (1 | 5..)) if self.convention == Convention::Shader => {
                return self.ty(Kind::Array(lane, lanes.into()));
            }
            Kind::Void => (Opcode::TypeVoid, vec![]),
            Kind::Bool => (Opcode::TypeBool, vec![]),
            Kind::Int(bits @ (8 | 16 | 32 | 64)) => (Opcode::TypeInt, vec![bits, 0]),
            Kind::Int(bits) => {
                return Err(unsupported!("SPIR-V has no i{bits}; use 1, 8, 16, 32 or 64 bits"));
            }
            Kind::Float(bits) => (Opcode::TypeFloat, vec![bits]),
            Kind::OtherFloat(bits, encoding) => (Opcode::TypeFloat, vec![bits, encoding as u32]),
            Kind::Vector(lane, lanes) if self.has_vectors_of(lanes) && self.is_scalar(lane) => {
                (Opcode::TypeVector, vec![lane, lanes])
            }
            Kind::Vector(..) => {
                return Err(unsupported!("a vector in SPIR-V has 2, 3, 4, 8 or 16 numbers"));
            }
            Kind::Array(element, length) => {
                let size = self.size_type()?;
                (Opcode::TypeArray, vec![self.declared(element), self.number(size, length)?.id])
            }
            Kind::Struct(ref members) => (Opcode::TypeStruct, self.all_declared(members)),
            Kind::Pointer(class, pointee) => {
                let id = self.pointer_type(class, pointee)?;
                return Ok(*self.types.ids.entry(kind).or_insert(id));
            }
            Kind::Other(opcode @ Opcode::TypeFunction, ref types) => {
                (opcode, self.all_declared(types))
            }
            Kind::Other(opcode, ref operands) => (opcode, operands.to_vec()),
        };
        let id = self.module.declare_type(opcode, &operands)?;
        self.types.ids.insert(kind.clone(), id);
        // A `Kind::Other` may spell a type that is already known by a more precise kind, such as
        // `Int`. That kind must be kept.
        if !(matches!(kind, Kind::Other(..)) && self.types.kinds.contains_key(&id)) {
            self.types.kinds.insert(id, kind);
        }
        Ok(id)
    }

    /// Returns whether `OpTypeVector` may have this many lanes in this module.
    pub fn has_vectors_of(&self, lanes: u32) -> bool {
        match self.convention {
            Convention::Shader => matches!(lanes, 2..=4),
            _ => {
                is_vector_length(lanes)
                    || ["SPV_EXT_long_vector", "SPV_INTEL_vector_compute"]
                        .iter()
                        .any(|it| self.permits(it))
            }
        }
    }

    /// Declares an array whose length is the specialization constant `length`.
    pub fn specialized_array(&mut self, element: Id, length: Id) -> Result<Id> {
        let id = self.module.declare_type(Opcode::TypeArray, &[self.declared(element), length])?;
        self.types.kinds.insert(id, Kind::Array(element, 0));
        Ok(id)
    }

    /// Declares a struct that is distinct from any other with these members, so that it can have
    /// its own decorations.
    pub fn distinct_struct(&mut self, members: Vec<Id>) -> Result<Id> {
        let (id, declared) = (self.module.new_id(), self.all_declared(&members));
        self.module.globals.push_parts(Opcode::TypeStruct as u16, &[&[id], &declared])?;
        self.types.kinds.insert(id, Kind::Struct(members.into()));
        Ok(id)
    }

    /// Declares an array with an `ArrayStride`. It is a runtime array if it has no length.
    pub fn strided_array(&mut self, element: Id, length: Option<u64>, stride: u32) -> Result<Id> {
        let count = length.map(|length| self.word(length as u32)).transpose()?;
        let opcode = if count.is_some() { Opcode::TypeArray } else { Opcode::TypeRuntimeArray };
        let operands = [&[element], &ids(count.as_slice())[..]].concat();
        let (id, is_new) = self.module.declare_decorated_type(opcode, &operands, &[stride])?;
        if is_new {
            self.decorate(id, Decoration::ArrayStride, &[stride])?;
            self.types.kinds.insert(id, Kind::Array(element, length.unwrap_or(0)));
        }
        Ok(id)
    }

    /// Returns the 32-bit integer type.
    pub fn word_type(&mut self) -> Result<Id> {
        self.ty(Kind::Int(32))
    }

    /// Returns the integer type that is as wide as a pointer.
    pub fn size_type(&mut self) -> Result<Id> {
        self.ty(Kind::Int(self.pointer_bits))
    }

    /// Returns the type that has as many lanes as `ty`, each of the kind `lane`.
    pub fn with_lanes_of(&mut self, ty: Id, lane: Kind) -> Result<Id> {
        let lane = self.ty(lane)?;
        match self.kind(ty) {
            Kind::Vector(_, lanes) => self.ty(Kind::Vector(lane, lanes)),
            _ => Ok(lane),
        }
    }
}
