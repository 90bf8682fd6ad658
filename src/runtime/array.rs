//! An [`Array`] is a memref at run time: a strided view of some [`Memory`].
//!
//! Callers and the interpreter use the same type. Making a view only computes a new offset, sizes
//! and strides, and may leave it partly outside its memory. So whatever reads or writes a whole
//! array first checks it with [`Array::extent`].
//!
//! Elements may be narrower than a byte, so positions are computed in bits.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use super::device::Device;
use super::dtype::{Dtype, Number};
use super::error::{Error, ErrorKind, Result};
use super::memory::{Memory, zeros};
use crate::program::code::Shaped;
use crate::program::element::Element;

/// An array of numbers on a device. Its clones share the same numbers.
#[derive(Clone)]
pub struct Array {
    pub(super) memory: Arc<Memory>,
    pub(super) element: Element,
    /// The byte of the memory that the offset counts from, which only `memref.view` moves. Element
    /// `[i, j]` is `offset + i * strides[0] + j * strides[1]` elements past it.
    pub(super) start: u64,
    pub(super) offset: i64,
    pub(super) sizes: Vec<i64>,
    pub(super) strides: Vec<i64>,
}

/// Returns the error for arithmetic on a shape that overflows.
pub(super) fn too_large() -> Error {
    ErrorKind::OutOfMemory.because("the memref's size does not fit in 64 bits")
}

/// Returns the strides that leave no gaps. A size of 0 counts as 1, as in MLIR.
pub(super) fn row_major(sizes: &[i64]) -> Result<Vec<i64>> {
    let mut strides = vec![1_i64; sizes.len()];
    for at in (1..sizes.len()).rev() {
        strides[at - 1] = strides[at].checked_mul(sizes[at].max(1)).ok_or_else(too_large)?;
    }
    Ok(strides)
}

/// Spells a shape and an element type as MLIR does, such as `?x4xf32`.
pub(super) fn shape_text<T: Display>(
    sizes: impl IntoIterator<Item = Option<T>>,
    element: Element,
) -> String {
    let sizes = sizes.into_iter().map(|size| size.map_or("?x".into(), |size| format!("{size}x")));
    format!("{}{element}", String::from_iter(sizes))
}

impl Device {
    /// Returns an array that holds a copy of `numbers`, in row-major order. A single number has an
    /// empty `shape`.
    pub fn array<T: Number>(&self, numbers: &[T], shape: &[usize]) -> Result<Array> {
        self.array_of_bytes(T::DTYPE, bytemuck::cast_slice(numbers), shape)
    }

    /// Returns an array as [`Self::array`] does, from the little-endian bytes of any type.
    pub fn array_of_bytes(&self, dtype: Dtype, bytes: &[u8], shape: &[usize]) -> Result<Array> {
        if shape.iter().try_fold(dtype.size(), |all, &size| all.checked_mul(size))
            != Some(bytes.len())
        {
            let count = bytes.len();
            return Err(ErrorKind::Input
                .because(format_args!("{count} bytes are no {dtype} array of shape {shape:?}")));
        }
        let array =
            Array::new(self, dtype.element(), shape.iter().map(|&size| size as i64).collect())?;
        array.memory.write(0, bytes).map(|()| array)
    }
}

impl Array {
    /// Returns the size of each dimension.
    pub fn shape(&self) -> Vec<usize> {
        self.sizes.iter().map(|&size| size as usize).collect()
    }

    /// Returns the type of its elements.
    pub fn dtype(&self) -> Dtype {
        Dtype::standing_for(self.element).expect("only such arrays leave the runtime").0
    }

    /// Returns its elements in row-major order, once all that has been launched is done.
    pub fn to_vec<T: Number>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype() {
            return Err(ErrorKind::Input.because(format_args!(
                "the array is of {}, not {}",
                self.dtype(),
                T::DTYPE
            )));
        }
        Ok(self.to_bytes()?.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    /// Returns its elements as [`Self::to_vec`] does, as little-endian bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (extent, bytes) = self.read_extent()?;
        if self.is_contiguous() {
            return Ok(bytes);
        }
        let size = self.element.bits() as usize / 8;
        let mut packed = zeros(self.count()?.checked_mul(size as u64).ok_or_else(too_large)?)?;
        for (to, bit) in packed.chunks_mut(size).zip(self.bit_positions(extent.start)) {
            to.copy_from_slice(&bytes[(bit / 8) as usize..][..size]);
        }
        Ok(packed)
    }

    /// Returns a count that grows whenever its memory may have been written.
    pub fn version(&self) -> u64 {
        self.memory.writes()
    }

    /// Allocates an array in row-major order.
    pub(super) fn new(device: &Device, element: Element, sizes: Vec<i64>) -> Result<Self> {
        Self::allocate(device, &Shaped { element, sizes: Vec::new(), layout: None }, sizes)
    }

    /// Allocates an array with the element type and the layout of `ty`. A dynamic offset becomes 0,
    /// and dynamic strides are chosen to step over all that the static ones span.
    pub(super) fn allocate(device: &Device, ty: &Shaped, sizes: Vec<i64>) -> Result<Self> {
        if let Some(size) = sizes.iter().find(|&&size| size < 0) {
            return Err(
                ErrorKind::Fault.because(format_args!("a memref cannot have a size of {size}"))
            );
        }
        let (offset, strides) = match &ty.layout {
            None => (0, row_major(&sizes)?),
            Some(layout) => {
                let reach = |(size, stride): (&i64, &Option<i64>)| {
                    (size - 1).max(0).saturating_mul(stride.unwrap_or(0))
                };
                // `span` is how many elements the dimensions with static strides cover. Each
                // dynamic stride, from the innermost out, takes that value and multiplies it by its
                // size.
                let mut span =
                    sizes.iter().zip(&layout.strides).map(reach).fold(1, i64::saturating_add);
                let mut strides = Vec::from_iter(sizes.iter().zip(&layout.strides).rev().map(
                    |(&size, stride)| {
                        stride.unwrap_or_else(|| {
                            let next = span.saturating_mul(size.max(1));
                            std::mem::replace(&mut span, next)
                        })
                    },
                ));
                strides.reverse();
                (layout.offset.unwrap_or(0), strides)
            }
        };
        // The size to allocate is the extent of the view, so the view is first made on empty memory
        // and measured.
        let memory = Memory::new(device, 0)?;
        let array = Self { memory, element: ty.element, start: 0, offset, sizes, strides };
        let size =
            array.unchecked_extent().and_then(|it| it.end.try_into().ok()).ok_or_else(too_large)?;
        Ok(Self { memory: Memory::new(device, size)?, ..array })
    }

    /// Returns how many elements it has.
    pub(super) fn count(&self) -> Result<u64> {
        match self.sizes.contains(&0) {
            true => Ok(0),
            false => self
                .sizes
                .iter()
                .try_fold(1_u64, |all, &it| all.checked_mul(it as u64))
                .ok_or_else(too_large),
        }
    }

    /// Returns whether its elements are in row-major order, with no gaps.
    pub(super) fn is_contiguous(&self) -> bool {
        let steps = self.sizes.iter().zip(&self.strides).rev().filter(|it| *it.0 != 1);
        let mut next = 1_i64;
        self.sizes.contains(&0)
            || steps.into_iter().all(|(&size, &stride)| {
                std::mem::replace(&mut next, stride.saturating_mul(size)) == stride
            })
    }

    /// Returns whether its sizes, offset and strides are as `ty` says. The stride of a dimension of
    /// size 1 is ignored, because no address depends on it.
    pub(super) fn has_type(&self, ty: &Shaped) -> bool {
        let agrees = |claim: Option<i64>, actual: i64| claim.is_none_or(|it| it == actual);
        let has_layout = match &ty.layout {
            None => self.offset == 0 && self.is_contiguous(),
            Some(layout) => {
                let mut strides = layout.strides.iter().zip(&self.strides).zip(&self.sizes);
                agrees(layout.offset, self.offset)
                    && strides.all(|((&claim, &it), &size)| size == 1 || agrees(claim, it))
            }
        };
        self.sizes.len() == ty.sizes.len()
            && ty.sizes.iter().zip(&self.sizes).all(|(&claim, &size)| agrees(claim, size))
            && (has_layout || self.sizes.contains(&0))
    }

    /// Returns the bytes from its lowest element to its highest, or `None` if that overflows.
    fn unchecked_extent(&self) -> Option<Range<i128>> {
        if self.sizes.contains(&0) {
            return Some(0..0);
        }
        let (mut least, mut most) = (self.offset, self.offset);
        for (&size, &stride) in self.sizes.iter().zip(&self.strides) {
            let reach = (size - 1).checked_mul(stride)?;
            (least, most) = (least.checked_add(reach.min(0))?, most.checked_add(reach.max(0))?);
        }
        let bit = |position: i128| {
            8 * i128::from(self.start) + position * i128::from(self.element.bits())
        };
        Some(bit(least.into()).div_euclid(8)..(bit(i128::from(most) + 1) + 7).div_euclid(8))
    }

    /// Returns the bytes from its lowest element to its highest, or a fault if they are not all
    /// inside its memory.
    pub(super) fn extent(&self) -> Result<Range<u64>> {
        let size = self.memory.size;
        let reach = self.unchecked_extent().filter(|it| it.start >= 0 && it.end <= size.into());
        reach.map(|it| it.start as u64..it.end as u64).ok_or_else(|| {
            ErrorKind::Fault.because(format_args!(
                "a view of sizes {:?}, offset {} and strides {:?} is not inside its buffer of {size} bytes",
                self.sizes, self.offset, self.strides
            ))
        })
    }

    /// Returns its [`Self::extent`], and a copy of those bytes.
    fn read_extent(&self) -> Result<(Range<u64>, Vec<u8>)> {
        let extent = self.extent()?;
        let mut bytes = zeros(extent.end - extent.start)?;
        self.memory.read(extent.start, &mut bytes).map(|()| (extent, bytes))
    }

    /// Returns the first bit of each element in row-major order, counted from the byte `origin`.
    /// The caller must have checked its extent.
    fn bit_positions(&self, origin: u64) -> impl Iterator<Item = u64> {
        let (mut indices, mut position) = (vec![0; self.sizes.len()], self.offset);
        let first = 8 * (self.start as i64 - origin as i64);
        (0..self.count().unwrap_or(0)).map(move |_| {
            let place = first + position * self.element.bits() as i64;
            // The indices advance like an odometer. One that wraps to 0 takes `position` back to
            // the start of its dimension, and carries into the next.
            for ((index, &size), &stride) in
                indices.iter_mut().zip(&self.sizes).zip(&self.strides).rev()
            {
                *index = (*index + 1) % size;
                position += if *index > 0 { stride } else { (1 - size) * stride };
                if *index > 0 {
                    break;
                }
            }
            place as u64
        })
    }

    /// Returns the first bit of each lane of each element, counted as by [`Self::bit_positions`].
    fn lane_bit_positions(&self, origin: u64) -> impl Iterator<Item = u64> {
        let (lanes, pitch) =
            (u64::from(self.element.lanes()), u64::from(self.element.lane.stored_bits()));
        self.bit_positions(origin)
            .flat_map(move |first| (0..lanes).map(move |lane| first + lane * pitch))
    }

    /// Returns every lane of every element, in row-major order.
    pub(super) fn lanes(&self) -> Result<Vec<u64>> {
        let ((extent, bytes), mut lanes) = (self.read_extent()?, Vec::new());
        let count = self.count()?.saturating_mul(self.element.lanes().into());
        lanes
            .try_reserve_exact(count as usize)
            .map_err(|error| ErrorKind::OutOfMemory.because(error))?;
        lanes.extend(
            self.lane_bit_positions(extent.start).map(|bit| self.element.lane.load(&bytes, bit)),
        );
        Ok(lanes)
    }

    /// Writes every lane of every element, and keeps whatever lies in the gaps between them.
    pub(super) fn set_lanes(&self, lanes: impl IntoIterator<Item = u64>) -> Result<()> {
        let (extent, mut bytes) = self.read_extent()?;
        for (bit, lane) in self.lane_bit_positions(extent.start).zip(lanes) {
            self.element.lane.store(&mut bytes, bit, lane);
        }
        self.memory.write(extent.start, &bytes)
    }

    /// Copies its elements to an array of the same element type and sizes. Contiguous bytes that
    /// are on the device are copied there, without waiting for it.
    pub(super) fn copy_to(&self, to: &Self) -> Result<()> {
        let (from_bytes, to_bytes) = (self.extent()?, to.extent()?);
        let is_whole_bytes = |it: &Self, bytes: &Range<u64>| {
            it.is_contiguous()
                && it
                    .count()
                    .is_ok_and(|count| count * it.element.bits() == 8 * (bytes.end - bytes.start))
        };
        if !(is_whole_bytes(self, &from_bytes) && is_whole_bytes(to, &to_bytes)) {
            return to.set_lanes(self.lanes()?);
        }
        if self.memory.is_on_cpu() {
            return to.memory.write(to_bytes.start, &self.read_extent()?.1);
        }
        let (source, target) = (self.memory.buffer(false)?, to.memory.buffer(true)?);
        let size = from_bytes.end - from_bytes.start;
        self.memory.device.stream().copy(
            (&source, from_bytes.start),
            (&target, to_bytes.start),
            size,
        )
    }

    /// Returns a copy in new memory, in row-major order.
    pub(super) fn copy(&self) -> Result<Self> {
        let copy = Self::new(&self.memory.device, self.element, self.sizes.clone())?;
        self.copy_to(&copy).map(|()| copy)
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Array<{}>", shape_text(self.sizes.iter().map(Some), self.element))
    }
}
