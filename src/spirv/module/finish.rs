//! Completes a module: deduces its version, capabilities and extensions from its instructions,
//! writes its entry points, and returns the binary.
//!
//! There are two ways in. A kernel declares the least that it needs of its target. The LLVM
//! translators have no target, and instead declare things in the order that upstream's tests
//! expect.

use khronos::{AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel};

use super::builder::TypedBuilder;
use super::declare::{Unmet, declare};
use super::needs::{Environment, Interfaces, Need, survey};
use super::supply::Tool;
use super::value::Convention;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, WriteError, string_words};
use crate::spirv::{Declaration, Version};

/// A function that is to get an `OpEntryPoint`. Its list of variables is deduced.
pub struct EntryPoint {
    pub function: Id,
    pub name: String,
    pub model: ExecutionModel,
}

/// A kernel's binary, and what that declares.
pub struct Finished {
    pub binary: Vec<u8>,
    pub declaration: Declaration,
}

impl TypedBuilder {
    /// Finishes a module of the kernel compiler. It declares the least that the instructions need
    /// of the target, and the memory model that goes with that.
    pub fn finish_shader(mut self, entry_points: &[EntryPoint]) -> Result<Finished, Vec<Unmet>> {
        drop_hints(&mut self.module);
        let (mut needs, interfaces) = survey(&self.module, Environment::VulkanKernel);
        needs.add(Capability::Shader.into(), 0);
        self.stated_needs.all.into_iter().for_each(|(need, _)| needs.add(need, 0));
        // Needs with the fewest alternatives come first, since they may satisfy the others. A
        // missing capability also makes a better error than the version or extension that comes
        // with it.
        needs.all.sort_by_key(|(need, _)| match need {
            Need::Forbidden(_) => 0,
            Need::Capability(any) => any.len(),
            _ => usize::MAX,
        });
        let mut declaration = declare(&*self.target.unwrap_or_default(), Version(0), &needs)?;
        write_memory_model(&mut self.module, &declaration).map_err(write_failure(0))?;
        declaration.capabilities.retain(|it| !declaration.implied.contains(it));
        declaration.capabilities.sort();
        let binary = complete(self.module, &declaration, entry_points, &interfaces)?;
        Ok(Finished { binary, declaration })
    }

    /// Finishes a module of `llc` or `llvm-spirv`, which write the memory model themselves.
    pub fn finish(self, entry_points: &[EntryPoint]) -> Result<Vec<u8>, Vec<Unmet>> {
        let (mut needs, interfaces) = survey(&self.module, self.environment());
        // Upstream's `llc` declares capabilities in the order of their first uses.
        needs.all.splice(..0, self.stated_needs.all);
        needs.all.sort_by_key(|(_, sites)| sites.iter().min().copied());
        let tool = Tool {
            permitted: self.permitted,
            convention: self.convention,
            max_version: self.max_version,
        };
        let mut declaration = declare(&tool, self.version, &needs)?;
        if self.convention == Convention::Translator {
            declaration.capabilities.sort();
        }
        complete(self.module, &declaration, entry_points, &interfaces)
    }

    /// Returns whether anything in the module so far needs Vulkan's memory model in place of
    /// GLSL's.
    pub fn needs_vulkan_memory_model(&self) -> bool {
        let wanted = Need::from(Capability::VulkanMemoryModel);
        self.has(Capability::VulkanMemoryModel)
            && survey(&self.module, Environment::VulkanKernel).0.all.iter().any(|it| it.0 == wanted)
    }

    /// Returns which variables each function uses, among the functions that are in the module so
    /// far.
    pub fn interfaces(&self) -> Interfaces {
        survey(&self.module, self.environment()).1
    }

    fn environment(&self) -> Environment {
        if self.convention == Convention::Shader {
            Environment::VulkanShader
        } else {
            Environment::OpenCl
        }
    }
}

/// Removes the decorations that only permit optimisations, because each would need an extension or
/// a capability.
fn drop_hints(module: &mut ModuleBuilder) {
    use Decoration::*;
    let hints = [NoSignedWrap, NoUnsignedWrap, FPFastMathMode].map(|it| it as u32);
    let is_hint =
        |words: &[u32]| words[0] as u16 == Opcode::Decorate as u16 && hints.contains(&words[2]);
    let kept = module.annotations.instructions().filter(|words| !is_hint(words));
    module.annotations.0 = kept.flatten().copied().collect();
}

/// Writes the `OpMemoryModel` that the declared capabilities call for.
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

/// Returns a function that reports an encoding error at the id `near`.
fn write_failure(near: Id) -> impl Fn(WriteError) -> Vec<Unmet> {
    move |error| vec![Unmet { near, cause: error.into() }]
}

/// Writes the declarations and the entry points, and joins the sections.
fn complete(
    mut module: ModuleBuilder,
    declared: &Declaration,
    entry_points: &[EntryPoint],
    interfaces: &Interfaces,
) -> Result<Vec<u8>, Vec<Unmet>> {
    write_declaration(&mut module, declared).map_err(write_failure(0))?;
    for entry in entry_points {
        let interface = interfaces.of(entry.function, declared.version);
        write_entry_point(&mut module, entry, &interface).map_err(write_failure(entry.function))?;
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
