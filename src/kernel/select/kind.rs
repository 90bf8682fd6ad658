//! Sorts ops by the part of the selector that writes them.
//!
//! Each family lists its own ops, and this file joins the lists. `memory` asks the same question,
//! through [`selectable`], so that it can report the ops that nothing will take.

use std::str::FromStr;

use super::{collective, float, ids, integer, structured};
use crate::mlir::{Op, OpKinds, ops};

/// Which part of the selector writes an op.
#[derive(Clone, Copy)]
pub enum Kind {
    Integer(integer::Kind),
    Float(float::Kind),
    Collective(collective::Kind),
    Id(ids::Kind),
    Structured(structured::Kind),
    /// A yield or a branch, which is written by the op or the graph around it.
    Terminator,
    Return,
    Unreachable,
    /// An op of the `spirv` dialect, which the binary writer knows.
    Spirv,
}

impl FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            ops::gpu::RETURN => Ok(Self::Return),
            ops::ub::UNREACHABLE => Ok(Self::Unreachable),
            ops::scf::YIELD
            | ops::scf::CONDITION
            | ops::cf::BR
            | ops::cf::COND_BR
            | ops::cf::SWITCH => Ok(Self::Terminator),
            _ if name.starts_with("spirv.") => Ok(Self::Spirv),
            _ => (name.parse().map(Self::Integer))
                .or_else(|_| name.parse().map(Self::Float))
                .or_else(|_| name.parse().map(Self::Collective))
                .or_else(|_| name.parse().map(Self::Id))
                .or_else(|_| name.parse().map(Self::Structured)),
        }
    }
}

/// Returns a function that tells whether the selector knows an op.
pub fn selectable<'c>() -> impl FnMut(Op<'c>) -> bool {
    let mut kinds = OpKinds::<Kind>::default();
    move |op| kinds.of(op).is_some()
}
