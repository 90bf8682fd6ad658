//! The `vector` dialect, on vectors that are flat lists of lanes.
//!
//! Shapes are static, so most ops are worked out here and now. A transpose or a slice only
//! reorders the list, and emits nothing. A contraction is a multiply-add for each point of its
//! space. A transfer is an access for each element, under a branch where that may not happen:
//!
//! ```text
//! %v = vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<2xf32>
//!
//! %v0, %v1 = if both are inside { load %m[%i], load %m[%i + 1] } else { test each }
//! ```

mod arrange;
mod contract;
mod gather;
mod grid;
mod masks;
mod position;
mod reduce;
mod rows;
mod transfer;

use std::rc::Rc;

use self::masks::Guard;
use super::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, Op, TypeLike, Value, ops};

type Lanes<'c> = Vec<Value<'c>>;
/// What a `vector.mask` around an op says of each of its points. Empty if there is none.
type Mask<'m, 'c> = &'m [Guard<'c>];

impl<'c> Lowering<'_, 'c> {
    /// Takes any op of the `vector` dialect. False if it stays as it is.
    pub fn lower_vector_op(&mut self, op: Op<'c>) -> Result<bool> {
        match op.name() {
            ops::vector::MASK => self.lower_mask_region(op)?,
            _ => self.lower_masked(op, &[])?,
        }
        Ok(true)
    }

    fn lower_masked(&mut self, op: Op<'c>, mask: Mask<'_, 'c>) -> Result<()> {
        for ty in op.value_types().filter(|ty| ty.is_vector()) {
            self.shape(ty)?;
        }
        let lanes = match op.name().strip_prefix("vector.").unwrap_or_default() {
            "broadcast" | "splat" => self.broadcast(op)?,
            "transpose" => self.transpose_lanes(op)?,
            "flat_transpose" => self.flat_transpose(op)?,
            "shape_cast" | "from_elements" => self.all_operand_lanes(op)?,
            "to_elements" => return self.lower_to_elements(op),
            "shuffle" => self.shuffle_lanes(op)?,
            "interleave" => self.interleave(op)?,
            "deinterleave" => return self.deinterleave(op),
            "bitcast" => self.bitcast(op)?,
            "step" => self.count_lanes(op)?,

            "extract" | "extractelement" | "extract_strided_slice" => return self.extract(op),
            "insert" | "insertelement" | "insert_strided_slice" => return self.insert(op),
            "create_mask" | "constant_mask" => self.box_mask(op)?,

            "fma" => return self.lower_fma(op),
            "reduction" => self.reduction(op, mask)?,
            "multi_reduction" => self.multi_reduction(op, mask)?,
            "scan" => return self.scan(op),
            "contract" => self.contract(op, mask)?,
            "outerproduct" => self.outer_product(op, mask)?,
            "matrix_multiply" => self.matrix_multiply(op)?,

            "transfer_read" => self.transfer_read(op, mask)?,
            "transfer_write" => return self.transfer_write(op, mask),
            "load" | "maskedload" => self.load_tile(op)?,
            "store" | "maskedstore" => return self.store_tile(op),
            "gather" | "expandload" => self.gather(op, mask)?,
            "scatter" | "compressstore" => return self.scatter(op, mask),
            other => return Err(self.fail(reason_to_refuse(other))),
        };
        self.define(op.result(), &lanes)
    }

    /// The lanes of `value`, and its sizes.
    fn grid(&mut self, value: Value<'c>) -> Result<(Rc<[Value<'c>]>, Vec<usize>)> {
        Ok((self.lanes_of(value)?, self.sizes(value)?))
    }

    fn sizes(&mut self, value: Value<'c>) -> Result<Vec<usize>> {
        Ok(self.shape(value.ty())?.sizes.iter().map(|&size| size as usize).collect())
    }

    /// A list of sizes, offsets or dimensions. Hosts differ in which kind of array it is.
    /// A negative entry stands for poison, so any number will do for it.
    fn list(&self, op: Op<'c>, name: &str) -> Result<Vec<usize>> {
        let list = self.expect(op.attribute(name))?;
        let numbers = list.to_integers();
        let numbers =
            numbers.or_else(|| list.elements().into_iter().map(Attribute::to_integer).collect());
        Ok(self.expect(numbers)?.into_iter().map(|number| number.max(0) as usize).collect())
    }

    fn number(&self, op: Op<'c>, name: &str) -> Result<usize> {
        self.expect(op.integer(name).and_then(|number| number.try_into().ok()))
    }
}

fn reason_to_refuse(mnemonic: &str) -> &'static str {
    match mnemonic {
        "vscale" | "scalable.extract" | "scalable.insert" => {
            "SPIR-V's vectors have a fixed length; use fixed sizes"
        }
        "print" => "a kernel has no console; use gpu.printf",
        "type_cast" => {
            "a buffer has one element type; use vector.load and vector.store on its source"
        }
        _ => crate::kernel::NO_SPIRV_FORM,
    }
}
