//! The stages, and what only some of them may do.
//!
//! A function that several stages call is inlined, so each function runs in one stage, or in none
//! if no entry point reaches it. Nothing is refused there, as it may be linked into any stage.

use std::fmt::{self, Display, Formatter};

use khronos::{Capability, Scope, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Shader;
use super::entry_points::is_entry_point;
use super::prepare::Callees;
use crate::llvm::Result;
use crate::llvm::ir::Function;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stage {
    Compute,
    Vertex,
    Pixel,
}

impl Stage {
    pub const ALL: &[Self] = &[Self::Compute, Self::Vertex, Self::Pixel];

    /// None unless it is an entry point of one of these.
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

/// The stages that each function runs in. One that runs in none is left out.
pub fn stages_of<'m>(callees: &Callees<'m>) -> FxHashMap<Function<'m>, SmallVec<[Stage; 3]>> {
    let mut pending = Vec::from_iter(callees.keys().filter_map(|&it| Some((it, Stage::of(it)?))));
    let mut all = FxHashMap::<_, SmallVec<_>>::default();
    while let Some((function, stage)) = pending.pop() {
        let own = all.entry(function).or_default();
        if !own.contains(&stage) {
            own.push(stage);
            pending.extend(callees[&function].iter().map(|&it| (it, stage)));
        }
    }
    all
}

/// None unless every entry point has the same.
pub fn only_stage<'m>(functions: impl Iterator<Item = Function<'m>>) -> Option<Stage> {
    let mut stages = functions.filter_map(Stage::of);
    stages.next().filter(|&first| stages.all(|other| other == first))
}

impl Shader<'_, '_> {
    /// Each stage has its own inputs and outputs, as one may need a decoration that another forbids.
    pub(super) fn stage_of_variables(&self) -> Option<Stage> {
        self.stage.or(self.only_stage)
    }

    /// Refuses to do `what` in any other stage.
    pub(super) fn need_stage(&self, allowed: &[Stage], what: &str, remedy: &str) -> Result {
        match self.stage.filter(|it| !allowed.contains(it)) {
            Some(stage) => Err(untyped!("a {stage} shader cannot {what}; {remedy}")),
            None => Ok(()),
        }
    }

    /// For a use of a global variable.
    pub(super) fn check_storage(&self, class: StorageClass) -> Result {
        match class {
            // VUID-StandaloneSpirv-None-04645
            StorageClass::Workgroup => self.need_stage(
                &[Stage::Compute],
                "use groupshared memory, as it has no workgroup",
                "use a buffer, or a static variable",
            ),
            // VUID-StandaloneSpirv-UniformConstant-06677
            StorageClass::StorageBuffer | StorageClass::Uniform => self.need_stage(
                &[],
                "use a variable in address space 11 or 12, as it has no binding",
                "use a resource's handle, or list the constant in !hlsl.cbs",
            ),
            _ => Ok(()),
        }
    }

    /// The narrowest scope that this stage has, of those that include `scope`.
    pub(super) fn memory_scope(&mut self, scope: Scope) -> Scope {
        match scope {
            // VUID-StandaloneSpirv-SubgroupVoteKHR-07951
            Scope::Subgroup if self.select.out.may_use(3) => {
                self.select.out.need(Capability::GroupNonUniform);
                scope
            }
            // VUID-StandaloneSpirv-None-07321
            Scope::Subgroup | Scope::Workgroup
                if matches!(self.stage, None | Some(Stage::Compute)) =>
            {
                Scope::Workgroup
            }
            _ => Scope::Device,
        }
    }
}
