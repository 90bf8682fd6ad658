//! What ops, enum cases and types require of a target: a version, a capability or an extension.
//!
//! The passes ask before they emit something, and `Target::lacks` checks the answer. The tables for
//! ops and enum cases are generated from the installed `SPIRVOps.td`. The rules for types are
//! written here, from the "Capability" section of the SPIR-V specification.
//!
//! ```text
//! i8 as a value           Int8
//! i8 in a StorageBuffer   StorageBuffer8BitAccess and SPV_KHR_8bit_storage
//! ```

use std::fmt::{self, Display, Formatter};

use super::capability::capability_name;
use super::storage_class::StorageClassExt;
use super::types::{Scalar, Type};
use super::version::Version;
use super::{Capability, StorageClass};

include!(concat!(env!("OUT_DIR"), "/dialect.rs"));

impl Version {
    /// Returns the first version in which `capability` can be declared, given its extension if it
    /// has one.
    pub fn first_with(capability: Capability) -> Self {
        use khronos::Capability::*;
        Self(match capability {
            SubgroupDispatch | NamedBarrier | PipeStorage => 1,
            _ if (GroupNonUniform..=GroupNonUniformQuad).contains(&capability) => 3,
            GroupNonUniformRotateKHR | CooperativeMatrixKHR | VulkanMemoryModel => 3,
            WorkgroupMemoryExplicitLayoutKHR => 4,
            ShaderLayer | ShaderViewportIndex => 5,
            UniformDecoration => 6,
            _ => 0,
        })
    }

    /// Returns whether the extension with this name is core in this version.
    pub fn has_extension(self, name: &str) -> bool {
        name.parse().is_ok_and(|wanted| self.core_extensions().any(|core| core == wanted))
    }

    /// Returns the extensions that have been promoted to core in this version or an earlier one.
    pub fn core_extensions(self) -> impl Iterator<Item = Extension> {
        use Extension::*;
        const PROMOTED_IN: [(u8, &[Extension]); 4] = [
            (
                3,
                &[
                    SPV_KHR_16bit_storage,
                    SPV_KHR_device_group,
                    SPV_KHR_multiview,
                    SPV_KHR_shader_draw_parameters,
                    SPV_KHR_storage_buffer_storage_class,
                    SPV_KHR_variable_pointers,
                ],
            ),
            (
                4,
                &[
                    SPV_GOOGLE_decorate_string,
                    SPV_GOOGLE_hlsl_functionality1,
                    SPV_KHR_float_controls,
                    SPV_KHR_no_integer_wrap_decoration,
                ],
            ),
            (
                5,
                &[
                    SPV_EXT_descriptor_indexing,
                    SPV_EXT_physical_storage_buffer,
                    SPV_EXT_shader_viewport_index_layer,
                    SPV_KHR_8bit_storage,
                    SPV_KHR_physical_storage_buffer,
                    SPV_KHR_vulkan_memory_model,
                ],
            ),
            (
                6,
                &[
                    SPV_EXT_demote_to_helper_invocation,
                    SPV_KHR_integer_dot_product,
                    SPV_KHR_non_semantic_info,
                    SPV_KHR_terminate_invocation,
                ],
            ),
        ];
        PROMOTED_IN
            .into_iter()
            .filter(move |&(minor, _)| minor <= self.0)
            .flat_map(|(_, extensions)| extensions.iter().copied())
    }
}

/// One condition that a target must meet. Any one member of a list satisfies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    MinVersion(Version),
    MaxVersion(Version),
    AnyCapability(&'static [Capability]),
    AnyExtension(&'static [Extension]),
}

impl Display for Requirement {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        fn either<T: Copy>(options: &[T], name: impl Fn(T) -> String) -> String {
            Vec::from_iter(options.iter().copied().map(name)).join(" or ")
        }
        match self {
            Self::MinVersion(version) => write!(f, "SPIR-V {version} or later"),
            Self::MaxVersion(version) => write!(f, "SPIR-V {version} or earlier"),
            Self::AnyCapability(options) => {
                write!(f, "the capability {}", either(options, capability_name))
            }
            Self::AnyExtension(options) => {
                write!(f, "the extension {}", either(options, |it| it.to_string()))
            }
        }
    }
}

/// Makes a requirement that has only one way to meet it, as in `need!(Capability::Int8)`.
macro_rules! need {
    (Capability::$name:ident) => {
        $crate::spirv::Requirement::AnyCapability(&[$crate::spirv::Capability::$name])
    };
    (Extension::$name:ident) => {
        $crate::spirv::Requirement::AnyExtension(&[$crate::spirv::Extension::$name])
    };
}
pub(crate) use need;

impl Scalar {
    /// Adds what it takes to store this scalar in `class`, or to compute with it if `class` is
    /// `None`.
    fn require(self, class: Option<StorageClass>, needs: &mut Vec<Requirement>) {
        use StorageClass::{Input, Output, PushConstant, StorageBuffer, Uniform};
        if self == Self::BFloat16 {
            needs.push(need!(Extension::SPV_KHR_bfloat16));
        }
        let storage = match (self.bits(), class) {
            (8, Some(StorageBuffer)) => Some(need!(Capability::StorageBuffer8BitAccess)),
            (8, Some(Uniform)) => Some(need!(Capability::UniformAndStorageBuffer8BitAccess)),
            (8, Some(PushConstant)) => Some(need!(Capability::StoragePushConstant8)),
            (16, Some(StorageBuffer)) => Some(need!(Capability::StorageBuffer16BitAccess)),
            (16, Some(Uniform)) => Some(need!(Capability::StorageUniform16)),
            (16, Some(PushConstant)) => Some(need!(Capability::StoragePushConstant16)),
            (16, Some(Input | Output)) => Some(need!(Capability::StorageInputOutput16)),
            _ => None,
        };
        match (storage, self) {
            (Some(access), Self::Int(8, _)) => {
                needs.extend([access, need!(Extension::SPV_KHR_8bit_storage)]);
            }
            (Some(access), _) => needs.extend([access, need!(Extension::SPV_KHR_16bit_storage)]),
            (None, Self::Int(8, _)) => needs.push(need!(Capability::Int8)),
            (None, Self::Int(16, _)) => needs.push(need!(Capability::Int16)),
            (None, Self::Int(64, _)) => needs.push(need!(Capability::Int64)),
            (None, Self::Float(16)) => needs.push(need!(Capability::Float16)),
            (None, Self::Float(64)) => needs.push(need!(Capability::Float64)),
            (None, Self::BFloat16) => needs.push(need!(Capability::BFloat16TypeKHR)),
            (None, _) => {}
        }
    }
}

impl Type {
    /// Returns what it takes to store this type in `class`, or to have it as a value if `class` is
    /// `None`.
    pub fn requirements(&self, class: Option<StorageClass>) -> Vec<Requirement> {
        let mut needs = Vec::new();
        self.require(class, &mut needs);
        needs
    }

    fn require(&self, class: Option<StorageClass>, needs: &mut Vec<Requirement>) {
        match self {
            Self::Scalar(scalar) => scalar.require(class, needs),
            Self::Vector(scalar, lanes) => {
                needs.extend((*lanes > 4).then_some(need!(Capability::Vector16)));
                scalar.require(class, needs);
            }
            Self::Matrix { scalar, .. } => {
                needs.push(need!(Capability::Matrix));
                scalar.require(class, needs);
            }
            Self::Array { element, length, .. } => {
                needs.extend(length.is_none().then_some(need!(Capability::Shader)));
                element.require(class, needs);
            }
            Self::Struct(body) => {
                for member in &body.members {
                    member.ty.require(class, needs);
                }
            }
            Self::Pointer(pointee, class) => {
                needs.extend(case_requirements("storage_class", &class.name()));
                pointee.require(Some(*class), needs);
            }
            Self::Image(image) | Self::SampledImage(image) => {
                needs.extend(case_requirements("dim", &image.dim));
                needs.extend(case_requirements("image_format", &image.format));
                image.texel.require(class, needs);
            }
            Self::CooperativeMatrix(scalar, _) => {
                needs.push(need!(Capability::CooperativeMatrixKHR));
                needs.push(need!(Extension::SPV_KHR_cooperative_matrix));
                scalar.require(class, needs);
            }
            Self::Tensor(scalar, _) => {
                needs.push(need!(Capability::TensorsARM));
                needs.push(need!(Extension::SPV_ARM_tensors));
                scalar.require(class, needs);
            }
            Self::StructRef(_) | Self::Foreign(_) => {}
        }
    }
}
