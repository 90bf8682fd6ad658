//! Completes a module, from the instructions that it has: its version, capabilities, extensions and
//! entry points.

use khronos::{AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel};

use super::declare::declare;
use super::needs::{Environment, Interfaces, Need, survey};
use super::supply::Tool;
use super::{Dialect, TypedBuilder};
use crate::spirv::words::{Id, ModuleBuilder, Opcode, WriteError, string_words};
use crate::spirv::{Declaration, Version};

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
    /// Its result, or what it decorates, or else the nearest result before it.
    pub near: Id,
    pub cause: crate::Error,
}

impl TypedBuilder {
    /// For kernels. Declares the least that the module's instructions need of its target, whoever
    /// wrote those, and the memory model that goes with it.
    pub fn finish_shader(mut self, entry_points: &[EntryPoint]) -> Result<Finished, Vec<Unmet>> {
        drop_hints(&mut self.module);
        let (mut needs, interfaces) = survey(&self.module, Environment::VulkanKernel);
        needs.add(Capability::Shader.into(), 0);
        self.stated_needs.all.into_iter().for_each(|(need, _)| needs.add(need, 0));
        // Those that leave no choice come first, as they may settle the others. A missing capability
        // is also a better cause to give than the version or the extension that comes with it.
        needs.all.sort_by_key(|(need, _)| match need {
            Need::Forbidden(_) => 0,
            Need::Capability(any) => any.len(),
            _ => usize::MAX,
        });
        let mut declaration = declare(&*self.target.unwrap_or_default(), Version(0), &needs)?;
        write_memory_model(&mut self.module, &declaration).map_err(unwritten(0))?;
        declaration.capabilities.retain(|it| !declaration.implied.contains(it));
        declaration.capabilities.sort();
        let binary = complete(self.module, &declaration, entry_points, &interfaces)?;
        Ok(Finished { binary, declaration })
    }

    /// For `llc` and `llvm-spirv`, which write the memory model themselves.
    pub fn finish(self, entry_points: &[EntryPoint]) -> Result<Vec<u8>, Vec<Unmet>> {
        let (mut needs, interfaces) = survey(&self.module, self.environment());
        // Upstream's llc declares each capability when its first use is made.
        needs.all.splice(..0, self.stated_needs.all);
        needs.all.sort_by_key(|(_, sites)| sites.iter().min().copied());
        let tool = Tool {
            permitted: self.permitted,
            dialect: self.dialect,
            max_version: self.max_version,
        };
        let mut declaration = declare(&tool, self.version, &needs)?;
        if self.dialect == Dialect::Translator {
            declaration.capabilities.sort();
        }
        complete(self.module, &declaration, entry_points, &interfaces)
    }

    /// Whether anything in the module so far needs Vulkan's memory model in place of GLSL's.
    pub fn needs_vulkan_memory_model(&self) -> bool {
        let wanted = Need::from(Capability::VulkanMemoryModel);
        self.has(Capability::VulkanMemoryModel)
            && survey(&self.module, Environment::VulkanKernel).0.all.iter().any(|it| it.0 == wanted)
    }

    /// Which variables each function reaches, among the functions that are in the module so far.
    pub fn interfaces(&self) -> Interfaces {
        survey(&self.module, self.environment()).1
    }

    fn environment(&self) -> Environment {
        if self.dialect == Dialect::Shader {
            Environment::VulkanShader
        } else {
            Environment::OpenCl
        }
    }
}

/// These only permit optimisations, and each would need an extension.
fn drop_hints(module: &mut ModuleBuilder) {
    use Decoration::*;
    let hints = [NoSignedWrap, NoUnsignedWrap, FPFastMathMode].map(|it| it as u32);
    let is_hint =
        |words: &[u32]| words[0] as u16 == Opcode::Decorate as u16 && hints.contains(&words[2]);
    let kept = module.annotations.instructions().filter(|words| !is_hint(words));
    module.annotations.0 = kept.flatten().copied().collect();
}

fn write_memory_model(
    module: &mut ModuleBuilder,
    declared: &Declaration,
) -> Result<(), WriteError> {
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

fn unwritten(near: Id) -> impl Fn(WriteError) -> Vec<Unmet> {
    move |error| vec![Unmet { near, cause: error.into() }]
}

fn complete(
    mut module: ModuleBuilder,
    declared: &Declaration,
    entry_points: &[EntryPoint],
    interfaces: &Interfaces,
) -> Result<Vec<u8>, Vec<Unmet>> {
    write_declaration(&mut module, declared).map_err(unwritten(0))?;
    for entry in entry_points {
        let interface = interfaces.of(entry.function, declared.version);
        write_entry_point(&mut module, entry, &interface).map_err(unwritten(entry.function))?;
    }
    Ok(module.finish(declared.version))
}

fn write_declaration(module: &mut ModuleBuilder, declared: &Declaration) -> Result<(), WriteError> {
    for &capability in &declared.capabilities {
        module.capabilities.push(Opcode::Capability, &[capability as u32])?;
    }
    for name in &declared.extensions {
        module.extensions.push(Opcode::Extension, &string_words(name.as_bytes())?)?;
    }
    Ok(())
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
