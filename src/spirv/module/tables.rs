//! What the builder remembers about the types and constants that it has declared.
//!
//! SPIR-V refers to both by id alone, but instruction selection must keep asking how wide a type
//! is, or what a constant's value is. These tables answer that. They emit nothing, and `types`,
//! `pointers` and `constants` fill them in.

use khronos::StorageClass;
use rustc_hash::FxHashMap;

use super::value::{Kind, Result, Typed};
use crate::spirv::words::{Id, Opcode};

/// The types that have been declared, which it can describe without touching the module.
#[derive(Default)]
pub struct TypeTable {
    /// The id of each type that is shared by all who ask for its kind.
    pub(super) ids: FxHashMap<Kind, Id>,
    pub(super) kinds: FxHashMap<Id, Kind>,
    /// For each pointer type whose pointee is only remembered, the untyped pointer that is declared
    /// in its place.
    pub(super) untyped: FxHashMap<Id, Id>,
}

impl TypeTable {
    /// Returns the id that is written in the module for `ty`. It differs only for a pointer type
    /// that is untyped there.
    pub fn declared(&self, ty: Id) -> Id {
        self.untyped.get(&ty).copied().unwrap_or(ty)
    }

    pub(super) fn all_declared(&self, types: &[Id]) -> Vec<Id> {
        types.iter().map(|&ty| self.declared(ty)).collect()
    }

    pub(super) fn is_scalar(&self, ty: Id) -> bool {
        matches!(self.kind(ty), Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::OtherFloat(..))
    }

    /// Returns the description of `ty`, or `Void` if that is not a known type.
    pub fn kind(&self, ty: Id) -> Kind {
        self.kinds.get(&ty).cloned().unwrap_or(Kind::Void)
    }

    /// Returns a vector's element type and number of lanes. Any other type counts as one lane of
    /// itself.
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        if let Kind::Vector(lane, lanes) = self.kind(ty) { (lane, lanes) } else { (ty, 1) }
    }

    /// Returns the description of a vector's element, or of any other type itself.
    pub fn lane_kind(&self, ty: Id) -> Kind {
        self.kind(self.lanes(ty).0)
    }

    /// Returns the width of a number, or of each lane of a vector. It is 1 for anything else.
    pub fn bits(&self, ty: Id) -> u32 {
        match self.lane_kind(ty) {
            Kind::Int(bits) | Kind::Float(bits) | Kind::OtherFloat(bits, _) => bits,
            _ => 1,
        }
    }

    /// Returns whether `ty` is an opaque handle, such as an image or a sampler.
    pub fn is_object(&self, ty: Id) -> bool {
        matches!(self.kind(ty), Kind::Other(opcode, _) if opcode != Opcode::TypeOpaque)
    }

    /// Returns whether `ty` is a float or a vector of floats.
    pub fn is_float(&self, ty: Id) -> bool {
        matches!(self.lane_kind(ty), Kind::Float(_) | Kind::OtherFloat(..))
    }

    /// Returns a pointer type's storage class and pointee, or fails if `ty` is not a pointer.
    pub fn pointer(&self, ty: Id) -> Result<(StorageClass, Id)> {
        match self.kind(ty) {
            Kind::Pointer(class, pointee) => Ok((class, pointee)),
            _ => Err(unsupported!("it needs a pointer where it is given something else")),
        }
    }

    /// Returns the type that the indices in `path` select from the composite type `whole`.
    pub fn part_type(&self, whole: Id, path: &[u32]) -> Result<Id> {
        let step = |whole, &index: &u32| match self.kind(whole) {
            Kind::Vector(part, _) | Kind::Array(part, _) => Some(part),
            Kind::Struct(members) => members.get(index as usize).copied(),
            _ => None,
        };
        path.iter()
            .try_fold(whole, step)
            .ok_or_else(|| unsupported!("it takes a part of what has none"))
    }
}

/// The numeric constants that have been declared.
#[derive(Default)]
pub struct ConstantTable {
    /// The bits of each scalar constant.
    pub bits: FxHashMap<Id, u64>,
    /// Each scalar and splat constant, by its type and bits.
    pub ids: FxHashMap<(Id, u64), Id>,
    /// Each specialization constant, by its `SpecId` and type.
    pub specialized: FxHashMap<(u32, Id), Typed>,
}
