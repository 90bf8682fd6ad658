//! The ops of the `gpu` dialect in which invocations work together, and `gpu.printf`.

use super::instruction::{Instruction, Results};
use crate::spirv::module::{Emitter, Result};

#[derive(Clone, Copy, strum::EnumString)]
pub enum Kind {
    #[strum(serialize = "gpu.barrier")]
    Barrier,
}

pub fn select(out: &mut Emitter, _kind: Kind, _it: &Instruction) -> Result<Results> {
    let (scope, semantics) = (out.word(2)?.id, out.word(0x108)?.id);
    out.statement(crate::spirv::words::Opcode::ControlBarrier, &[scope, scope, semantics])?;
    Ok(Results::new())
}

/// Called once every function has been written, and before the module's needs are deduced.
pub fn finish(_out: &mut Emitter) -> Result {
    Ok(())
}
