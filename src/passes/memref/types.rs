//! Converts memref types to SPIR-V pointer types, once for each type.
//!
//! A module has many accesses and few memref types. [`buffer`](super::buffer) decides how a type is
//! represented, in plain Rust. This module caches that decision with the MLIR types that follow
//! from it, so that an access costs one lookup. A type that cannot be converted has its obstacle
//! cached instead.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::buffer::{Buffer, TypeRules};
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{Context, MemRef, Type, TypeExt, TypeLike, Value};
use crate::spirv;

/// The representation of a memref type, with the MLIR types that its ops need.
pub struct ConvertedType<'c> {
    pub buffer: Buffer,
    /// The type of the pointer that replaces the memref.
    pub pointer: Type<'c>,
    /// The type of an element of the array behind that pointer.
    pub cell: Type<'c>,
    /// The type of an access chain to one cell.
    pub cell_pointer: Type<'c>,
}

/// Converts memref types for one target.
pub struct TypeConverter<'s, 'c> {
    pub context: &'s Context<'c>,
    pub rules: TypeRules<'s>,
    /// The decision for each memref type, by the type's address.
    cache: FxHashMap<usize, Outcome<Rc<ConvertedType<'c>>>>,
}

impl<'s, 'c> TypeConverter<'s, 'c> {
    pub fn new(context: &'s Context<'c>, rules: TypeRules<'s>) -> Self {
        Self { context, rules, cache: FxHashMap::default() }
    }

    /// Returns the converted type of the value `memref`.
    pub fn of(&mut self, memref: Value<'c>) -> Outcome<Rc<ConvertedType<'c>>> {
        let ty = memref.ty();
        if let Some(known) = self.cache.get(&ty.address()) {
            return known.clone();
        }
        let converted = self.convert(ty).map(Rc::new);
        self.cache.insert(ty.address(), converted.clone());
        converted
    }

    fn convert(&self, ty: Type<'c>) -> Outcome<ConvertedType<'c>> {
        Obstacle::Unranked.unless(ty.is_mem_ref())?;
        let buffer = self.rules.buffer(MemRef::read(self.context, ty).ok_or(Obstacle::Element)?)?;
        Ok(ConvertedType {
            pointer: self.mlir_type(&buffer.pointer())?,
            cell: self.mlir_type(&buffer.cell)?,
            cell_pointer: self.mlir_type(&buffer.cell.clone().pointer(buffer.class))?,
            buffer,
        })
    }

    /// Makes `ty` in MLIR. An older release of MLIR may not have it.
    pub fn mlir_type(&self, ty: &spirv::Type) -> Outcome<Type<'c>> {
        self.context.try_mlir_type(ty).ok_or(Obstacle::NotInMlir("the type of its pointer"))
    }
}
