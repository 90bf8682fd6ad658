//! Maps MLIR's values and types to SPIR-V ids.
//!
//! The binary writer knows each value's id, as it writes the `spirv` ops of the same function. The
//! selector also needs the id of its type, to choose instructions by, so it works with [`Typed`]
//! pairs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::binary::Writer;
use crate::mlir::{Op, Type, Value};
use crate::spirv::module::{self, Result, Typed};
use crate::spirv::words::Id;
use crate::spirv::{self, Scalar, Signedness};

/// The operands or results of an op, or the arguments of a block.
pub type TypedList = SmallVec<[Typed; 4]>;

/// The id of each type that has been asked for.
pub type TypeIds<'c> = FxHashMap<Type<'c>, Id>;

/// Looks up and binds the ids of values.
pub struct ValueMap<'a, 'w, 'c> {
    pub writer: &'a mut Writer<'w, 'c>,
    pub types: &'a mut TypeIds<'c>,
}

impl<'c> ValueMap<'_, '_, 'c> {
    /// Records that each of `values` has the corresponding one of `ids`.
    pub fn bind(&mut self, values: impl Iterator<Item = Value<'c>>, ids: &[Typed]) {
        values.zip(ids).for_each(|(value, ids)| self.writer.bind(value, ids.id));
    }

    pub fn operands(&mut self, op: Op<'c>) -> Result<TypedList> {
        op.operands().map(|value| self.operand(value)).collect()
    }

    pub fn operand(&mut self, value: Value<'c>) -> Result<Typed> {
        Ok(Typed { ty: self.type_of(value.ty())?, id: self.writer.value_id(value)? })
    }

    pub fn types_of(
        &mut self,
        values: impl Iterator<Item = Value<'c>>,
    ) -> Result<SmallVec<[Id; 4]>> {
        values.map(|value| self.type_of(value.ty())).collect()
    }

    /// Returns the id of `ty`. Numbers and vectors are declared through the typed builder, so that
    /// it knows their widths and lanes.
    pub fn type_of(&mut self, ty: Type<'c>) -> Result<Id> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let kind = |scalar| match scalar {
            Scalar::Bool => Some(module::Kind::Bool),
            Scalar::Int(bits, Signedness::Signless) => Some(module::Kind::Int(bits.into())),
            Scalar::Float(bits) => Some(module::Kind::Float(bits.into())),
            _ => None,
        };
        let (lane, lanes) = match self.writer.context.spirv_type(ty)? {
            spirv::Type::Scalar(scalar) => (kind(scalar), None),
            spirv::Type::Vector(scalar, lanes @ 2..=4) => (kind(scalar), Some(lanes.into())),
            _ => (None, None),
        };
        let id = match (lane.map(|lane| self.writer.out.ty(lane)).transpose()?, lanes) {
            (Some(lane), Some(lanes)) => self.writer.out.ty(module::Kind::Vector(lane, lanes))?,
            (Some(scalar), None) => scalar,
            (None, _) => self.writer.type_id(ty)?,
        };
        self.types.insert(ty, id);
        Ok(id)
    }
}
