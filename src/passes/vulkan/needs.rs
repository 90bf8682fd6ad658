//! What a finished module needs of its target, and of a device.

use std::collections::BTreeSet;

use heck::ToUpperCamelCase;

use crate::mlir::{Context, Failure, Op, Type, TypeExt, TypeLike};
use crate::passes::atomic::Atomic;
use crate::passes::requirements::Requirements;
use crate::spirv::availability::{case_requirements, need};
use crate::spirv::{self, Capability, Declaration, Requirement, Scalar, StorageClass, Target};

pub struct Needs {
    pub least: Declaration,
    pub device_features: BTreeSet<&'static str>,
}

impl Needs {
    pub fn of<'c>(context: &Context<'c>, module: Op<'c>, target: &Target) -> Result<Self, Failure> {
        let mut requirements = Requirements::new(context, target);
        let (mut atomics, mut device_features) = (BTreeSet::new(), BTreeSet::new());
        for op in module.walk() {
            let known = requirements.found.len();
            let (for_atomic, in_workgroup) = atomic_requirements(context, op);
            requirements
                .require(for_atomic)
                .and_then(|()| add_decorations(&mut requirements, op))
                .and_then(|()| requirements.add(op))
                .and_then(|()| check_vulkan_has(&requirements.found[known..], target))
                .map_err(|cause| {
                    op.fail(format_args!("cannot compile '{}': {cause}", op.name()))
                })?;
            for need in for_atomic {
                if let Requirement::AnyCapability(&[capability]) = *need {
                    atomics.insert(capability);
                    device_features.extend(capability.in_vulkan(in_workgroup).flatten());
                }
            }
            if op.name().starts_with("spirv.GroupNonUniform") && op.value_types().any(is_extended) {
                device_features.insert("shaderSubgroupExtendedTypes");
            }
        }
        let least = target.least(&requirements.found);
        let declared = least.capabilities.iter().flat_map(|one| one.implies().iter().chain([one]));
        let plain = declared.filter(|one| !atomics.contains(one));
        device_features.extend(plain.filter_map(|one| one.in_vulkan(false)?));
        Ok(Self { least, device_features })
    }
}

fn add_decorations(requirements: &mut Requirements, op: Op) -> Result<(), String> {
    if op.name() == "spirv.GlobalVariable" {
        let built_in = op.string("built_in").unwrap_or_default();
        requirements.require(case_requirements("built_in", &built_in))?;
    }
    op.named_attributes(false).try_for_each(|(name, _)| {
        requirements.require(case_requirements("decoration", &name.to_upper_camel_case()))
    })
}

/// A target may list capabilities that are only OpenCL's, and upstream's conversions then use them.
fn check_vulkan_has(needs: &[Requirement], target: &Target) -> Result<(), String> {
    let is_usable = |&one: &Capability| target.has(one) && one.in_vulkan(false).is_some();
    let is_unmet = |need: &&Requirement| matches!(need, Requirement::AnyCapability(any) if !any.iter().any(is_usable));
    needs.iter().find(is_unmet).map_or(Ok(()), |need| {
        Err(format!(
            "it needs {need}, which a Vulkan kernel of spirvane's cannot have; remove that from \
             the target"
        ))
    })
}

/// Whether a subgroup operation on it needs a feature of its own.
fn is_extended(ty: Type) -> bool {
    let lane = ty.lanes().map_or(ty, |(lane, _)| lane);
    matches!(lane.bit_width(), Some(8 | 16)) || lane.bit_width() == Some(64) && lane.is_integer()
}

/// What an atomic needs for its type, which MLIR's tables leave out, and whether it is on workgroup memory.
fn atomic_requirements<'c>(context: &Context<'c>, op: Op<'c>) -> (&'static [Requirement], bool) {
    let is_atomic =
        op.name().starts_with("spirv.Atomic") || op.name() == <&str>::from(Atomic::FloatAdd);
    let Some(Ok(spirv::Type::Pointer(pointee, class))) =
        is_atomic.then(|| context.spirv_type(op.operand(0).ty()))
    else {
        return (&[], false);
    };
    let needs: &[_] = match *pointee {
        spirv::Type::Scalar(Scalar::Int(64, _)) => &[need!(Capability::Int64Atomics)],
        spirv::Type::Scalar(scalar) => Atomic::FloatAdd.requirements(scalar).unwrap_or_default(),
        _ => &[],
    };
    (needs, class == StorageClass::Workgroup)
}
