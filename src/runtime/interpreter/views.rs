//! Runs the instructions that return another view of a memref, such as `memref.subview`.
//!
//! Each computes a new offset, sizes and strides, and moves no element. What MLIR leaves undefined,
//! such as a subview outside its source or a cast to the wrong shape, is a fault here. A view may
//! still reach outside its buffer, which is checked only when it is accessed.

use super::value::{Value, fault};
use crate::program::code::{Shaped, ViewOp};
use crate::runtime::array::{row_major, shape_text, too_large};
use crate::runtime::{Array, Result};

/// Returns the sizes of a type, with the next of `dynamic` in place of each dynamic size.
pub fn sizes_of(ty: &Shaped, dynamic: &[Value]) -> Vec<i64> {
    let mut dynamic = dynamic.iter().map(Value::index);
    ty.sizes.iter().filter_map(|size| size.or_else(|| dynamic.next())).collect()
}

fn multiply(a: i64, b: i64) -> Result<i64> {
    a.checked_mul(b).ok_or_else(too_large)
}

/// Returns the view that `op` makes of `source`. `operands` are those after the source.
pub fn derive(op: &ViewOp, source: &Array, operands: &[Value]) -> Result<Array> {
    let numbers = || Vec::from_iter(operands.iter().map(Value::index));
    let with = |sizes, strides| Array { sizes, strides, ..source.clone() };
    let view = match op {
        ViewOp::Cast(Some(ty)) if !source.has_type(ty) => {
            let (Array { sizes, offset, strides, .. }, claim) =
                (source, shape_text(ty.sizes.iter().copied(), ty.element));
            return Err(fault(format_args!(
                "a memref of sizes {sizes:?}, offset {offset} and strides {strides:?} is not the {claim} that it is cast to"
            )));
        }
        ViewOp::Cast(_) => source.clone(),
        ViewOp::Subview(kept) => subview(source, kept, &numbers())?,
        ViewOp::Reinterpret => {
            // The operands are the offset, and then a size and a stride for each dimension, with
            // all the sizes first.
            let (numbers, rank) = (numbers(), operands.len() / 2);
            Array {
                offset: numbers[0],
                ..with(numbers[1..][..rank].into(), numbers[1 + rank..].into())
            }
        }
        ViewOp::OfBytes(ty) => {
            let (sizes, shift) = (sizes_of(ty, &operands[1..]), operands[0].index());
            let start =
                source.start.checked_add_signed(shift).filter(|&it| it <= source.memory.size);
            let start = start.ok_or_else(|| {
                fault(format_args!("the shift of {shift} bytes is outside the buffer"))
            })?;
            Array {
                element: ty.element,
                start,
                offset: 0,
                ..with(sizes.clone(), row_major(&sizes)?)
            }
        }
        ViewOp::Collapse(groups) => collapse(source, groups)?,
        ViewOp::Expand(groups) => {
            let (sizes, mut strides) = (numbers(), Vec::new());
            for (group, &stride) in groups.iter().zip(&source.strides) {
                let inner = row_major(&Vec::from_iter(group.iter().map(|&it| sizes[it])))?;
                strides.extend(inner.into_iter().map(|it| it.saturating_mul(stride)));
            }
            // A source of rank 0 has no groups, and each size of its result is 1.
            strides.resize(sizes.len(), 1);
            same_count(source, with(sizes, strides))?
        }
        ViewOp::Reshape => {
            let shape = operands[0].memref();
            let sizes = Vec::from_iter(
                shape.lanes()?.into_iter().map(|it| shape.element.lane.to_signed(it)),
            );
            same_count(source, with(sizes.clone(), row_major(&sizes)?))?
        }
        ViewOp::Transpose(order) => {
            let permuted = |numbers: &[i64]| order.iter().map(|&it| numbers[it]).collect();
            with(permuted(&source.sizes), permuted(&source.strides))
        }
    };
    match view.sizes.iter().find(|&&size| size < 0) {
        Some(size) => Err(fault(format_args!("a memref cannot have a size of {size}"))),
        None => Ok(view),
    }
}

/// Runs `memref.subview`. `numbers` are the offsets, the sizes and then the strides, and `kept`
/// says which dimensions the result has.
fn subview(source: &Array, kept: &[bool], numbers: &[i64]) -> Result<Array> {
    let mut view = Array { sizes: Vec::new(), strides: Vec::new(), ..source.clone() };
    for (dimension, (&is_kept, &stride)) in kept.iter().zip(&source.strides).enumerate() {
        let [offset, size, step] = [0, 1, 2].map(|list| numbers[list * kept.len() + dimension]);
        let (last, whole) = (
            offset.saturating_add(size.saturating_sub(1).saturating_mul(step)),
            source.sizes[dimension],
        );
        if size > 0 && ![offset, last].iter().all(|it| (0..whole).contains(it)) {
            return Err(fault(format_args!(
                "the subview from {offset} to {last} is outside dimension {dimension}, of size {whole}"
            )));
        }
        view.offset = view.offset.checked_add(multiply(offset, stride)?).ok_or_else(too_large)?;
        if is_kept {
            view.sizes.push(size);
            view.strides.push(multiply(stride, step)?);
        }
    }
    Ok(view)
}

/// Runs `memref.collapse_shape`. The dimensions of each group must be contiguous with each other.
fn collapse(source: &Array, groups: &[Vec<usize>]) -> Result<Array> {
    let mut view = Array { sizes: Vec::new(), strides: Vec::new(), ..source.clone() };
    for group in groups {
        let of = |numbers: &[i64]| Vec::from_iter(group.iter().map(|&it| numbers[it]));
        let part =
            Array { sizes: of(&source.sizes), strides: of(&source.strides), ..source.clone() };
        // Dimensions of size 1 are ignored. Each other stride must be the next one's size times its
        // stride.
        let steps = Vec::from_iter(part.sizes.iter().zip(&part.strides).filter(|it| *it.0 > 1));
        if source.count()? > 0
            && steps.windows(2).any(|it| it[1].1.checked_mul(*it[1].0) != Some(*it[0].1))
        {
            return Err(fault(format_args!(
                "dimensions of sizes {:?} and strides {:?} cannot be collapsed",
                part.sizes, part.strides
            )));
        }
        view.sizes.push(part.count()? as i64);
        view.strides
            .push(steps.last().map(|it| it.1).or(part.strides.last()).copied().unwrap_or(1));
    }
    Ok(view)
}

/// Returns a reshaped `view`, after checking that it has as many elements as its source.
fn same_count(source: &Array, view: Array) -> Result<Array> {
    match view.sizes.iter().all(|&size| size >= 0) && source.count()? == view.count()? {
        true => Ok(view),
        false => Err(fault(format_args!(
            "sizes {:?} cannot be reshaped to {:?}",
            source.sizes, view.sizes
        ))),
    }
}
