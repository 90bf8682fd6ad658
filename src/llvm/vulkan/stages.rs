//! The pipeline stages, and the rules that depend on which one a function runs in.
//!
//! A function that several stages call is inlined by [`super::prepare`], so each function runs in
//! one stage. It runs in none if no entry point reaches it. No stage's rules apply to such a
//! function, because it may be linked into any stage.

use std::fmt::{self, Display, Formatter};

use khronos::{Capability, Scope, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::calls::is_entry_point;
use crate::llvm::Result;
use crate::llvm::inlining::Callees;
use crate::llvm::ir::{Function, Module};
use crate::spirv::module::TypedBuilder;

/// A stage of the pipeline, by HLSL's name for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stage {
    Compute,
    Vertex,
    Pixel,
}

impl Stage {
    pub const ALL: &[Self] = &[Self::Compute, Self::Vertex, Self::Pixel];

    /// Returns the stage that the function is an entry point of, if it is one of these.
    pub fn of(function: Function) -> Option<Self> {
        let name =
            function.attributes().text("hlsl.shader").filter(|_| is_entry_point(function))?;
        Self::ALL.iter().copied().find(|it| it.to_string() == name)
    }
}

impl Display for Stage {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::Pixel => "pixel",
        })
    }
}

/// Returns the stages that each function runs in. A function that runs in none is left out.
pub fn stages_of<'m>(callees: &Callees<'m>) -> FxHashMap<Function<'m>, SmallVec<[Stage; 3]>> {
    let mut pending = Vec::from_iter(callees.keys().filter_map(|&it| Some((it, Stage::of(it)?))));
    let mut all = FxHashMap::<_, SmallVec<_>>::default();
    while let Some((function, stage)) = pending.pop() {
        let stages = all.entry(function).or_default();
        if !stages.contains(&stage) {
            stages.push(stage);
            pending.extend(callees[&function].iter().map(|&it| (it, stage)));
        }
    }
    all
}

/// Returns the stage of the module's entry points, if they all have the same.
pub fn common_stage(module: &Module) -> Option<Stage> {
    let mut stages = module.functions().filter_map(Stage::of);
    stages.next().filter(|&first| stages.all(|other| other == first))
}

/// Reads the workgroup size that a compute shader must have (VUID-StandaloneSpirv-None-10685).
pub fn workgroup_size(entry_point: Function) -> Result<[u32; 3]> {
    let text = entry_point.attributes().text("hlsl.numthreads").unwrap_or_default();
    let sizes: Option<Vec<_>> =
        text.split(',').map(|it| it.trim().parse().ok().filter(|&it| it > 0)).collect();
    sizes.and_then(|it| it.try_into().ok()).ok_or_else(|| {
        invalid!(
            "a compute shader needs its workgroup's size, as in \"hlsl.numthreads\"=\"64,1,1\""
        )
    })
}

/// Returns the workgroup size of the module's compute shaders, if they all have the same.
pub fn common_workgroup_size(module: &Module) -> Option<[u32; 3]> {
    let shaders = module.functions().filter(|&it| Stage::of(it) == Some(Stage::Compute));
    let mut sizes = shaders.map(|it| workgroup_size(it).ok());
    sizes.next()?.filter(|&first| sizes.all(|other| other == Some(first)))
}

/// Refuses `action` if the function runs in a stage that is not `allowed`.
pub fn require(stage: Option<Stage>, allowed: &[Stage], action: &str, remedy: &str) -> Result {
    match stage.filter(|it| !allowed.contains(it)) {
        Some(stage) => Err(invalid!("a {stage} shader cannot {action}; {remedy}")),
        None => Ok(()),
    }
}

/// Refuses `discard` outside a pixel shader. `OpKill` and `OpDemoteToHelperInvocation` are valid
/// only in the Fragment execution model.
pub fn check_discard(stage: Option<Stage>) -> Result {
    require(stage, &[Stage::Pixel], "discard, as it has no pixel", "return instead")
}

/// Checks that the stage may use a plain global variable of this storage class.
pub fn check_storage(stage: Option<Stage>, class: StorageClass) -> Result {
    match class {
        // VUID-StandaloneSpirv-None-04645
        StorageClass::Workgroup => require(
            stage,
            &[Stage::Compute],
            "use groupshared memory, as it has no workgroup",
            "use a buffer, or a static variable",
        ),
        // VUID-StandaloneSpirv-UniformConstant-06677
        StorageClass::StorageBuffer | StorageClass::Uniform => require(
            stage,
            &[],
            "use a variable in address space 11 or 12, as it has no binding",
            "use a resource's handle, or list the constant in !hlsl.cbs",
        ),
        _ => Ok(()),
    }
}

/// Returns the narrowest memory scope that includes `scope` and that the stage may use.
pub fn memory_scope(out: &mut TypedBuilder, stage: Option<Stage>, scope: Scope) -> Scope {
    match scope {
        // VUID-StandaloneSpirv-SubgroupVoteKHR-07951. The capability is new in SPIR-V 1.3.
        Scope::Subgroup if out.may_use(3) => {
            out.need(Capability::GroupNonUniform);
            scope
        }
        // VUID-StandaloneSpirv-None-07321
        Scope::Subgroup | Scope::Workgroup if matches!(stage, None | Some(Stage::Compute)) => {
            Scope::Workgroup
        }
        // This is the widest that Vulkan has (VUID-StandaloneSpirv-None-04638).
        _ => Scope::Device,
    }
}

/// Returns the scope of all the invocations that can see memory of this storage class.
pub fn widest_scope(class: StorageClass) -> Scope {
    if class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device }
}
