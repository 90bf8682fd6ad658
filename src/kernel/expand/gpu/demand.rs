//! What one op requires of its subgroup.
//!
//! The file that expands an op also states its [`Demand`]. [`needs`](super::needs) sums those up
//! for a kernel, and the planner decides from the sum whether the device's subgroups will do.

use khronos::Capability;

/// What one op requires of its subgroup.
pub struct Demand {
    /// How many lanes it assumes that the subgroup has.
    pub lanes: u32,
    /// Whether it moves values between lanes.
    pub communicates: bool,
    /// The capability that the target lacks, if it cannot do the op with the device's subgroups.
    pub lacks: Option<Capability>,
}
