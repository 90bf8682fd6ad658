//! The version, capabilities and extensions that the module needs.

use khronos::Capability;
use rspirv::dr::Operand;

use super::{Dialect, Emitter};
use super::{Result, refusal};
use crate::spirv::Version;
use crate::spirv::words::Opcode;

impl Emitter {
    fn is_core(&self, extension: &str) -> bool {
        extension.parse().is_ok_and(|wanted| self.version.core_extensions().any(|it| it == wanted))
    }

    pub fn permits(&self, extension: &str) -> bool {
        if let Some(target) = &self.target {
            return extension.parse().is_ok_and(|it| target.has_extension(it));
        }
        self.dialect != Dialect::Translator
            && (self.is_core(extension) || self.permitted.permits(extension))
    }

    pub fn need_extension(&mut self, name: &'static str) {
        if self.target.is_none() && !self.is_core(name) {
            self.extensions.insert(name);
        }
    }

    /// Raises the version to 1.`minor`, if that is allowed.
    pub fn may_use(&mut self, minor: u8) -> bool {
        let is_allowed = Version(minor) <= self.max_version;
        if is_allowed {
            self.version = self.version.max(Version(minor));
        }
        is_allowed
    }

    pub fn need_version(&mut self, minor: u8) -> Result {
        if self.target.is_some() {
            return Ok(());
        }
        if self.dialect != Dialect::Translator && !self.may_use(minor) {
            return Err(refusal!(
                "it needs SPIR-V 1.{minor}; give that version in the target triple"
            ));
        }
        let (most, word) = (self.max_version.0, |minor| u32::from_be_bytes([0, 1, minor, 0]));
        // Upstream's tests pin this text.
        self.may_use(minor).then_some(()).ok_or_else(|| {
            refusal!(
                "RequiresVersion: Cannot fulfill SPIR-V version restriction:\nSPIR-V version was \
                 restricted to at most 1.{most} ({}) but a construct from the input requires SPIR-V \
                 version 1.{minor} ({}) or above",
                word(most),
                word(minor)
            )
        })
    }

    /// Declares it, and for a kernel all that it implies.
    pub fn need(&mut self, capability: Capability) -> Result {
        use Capability::*;
        if self.target.is_some() || self.capabilities.contains(&capability) {
            return Ok(());
        }
        self.capabilities.push(capability);
        match capability as u32 {
            _ if matches!(capability, SubgroupDispatch | NamedBarrier | PipeStorage) => {
                self.need_version(1)?
            }
            61..=68 => self.need_version(3)?,
            _ if self.dialect == Dialect::Shader && matches!(capability, Kernel | Addresses) => {
                return Err(refusal!("it needs the capability {capability:?}, which Vulkan lacks"));
            }
            72.. if self.dialect != Dialect::Translator => {
                let choices = Operand::Capability(capability).required_extensions();
                choices.first().into_iter().for_each(|name| self.need_extension(name));
            }
            72.. => {
                return Err(refusal!(
                    "it needs {capability:?}, from an extension that spirvane lacks"
                ));
            }
            _ => {}
        }
        let implied = Operand::Capability(capability).required_capabilities();
        if self.dialect == Dialect::Shader {
            return Ok(());
        }
        implied.into_iter().try_for_each(|other| self.need(other))
    }

    /// Declares the first of `choices`, unless one of them is declared already.
    pub fn need_any(&mut self, choices: &[Capability]) -> Result {
        match choices.iter().any(|one| self.capabilities.contains(one)) {
            true => Ok(()),
            false => choices.first().map_or(Ok(()), |&first| self.need(first)),
        }
    }

    /// Needs what its instruction needs.
    pub(super) fn note(&mut self, opcode: Opcode) -> Result {
        if self.target.is_some() || !self.opcodes.insert(opcode) {
            return Ok(());
        }
        match opcode {
            Opcode::SizeOf => self.need_version(1)?,
            Opcode::PtrEqual | Opcode::PtrNotEqual | Opcode::PtrDiff => self.need_version(4)?,
            _ => {}
        }
        self.need_any(rspirv::grammar::INSTRUCTION_TABLE.get(opcode).capabilities)
    }
}
