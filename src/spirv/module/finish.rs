//! Completes a Vulkan module, from the instructions that it has.

use khronos::{AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel};

use super::Emitter;
use super::declare::declare;
use super::needs::survey;
use crate::spirv::Declaration;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, WriteError, string_words};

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
    pub fn finish_shader(mut self, entry_points: &[EntryPoint]) -> Result<Finished, Vec<Unmet>> {
        drop_hints(&mut self.module);
        let (needs, interfaces) = survey(&self.module);
        let declaration = declare(&self.target.take().unwrap_or_default(), needs)?;
        let unwritten = |near, error: WriteError| vec![Unmet { near, cause: error.to_string() }];
        write_declaration(&mut self.module, &declaration).map_err(|error| unwritten(0, error))?;
        for entry in entry_points {
            let interface = interfaces.of(entry.function, declaration.version);
            write_entry_point(&mut self.module, entry, &interface)
                .map_err(|error| unwritten(entry.function, error))?;
        }
        Ok(Finished { binary: self.module.finish(declaration.version), declaration })
    }
}

/// These only permit optimisations, and each would need an extension.
fn drop_hints(module: &mut ModuleBuilder) {
    use Decoration::*;
    let is_hint = |words: &[u32]| {
        words[0] as u16 == Opcode::Decorate as u16
            && [NoSignedWrap, NoUnsignedWrap, FPFastMathMode]
                .map(|it| it as u32)
                .contains(&words[2])
    };
    let kept = module.annotations.instructions().filter(|words| !is_hint(words));
    module.annotations.0 = kept.flatten().copied().collect();
}

fn write_declaration(module: &mut ModuleBuilder, declared: &Declaration) -> Result<(), WriteError> {
    for &capability in &declared.capabilities {
        module.capabilities.push(Opcode::Capability, &[capability as u32])?;
    }
    for extension in &declared.extensions {
        let name = string_words(extension.to_string().as_bytes())?;
        module.extensions.push(Opcode::Extension, &name)?;
    }
    let has = |capability| declared.capabilities.contains(&capability);
    let addressing = match has(Capability::PhysicalStorageBufferAddresses) {
        true => AddressingModel::PhysicalStorageBuffer64,
        false => AddressingModel::Logical,
    };
    let memory = match has(Capability::VulkanMemoryModel) {
        true => MemoryModel::Vulkan,
        false => MemoryModel::GLSL450,
    };
    module.memory_model.push(Opcode::MemoryModel, &[addressing as u32, memory as u32])
}

fn write_entry_point(
    module: &mut ModuleBuilder,
    entry: &EntryPoint,
    interface: &[Id],
) -> Result<(), WriteError> {
    let name = string_words(entry.name.as_bytes())?;
    let operands = [&[entry.model as u32, entry.function], &name[..], interface];
    module.entry_points.push_parts(Opcode::EntryPoint as u16, &operands)
}
