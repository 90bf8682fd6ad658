//! Loads and stores of cooperative matrices. `expand` has given the matrices SPIR-V's types.

use crate::kernel::memory::{Lowering, Result, alignment_attributes};
use crate::mlir::{NewOp, Op, Value, ops};
use crate::spirv::StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};

impl<'c> Lowering<'_, 'c> {
    /// Stores `stored`, or else loads the result of `op`.
    pub(super) fn move_matrix(&mut self, op: Op<'c>, stored: Option<Value<'c>>) -> Result<()> {
        let memref = usize::from(stored.is_some());
        let indices = self.indices(op, memref + 1)?;
        let address = self.address(op.operand(memref), &indices)?;
        let (cell, _) = self.locate(&address);
        let leading = self.expect(op.integer("leadDimension"))?;
        let stride_bits = i128::from(leading) * i128::from(address.element.bits());
        let order = if op.attribute("transpose").is_some() { "ColumnMajor" } else { "RowMajor" };
        let layout = ("matrix_layout", self.context.enum_case("coop_matrix_layout_khr", order));

        let loaded = self.in_its_variable(&address, &|this, variable| {
            let class = variable.class;
            if !matches!(class, StorageBuffer | PhysicalStorageBuffer | Workgroup) {
                return Err(this.fail(format_args!(
                    "a cooperative matrix cannot be in {class:?} memory; use a storage buffer or workgroup memory"
                )));
            }
            // SPIR-V counts the stride in what the pointer points at, whatever the matrix holds.
            let cell_bits = i128::from(variable.cell_bytes) * 8;
            if stride_bits % cell_bits != 0 {
                return Err(this.fail("the rows of a cooperative matrix must be aligned; pad leadDimension to a multiple of 16 bytes"));
            }
            let stride = this.known_index((stride_bits / cell_bits).try_into().unwrap_or(i64::MAX))?;
            this.note_access(variable, stored.is_none(), stored.is_some())?;
            let mut operands = vec![this.cell_pointer(variable, cell)];
            operands.extend(stored);
            operands.push(this.emit.value(stride));
            let mut attributes = alignment_attributes(this.context, class, "memory_operand", variable.cell_bytes);
            attributes.push(layout);
            let access = match stored {
                Some(_) => NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_STORE, &operands),
                None => NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_LOAD, &operands).result(op.result().ty()),
            };
            Ok(this.emit.insert(access.attributes(&attributes)).results().next())
        })?;
        op.results().zip(loaded).for_each(|(old, new)| old.replace_with(new));
        Ok(())
    }
}
