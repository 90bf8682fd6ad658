//! Declares the execution modes of `SPV_KHR_float_controls`, which make a device follow IEEE 754.
//!
//! Without them a device may ignore NaNs, infinities and the sign of zero, round toward zero, and
//! flush subnormals. Each mode that the target offers is declared once for each width that the
//! module computes with.

use khronos::{Capability, ExecutionMode};
use rustc_hash::FxHashSet;

use crate::spirv::module::{Result, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Records that an op computes with these types.
pub fn note_widths(out: &mut TypedBuilder, types: [Id; 2]) {
    for ty in types {
        if out.is_float(ty) {
            out.rounded_widths.insert(out.bits(ty));
        }
    }
}

/// The function, mode and width of each mode that the user's own ops have set.
pub struct StatedModes(FxHashSet<[u32; 3]>);

impl StatedModes {
    pub fn of(out: &TypedBuilder) -> Self {
        let all = out.module.execution_modes.instructions();
        Self(all.filter_map(|words| words[1..].try_into().ok()).collect())
    }

    /// Returns whether the user has set `mode`, or one that it would contradict.
    fn covers(&self, function: Id, mode: ExecutionMode, width: u32) -> bool {
        let rival = match mode {
            ExecutionMode::RoundingModeRTE => ExecutionMode::RoundingModeRTZ,
            ExecutionMode::DenormPreserve => ExecutionMode::DenormFlushToZero,
            _ => mode,
        };
        [mode, rival].into_iter().any(|mode| self.0.contains(&[function, mode as u32, width]))
    }
}

/// Asks the device for the float behaviour that the entry point `function` needs. It is called
/// once every function has been written. `target_width` is from the kernel's ABI attribute, and
/// names a width whose NaNs, infinities and signed zeros are preserved even with `fast_math`.
pub fn declare_modes(
    out: &mut TypedBuilder,
    function: Id,
    fast_math: bool,
    target_width: Option<u32>,
    stated: &StatedModes,
) -> Result {
    let mut used = out.rounded_widths.clone();
    // Functions of f16 are computed in f32.
    if used.contains(&16) {
        used.insert(32);
    }
    let exact = if fast_math { Default::default() } else { used.clone() };
    let mut special = exact.clone();
    special.extend(target_width);

    let modes = [
        (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve, special),
        (Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE, used),
        (Capability::DenormPreserve, ExecutionMode::DenormPreserve, exact),
    ];
    for (capability, mode, widths) in modes {
        if out.has(capability) {
            for width in widths.into_iter().filter(|&it| !stated.covers(function, mode, it)) {
                let operands = [function, mode as u32, width];
                out.module.execution_modes.push(Opcode::ExecutionMode, &operands)?;
            }
        }
    }
    Ok(())
}
