//! Converts a struct or an array between two layouts of the same LLVM type.
//!
//! In SPIR-V, a struct or an array with offsets and strides is a different type from the same one
//! without them. So such a value changes type whenever [`super::access`] loads it from a buffer or
//! stores it to one.

use super::builder::{Builder, MAX_PIECES};
use super::laid_out::{LaidOutType, Parts};
use crate::llvm::Result;
use crate::spirv::module::{Typed, ids};
use crate::spirv::words::Opcode;

/// Converts `value` between two types that have the same parts. From SPIR-V 1.4 on, that is one
/// `OpCopyLogical`. In earlier versions the value is taken apart and put together again.
pub fn convert<'m>(
    builder: &mut Builder,
    value: Typed,
    from: &LaidOutType<'m>,
    to: &LaidOutType<'m>,
) -> Result<Typed> {
    if from.id == to.id {
        return Ok(value);
    }
    if builder.out().may_use(4) {
        return builder.out().op(Opcode::CopyLogical, to.id, &[value.id]);
    }
    let pairs = match (&from.parts, &to.parts) {
        (Parts::Members(from), Parts::Members(to)) => {
            Vec::from_iter(from.iter().zip(to).map(|(from, to)| (&from.layout, &to.layout)))
        }
        (
            Parts::Elements { element: from, length: Some(length), .. },
            Parts::Elements { element: to, .. },
        ) => vec![(from, to); (*length).min(MAX_PIECES as u64 + 1) as usize],
        _ => return Ok(value),
    };
    if !builder.take_pieces(pairs.len()) {
        return Err(over_limit!(
            "a copy between layouts passes the limit of {MAX_PIECES} members; use SPIR-V 1.4"
        ));
    }
    let mut parts = Vec::new();
    for ((from, to), number) in pairs.into_iter().zip(0..) {
        let part = builder.out().extract(value, &[number])?;
        parts.push(convert(builder, part, from, to)?);
    }
    builder.out().op(Opcode::CompositeConstruct, to.id, &ids(&parts))
}
