//! Parses a target's name, such as `vulkan1.2+int64+subgroups`, which is a version and then
//! features.
//!
//! Each feature stands for a few capabilities. The same table is read backwards when a kernel needs
//! a capability that its target lacks, so that the error can say which feature to add.

use khronos::Capability::{self, *};

use super::lookup::SPIRV_VERSIONS;
use super::offer::Offer;
use crate::Error;
use crate::spirv::{Extension, Version, capability_name};

/// A feature that can follow `+` in a target's name.
pub struct TargetOption {
    pub name: &'static str,
    pub capabilities: &'static [Capability],
    /// The extensions beyond those that provide the capabilities.
    pub extensions: &'static [Extension],
}

const fn option(name: &'static str, capabilities: &'static [Capability]) -> TargetOption {
    TargetOption { name, capabilities, extensions: &[] }
}

/// Every feature that a target's name can have. They are also all that is looked for in a profile.
pub const OPTIONS: &[TargetOption] = &[
    option("int8", &[Int8]),
    option("int16", &[Int16]),
    option("int64", &[Int64]),
    option("float16", &[Float16]),
    option("float64", &[Float64]),
    option("storage8", &[StorageBuffer8BitAccess]),
    option("storage16", &[StorageBuffer16BitAccess]),
    option("uniform8", &[UniformAndStorageBuffer8BitAccess]),
    option("uniform16", &[UniformAndStorageBuffer16BitAccess]),
    option("push-constant8", &[StoragePushConstant8]),
    option("push-constant16", &[StoragePushConstant16]),
    option("float-controls", &[SignedZeroInfNanPreserve, RoundingModeRTE]),
    option("denormals", &[DenormPreserve]),
    option(
        "subgroups",
        &[
            GroupNonUniform,
            GroupNonUniformVote,
            GroupNonUniformArithmetic,
            GroupNonUniformBallot,
            GroupNonUniformShuffle,
            GroupNonUniformShuffleRelative,
        ],
    ),
    option("subgroup-clustered", &[GroupNonUniformClustered]),
    option("subgroup-quad", &[GroupNonUniformQuad]),
    option("subgroup-rotate", &[GroupNonUniformRotateKHR]),
    option("int64-atomics", &[Int64Atomics]),
    option("float16-atomics", &[AtomicFloat16AddEXT]),
    option("float32-atomics", &[AtomicFloat32AddEXT]),
    option("float64-atomics", &[AtomicFloat64AddEXT]),
    option("dot-product", &[DotProduct, DotProductInput4x8BitPacked, DotProductInputAll]),
    option("cooperative-matrix", &[CooperativeMatrixKHR]),
    option("memory-model", &[VulkanMemoryModel, VulkanMemoryModelDeviceScope]),
    option("addresses", &[PhysicalStorageBufferAddresses]),
    option("variable-pointers", &[VariablePointers, VariablePointersStorageBuffer]),
    option("expect-assume", &[ExpectAssumeKHR]),
    TargetOption {
        name: "printf",
        capabilities: &[],
        extensions: &[Extension::SPV_KHR_non_semantic_info],
    },
];

impl Offer {
    /// Returns what the target with this name offers.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        let mut parts = name.split('+');
        let latest = SPIRV_VERSIONS.len() as u8 - 1;
        let first = parts.next().unwrap_or_default();
        let vulkan = (0..=latest).find(|minor| first == format!("vulkan1.{minor}")).ok_or_else(|| {
            invalid!(
                "unknown target {name}; use vulkan1.0 to vulkan1.{latest} with any features, as in \
                 vulkan1.2+int64, or the path of a Vulkan profile"
            )
        })?;
        let mut offer = Self::baseline(vulkan);
        offer.extensions.extend(offer.storage_buffers());
        for part in parts {
            let option = OPTIONS.iter().find(|option| option.name == part).ok_or_else(|| {
                let known = Vec::from_iter(OPTIONS.iter().map(|option| option.name)).join(", ");
                invalid!("unknown feature '{part}' in the target {name}; the features are {known}")
            })?;
            if option.capabilities.iter().any(|&it| Version::first_with(it) > offer.version) {
                return Err(invalid!("the feature '{part}' needs vulkan1.1 or later"));
            }
            offer.capabilities.extend(option.capabilities);
            offer.extensions.extend(option.extensions);
        }
        Ok(offer)
    }
}

/// Returns the name of the feature that provides the capability.
pub fn option_for(capability: Capability) -> Option<&'static str> {
    Some(OPTIONS.iter().find(|option| option.capabilities.contains(&capability))?.name)
}

/// Returns the capability's name and how to get it, to follow "it needs" in a message.
pub fn remedy(capability: Capability) -> String {
    let name = capability_name(capability);
    format!("the capability {name}; {}", advice(option_for(capability)))
}

/// Returns the extension's name and how to get it, to follow "it needs" in a message.
pub fn extension_remedy(extension: Extension) -> String {
    let option = OPTIONS.iter().find(|option| option.extensions.contains(&extension));
    format!("the extension {extension}; {}", advice(option.map(|option| option.name)))
}

fn advice(option: Option<&str>) -> String {
    match option {
        Some(name) => format!("add +{name} to --target, or list it in the spirv.target_env"),
        None => "list it in the spirv.target_env".into(),
    }
}
