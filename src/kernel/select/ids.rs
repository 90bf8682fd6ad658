//! Selects the ops that tell an invocation where it is in the grid, such as `gpu.thread_id`.
//!
//! Each reads one of Vulkan's built-in variables, except `gpu.block_dim`, which is a constant of
//! the kernel:
//!
//! ```text
//! %t = gpu.thread_id y    =>    %all = OpLoad %v3uint %LocalInvocationId
//!                               %t = OpCompositeExtract %uint %all 1
//! ```

use khronos::{BuiltIn, StorageClass};

use super::instruction::{Instruction, Results};
use super::kernels::Kernels;
use crate::binary::Writer;
use crate::mlir::{Op, SYMBOL_NAME, op_kinds, ops};
use crate::spirv::module::{self, Result, Typed, TypedBuilder};

op_kinds! {
    pub enum Kind {
        ThreadId = ops::gpu::THREAD_ID,
        BlockId = ops::gpu::BLOCK_ID,
        GlobalId = ops::gpu::GLOBAL_ID,
        GridDim = ops::gpu::GRID_DIM,
        BlockDim = ops::gpu::BLOCK_DIM,
        LaneId = ops::gpu::LANE_ID,
        SubgroupId = ops::gpu::SUBGROUP_ID,
        SubgroupSize = ops::gpu::SUBGROUP_SIZE,
        NumSubgroups = ops::gpu::NUM_SUBGROUPS,
    }
}

pub fn select(
    out: &mut TypedBuilder,
    kind: Kind,
    inst: &Instruction,
    kernels: &mut Kernels,
) -> Result<Results> {
    let word = inst.result_types[0];
    let dimension = || match inst.context.syntax_of(inst.op, "dimension").keyword() {
        "x" => Ok(0),
        "y" => Ok(1),
        "z" => Ok(2),
        other => Err(invalid!("a grid has no dimension '{other}'")),
    };
    let component = |out: &mut TypedBuilder, which| {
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

/// Makes the ops of this file read the built-in variables that the user has declared, if any. An
/// entry point may have only one for each built-in (VUID-StandaloneSpirv-OpEntryPoint-09658).
pub fn adopt_built_ins<'c>(writer: &mut Writer<'_, 'c>, module: Op<'c>) -> Result {
    for op in module.children().filter(|op| op.name() == ops::spirv::GLOBAL_VARIABLE) {
        let which = op.string("built_in").and_then(|name| name.parse::<BuiltIn>().ok());
        let (Some(which), Some(name), Some(ty)) =
            (which, op.attribute(SYMBOL_NAME), op.type_attribute("type"))
        else {
            continue;
        };
        let variable = Typed { ty: writer.type_id(ty)?, id: writer.symbol_id(name)? };
        let out = &mut writer.out;
        let word = out.word_type()?;
        for content in [word, out.ty(module::Kind::Vector(word, 3))?] {
            if out.ty(module::Kind::Pointer(StorageClass::Input, content))? == variable.ty {
                out.built_ins.insert(which, variable);
            }
        }
    }
    Ok(())
}
