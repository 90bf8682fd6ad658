//! The variables that an entry point must list.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::mlir::{Context, Op};
use crate::spirv::{self, StorageClass, Version};

struct Symbol<'c> {
    is_listed: bool,
    references: BTreeSet<Cow<'c, str>>,
}

/// An interface is the Input and Output variables that are reached, and from SPIR-V 1.4 all of them.
pub fn list_interfaces<'c>(context: &Context<'c>, module: Op<'c>, version: Version) {
    let is_listed = |class| {
        version >= Version(4) || matches!(class, StorageClass::Input | StorageClass::Output)
    };
    let symbol = |op: Op<'c>| {
        let ty = op.type_attribute("type").and_then(|ty| context.spirv_type(ty).ok());
        let references = op.walk().filter_map(|op| match op.name() {
            "spirv.mlir.addressof" => op.string("variable"),
            "spirv.FunctionCall" => op.string("callee"),
            _ => None,
        });
        let is_listed = matches!(ty, Some(spirv::Type::Pointer(_, class)) if is_listed(class));
        Some((op.string("sym_name")?, Symbol { is_listed, references: references.collect() }))
    };
    let symbols: FxHashMap<_, _> = module.children().filter_map(symbol).collect();
    for entry in module.children().filter(|op| op.name() == "spirv.EntryPoint") {
        let function = entry.string("fn");
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(&function));
        while let Some(name) = pending.pop() {
            if let Some(symbol) = symbols.get(name).filter(|_| reached.insert(name)) {
                pending.extend(&symbol.references);
            }
        }
        let listed = reached.into_iter().filter(|&name| symbols[name].is_listed);
        let listed = Vec::from_iter(listed.map(|name| context.symbol_ref(name)));
        entry.set_attribute("interface", context.array(&listed));
    }
}
