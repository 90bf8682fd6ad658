//! The initial value of a variable that is kept as bytes, since no SPIR-V type has its layout.

use super::Selector;
use crate::llvm::Result;
use crate::llvm::ir::{Shape, Value, ValueKind};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// One `OpConstantComposite` cannot have more.
const MAX_BYTES: u64 = 65_532;

impl<'m> Selector<'_, 'm> {
    /// `ty` is an array of as many bytes as `value` takes.
    pub(super) fn initial_bytes(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        if matches!(value.kind(), ValueKind::Null | ValueKind::Undefined) {
            return self.out.constant(Opcode::ConstantNull, ty, &[]);
        }
        let size = self.module.size_of(value.ty()).filter(|&it| it <= MAX_BYTES);
        let size = size.ok_or_else(|| {
            untyped!("an initial value that is kept as bytes passes the limit of {MAX_BYTES}")
        })?;
        let (mut bytes, byte) = (vec![0; size.max(1) as usize], self.out.ty(Kind::Int(8))?);
        self.write_bits(value, &mut bytes, 0)?;
        let parts = bytes.into_iter().map(|it| Ok(self.out.number(byte, it.into())?.id));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        self.out.constant(Opcode::ConstantComposite, ty, &parts)
    }

    /// The lanes of a vector have no gaps between them, so a place is counted in bits.
    fn write_bits(&mut self, value: Value<'m>, bytes: &mut [u8], start: u64) -> Result {
        let ty = value.ty();
        let number = match (value.kind(), value.wide_bits()) {
            (ValueKind::Null | ValueKind::Undefined, _) => return Ok(()),
            (.., Some(bits)) if matches!(ty.shape(), Shape::Int(_)) => bits,
            (ValueKind::Number(bits), _) if ty.lanes().is_none() => bits.into(),
            _ if ty.lanes().is_some() || ty.is_array() || ty.is_struct() => {
                for (part, at) in (0..).map_while(|at| Some((value.element(at)?, at))) {
                    let stride = match ty.lanes() {
                        Some(_) => self.lane_bits(ty)?.into(),
                        None => 8 * self.module.size_of(part.ty()).unwrap_or(0),
                    };
                    let offset =
                        self.module.offset_of(ty, at).map_or(u64::from(at) * stride, |it| 8 * it);
                    self.nested(|this| this.write_bits(part, bytes, start + offset))?;
                }
                return Ok(());
            }
            _ => {
                return Err(untyped!(
                    "an initial value that is kept as bytes can have only numbers"
                ));
            }
        };
        for bit in (0..self.lane_bits(ty)?.min(128)).filter(|bit| number >> bit & 1 == 1) {
            let at = start + u64::from(bit);
            bytes[(at / 8) as usize] |= 1 << (at % 8);
        }
        Ok(())
    }
}
