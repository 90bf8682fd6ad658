//! Finds the buffers of some IR for `spirvane layout`, without changing the IR.
//!
//! A buffer is what a global variable holds, or what a device address points at. This module only
//! finds the types. [`Blocks`] lays them out and writes the report.

use rustc_hash::FxHashSet;

use super::retyper::{fail_on_symbol, fail_on_value, read_for_layout};
use crate::binary::default_sizes;
use crate::blocks::{Blocks, DefaultLengths};
use crate::mlir::{Block, Context, Failure, Op, ops};
use crate::spirv::layout::RuleChoice;

/// The ops whose result points into the middle of a block, and so is no block of its own.
const CHAINS: [&str; 3] = [
    ops::spirv::ACCESS_CHAIN,
    ops::spirv::PTR_ACCESS_CHAIN,
    ops::spirv::IN_BOUNDS_PTR_ACCESS_CHAIN,
];

/// Returns the blocks of every `spirv.module` at or inside `root`, laid out by `choice`.
pub fn survey<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    choice: RuleChoice,
) -> Result<Blocks, Failure> {
    let modules = Vec::from_iter(root.walk().filter(|op| op.name() == ops::spirv::MODULE));
    if modules.is_empty() {
        return Err(root.fail(invalid!(
            "there is no spirv.module; `spirvane compile --emit mlir` makes one of kernels"
        )));
    }
    let mut blocks = Blocks::new(choice);
    let scopes = Vec::from_iter(modules.into_iter().map(|module| {
        (module, blocks.add_scope(DefaultLengths::new(default_sizes(context, module))))
    }));
    let ops =
        || scopes.iter().flat_map(|&(module, scope)| module.walk().map(move |op| (op, scope)));
    for (op, scope) in ops().filter(|(op, _)| op.name() == ops::spirv::GLOBAL_VARIABLE) {
        let name = op.symbol_name().unwrap_or_default();
        let binding = (op.integer("descriptor_set"), op.integer("binding"));
        read_for_layout(context, op.type_attribute("type").expect("a variable has a type"))
            .and_then(|ty| blocks.add_variable(scope, &name, binding, &ty))
            .map_err(|cause| fail_on_symbol(op, cause))?;
    }
    let mut seen = FxHashSet::default();
    for (op, scope) in ops().filter(|(op, _)| !CHAINS.contains(&op.name())) {
        let values = op.results().chain(op.blocks().take(1).flat_map(Block::arguments));
        for ty in values.map(|value| value.ty()).filter(|&ty| seen.insert((scope, ty))) {
            read_for_layout(context, ty)
                .and_then(|ty| blocks.add_value(scope, &ty))
                .map_err(|cause| fail_on_value(op, cause))?;
        }
    }
    Ok(blocks)
}
