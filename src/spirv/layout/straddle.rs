//! Vulkan 1.1's relaxed block layout: a vector that is a member needs only its scalar's alignment,
//! as long as it does not improperly straddle 16 bytes ("Offset and Stride Assignment").

use super::{Fault, Layout, LayoutError, Parts, Rules};
use crate::spirv::Type;

/// A bit for each offset, modulo 16, at which something may start in its block.
type Starts = u16;

pub fn check(block: &Layout, rules: Rules) -> Result<(), LayoutError> {
    match rules {
        Rules::Std140 | Rules::Std430 => check_at(block, 1, rules),
        Rules::Scalar | Rules::Upstream => Ok(()),
    }
}

fn check_at(layout: &Layout, starts: Starts, rules: Rules) -> Result<(), LayoutError> {
    match &layout.parts {
        Parts::None => Ok(()),
        Parts::Repeated { element, count, stride, .. } => {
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

/// A vector of more than 16 bytes must start at a multiple of 16.
fn straddles(bytes: u64, starts: Starts) -> bool {
    let latest = starts.checked_ilog2().unwrap_or(0);
    latest > 0 && u64::from(latest) + bytes > 16
}
