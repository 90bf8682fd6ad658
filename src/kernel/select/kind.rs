use std::str::FromStr;

use super::{collective, float, ids, integer, structured};
use crate::mlir::{Op, OpKinds, ops};

#[derive(Clone, Copy)]
pub enum Kind {
    Integer(integer::Kind),
    Float(float::Kind),
    Collective(collective::Kind),
    Id(ids::Kind),
    Structured(structured::Kind),
    /// The op around a terminator writes it.
    Terminator,
    Return,
    Unreachable,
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

/// Tells whether an op is one that [`select`] knows.
pub fn selectable<'c>() -> impl FnMut(Op<'c>) -> bool {
    let mut kinds = OpKinds::<Kind>::default();
    move |op| kinds.of(op).is_some()
}
