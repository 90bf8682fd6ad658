//! Erases the ops that nothing uses. Shapes, views and lanes are worked out whole, though few users
//! need all of one.

use std::str::FromStr;

use crate::mlir::Context;
use crate::mlir::{Op, OpKinds, Value};
use crate::spirv::grammar::{Code, OpInfo};
use crate::spirv::purity::is_pure;

/// An op that is known to do nothing but give its results. Any other op stays.
#[derive(Clone, Copy, PartialEq)]
pub enum Removable {
    Always,
    /// Unless it has flags, such as Volatile.
    Load,
}

impl FromStr for Removable {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let is_pure_instruction = || matches!(OpInfo::named(name), Some(&OpInfo { code: Code::Core(code), .. }) if is_pure(code));
        match name.split_once('.').ok_or(())? {
            ("spirv", "Load") => Ok(Self::Load),
            ("arith" | "math", _)
            | ("ub", "poison")
            | ("gpu", "thread_id" | "block_id" | "global_id" | "block_dim" | "grid_dim")
            | ("gpu", "lane_id" | "subgroup_id" | "subgroup_size" | "num_subgroups")
            | ("spirv", "Constant" | "Undef" | "Variable" | "mlir.addressof") => Ok(Self::Always),
            ("spirv", op) if op.starts_with("GL.") || is_pure_instruction() => Ok(Self::Always),
            _ => Err(()),
        }
    }
}

/// `forget` is told of each value that goes.
pub fn erase_unused<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    kinds: &mut OpKinds<'c, Removable>,
    mut forget: impl FnMut(Value<'c>),
) {
    let candidates = root.walk().filter_map(|op| Some((op, kinds.of(op)?)));
    // Backwards, so that an op is seen after its users have gone.
    for (op, kind) in Vec::from_iter(candidates).into_iter().rev() {
        if !op.results().any(|result| result.is_used())
            && (kind == Removable::Always || op.attribute("memory_access").is_none())
        {
            op.results().for_each(&mut forget);
            context.builder.erase(op);
        }
    }
}
