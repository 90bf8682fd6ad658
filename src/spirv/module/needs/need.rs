//! A [`Need`] is one thing that an instruction requires, such as a capability or a version.
//!
//! The rules in this folder collect them in [`Needs`], and `declare` then meets them. Each
//! remembers where it arose, so that an error can point at the source.

use khronos::Capability;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::spirv::Version;
use crate::spirv::words::Id;

/// How many instructions are remembered for each need, which bounds the errors that it can cause.
const MAX_SITES: usize = 20;

/// The API that the module is for, which decides the rules that apply.
#[derive(Clone, Copy, PartialEq)]
pub enum Environment {
    OpenCl,
    /// A shader from `llc`, which knows no target. As in upstream's `llc`, an 8- or 16-bit type
    /// needs its arithmetic capability, such as `Int16`, even if it is only stored.
    VulkanShader,
    /// A module from the kernel compiler, which is held to all of Vulkan's rules.
    VulkanKernel,
}

/// Something that a module requires of its target.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Need {
    /// This version or a later one.
    Version(Version),
    /// Any one of these capabilities.
    Capability(SmallVec<[Capability; 4]>),
    /// Any one of these extensions, or a version in which it is core.
    Extension(Vec<&'static str>),
    /// A feature of a Vulkan device that does not follow from a capability alone.
    Feature(String),
    /// The scope `Device`, which needs a capability only under Vulkan's memory model.
    DeviceScope,
    /// Subgroups in which every invocation is active. SPIR-V 1.6 guarantees them, and before that
    /// the pipeline must ask for them.
    FullSubgroups,
    /// Something that Vulkan forbids on every device.
    Forbidden(&'static str),
}

impl From<Capability> for Need {
    fn from(capability: Capability) -> Self {
        Self::Capability(SmallVec::from_slice(&[capability]))
    }
}

/// A set of needs.
#[derive(Default)]
pub struct Needs {
    /// Each need in the order of first appearance, with an id near each instruction that has it.
    pub all: Vec<(Need, Vec<Id>)>,
    /// The index of each need in `all`.
    positions: FxHashMap<Need, usize>,
}

impl Needs {
    /// Records that the instruction at or near the id `near` has this need.
    pub fn add(&mut self, need: Need, near: Id) {
        let position = *self.positions.entry(need).or_insert_with_key(|need| {
            self.all.push((need.clone(), Vec::new()));
            self.all.len() - 1
        });
        let sites = &mut self.all[position].1;
        if sites.len() < MAX_SITES && sites.last() != Some(&near) {
            sites.push(near);
        }
    }
}
