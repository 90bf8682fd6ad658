//! Each kernel's `EntryPoint`, with its execution modes and the variables that it must list.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::ENTRY_ABI;
use crate::mlir::{Attribute, AttributeExt, Context, NewOp, Op, Place, Printed};
use crate::spirv::scan::item_length;
use crate::spirv::{self, Capability, Scalar, StorageClass, Target, Version};

/// Gives each kernel's workgroup size, by its name. Upstream's `spirv-lower-abi-attrs` would do
/// this too, but in time that is quadratic in the kernels.
pub fn declare<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    target: &Target,
) -> FxHashMap<Cow<'c, str>, [u32; 3]> {
    let end = Place::EndOf(module.blocks().next().expect("a module has a body"));
    let word =
        |number: u32| Attribute::integer(context.mlir_type(&Scalar::I32.into()), number.into());
    let mut sizes = FxHashMap::default();
    for kernel in module.children() {
        let Some((abi, name)) = kernel.attribute(ENTRY_ABI).zip(kernel.string("sym_name")) else {
            continue;
        };
        kernel.remove_attribute(ENTRY_ABI);
        let add = |op, kind, case, list: (_, &[_])| {
            let attributes = [
                ("fn", context.symbol_ref(&name)),
                (kind, context.enum_case(kind, case)),
                (list.0, context.array(list.1)),
            ];
            let op = NewOp::new(op, &[]).attributes(&attributes);
            context.builder.insert(op, kernel.location(), end);
        };
        let add_mode = |mode, numbers: &[u32]| {
            let values = Vec::from_iter(numbers.iter().copied().map(word));
            add("spirv.ExecutionMode", "execution_mode", mode, ("values", &values));
        };
        add("spirv.EntryPoint", "execution_model", "GLCompute", ("interface", &[]));
        let size = workgroup_size(abi).unwrap_or([1; 3]);
        add_mode("LocalSize", &size);
        if let Some(width) = field(abi, "target_width")
            && target.has(Capability::SignedZeroInfNanPreserve)
        {
            add_mode("SignedZeroInfNanPreserve", &width);
        }
        sizes.insert(name, size);
    }
    sizes
}

/// None unless it is three positive numbers.
pub fn workgroup_size(abi: Attribute) -> Option<[u32; 3]> {
    field(abi, "workgroup_size")?.try_into().ok().filter(|size: &[u32; 3]| !size.contains(&0))
}

/// The numbers after `name =` in a `#spirv.entry_point_abi`.
fn field(abi: Attribute, name: &str) -> Option<Vec<u32>> {
    let text = abi.text();
    let value = text.split_once(name)?.1.strip_prefix(" = ")?;
    let numbers = value[..item_length(value)?].trim_matches(['[', ']']).split(", ");
    numbers.map(|number| number.parse().ok()).collect()
}

/// The variables and functions that `symbol` names.
pub fn references<'c>(symbol: Op<'c>) -> BTreeSet<Cow<'c, str>> {
    let named = |op: Op<'c>| match op.name() {
        "spirv.mlir.addressof" => op.string("variable"),
        "spirv.FunctionCall" => op.string("callee"),
        _ => None,
    };
    symbol.walk().filter_map(named).collect()
}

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
        let is_listed = matches!(ty, Some(spirv::Type::Pointer(_, class)) if is_listed(class));
        Some((op.string("sym_name")?, Symbol { is_listed, references: references(op) }))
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
