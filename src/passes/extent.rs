//! Computes which elements of its buffer a strided memref can reach.
//!
//! That range decides how long the SPIR-V array must be, and whether the index type is wide enough.
//! Sizes and strides come from the input and may be huge or negative, so all arithmetic here is
//! checked. The memref pass and the kernel compiler both use it.
//!
//! ```text
//! memref<4x4xf32, strided<[8, 1], offset: 3>>   reaches elements 3 to 30
//! memref<8xf32, strided<[-1], offset: 7>>       reaches elements 0 to 7
//! ```

use crate::mlir::{Lane, MemRef, Strided};
use crate::spirv::Scalar;

/// A static strided layout: element `[i, j]` is at `offset + i * strides[0] + j * strides[1]`.
#[derive(Debug)]
pub struct Addressing {
    pub offset: i64,
    pub strides: Vec<i64>,
}

impl Addressing {
    /// Returns the layout of `memref`, if it is static and its offset, its strides and its last
    /// position all fit a signed index of `index_bits`. No position may be negative. A dynamic size
    /// counts as 1.
    pub fn of(memref: &MemRef, index_bits: u32) -> Option<Self> {
        let addressing = Self::of_any_width(memref)?;
        let sizes = memref.sizes.iter().map(|size| size.unwrap_or(1));
        let last = addressing.end(sizes)? - 1;
        let mut numbers = addressing.strides.iter().copied().chain([addressing.offset, last]);
        numbers.all(|number| fits(number, index_bits)).then_some(addressing)
    }

    /// Returns the layout of `memref`, if its offset and strides are static.
    pub fn of_any_width(memref: &MemRef) -> Option<Self> {
        let Strided { offset, strides, .. } = memref.strided.as_ref()?;
        Some(Self { offset: (*offset)?, strides: strides.iter().copied().collect::<Option<_>>()? })
    }

    /// Returns one past the highest position that these sizes reach, or `None` if that overflows or
    /// the lowest position is negative. It is 0 for an empty memref.
    pub fn end(&self, sizes: impl Iterator<Item = i64>) -> Option<i64> {
        let (mut lowest, mut highest) = (self.offset, self.offset);
        for (size, &stride) in sizes.zip(&self.strides) {
            if size == 0 {
                return Some(0);
            }
            let bound = if stride < 0 { &mut lowest } else { &mut highest };
            *bound = bound.checked_add((size - 1).checked_mul(stride)?)?;
        }
        (lowest >= 0).then_some(highest.checked_add(1)?)
    }

    /// Whether the elements start at position 0, and follow in row-major order with no gaps.
    pub fn is_dense(&self, sizes: &[i64]) -> bool {
        let mut inner = 1_i64;
        self.offset == 0
            && sizes.iter().zip(&self.strides).rev().all(|(&size, &stride)| {
                let follows = size == 1 || stride == inner;
                inner = inner.saturating_mul(size);
                follows
            })
    }
}

/// Whether a signed integer of `bits` can hold `number`.
pub fn fits(number: i64, bits: u32) -> bool {
    matches!(number >> (bits - 1), 0 | -1)
}

/// Returns the length of the array behind a statically shaped memref, when each of the array's
/// cells holds `per_cell` elements. Returns `None` if that is not from 1 to `u32::MAX`, if the
/// layout is not static, or if it reaches a negative position.
///
/// The length is part of the pointer's type, which must agree with the types that upstream's other
/// passes make. So it is upstream's length, unless that is too short for some element.
pub fn cell_count(memref: &MemRef, per_cell: u32) -> Option<u32> {
    let addressing = Addressing::of_any_width(memref)?;
    let sizes = || memref.sizes.iter().flatten().copied();
    // Upstream counts the elements if they are narrower than a byte, and ignores the layout.
    // Otherwise it takes the greatest product of a size and its stride, plus the offset.
    let upstream = match memref.element.lane {
        Lane::Scalar(Scalar::Bool) | Lane::SubByte(_) => sizes().try_fold(1, i64::checked_mul)?,
        _ => {
            let mut spans = sizes().zip(&addressing.strides);
            let widest = spans.try_fold(-1, |widest: i64, (size, &stride)| {
                Some(widest.max(size.checked_mul(stride)?))
            })?;
            widest.checked_add(addressing.offset)?
        }
    };
    let elements = u64::try_from(upstream.max(addressing.end(sizes())?)).ok()?;
    let cells = elements.div_ceil(per_cell.into());
    u32::try_from(cells).ok().filter(|&cells| cells > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mlir::{Element, Grouping};

    const WORD: Lane = Lane::Scalar(Scalar::I32);

    fn memref(lane: Lane, sizes: &[i64], strides: &[i64], offset: i64) -> MemRef {
        MemRef {
            sizes: sizes.iter().copied().map(Some).collect(),
            element: Element { lane, grouping: Grouping::Scalar },
            strided: Some(Strided {
                offset: Some(offset),
                strides: strides.iter().copied().map(Some).collect(),
                is_implied: false,
            }),
            permutation: None,
            class: None,
        }
    }

    #[test]
    fn upstreams_length_is_kept_where_it_is_enough() {
        assert_eq!(cell_count(&memref(WORD, &[4, 4], &[8, 1], 3), 1), Some(35));
        assert_eq!(cell_count(&memref(WORD, &[], &[], 0), 1), Some(1));
        assert_eq!(cell_count(&memref(Lane::SubByte(4), &[3], &[2], 0), 8), Some(1));
    }

    #[test]
    fn the_length_covers_every_element() {
        assert_eq!(cell_count(&memref(WORD, &[8], &[-1], 7), 1), Some(8));
        assert_eq!(cell_count(&memref(WORD, &[4, 4], &[1, 1], 0), 1), Some(7));
        assert_eq!(cell_count(&memref(WORD, &[], &[], 5), 1), Some(6));
        assert_eq!(cell_count(&memref(Lane::SubByte(4), &[8], &[2], 2), 8), Some(3));
    }

    #[test]
    fn nothing_wraps() {
        for (size, stride, offset) in
            [(1 << 32, 1, 0), (i64::MAX, 4, 0), (2, 1, i64::MAX), (8, -1, 6)]
        {
            assert_eq!(cell_count(&memref(WORD, &[size], &[stride], offset), 1), None);
        }
        let large = memref(WORD, &[3, 1 << 30], &[1 << 30, 1], 0);
        assert_eq!(cell_count(&large, 1), Some(3 << 30));
        assert!(Addressing::of(&large, 32).is_none());
        assert!(Addressing::of(&large, 64).is_some());
    }
}
