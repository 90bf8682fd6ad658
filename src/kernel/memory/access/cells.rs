//! Loads, stores and atomics on one cell of a variable.
//!
//! SPIR-V cannot select between pointers without a further capability. So if a memref's variable is
//! known only at run time, the access is emitted once for each candidate, under a binary search on
//! the variable's number:
//!
//! ```text
//! %m = arith.select %c, %a, %b        %number = spirv.Select %c, 0, 1
//! %x = memref.load %m[%i]             %x = scf.if %number < 1 { load @a[%i] } else { load @b[%i] }
//! ```

use std::rc::Rc;

use super::address::Address;
use super::divergent::{load_by_scanning, needs_uniform_index};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::variables::{Variable, Variables};
use crate::mlir::{Attribute, AttributeExt, Context, Failure, NewOp, Type, Value, ops};
use crate::passes::atomic::{Atomic, Scope, combiner};
use crate::passes::emitter::Int;
use crate::spirv::{Scalar, StorageClass, StorageClassExt};

/// How many variables one access may choose among. It is emitted once for each.
const MAX_CANDIDATES: usize = 256;

/// An operation on one cell.
#[derive(Clone, Copy)]
pub enum CellOp<'c> {
    Load,
    Store(Value<'c>),
    /// Keeps the bits that are set in `others`, and takes the rest from `content`.
    StoreBits {
        others: Value<'c>,
        content: Value<'c>,
    },
    Atomic(Atomic, Value<'c>),
    CompareExchange {
        new: Value<'c>,
        expected: Value<'c>,
    },
}

/// Emits an access to one variable, and returns its result if it has one.
type EmitAccess<'a, 'c> =
    dyn FnMut(&mut Cursor<'_, 'c>, &Variable<'c>) -> Result<Option<Value<'c>>> + 'a;

/// Applies `op` to the cell of this index in the variable of `address`. Returns the cell's old
/// value, unless `op` is a store.
pub fn access_cell<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    address: &Address<'c>,
    cell: Int<'c>,
    op: CellOp<'c>,
) -> Result<Option<Value<'c>>> {
    let reads = !matches!(op, CellOp::Store(_) | CellOp::StoreBits { .. });
    let writes = !matches!(op, CellOp::Load);
    dispatch_on_variable(cx, address, &mut |cx, variable| {
        variables.record_access(cx, variable, reads, writes)?;
        let mut access = |cx: &mut Cursor<'_, 'c>, cell| {
            let pointer = variables.pointers.cell_pointer(cx, variable, cell);
            access_through(cx, pointer, variable, op)
        };
        if !needs_uniform_index(cx, variable, cell) {
            return access(cx, cell);
        }
        // `op` is a load here, because `record_access` refuses a write to push constants.
        load_by_scanning(cx, variable, cell, |cx, cell| {
            access(cx, cell).and_then(|loaded| cx.expect(loaded))
        })
        .map(Some)
    })
}

/// Loads the cell of this index from the variable of `address`.
pub fn load_cell<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &mut Variables<'c>,
    address: &Address<'c>,
    cell: Int<'c>,
) -> Result<Value<'c>> {
    Ok(access_cell(cx, variables, address, cell, CellOp::Load)?.expect("a load has a result"))
}

/// Emits `access` for each variable that `address` may be in, under the branches that find the
/// right one at run time.
pub fn dispatch_on_variable<'c>(
    cx: &mut Cursor<'_, 'c>,
    address: &Address<'c>,
    access: &mut EmitAccess<'_, 'c>,
) -> Result<Option<Value<'c>>> {
    let count = address.candidates.len();
    if count > MAX_CANDIDATES {
        return Err(cx.fail(over_limit!(
            "its memref may be any of {count} buffers, past the limit of \
             {MAX_CANDIDATES}; make them views of one"
        )));
    }
    search(cx, &address.candidates, address.view.variable, access)
}

/// Reports that the current op uses a memref that comes from no variable.
pub fn no_storage(cx: &Cursor) -> Failure {
    cx.fail(unsupported!("its memref has no storage that spirvane knows"))
}

/// Emits a binary search of `candidates` for the variable whose number is `number`, with `access`
/// at each leaf. `candidates` must be sorted by their numbers.
fn search<'c>(
    cx: &mut Cursor<'_, 'c>,
    candidates: &[Rc<Variable<'c>>],
    number: Int<'c>,
    access: &mut EmitAccess<'_, 'c>,
) -> Result<Option<Value<'c>>> {
    let (low, high) = match candidates {
        [] => return Err(no_storage(cx)),
        [only] => return access(cx, only),
        _ => candidates.split_at(candidates.len() / 2),
    };
    let is_low =
        [cx.emit.compare(ops::spirv::U_LESS_THAN, number, number.like(high[0].number as i64))];
    let branches = [cx.emit.new_block(&[]), cx.emit.new_block(&[])];
    let mut ty = None;
    for (half, branch) in [low, high].into_iter().zip(branches) {
        let result = cx.within(branch, |cx| {
            search(cx, half, number, access).inspect(|result| cx.yield_values(result.as_slice()))
        })?;
        ty = result.map(Value::ty);
    }
    let choice = NewOp::new(ops::scf::IF, &is_low).regions(&branches).results(ty.as_slice());
    let choice = cx.emit.insert(choice);
    Ok(choice.results().next())
}

/// Emits `op` through `pointer`, which points at a cell of `variable`.
fn access_through<'c>(
    cx: &Cursor<'_, 'c>,
    pointer: Value<'c>,
    variable: &Variable<'c>,
    op: CellOp<'c>,
) -> Result<Option<Value<'c>>> {
    let (class, ty) = (variable.class, cx.context.mlir_type(&variable.cell));
    let aligned = alignment_attributes(cx.context, class, "memory_access", variable.cell_bytes);
    let (name, operands, semantics): (_, _, &[_]) = match op {
        CellOp::Load => {
            let operands = [pointer];
            let load = NewOp::new(ops::spirv::LOAD, &operands).attributes(&aligned).result(ty);
            return Ok(Some(cx.emit.insert(load).result()));
        }
        CellOp::Store(value) => {
            cx.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, value]).attributes(&aligned));
            return Ok(None);
        }
        _ if class.is_invocation_private() => return access_private(cx, pointer, ty, op),
        // Other invocations may store to the rest of the word, which both steps leave as it is.
        CellOp::StoreBits { others, content } => {
            access_through(cx, pointer, variable, CellOp::Atomic(Atomic::And, others))?;
            access_through(cx, pointer, variable, CellOp::Atomic(Atomic::Or, content))?;
            return Ok(None);
        }
        CellOp::Atomic(atomic, operand) => (atomic.into(), vec![pointer, operand], &["semantics"]),
        CellOp::CompareExchange { new, expected } => (
            ops::spirv::ATOMIC_COMPARE_EXCHANGE,
            vec![pointer, new, expected],
            &["equal_semantics", "unequal_semantics"],
        ),
    };
    let scope = Scope::of(class)
        .or((class == StorageClass::PhysicalStorageBuffer).then_some(Scope::Device));
    let scope = scope.ok_or_else(|| {
        cx.fail(unsupported!(
            "{class:?} memory has no atomics, which this needs; use StorageBuffer"
        ))
    })?;

    // Atomics are relaxed, as in GLSL and HLSL. Mesa 22's lavapipe also loses updates if an atomic
    // in a loop orders memory.
    let relaxed = cx.context.enum_case("memory_semantics", "None");
    let mut attributes = Vec::from_iter(semantics.iter().map(|&name| (name, relaxed)));
    attributes.push(("memory_scope", cx.context.enum_case("scope", scope.into())));
    Ok(Some(
        cx.emit.insert(NewOp::new(name, &operands).attributes(&attributes).result(ty)).result(),
    ))
}

/// Emits an atomic `op` as a plain load and store. No other invocation can see Function or Private
/// memory, and Vulkan has no atomics there (VUID-StandaloneSpirv-None-04686).
fn access_private<'c>(
    cx: &Cursor<'_, 'c>,
    pointer: Value<'c>,
    ty: Type<'c>,
    op: CellOp<'c>,
) -> Result<Option<Value<'c>>> {
    let old = cx.emit.op(ops::spirv::LOAD, &[pointer], ty);
    let combine = |atomic: Atomic, operand| {
        combiner(atomic as i64).map_or(operand, |name| cx.emit.op(name, &[old, operand], ty))
    };
    let new = match op {
        CellOp::Atomic(atomic, operand) => combine(atomic, operand),
        CellOp::StoreBits { others, content } => {
            let kept = cx.emit.op(ops::spirv::BITWISE_AND, &[old, others], ty);
            let new = cx.emit.op(ops::spirv::BITWISE_OR, &[kept, content], ty);
            cx.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, new]));
            return Ok(None);
        }
        // No other invocation can have changed the cell, so the comparison always succeeds.
        CellOp::CompareExchange { new, .. } => new,
        CellOp::Load | CellOp::Store(_) => {
            return Err(cx.fail(internal!("a load or a store was taken for an atomic")));
        }
    };
    cx.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, new]));
    Ok(Some(old))
}

/// Returns the attributes that declare an access to be aligned to `bytes`. Only an access to
/// PhysicalStorageBuffer needs them (VUID-StandaloneSpirv-PhysicalStorageBuffer64-04708), so the
/// list is empty for any other class. `name` is the attribute that holds the op's memory operand.
pub fn alignment_attributes<'c>(
    context: &Context<'c>,
    class: StorageClass,
    name: &'static str,
    bytes: u32,
) -> Vec<(&'static str, Attribute<'c>)> {
    if class != StorageClass::PhysicalStorageBuffer {
        return Vec::new();
    }
    let bytes = Attribute::integer(context.mlir_type(&Scalar::I32.into()), bytes.into());
    vec![(name, context.enum_case("memory_access", "Aligned")), ("alignment", bytes)]
}
