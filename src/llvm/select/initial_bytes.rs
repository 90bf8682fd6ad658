//! Writes out the initializer of a variable that is [kept as bytes](super::types), or as words.
//!
//! Such a variable is not declared with its source's type. So its initial value is laid out here as
//! LLVM would lay it out, and becomes a constant array of integers.

use super::flavour::Flavour;
use super::types::Types;
use crate::llvm::Result;
use crate::llvm::ir::{Module, TypeKind, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, MAX_CONSTITUENTS, Opcode};

/// Declares the bytes of `value` as a constant of `ty`, an array of just enough `i8`s or `i32`s.
pub fn initial_bytes<'m>(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour<'m>,
    types: &mut Types<'m>,
    module: &'m Module,
    value: Value<'m>,
    ty: Id,
) -> Result<Typed> {
    if matches!(value.kind(), ValueKind::Null | ValueKind::Undefined) {
        return out.constant(Opcode::ConstantNull, ty, &[]);
    }
    let Kind::Array(element, _) = out.kind(ty) else {
        return Err(internal!("a variable that is kept as bytes is not an array"));
    };
    let width = u64::from(out.bits(element) / 8);
    let count = module.size_of(value.ty()).map(|it| it.div_ceil(width));
    let count = count.filter(|&it| it <= MAX_CONSTITUENTS.into()).ok_or_else(|| {
        over_limit!("an initial value that is kept as bytes passes the limit of {MAX_CONSTITUENTS}")
    })?;
    let mut bytes = vec![0; (count.max(1) * width) as usize];
    write_bits(out, flavour, types, module, value, &mut bytes, 0)?;
    let little_endian =
        |part: &[u8]| part.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
    let parts =
        bytes.chunks(width as usize).map(|it| Ok(out.number(element, little_endian(it))?.id));
    let parts: Vec<_> = parts.collect::<Result<_>>()?;
    out.constant(Opcode::ConstantComposite, ty, &parts)
}

/// Writes a constant into `bytes`, which start as zeros. `start` counts bits, as the lanes of a
/// vector have no gaps between them.
fn write_bits<'m>(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour<'m>,
    types: &mut Types<'m>,
    module: &'m Module,
    value: Value<'m>,
    bytes: &mut [u8],
    start: u64,
) -> Result {
    let ty = value.ty();
    let number = match (value.kind(), value.wide_bits()) {
        (ValueKind::Null | ValueKind::Undefined, _) => return Ok(()),
        (.., Some(bits)) if matches!(ty.kind(), TypeKind::Int(_)) => bits,
        (ValueKind::Number(bits), _) if ty.lanes().is_none() => bits.into(),
        _ if ty.lanes().is_some() || ty.is_array() || ty.is_struct() => {
            for (part, at) in (0..).map_while(|at| Some((value.element(at)?, at))) {
                let stride = match ty.lanes() {
                    Some(_) => types.lane_bits(out, flavour, ty)?.into(),
                    None => 8 * module.size_of(part.ty()).unwrap_or(0),
                };
                let offset = module.offset_of(ty, at).map_or(u64::from(at) * stride, |it| 8 * it);
                types.nested(|types| {
                    write_bits(out, flavour, types, module, part, bytes, start + offset)
                })?;
            }
            return Ok(());
        }
        _ => {
            return Err(unsupported!(
                "an initial value that is kept as bytes can have only numbers"
            ));
        }
    };
    // The top bit of `number` is the sign of a wider integer, and so stands for the bits past it.
    let bits = 0..types.lane_bits(out, flavour, ty)?;
    for bit in bits.filter(|&bit| number >> bit.min(127) & 1 == 1) {
        let at = start + u64::from(bit);
        bytes[(at / 8) as usize] |= 1 << (at % 8);
    }
    Ok(())
}
