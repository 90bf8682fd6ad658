//! The passes, and what a host needs to know to offer one.

pub mod atomic;
pub mod emitter;
pub mod extent;
mod layout;
mod memref;
pub mod requirements;
pub mod slot;
pub mod storage_class;
pub mod strided_view;
pub mod symbols;

use std::rc::Rc;

pub use layout::{CompositeLayout, DecorateLayout, survey};
pub use memref::MemRefToSpirv;
pub use storage_class::MapStorageClass;

use crate::mlir::{Context, Failure, Op};
use crate::spirv::Target;

include!(concat!(env!("OUT_DIR"), "/passes.rs"));

pub trait Pass: Sized {
    type Options: Options;

    /// Fails with a message if an option's value is not allowed.
    fn new(options: Self::Options) -> Result<Self, String>;

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure>;
}

/// Implemented by the structs that are generated from `td/Passes.td`.
pub trait Options: Sized {
    const PASS: Declaration;

    /// Takes one value for each declared option, in order.
    fn parse(values: &mut dyn Iterator<Item = &str>) -> Option<Self>;
}

pub struct Declaration {
    pub name: &'static str,
    pub argument: &'static str,
    pub summary: &'static str,
    /// The op that the pass runs on, or None for any.
    pub anchor: Option<&'static str>,
    pub options: &'static [OptionDeclaration],
}

pub struct OptionDeclaration {
    pub argument: &'static str,
    pub help: &'static str,
    pub kind: OptionKind,
    pub default: &'static str,
}

pub enum OptionKind {
    Bool,
    Int,
    Text,
}

/// The target on the nearest symbol table, at or above `op`, that has one.
pub fn declared_target<'c>(context: &Context<'c>, op: Op<'c>) -> Option<Rc<Target>> {
    op.ancestors().find_map(|op| {
        let target = context.target(op.attribute("spirv.target_env")?)?;
        op.is_symbol_table().then_some(target)
    })
}
