//! Numbers whose types the target lacks.

mod lanes;
mod minifloat;
mod scalar;

pub use self::lanes::{Lane, Repr, Shape};
pub use self::scalar::Reads;
use super::{Lowering, Result};
use crate::mlir::{Op, Type, TypeExt, Value};
use crate::passes::requirements::selects_whole_vector;

fn is_bool_arithmetic(op: Op) -> bool {
    let is_bool = |ty: Type| ty.lanes().map_or(ty, |(lane, _)| lane).bit_width() == Some(1);
    op.operands().next().is_some_and(|first| is_bool(first.ty()))
        && scalar::counts_with_bools(op.name(), op.attribute("predicate"))
}

impl<'c> Lowering<'_, 'c> {
    /// Takes any op with no memref that is not of `vector` or `gpu`. False if it stays as it is.
    pub fn lower_number_op(&mut self, op: Op<'c>) -> Result<bool> {
        if op.name() == "arith.truncf" {
            self.check_rounding(op)?;
        }
        let is_lowered = op.value_types().any(|ty| self.is_emulated(ty))
            || is_bool_arithmetic(op)
            || op.dialect() == "arith" && selects_whole_vector(op);
        if is_lowered { self.lower_value_op(op).map(|()| true) } else { Ok(false) }
    }

    /// Vulkan has no choice of rounding for a value, and neither have the floats that we emulate.
    fn check_rounding(&mut self, op: Op<'c>) -> Result<()> {
        const TO_NEAREST_EVEN: i64 = 0;
        if self.is_opencl && !op.value_types().any(|ty| self.is_emulated(ty)) {
            return Ok(());
        }
        if op.integer("roundingmode").is_some_and(|mode| mode != TO_NEAREST_EVEN) {
            return Err(
                self.fail("this target rounds only to nearest even; remove the rounding mode")
            );
        }
        op.remove_attribute("roundingmode");
        Ok(())
    }
}
