//! The float ops of `arith`, and all of `math`.

use super::instruction::{Instruction, Results};
use crate::spirv::module::{Emitter, Result};
use crate::spirv::words::Id;

#[derive(Clone, Copy, strum::EnumString)]
pub enum Kind {
    #[strum(serialize = "arith.addf")]
    Add,
}

pub fn select(out: &mut Emitter, _kind: Kind, it: &Instruction) -> Result<Results> {
    Ok([out.binary(crate::spirv::words::Opcode::FAdd, it.operands[0], it.operands[1])?][..].into())
}

/// Asks the device for the float behaviour that the entry point `function` needs. It is called
/// once every function has been written. `target_width` is from the kernel's ABI attribute.
pub fn declare_modes(
    _out: &mut Emitter,
    _function: Id,
    _fast_math: bool,
    _target_width: Option<u32>,
) -> Result {
    Ok(())
}
