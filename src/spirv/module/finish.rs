//! Completes a Vulkan module, from the instructions that it has.

use khronos::ExecutionModel;

use super::Emitter;
use crate::spirv::Declaration;
use crate::spirv::words::Id;

pub struct EntryPoint {
    pub function: Id,
    pub name: String,
    pub model: ExecutionModel,
}

pub struct Finished {
    pub binary: Vec<u8>,
    pub declaration: Declaration,
}

/// An instruction needs what the target lacks.
pub struct Unmet {
    /// Its result, or else the nearest result before it.
    pub near: Id,
    pub cause: String,
}

impl Emitter {
    /// Declares the version, capabilities, extensions, memory model and entry points that the
    /// module's instructions need, whoever wrote those.
    pub fn finish_shader(self, _entry_points: &[EntryPoint]) -> Result<Finished, Vec<Unmet>> {
        todo!()
    }
}
