//! Runs the instructions that allocate, read, write and copy memrefs.
//!
//! A load or a store is checked twice: each index against its size, and then the address against
//! the buffer, because a view may reach outside that.

use smallvec::{SmallVec, smallvec};

use super::value::{Value, Values, fault};
use super::views;
use crate::program::code::MemoryOp;
use crate::program::element::{Element, Lane};
use crate::runtime::{Array, Device, Result};

/// The bytes of one element.
type Bytes = SmallVec<[u8; 16]>;

/// Runs one instruction on memrefs, and returns its results.
pub fn execute(
    device: &Device,
    globals: &[Array],
    op: &MemoryOp,
    operands: &[Value],
) -> Result<Values> {
    let memref = |number: usize| operands[number].memref();
    let result = match op {
        MemoryOp::Allocate(ty) => {
            Array::allocate(device, ty, views::sizes_of(ty, operands))?.into()
        }
        MemoryOp::Reallocate => {
            let (old, size) = (memref(0), operands[1].index());
            let new = Array::new(device, old.element, vec![size])?;
            let kept = |it: &Array| Array { sizes: vec![size.min(old.sizes[0])], ..it.clone() };
            kept(old).copy_to(&kept(&new)).map(|()| new)?.into()
        }
        MemoryOp::Global(number) => globals[*number].clone().into(),
        MemoryOp::Load => load(memref(0), &operands[1..])?,
        MemoryOp::Store => {
            return store(memref(1), &operands[2..], &operands[0]).map(|()| Values::new());
        }
        MemoryOp::Copy if memref(0).sizes != memref(1).sizes => {
            return Err(fault(format_args!(
                "a copy from sizes {:?} to sizes {:?}",
                memref(0).sizes,
                memref(1).sizes
            )));
        }
        MemoryOp::Copy => return memref(0).copy_to(memref(1)).map(|()| Values::new()),
        MemoryOp::Fill => {
            let lanes = scalar_array(device, memref(0).element, &operands[1])?.lanes()?;
            return memref(0).set_lanes(lanes.into_iter().cycle()).map(|()| Values::new());
        }
        MemoryOp::Dim => {
            let (sizes, number) = (&memref(0).sizes, operands[1].index());
            let size = sizes
                .get(number as usize)
                .ok_or_else(|| fault(format_args!("the memref has no dimension {number}")))?;
            Value::Number(*size as u64)
        }
        MemoryOp::Rank => Value::Number(memref(0).sizes.len() as u64),
        MemoryOp::Metadata => {
            let Array { offset, sizes, strides, .. } = memref(0);
            let base =
                Array { offset: 0, sizes: Vec::new(), strides: Vec::new(), ..memref(0).clone() };
            let numbers = [offset]
                .into_iter()
                .chain(sizes)
                .chain(strides)
                .map(|&it| Value::Number(it as u64));
            return Ok([base.into()].into_iter().chain(numbers).collect());
        }
        MemoryOp::View(op) => views::derive(op, memref(0), &operands[1..])?.into(),
    };
    Ok(smallvec![result])
}

/// Checks an access. Returns the byte at which its element starts, its first bit in that byte, and
/// a zeroed buffer that is large enough for the element.
fn locate(array: &Array, indices: &[Value]) -> Result<(u64, u64, Bytes)> {
    let mut position = i128::from(array.offset);
    for (dimension, ((index, &size), &stride)) in
        indices.iter().zip(&array.sizes).zip(&array.strides).enumerate()
    {
        if !(0..size).contains(&index.index()) {
            return Err(fault(format_args!(
                "index {} is outside dimension {dimension}, of size {size}",
                index.index()
            )));
        }
        position = position.saturating_add(i128::from(index.index()) * i128::from(stride));
    }
    let (bits, size) = (array.element.bits(), array.memory.size);
    let first = position.saturating_mul(bits.into()).saturating_add(8 * i128::from(array.start));
    match u64::try_from(first).ok().filter(|first| first.saturating_add(bits) <= 8 * size) {
        Some(first) => Ok((first / 8, first % 8, smallvec![0; bits.div_ceil(8) as usize])),
        None => Err(fault(format_args!(
            "the access is inside its view, but outside that one's buffer of {size} bytes"
        ))),
    }
}

/// Returns the element at these indices.
pub fn load(array: &Array, indices: &[Value]) -> Result<Value> {
    let (byte, bit, mut bytes) = locate(array, indices)?;
    array.memory.read(byte, &mut bytes)?;
    Ok(match array.element.as_number() {
        Some(lane) => Value::Number(lane.load(&bytes, bit)),
        None => {
            bytes[0] >>= bit;
            Value::Bytes(bytes[..].into())
        }
    })
}

/// Writes the element at these indices. One that is narrower than a byte keeps its neighbours.
fn store(array: &Array, indices: &[Value], value: &Value) -> Result<()> {
    let ((byte, bit, mut bytes), Element { lane, .. }) = (locate(array, indices)?, array.element);
    let bits = array.element.bits();
    if bits < 8 {
        array.memory.read(byte, &mut bytes)?;
    }
    match value {
        Value::Bytes(given) if bits < 8 => {
            Lane::Int(bits as u32).store(&mut bytes, bit, given[0].into())
        }
        Value::Bytes(given) => bytes.copy_from_slice(given),
        _ if lane == Lane::Index && i32::try_from(value.index()).is_err() => {
            return Err(fault(format_args!(
                "the index {} does not fit in the 32 bits that it has in kernels and in memory; use i64",
                value.index()
            )));
        }
        _ => lane.store(&mut bytes, bit, value.number()),
    }
    array.memory.write(byte, &bytes)
}

/// Returns an array of no dimensions that holds `value`.
pub fn scalar_array(device: &Device, element: Element, value: &Value) -> Result<Array> {
    let array = Array::new(device, element, Vec::new())?;
    store(&array, &[], value).map(|()| array)
}
