//! Vulkan's side of a target: what a device offers a module, and what a module asks of a device.
//!
//! A SPIR-V module declares capabilities, but an application enables features and extensions. The
//! "SPIR-V Environment" appendix of the Vulkan specification relates the two, and this folder
//! follows it in both directions:
//!
//! ```text
//! target name or profile   vulkan1.1+float16
//! Offer, then Target       SPIR-V 1.3 with Shader, GroupNonUniform and Float16
//! Declaration              what the compiled module uses of that, such as Float16
//! DeviceNeeds              shaderFloat16, from VK_KHR_shader_float16_int8
//! ```
//!
//! Both directions use the same tables, which are generated from `vk.xml`. So a device whose
//! profile gave the target has all that the module then asks for. A version of Vulkan is its minor
//! number throughout.

mod device;
mod generated;
mod lookup;
mod offer;
mod options;
mod profile;
mod registry;

pub use self::device::DeviceNeeds;
pub use self::lookup::{allows, allows_extension, first_with};
pub use self::offer::Offer;
pub use self::options::{extension_remedy, option_for, remedy};
