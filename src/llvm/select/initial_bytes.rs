//! Writes out the initializer of a variable that is [kept as bytes](super::types).
//!
//! No SPIR-V type has such a variable's layout, so its initial value is laid out here as LLVM
//! would lay it out, and becomes a constant array of bytes.

use super::flavour::Flavour;
use super::types::Types;
use crate::llvm::Result;
use crate::llvm::ir::{Module, TypeKind, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, MAX_CONSTITUENTS, Opcode};

/// Declares the bytes of `value` as a constant of `ty`, which is a byte array of the same size.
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
    let size = module.size_of(value.ty()).filter(|&it| it <= MAX_CONSTITUENTS.into());
    let size = size.ok_or_else(|| {
        over_limit!("an initial value that is kept as bytes passes the limit of {MAX_CONSTITUENTS}")
    })?;
    let (mut bytes, byte) = (vec![0; size.max(1) as usize], out.ty(Kind::Int(8))?);
    write_bits(out, flavour, types, module, value, &mut bytes, 0)?;
    let parts = bytes.into_iter().map(|it| Ok(out.number(byte, it.into())?.id));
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
