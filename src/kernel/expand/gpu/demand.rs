use khronos::Capability;

/// What one op asks of its subgroup.
pub struct Demand {
    /// How many lanes it takes for granted.
    pub lanes: u32,
    /// Whether it moves values between lanes.
    pub communicates: bool,
    /// What the target would need, to do it with the device's subgroups.
    pub lacks: Option<Capability>,
}
