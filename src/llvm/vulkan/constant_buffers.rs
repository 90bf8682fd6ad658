//! HLSL packs a constant buffer into rows of 16 bytes, and clang spells that as packed structs with
//! padding. But LLVM gives a vector of three a fourth lane. Clang allows for that in the vector
//! itself, and not in an array or a struct that has one, so what follows those must be placed anew.

use super::types::{PADDING, parameters};
use crate::llvm::ir::{Shape, Type};

pub const ROW: u64 = 16;

/// The size that clang takes a member to have, if LLVM gives it `room`.
pub fn clangs_size(ty: Type, room: u64) -> u64 {
    if ty.lanes() == Some(3) { room / 4 * 3 } else { room }
}

/// Places the members of a packed struct in turn.
#[derive(Default)]
pub struct Rows {
    clangs_end: u64,
    hosts_end: u64,
    /// Since the last member.
    padding: u64,
}

impl Rows {
    pub fn pad(&mut self, bytes: u64) {
        self.padding = self.padding.saturating_add(bytes);
    }

    /// The host's offset for a member that clang takes to have `size`, which is `excess` too much.
    pub fn place(&mut self, ty: Type, size: u64, excess: u64) -> u64 {
        let given = self.clangs_end.saturating_add(std::mem::take(&mut self.padding));
        // Any other offset is a `packoffset`.
        let moves = self.hosts_end < self.clangs_end && given == next(self.clangs_end, ty, size);
        let offset = if moves { next(self.hosts_end, ty, size) } else { given };
        self.clangs_end = given.saturating_add(size);
        self.hosts_end = offset.saturating_add(size.saturating_sub(excess));
        offset
    }

    pub fn size(&self) -> u64 {
        self.hosts_end.saturating_add(self.padding)
    }
}

/// Where HLSL puts a member, after one that ends at `end`.
fn next(end: u64, ty: Type, size: u64) -> u64 {
    let up_to = |unit: u64| end.checked_next_multiple_of(unit.max(1)).unwrap_or(u64::MAX);
    let aligned = up_to(size / u64::from(ty.lanes().unwrap_or(1)));
    let starts_row = ty.is_struct() || ty.is_array() || size > ROW - aligned % ROW;
    if starts_row { up_to(ROW) } else { aligned }
}

/// Clang writes an array whose last element has no padding as `<{ [N x <{ T, padding }>], T }>`.
/// Gives those two types, and the whole length.
pub fn peeled_array<'m>(members: &[Type<'m>]) -> Option<([Type<'m>; 2], u64)> {
    let &[array, last] = members else { return None };
    let Shape::Array(slot, length) = array.shape() else { return None };
    let Shape::Struct { members: Some(parts), is_packed: true, .. } = slot.shape() else {
        return None;
    };
    let [element, padding] = parts[..] else { return None };
    parameters(padding, PADDING).filter(|_| element == last)?;
    Some(([element, padding], length.checked_add(1)?))
}
