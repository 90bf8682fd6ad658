//! Erases the ops that have no side effect and no users.
//!
//! The lowering computes every number of a view and every lane of a vector, though few users need
//! them all, so it leaves many such ops. The optimiser also calls this after it has folded code.

use std::str::FromStr;

use crate::mlir::{Context, Op, OpKinds, ops};
use crate::spirv::grammar::{Code, OpInfo};
use crate::spirv::purity::is_pure;

/// When an op whose results are unused may be erased. An op that is not known here stays.
#[derive(Clone, Copy, PartialEq)]
pub enum Removable {
    Always,
    /// A load may be erased unless it has a memory operand, such as Volatile.
    Load,
}

impl FromStr for Removable {
    type Err = ();

    fn from_str(name: &str) -> std::result::Result<Self, ()> {
        let is_pure_instruction = || match OpInfo::named(name) {
            Some(&OpInfo { code: Code::Core(code), .. }) => is_pure(code),
            _ => false,
        };
        match name {
            ops::spirv::LOAD => Ok(Self::Load),
            ops::ub::POISON
            | ops::gpu::THREAD_ID
            | ops::gpu::BLOCK_ID
            | ops::gpu::GLOBAL_ID
            | ops::gpu::BLOCK_DIM
            | ops::gpu::GRID_DIM
            | ops::gpu::LANE_ID
            | ops::gpu::SUBGROUP_ID
            | ops::gpu::SUBGROUP_SIZE
            | ops::gpu::NUM_SUBGROUPS
            | ops::spirv::CONSTANT
            | ops::spirv::UNDEF
            | ops::spirv::VARIABLE
            | ops::spirv::MLIR_ADDRESSOF => Ok(Self::Always),
            _ => match name.split_once('.').ok_or(())? {
                ("arith" | "math", _) => Ok(Self::Always),
                ("spirv", op) if op.starts_with("GL.") || is_pure_instruction() => Ok(Self::Always),
                _ => Err(()),
            },
        }
    }
}

/// Erases the unused ops inside `root`.
pub fn erase_unused<'c>(context: &Context<'c>, root: Op<'c>, kinds: &mut OpKinds<'c, Removable>) {
    let candidates = root.walk().filter_map(|op| Some((op, kinds.of(op)?)));
    // Going backwards visits an op after its users have been erased.
    for (op, kind) in Vec::from_iter(candidates).into_iter().rev() {
        if !op.results().any(|result| result.is_used())
            && (kind == Removable::Always || op.attribute("memory_access").is_none())
        {
            context.builder.erase(op);
        }
    }
}
