//! Describes where an access is, in the terms that `spirv::facts` plans with.
//!
//! Whether two accesses are neighbours, or may overlap, depends on their addresses, which are not
//! known until run time. So each address is split into an unknown *base* and a constant offset, and
//! accesses of one base are a known distance apart. An address's known low bits are its *phase*
//! within an aligned *window* of up to 16 bytes. For elements of 4 bytes:
//!
//! ```text
//! a[4 * t]              base 0, offset 0,  phase 0 of 16
//! a[(t + 1) * 4 + 1]    base 0, offset 20, phase 4 of 16
//! a[n]                  base 1, offset 0,  phase 0 of 4
//! ```

use rustc_hash::FxHashMap;

use super::accesses::{Access, Array, Kind};
use super::sums::Sums;
use crate::kernel::facts::{Facts, IntegerOp};
use crate::spirv::StorageClass;
use crate::spirv::facts::{MAX_ACCESS_BYTES, Place, Sum, merge};

/// Numbers the bases of one function's accesses.
#[derive(Default)]
pub struct Addresses<'c> {
    sums: Sums<'c>,
    /// The number of each base. The key is its [space](Place::space), the size of a cell, and the
    /// index without its constant part.
    bases: FxHashMap<(usize, u32, Sum), usize>,
}

impl<'c> Addresses<'c> {
    /// Returns the place of `access`, which is to `array`, and how far it may be widened.
    pub fn describe(
        &mut self,
        facts: &mut Facts<'_, 'c>,
        array: &Array,
        access: Access<'c>,
    ) -> merge::Access {
        let index = access.index();
        let (bytes, mut widest) = (array.cell_bytes, array.widest);
        // Any two buffers may be the same, so they are all in one space.
        let space = if array.class == StorageClass::Workgroup { 1 + access.array } else { 0 };
        let sum = self.sums.of(facts, index);
        let (offset, next) = (i64::from(sum.constant) * i64::from(bytes), self.bases.len());
        let base = *self.bases.entry((space, bytes, Sum { constant: 0, ..sum })).or_insert(next);
        let fact = facts.of(index).expect("an index is an integer");
        let (cells, rest) = fact.residue((MAX_ACCESS_BYTES / bytes).max(1));
        let (window, phase) = ((cells * bytes).min(MAX_ACCESS_BYTES), rest * bytes);

        let whole = u128::MAX >> (128 - 8 * bytes.min(MAX_ACCESS_BYTES));
        let bits = match access.kind {
            Kind::Load | Kind::StoreBits => bits_touched(facts, array, access).map(u128::from),
            _ => None,
        };
        // Only a load, a store, or a store to known bits of a word can merge.
        if !matches!(
            (access.kind, bits),
            (Kind::Load | Kind::Store, _) | (Kind::StoreBits, Some(_))
        ) {
            widest = 0;
        }
        let (bits, has_more) = (bits.unwrap_or(whole), access.stride_operand().is_some());
        let place = Place { space, base, offset, window, phase, bits, has_more };
        merge::Access { variable: access.array, place, bytes, is_store: access.writes(), widest }
    }
}

/// Returns a mask of the bits of its word that an access of a narrow element touches. For a load,
/// those are the bit fields that its users extract. Returns `None` if the bits are not known, or if
/// a user takes the whole cell. `access` must be a `Load` or a `StoreBits`.
pub fn bits_touched<'c>(
    facts: &mut Facts<'_, 'c>,
    array: &Array,
    access: Access<'c>,
) -> Option<u32> {
    if access.kind == Kind::StoreBits {
        // The operand of the `AtomicAnd` has zeros in the bits that are stored.
        return Some(!facts.constant(access.op.operand(1))? as u32);
    }
    let is_word = array.cell_bytes == 4;
    let mut fields = access.op.result().uses().into_iter().map(|(user, number)| {
        let is_field =
            is_word && number == 0 && matches!(facts.kind(user)?, IntegerOp::BitField { .. });
        let [offset, count] =
            is_field.then_some([1, 2])?.map(|it| facts.of(user.operand(it))?.amount());
        Some(((1_u32 << count?) - 1).wrapping_shl(offset?))
    });
    fields.try_fold(0, |all, bits| Some(all | bits?)).filter(|&bits| bits != 0)
}
