//! Loads from push constants at an index that may differ between invocations.
//!
//! MLIR allows any index, but Vulkan requires an index into push constants to be dynamically
//! uniform (VUID-StandaloneSpirv-None-04745). The counter of a loop with constant bounds is
//! uniform. So all invocations loop over the cells together, and each keeps the one that it wants.
//! The loop is short, because most devices have at most 256 bytes of push constants.
//!
//! ```text
//! %x = memref.load %w[%i]    =>    %x = scf.for %k = 1 to 4 iter_args(%kept = load @w[0]) {
//!                                    yield scf.if %k == %i { load @w[%k] } else { %kept }
//!                                  }
//! ```

use crate::kernel::facts::IntegerOp;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::variables::Variable;
use crate::mlir::{NewOp, Value, ops};
use crate::passes::emitter::Int;
use crate::spirv::StorageClass;

/// How many values are looked at to prove that an index is uniform.
const MAX_STEPS: usize = 64;

/// Whether `variable` is in push constants and `cell` is not provably uniform, so that a load must
/// use [`load_by_scanning`].
pub fn needs_uniform_index<'c>(
    cx: &mut Cursor<'_, 'c>,
    variable: &Variable<'c>,
    cell: Int<'c>,
) -> bool {
    variable.class == StorageClass::PushConstant
        && cell.known().is_none()
        && !is_uniform(cx.emit.value(cell))
}

/// Whether `index` is computed only from constants, and from the counters of loops whose bounds and
/// steps are computed likewise. It returns false if the proof takes too many steps.
fn is_uniform(index: Value) -> bool {
    let mut pending = vec![index];
    for _ in 0..MAX_STEPS {
        let Some(value) = pending.pop() else { return true };
        // The counter of an `scf.for` is the first argument of its body.
        let counted = value.argument_of().filter(|block| block.arguments().next() == Some(value));
        match (value.defining_op(), counted.and_then(|block| block.parent())) {
            (Some(op), _) if op.dialect() == "arith" || op.name().parse::<IntegerOp>().is_ok() => {
                pending.extend(op.operands())
            }
            (_, Some(op)) if op.name() == ops::scf::FOR => pending.extend(op.operands().take(3)),
            _ => return false,
        }
    }
    false
}

/// Emits the loop that loads the `cell` of `variable`. `load` emits a load at a uniform index.
pub fn load_by_scanning<'c>(
    cx: &mut Cursor<'_, 'c>,
    variable: &Variable<'c>,
    cell: Int<'c>,
    mut load: impl FnMut(&mut Cursor<'_, 'c>, Int<'c>) -> Result<Value<'c>>,
) -> Result<Value<'c>> {
    let word = cx.emit.word;
    let count = cx.expect(variable.size)? / u64::from(variable.cell_bytes);
    let first = load(cx, word.known(0))?;
    let [one, end] = [1, count as i64].map(|bound| cx.emit.value(word.known(bound)));
    let body = [cx.emit.new_block(&[word.ty, first.ty()])];
    let operands = [one, end, one, first];
    let scan =
        cx.emit.insert(NewOp::new(ops::scf::FOR, &operands).regions(&body).result(first.ty()));

    let arguments = Vec::from_iter(body[0].arguments());
    let (counter, kept) = (word.of(arguments[0]), arguments[1]);
    cx.within(body[0], |cx| {
        let is_wanted = [cx.emit.compare(ops::spirv::I_EQUAL, counter, cell)];
        let branches = [cx.emit.new_block(&[]), cx.emit.new_block(&[])];
        let choice = NewOp::new(ops::scf::IF, &is_wanted).regions(&branches).result(first.ty());
        let choice = cx.emit.insert(choice).result();
        cx.yield_values(&[choice]);
        cx.within(branches[1], |cx| cx.yield_values(&[kept]));
        cx.within(branches[0], |cx| load(cx, counter).map(|value| cx.yield_values(&[value])))
    })?;
    Ok(scan.result())
}
