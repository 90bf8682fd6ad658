//! `spirvane-finish-module`: declares the entry points and exactly what the
//! module needs, and completes the reflection.

use std::collections::BTreeSet;

use super::entry_points::{self, list_interfaces};
use super::needs::Needs;
use crate::mlir::{Context, Failure, Op};
use crate::passes::emitter::Emitter;
use crate::passes::requirements::selects_whole_vector;
use crate::passes::{FinishModuleOptions, Pass, declared_target};
use crate::reflection::{self, EntryPoint, Reflection};
use crate::spirv::{self, Capability, Scalar};

pub struct FinishModule;

impl Pass for FinishModule {
    type Options = FinishModuleOptions;

    fn new(_: Self::Options) -> Result<Self, String> {
        Ok(Self)
    }

    fn run<'c>(&self, context: &Context<'c>, root: Op<'c>) -> Result<(), Failure> {
        let named = |name| root.children().find(|op| op.name() == name);
        let (Some(source), Some(module), Some(target)) =
            (named("gpu.module"), named("spirv.module"), declared_target(context, root))
        else {
            return Err(root.fail(
                "spirvane-finish-module is the last step of spirvane-vulkan-pipeline; run that",
            ));
        };
        for op in module.walk() {
            widen_condition(context, op);
            drop_hints(op);
        }
        let sizes = entry_points::declare(context, module, &target);
        // Upstream chooses the addressing by what the target has, not by what is used.
        let address_by = |model| {
            module.set_attribute("addressing_model", context.enum_case("addressing_model", model))
        };
        address_by("Logical");
        let Needs { least, device_features } = Needs::of(context, module, &target)?;
        if least.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            address_by("PhysicalStorageBuffer64");
        }
        let (capabilities, extensions) = (names(&least.capabilities), names(&least.extensions));
        let triple = format!(
            "#spirv.vce<{}, [{}], [{}]>",
            least.version,
            capabilities.join(", "),
            extensions.join(", ")
        );
        module.set_attribute(
            "vce_triple",
            context.parse_attribute(&triple).expect("MLIR reads a triple"),
        );
        list_interfaces(context, module, least.version);

        let json = source.string(reflection::ATTRIBUTE).unwrap_or_default();
        let mut entry_points: Vec<EntryPoint> = serde_json::from_str(&json).unwrap_or_default();
        for entry in &mut entry_points {
            entry.workgroup_size = sizes.get(&*entry.name).copied().unwrap_or_default();
        }
        let reflection = Reflection {
            version: reflection::VERSION,
            spirv_version: format!("1.{}", least.version.0),
            capabilities,
            extensions,
            vulkan_version: least.vulkan_version(),
            device_extensions: least.device_extensions(),
            device_features: device_features.into_iter().collect(),
            entry_points,
        };
        let json = serde_json::to_string(&reflection).expect("plain data serializes");
        root.set_attribute(reflection::ATTRIBUTE, context.string(&json));
        root.remove_attribute("gpu.container_module");
        source.erase();
        Ok(())
    }
}

/// Upstream's canonicalizer makes selects of whole vectors, which SPIR-V has only from 1.4.
fn widen_condition<'c>(context: &Context<'c>, select: Op<'c>) {
    if selects_whole_vector(select)
        && let Ok(spirv::Type::Vector(_, lanes)) = context.spirv_type(select.result().ty())
    {
        let copies = vec![select.operand(0); lanes.into()];
        let ty = context.mlir_type(&spirv::Type::Vector(Scalar::Bool, lanes));
        select.set_operand(
            0,
            Emitter::new(context, select).op("spirv.CompositeConstruct", &copies, ty),
        );
    }
}

/// These only permit optimisations, and each would need an extension.
fn drop_hints(op: Op) {
    if op.has_discardable_attributes() {
        for name in ["no_signed_wrap", "no_unsigned_wrap", "fp_fast_math_mode"] {
            op.remove_attribute(name);
        }
    }
}

fn names(set: &BTreeSet<impl ToString>) -> Vec<String> {
    set.iter().map(ToString::to_string).collect()
}
