//! Recovers HLSL's offsets for the members of a constant buffer.
//!
//! HLSL packs a constant buffer into rows of 16 bytes, and clang spells that as packed structs with
//! explicit padding. But LLVM gives a vector of three a fourth lane. Clang corrects the size of
//! such a vector when it is a member itself, but not the size of an array or a struct that ends in
//! one. So it gives the next member too high an offset, and [`Rows`] computes the right one:
//!
//! ```text
//! cbuffer C { float3 a[2]; float b; }      clang has b at 32, and the application has it at 28
//! ```

use super::types::{PADDING, target_parameters};
use crate::llvm::ir::{Type, TypeKind};

/// The size of a row, in bytes. No scalar or vector may straddle two.
pub const ROW: u64 = 16;

/// Returns the size that clang counts for a member to which LLVM gives `alloc_size` bytes.
pub fn clang_size(ty: Type, alloc_size: u64) -> u64 {
    if ty.lanes() == Some(3) { alloc_size / 4 * 3 } else { alloc_size }
}

/// Places the members of a packed struct in turn, and tracks where clang and the application have
/// each.
#[derive(Default)]
pub struct Rows {
    /// The offset at which the last member ends, in clang's layout.
    clang_end: u64,
    /// The offset at which the last member ends, in the application's layout.
    app_end: u64,
    /// The padding since the last member.
    padding: u64,
}

impl Rows {
    pub fn pad(&mut self, bytes: u64) {
        self.padding = self.padding.saturating_add(bytes);
    }

    /// Returns the application's offset for the next member. Clang counts `size` bytes for it,
    /// which is `excess` more than the application does.
    pub fn place(&mut self, ty: Type, size: u64, excess: u64) -> u64 {
        let given = self.clang_end.saturating_add(std::mem::take(&mut self.padding));
        // A member that is not at its natural offset has a `packoffset`, and must stay there.
        let moves =
            self.app_end < self.clang_end && given == natural_offset(self.clang_end, ty, size);
        let offset = if moves { natural_offset(self.app_end, ty, size) } else { given };
        self.clang_end = given.saturating_add(size);
        self.app_end = offset.saturating_add(size.saturating_sub(excess));
        offset
    }

    /// Returns the application's size for the members and the padding so far.
    pub fn size(&self) -> u64 {
        self.app_end.saturating_add(self.padding)
    }
}

/// Returns where HLSL puts a member, after one that ends at `end`.
fn natural_offset(end: u64, ty: Type, size: u64) -> u64 {
    let up_to = |unit: u64| end.checked_next_multiple_of(unit.max(1)).unwrap_or(u64::MAX);
    // A scalar or a vector is aligned to the size of one lane.
    let aligned = up_to(size / u64::from(ty.lanes().unwrap_or(1)));
    let starts_row = ty.is_struct() || ty.is_array() || size > ROW - aligned % ROW;
    if starts_row { up_to(ROW) } else { aligned }
}

/// Recognises an array whose last element has no padding, which clang writes as
/// `<{ [N x <{ T, padding }>], T }>`. Returns the types `T` and `padding`, and the length `N + 1`.
pub fn peeled_array<'m>(members: &[Type<'m>]) -> Option<([Type<'m>; 2], u64)> {
    let &[array, last] = members else { return None };
    let TypeKind::Array(padded, length) = array.kind() else { return None };
    let TypeKind::Struct { members: Some(parts), is_packed: true, .. } = padded.kind() else {
        return None;
    };
    let [element, padding] = parts[..] else { return None };
    target_parameters(padding, PADDING).filter(|_| element == last)?;
    Some(([element, padding], length.checked_add(1)?))
}
