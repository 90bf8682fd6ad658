//! `spirvane-finish-module`: declares exactly what the module needs, lists each
//! entry point's interface for that version, and completes the reflection.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::mlir::{AttributeExt, Context, Failure, Op, TypeLike};
use crate::passes::atomic::Atomic;
use crate::passes::emitter::Emitter;
use crate::passes::requirements::Requirements;
use crate::passes::{FinishModuleOptions, Pass, declared_target};
use crate::reflection::{self, EntryPoint, Reflection};
use crate::spirv::availability::{case_requirements, need};
use crate::spirv::{self, Declaration, Requirement, Scalar, StorageClass, Version};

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
        widen_conditions(context, module);
        let mut requirements = Requirements::new(context, &target);
        let mut atomics = BTreeSet::new();
        for op in module.walk() {
            let (needs, in_workgroup) = atomic_requirements(context, op);
            let built_in =
                op.string("built_in").map_or(&[][..], |name| case_requirements("built_in", &name));
            let added = requirements
                .require(&[needs, built_in].concat())
                .and_then(|()| requirements.add(op));
            added.map_err(|cause| {
                op.fail(format_args!("cannot compile '{}': {cause}", op.name()))
            })?;
            for need in needs {
                if let Requirement::AnyCapability(&[capability]) = *need {
                    atomics.insert((capability, in_workgroup));
                }
            }
        }
        let least = target.least(&requirements.found);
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
        let sizes = workgroup_sizes(module);
        for entry in &mut entry_points {
            entry.workgroup_size = sizes.get(&entry.name).copied().unwrap_or_default();
        }
        let reflection = Reflection {
            version: reflection::VERSION,
            spirv_version: format!("1.{}", least.version.0),
            capabilities,
            extensions,
            vulkan_version: least.vulkan_version(),
            device_extensions: least.device_extensions(),
            device_features: device_features(&least, &atomics),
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
fn widen_conditions<'c>(context: &Context<'c>, module: Op<'c>) {
    for select in
        module.walk().filter(|op| op.name() == "spirv.Select" && !op.operand(0).ty().is_vector())
    {
        if let Ok(spirv::Type::Vector(_, lanes)) = context.spirv_type(select.result().ty()) {
            let (copies, ty) =
                (vec![select.operand(0); lanes.into()], spirv::Type::Vector(Scalar::Bool, lanes));
            let conditions = Emitter::new(context, select).op(
                "spirv.CompositeConstruct",
                &copies,
                context.mlir_type(&ty),
            );
            select.set_operand(0, conditions);
        }
    }
}

fn names(set: &BTreeSet<impl ToString>) -> Vec<String> {
    set.iter().map(ToString::to_string).collect()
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

fn device_features(
    least: &Declaration,
    atomics: &BTreeSet<(spirv::Capability, bool)>,
) -> Vec<&'static str> {
    let all = least
        .capabilities
        .iter()
        .flat_map(|capability| capability.implies().iter().chain([capability]));
    let plain = all
        .filter(|&&one| !atomics.iter().any(|&(atomic, _)| atomic == one))
        .map(|&one| (one, false));
    let features = plain
        .chain(atomics.iter().copied())
        .filter_map(|(one, in_workgroup)| one.device_feature(in_workgroup));
    BTreeSet::from_iter(features).into_iter().collect()
}

fn workgroup_sizes(module: Op) -> FxHashMap<String, [u32; 3]> {
    let modes = module.children().filter(|op| {
        op.attribute("execution_mode").is_some_and(|mode| mode.text().ends_with("<LocalSize>"))
    });
    let sizes = modes.filter_map(|op| {
        let values = op
            .attribute("values")?
            .elements()
            .into_iter()
            .filter_map(|size| u32::try_from(size.to_integer()?).ok());
        Some((op.string("fn")?.into_owned(), Vec::from_iter(values).try_into().ok()?))
    });
    sizes.collect()
}

/// An interface is the Input and Output variables that are reached, and from SPIR-V 1.4 all of them.
fn list_interfaces<'c>(context: &Context<'c>, module: Op<'c>, version: Version) {
    let symbols: FxHashMap<_, _> =
        module.children().filter_map(|op| Some((op.string("sym_name")?, op))).collect();
    for entry in module.children().filter(|op| op.name() == "spirv.EntryPoint") {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(entry.string("fn")));
        while let Some(name) = pending.pop() {
            if let Some(symbol) = symbols.get(&name).filter(|_| reached.insert(name.clone())) {
                pending.extend(
                    symbol
                        .walk()
                        .filter_map(|op| op.string("variable").or_else(|| op.string("callee"))),
                );
            }
        }
        let listed = reached.iter().filter(|name| {
            let ty = symbols[*name].attribute("type").and_then(|ty| context.spirv_type(ty.to_type()?).ok());
            matches!(ty, Some(spirv::Type::Pointer(_, class)) if version >= Version(4) || matches!(class, StorageClass::Input | StorageClass::Output))
        });
        entry.set_attribute(
            "interface",
            context.array(&Vec::from_iter(listed.map(|name| context.symbol_ref(name)))),
        );
    }
}
