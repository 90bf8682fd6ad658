//! Passes views and emulated values into and out of regions, blocks and calls.
//!
//! A view or a list of lanes is several SSA values, but it stands for one operand. To give a loop
//! or a call more operands would mean rebuilding it. Instead the values are *packed* into one array
//! before the boundary and *unpacked* after it, so the op stays and only its types change:
//!
//! ```text
//! scf.yield %v : vector<8xf32>      %packed = spirv.CompositeConstruct %v0, ..., %v7
//!                                   scf.yield %packed : !spirv.array<8 x f32>
//! ```
//!
//! A packed view holds the number of its variable, the offset, sizes and strides that its type
//! leaves dynamic, and its start if the module has any `memref.view`. A single value needs no
//! array. Vulkan drivers split the arrays into scalars again.

use std::rc::Rc;

use super::access::Memrefs;
use super::cursor::{Cursor, Result};
use super::numbers::{ExtendKind, LaneMap, extend};
use super::shape::Repr;
use super::variables::Variables;
use super::view::{View, fill_dynamic, strided_layout};
use crate::kernel::queries::is_memref;
use crate::mlir::{Op, Type, Value, ops};
use crate::spirv::Scalar;

/// Whether `op` passes its operands to a region, a block or a function, or back from one.
pub fn is_boundary(op: Op) -> bool {
    matches!(
        op.name(),
        ops::scf::FOR
            | ops::scf::IF
            | ops::scf::WHILE
            | ops::scf::EXECUTE_REGION
            | ops::scf::YIELD
            | ops::scf::CONDITION
            | ops::cf::BR
            | ops::cf::COND_BR
            | ops::cf::SWITCH
            | ops::func::CALL
            | ops::func::RETURN
            | ops::gpu::RETURN
    )
}

/// The packed form of a type.
struct Packing<'c> {
    member: Type<'c>,
    count: usize,
    /// An array of the members, or the member itself if there is only one.
    ty: Type<'c>,
}

/// Replaces each memref or emulated operand of `op` with its packed form.
pub fn pack_operands<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    for (number, operand) in op.operands().enumerate() {
        let Some(packing) = packing_of(cx, &memrefs.variables, operand.ty())? else {
            continue;
        };
        let mut members = members(cx, lane_map, memrefs, operand)?;
        if op.name() == ops::scf::FOR && number < 3 {
            // The first three operands are the lower bound, the upper bound and the step.
            members[0] = extend_loop_bound(cx, op, operand, members[0])?;
        }
        op.set_operand(number, cx.emit.join(&members, packing.ty));
    }
    Ok(())
}

/// Recovers the view or the lanes of a result or block argument. Returns the packed type that the
/// value must be given, or None if it is passed as it is.
pub fn unpack<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &mut LaneMap<'c>,
    memrefs: &mut Memrefs<'c>,
    value: Value<'c>,
) -> Result<Option<Type<'c>>> {
    let Some(Packing { member, count, ty }) = packing_of(cx, &memrefs.variables, value.ty())?
    else {
        return Ok(None);
    };
    let (mut members, word) = (cx.split(value, count, member), cx.emit.word);
    if is_memref(value.ty()) {
        let numbers = fill_dynamic(
            cx,
            &static_numbers(cx, &memrefs.variables, value.ty())?,
            &mut members.into_iter().map(|member| word.of(member)),
        )?;
        memrefs.set_view(value, Rc::new(View::from_numbers(&numbers)));
        return Ok(Some(ty));
    }
    let lane = cx.shape(value.ty())?.lane;
    if lane.repr == Repr::Index {
        members
            .iter_mut()
            .for_each(|member| *member = cx.word_to_index(word.of(*member), lane.holder));
    }
    lane_map.define(cx, value, &members)?;
    Ok(Some(ty))
}

/// Returns the type that a value of `ty` has once it is packed.
pub fn packed_type<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &Variables<'c>,
    ty: Type<'c>,
) -> Result<Type<'c>> {
    Ok(packing_of(cx, variables, ty)?.map_or(ty, |packing| packing.ty))
}

/// Returns the packed form of `ty`, or None if it is passed as it is.
fn packing_of<'c>(
    cx: &mut Cursor<'_, 'c>,
    variables: &Variables<'c>,
    ty: Type<'c>,
) -> Result<Option<Packing<'c>>> {
    let word = cx.emit.word.ty;
    let (member, count) = if is_memref(ty) {
        let numbers = static_numbers(cx, variables, ty)?;
        (word, numbers.iter().filter(|number| number.is_none()).count())
    } else if cx.shapes.is_emulated(ty) {
        // A SPIR-V array cannot hold `index`, so such lanes are packed as words.
        let shape = cx.shape(ty)?;
        (if shape.lane.repr == Repr::Index { word } else { shape.lane.holder }, shape.count())
    } else {
        return Ok(None);
    };
    let element = cx.context.spirv_type(member).unwrap_or(Scalar::I32.into());
    let ty = if count == 1 {
        member
    } else {
        cx.context.mlir_type(&element.array(Some(count as u32), 0))
    };
    Ok(Some(Packing { member, count, ty }))
}

/// Returns the static value of each number of a view of the memref type `ty`, in the order of
/// [`View::numbers`]. A number that is known only at run time is None.
fn static_numbers<'c>(
    cx: &Cursor<'_, 'c>,
    variables: &Variables<'c>,
    ty: Type<'c>,
) -> Result<Vec<Option<i64>>> {
    let (memref, strided) = strided_layout(cx, ty)?;
    let start = (!variables.has_byte_views).then_some(0);
    Ok([&[None, start, strided.offset][..], &memref.sizes, &strided.strides].concat())
}

/// Returns the values that the packed form of `value` holds.
fn members<'c>(
    cx: &mut Cursor<'_, 'c>,
    lane_map: &LaneMap<'c>,
    memrefs: &Memrefs<'c>,
    value: Value<'c>,
) -> Result<Vec<Value<'c>>> {
    let words = if is_memref(value.ty()) {
        let view = memrefs.view(cx, value)?;
        let numbers = view.numbers().zip(static_numbers(cx, &memrefs.variables, value.ty())?);
        numbers.filter(|(_, known)| known.is_none()).map(|(number, _)| number).collect()
    } else if cx.shape(value.ty())?.lane.repr == Repr::Index {
        let lanes = lane_map.lanes_of(cx, value)?;
        lanes.iter().map(|&lane| cx.index(lane)).collect::<Result<Vec<_>>>()?
    } else {
        return Ok(lane_map.lanes_of(cx, value)?.to_vec());
    };
    Ok(words.into_iter().map(|word| cx.emit.value(word)).collect())
}

/// Extends an emulated bound or step of the `scf.for` `op`, because the loop compares whole words.
/// `held` is the word that holds `bound`.
fn extend_loop_bound<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: Op<'c>,
    bound: Value<'c>,
    held: Value<'c>,
) -> Result<Value<'c>> {
    let Repr::Int(bits) = cx.shape(bound.ty())?.lane.repr else {
        return Err(
            cx.fail(unsupported!("64-bit bounds need the capability Int64; add it to the target"))
        );
    };
    let kind =
        if op.attribute("unsignedCmp").is_some() { ExtendKind::Zero } else { ExtendKind::Sign };
    let extended = extend(cx, cx.emit.word.of(held), bits, kind);
    Ok(cx.emit.value(extended))
}
