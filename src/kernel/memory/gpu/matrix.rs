//! Lowers the loads and stores of cooperative matrices.
//!
//! `expand` has given the matrices SPIR-V's types already. What remains is to replace the memref
//! and its indices with a pointer to the first cell, and to count the stride in cells:
//!
//! ```text
//! gpu.subgroup_mma_load_matrix %m[%i, %j] {leadDimension = 32} : memref<32x32xf16>
//!
//! spirv.KHR.CooperativeMatrixLoad (spirv.AccessChain @m[0, 32 * %i + %j]), 32, <RowMajor>
//! ```

use crate::kernel::memory::access::{Memrefs, alignment_attributes, dispatch_on_variable, locate};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::mlir::{NewOp, Op, Value, ops};
use crate::spirv::StorageClass::{PhysicalStorageBuffer, StorageBuffer, Workgroup};

/// Lowers a store of the matrix `stored`, or a load if that is None.
pub fn lower_matrix_access<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
    stored: Option<Value<'c>>,
) -> Result<()> {
    let memref = usize::from(stored.is_some());
    let indices = cx.indices(op, memref + 1)?;
    let address = memrefs.address(cx, op.operand(memref), &indices)?;
    let (cell, _) = locate(cx, &address);
    let leading = cx.expect(op.integer("leadDimension"))?;
    let stride_bits = i128::from(leading) * i128::from(address.element.bits());
    let order = if op.attribute("transpose").is_some() { "ColumnMajor" } else { "RowMajor" };
    let layout = ("matrix_layout", cx.context.enum_case("coop_matrix_layout_khr", order));

    let loaded = dispatch_on_variable(cx, &address, &mut |cx, variable| {
        let class = variable.class;
        if !matches!(class, StorageBuffer | PhysicalStorageBuffer | Workgroup) {
            return Err(cx.fail(unsupported!(
                "a cooperative matrix cannot be in {class:?} memory; use a storage buffer or \
                 workgroup memory"
            )));
        }
        // OpCooperativeMatrixLoadKHR counts the stride in pointees, whatever the matrix holds.
        let cell_bits = i128::from(variable.cell_bytes) * 8;
        if stride_bits % cell_bits != 0 {
            return Err(cx.fail(unsupported!(
                "the rows of a cooperative matrix must be aligned; pad leadDimension to a \
                 multiple of 16 bytes"
            )));
        }
        let stride = cx.known_index((stride_bits / cell_bits).try_into().unwrap_or(i64::MAX))?;
        memrefs.variables.record_access(cx, variable, stored.is_none(), stored.is_some())?;
        let mut operands = vec![memrefs.variables.pointers.cell_pointer(cx, variable, cell)];
        operands.extend(stored);
        operands.push(cx.emit.value(stride));
        let mut attributes =
            alignment_attributes(cx.context, class, "memory_operand", variable.cell_bytes);
        attributes.push(layout);
        let access = match stored {
            Some(_) => NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_STORE, &operands),
            None => NewOp::new(ops::spirv::KHR_COOPERATIVE_MATRIX_LOAD, &operands)
                .result(op.result().ty()),
        };
        Ok(cx.emit.insert(access.attributes(&attributes)).results().next())
    })?;
    op.results().zip(loaded).for_each(|(old, new)| old.replace_with(new));
    Ok(())
}
