//! Finds the blocks in some IR, without changing it.

use super::retyper::read_for_layout;
use super::spirv_modules;
use crate::blocks::Blocks;
use crate::mlir::{Block, Context, Failure, Op, ops};
use crate::spirv::layout::RuleChoice;

/// The ops that give a pointer into a block that is found elsewhere.
const CHAINS: [&str; 3] = [
    ops::spirv::ACCESS_CHAIN,
    ops::spirv::PTR_ACCESS_CHAIN,
    ops::spirv::IN_BOUNDS_PTR_ACCESS_CHAIN,
];

pub fn survey<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    choice: RuleChoice,
) -> Result<Blocks, Failure> {
    let modules = spirv_modules(root.walk());
    if modules.is_empty() {
        return Err(root.fail(
            "there is no spirv.module; `spirvane compile --emit mlir` makes one of kernels",
        ));
    }
    let mut blocks = Blocks::new(choice);
    let ops = || modules.iter().flat_map(|module| module.walk());
    for op in ops().filter(|op| op.name() == ops::spirv::GLOBAL_VARIABLE) {
        let name = op.string("sym_name").unwrap_or_default();
        let place = (op.integer("descriptor_set"), op.integer("binding"));
        read_for_layout(context, op.type_attribute("type").expect("a variable has a type"))
            .and_then(|ty| {
                blocks.add_variable(&name, place, &ty).map_err(|error| error.to_string())
            })
            .map_err(|cause| op.fail(format_args!("cannot lay out @{name}: {cause}")))?;
    }
    let mut seen = rustc_hash::FxHashSet::default();
    for op in ops().filter(|op| !CHAINS.contains(&op.name())) {
        let values = op.results().chain(op.blocks().take(1).flat_map(Block::arguments));
        for ty in values.map(|value| value.ty()).filter(|&ty| seen.insert(ty)) {
            read_for_layout(context, ty)
                .and_then(|ty| blocks.add_value(&ty).map_err(|error| error.to_string()))
                .map_err(|cause| {
                    op.fail(format_args!("cannot lay out a type of '{}': {cause}", op.name()))
                })?;
        }
    }
    Ok(blocks)
}
