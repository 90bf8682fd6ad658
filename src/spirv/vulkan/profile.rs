//! Reads a Vulkan profile, such as `vulkaninfo --json` writes, so that a kernel can be compiled for
//! exactly what a device has.
//!
//! ```text
//! { "capabilities": { "device": { "extensions": {...}, "features": {...}, "properties": {...} } },
//!   "profiles": { "VP_NAME": { "api-version": "1.3.280", "capabilities": ["device"] } } }
//! ```
//!
//! A profile's "capabilities" are named blocks of Vulkan's features, and not SPIR-V's capabilities.
//! A block groups its features and properties by struct. Many appear in two structs, so they are
//! looked up by their own names alone.

use std::collections::BTreeMap;

use khronos::Capability;
use serde::Deserialize;
use serde_json::Value;

use super::lookup;
use super::offer::Offer;
use super::options::OPTIONS;
use super::registry::Enabler;
use crate::Error;
use crate::spirv::Limits;

type ByName<T> = BTreeMap<String, T>;

/// The parts of the JSON file that are used.
#[derive(Deserialize)]
struct File {
    capabilities: ByName<Block>,
    profiles: ByName<Profile>,
}

/// A version of Vulkan, and the blocks that a device has.
#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "api-version")]
    api_version: String,
    /// Each is a block's name, or a list of which a device has at least one.
    capabilities: Vec<Value>,
}

/// A named group of extensions, features and properties.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    extensions: ByName<Value>,
    features: ByName<ByName<Value>>,
    properties: ByName<ByName<Value>>,
}

/// What the file's one profile guarantees.
struct Device<'f> {
    version: u8,
    blocks: Vec<&'f Block>,
}

impl Offer {
    /// Returns what the device that this JSON describes offers.
    pub fn from_profile(json: &[u8]) -> Result<Self, Error> {
        if json.starts_with(b"\xff\xfe") || json.starts_with(b"\xfe\xff") {
            return Err(unsupported!("it is in UTF-16; save it as UTF-8"));
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let file: File = serde_json::from_slice(json)
            .map_err(|error| invalid!("it is not as `vulkaninfo --json` writes one: {error}"))?;
        let device = Device::of(&file)?;
        let mut offer = Self::baseline(device.version);
        for option in OPTIONS {
            offer
                .capabilities
                .extend(option.capabilities.iter().filter(|&&it| device.supports(it)));
            offer.extensions.extend(option.extensions.iter().filter(|&&extension| {
                let any = lookup::extension_enablers(&extension.to_string()).unwrap_or_default();
                any.iter().any(|one| device.has(one))
            }));
        }
        offer.extensions.extend(
            offer
                .storage_buffers()
                .filter(|_| device.has_extension("VK_KHR_storage_buffer_storage_class")),
        );
        Ok(Self { limits: device.limits(), ..offer })
    }
}

impl<'f> Device<'f> {
    fn of(file: &'f File) -> Result<Self, Error> {
        let [profile] = Vec::from_iter(file.profiles.values())[..] else {
            return Err(unsupported!(
                "it has {} profiles; give a file of one",
                file.profiles.len()
            ));
        };
        let text = &profile.api_version;
        let minor = text.strip_prefix("1.").and_then(|rest| rest.split('.').next()?.parse().ok());
        let version = minor.ok_or_else(|| invalid!("its api-version {text:?} is not 1.MINOR"))?;
        // A block that is one of several alternatives guarantees nothing, so lists are skipped.
        let blocks = profile.capabilities.iter().filter_map(Value::as_str).map(|name| {
            file.capabilities.get(name).ok_or_else(|| invalid!("it has no capabilities {name:?}"))
        });
        Ok(Self { version, blocks: blocks.collect::<Result<_, _>>()? })
    }

    /// Iterates over the values that the structs give for the feature or property called `name`.
    fn values(&self, name: &str) -> impl Iterator<Item = &'f Value> {
        let structs = self.blocks.iter().flat_map(|it| it.features.iter().chain(&it.properties));
        // Some of NVIDIA's own structs use the names of Khronos's features.
        let structs = structs.filter(|(struct_name, _)| !struct_name.ends_with("NV"));
        structs.filter_map(move |(_, members)| members.get(name))
    }

    fn is_true(&self, name: &str) -> bool {
        self.values(name).any(|value| value == true)
    }

    fn has_extension(&self, name: &str) -> bool {
        self.blocks.iter().any(|block| block.extensions.contains_key(name))
    }

    fn has(&self, enabler: &Enabler) -> bool {
        match *enabler {
            Enabler::Version(version) => version <= self.version,
            Enabler::Extension(name) => self.has_extension(name),
            Enabler::Member(name) => self.is_true(name),
            Enabler::SubgroupOperation(bit) => {
                ["subgroupSupportedOperations", "supportedOperations"]
                    .into_iter()
                    .flat_map(|name| self.values(name))
                    .filter_map(Value::as_array)
                    .any(|bits| bits.iter().any(|it| it == bit))
            }
        }
    }

    /// Returns whether the compiler may use the capability on this device.
    ///
    /// One capability can stand for several features, and a kernel may need any of them. So it
    /// counts only if the device has all those that matter, and otherwise the compiler does without
    /// it.
    fn supports(&self, capability: Capability) -> bool {
        let any = lookup::capability_enablers(capability).unwrap_or_default();
        // A feature does not matter if it is for images, or for a float type that the device lacks.
        let matters = |name: &str| match name {
            _ if name.starts_with("shaderImage") => false,
            // 64-bit atomics cannot be emulated, and kernels mostly use them on buffers. A device
            // that lacks them only in workgroup memory therefore keeps the capability.
            "shaderSharedInt64Atomics" => false,
            _ if name.ends_with("Float16") && name != "shaderFloat16" => {
                self.is_true("shaderFloat16") || self.is_true("storageBuffer16BitAccess")
            }
            _ if name.ends_with("Float64") && name != "shaderFloat64" => {
                self.is_true("shaderFloat64")
            }
            _ => true,
        };
        let is_missing =
            |one: &Enabler| matches!(one, Enabler::Member(name) if matters(name) && !self.has(one));
        any.iter().any(|one| self.has(one)) && !any.iter().any(is_missing)
    }

    /// Returns the limits. Where several blocks state a maximum, the greatest holds.
    fn limits(&self) -> Limits {
        let number = |value: &Value| u32::try_from(value.as_u64()?).ok();
        let limit = |name: &'static str| self.values("limits").filter_map(move |it| it.get(name));
        let property = |name| self.values(name).find_map(number);
        let sizes = |value| <[u32; 3]>::deserialize(value).ok();
        Limits {
            shared_memory: limit("maxComputeSharedMemorySize").filter_map(number).max(),
            invocations: limit("maxComputeWorkGroupInvocations").filter_map(number).max(),
            workgroup_size: limit("maxComputeWorkGroupSize").filter_map(sizes).max(),
            subgroup_size: property("subgroupSize"),
            min_subgroup_size: property("minSubgroupSize"),
            max_subgroup_size: property("maxSubgroupSize"),
        }
    }
}
