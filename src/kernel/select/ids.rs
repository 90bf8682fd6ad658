//! Which invocation this is, and how many there are.

use khronos::BuiltIn;

use super::instruction::{Instruction, Results};
use super::kernels::Kernels;
use crate::spirv::module::{self, Emitter, Result, refusal};

#[derive(Clone, Copy, strum::EnumString)]
pub enum Kind {
    #[strum(serialize = "gpu.thread_id")]
    ThreadId,
    #[strum(serialize = "gpu.block_id")]
    BlockId,
    #[strum(serialize = "gpu.global_id")]
    GlobalId,
    #[strum(serialize = "gpu.grid_dim")]
    GridDim,
    #[strum(serialize = "gpu.block_dim")]
    BlockDim,
    #[strum(serialize = "gpu.lane_id")]
    LaneId,
    #[strum(serialize = "gpu.subgroup_id")]
    SubgroupId,
    #[strum(serialize = "gpu.subgroup_size")]
    SubgroupSize,
    #[strum(serialize = "gpu.num_subgroups")]
    NumSubgroups,
}

pub fn select(
    out: &mut Emitter,
    kind: Kind,
    it: &Instruction,
    kernels: &mut Kernels,
) -> Result<Results> {
    let word = it.result_types[0];
    let dimension = || match it.context.syntax_of(it.op, "dimension").keyword() {
        "x" => Ok(0),
        "y" => Ok(1),
        "z" => Ok(2),
        other => Err(refusal!("a grid has no dimension '{other}'")),
    };
    let component = |out: &mut Emitter, which| {
        let triple = out.ty(module::Kind::Vector(word, 3))?;
        let all = out.built_in(which, triple)?;
        out.extract(all, &[dimension()?])
    };
    let value = match kind {
        Kind::ThreadId => component(out, BuiltIn::LocalInvocationId),
        Kind::BlockId => component(out, BuiltIn::WorkgroupId),
        Kind::GlobalId => component(out, BuiltIn::GlobalInvocationId),
        Kind::GridDim => component(out, BuiltIn::NumWorkgroups),
        Kind::BlockDim => kernels.block_dim(out, dimension()?),
        Kind::LaneId => out.built_in(BuiltIn::SubgroupLocalInvocationId, word),
        Kind::SubgroupId => out.built_in(BuiltIn::SubgroupId, word),
        Kind::SubgroupSize => out.built_in(BuiltIn::SubgroupSize, word),
        Kind::NumSubgroups => out.built_in(BuiltIn::NumSubgroups, word),
    }?;
    Ok(Results::from_elem(value, 1))
}
