//! Checks that no vector *improperly straddles* a 16-byte boundary (Vulkan specification, "Offset
//! and Stride Assignment").
//!
//! Since Vulkan 1.1, a vector that is a member needs only its scalar's alignment, provided that it
//! does not straddle. So a `vector<3xf32>` may be at offset 4, but not at 8. What counts is its
//! offset in the whole block, and inside an array it has many. The check therefore carries the set
//! of all the offsets, modulo 16, at which each part can start.

use super::error::{Fault, LayoutError};
use super::rules::Rules;
use super::tree::{Layout, Parts};
use crate::spirv::Type;

/// A set of offsets modulo 16, with a bit for each. Adding to all of them is a rotation.
type Starts = u16;

/// Fails if a vector anywhere in `block` straddles, under rules that forbid that.
pub fn check(block: &Layout, rules: Rules) -> Result<(), LayoutError> {
    match rules {
        // The block starts at offset 0, so its set has only bit 0.
        Rules::Std140 | Rules::Std430 => check_at(block, 1, rules),
        Rules::Scalar | Rules::Upstream => Ok(()),
    }
}

/// Checks a part of a block that may begin at any of `starts`.
fn check_at(layout: &Layout, starts: Starts, rules: Rules) -> Result<(), LayoutError> {
    match &layout.parts {
        Parts::None => Ok(()),
        Parts::Repeated { element, count, stride, .. } => {
            // Modulo 16, the elements' offsets repeat after at most 16 elements.
            let distinct = 0..count.unwrap_or(u32::MAX).min(Starts::BITS);
            let all =
                distinct.fold(0, |all, index| all | starts.rotate_left(index * (stride % 16)));
            check_at(element, all, rules)
        }
        Parts::Members(members) => {
            members.iter().enumerate().try_for_each(|(index, (offset, member))| {
                let starts = starts.rotate_left(*offset);
                let outcome = match member.ty {
                    Type::Vector(..) if straddles(member.extent, starts) => {
                        Err(Fault::Straddles { actual: *offset, needed: member.alignment, rules }
                            .into())
                    }
                    _ => check_at(member, starts, rules),
                };
                outcome.map_err(|error| error.in_member(index))
            })
        }
    }
}

/// Returns whether a vector of this size straddles at any of `starts`. One of more than 16 bytes
/// must start at a multiple of 16.
fn straddles(bytes: u64, starts: Starts) -> bool {
    let latest = starts.checked_ilog2().unwrap_or(0);
    latest > 0 && u64::from(latest) + bytes > 16
}
