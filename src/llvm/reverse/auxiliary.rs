//! The attributes and metadata that `--spirv-preserve-auxdata` has left in `NonSemantic.AuxData`.

use rustc_hash::FxHashMap;

use super::types::list;
use super::{Read, Translator, quoted};
use crate::llvm::ir::is_attribute;
use crate::spirv::text::{AUXILIARY_DATA, AuxiliaryOp};
use crate::spirv::words::{Binary, Id, Opcode};

#[derive(Default)]
pub struct Auxiliary {
    strings: FxHashMap<Id, String>,
    /// Those of each function or variable, as LLVM's text has them.
    attributes: FxHashMap<Id, Vec<String>>,
    /// Each node's name, and its strings and constants.
    metadata: FxHashMap<Id, Vec<(String, Vec<Id>)>>,
}

pub fn read(binary: &Binary) -> Read<Auxiliary> {
    let (mut all, mut set) = (Auxiliary::default(), None);
    for instruction in binary.instructions(binary.extent()) {
        match (instruction.opcode(), instruction.words) {
            (Opcode::String, &[id, ..]) => {
                _ = all.strings.insert(id, instruction.leading::<1>()?.1.string()?)
            }
            (Opcode::ExtInstImport, &[id, ..])
                if instruction.leading::<1>()?.1.string()? == AUXILIARY_DATA =>
            {
                set = Some(id)
            }
            (Opcode::ExtInst, &[_, _, own, number, owner, name, ref rest @ ..])
                if Some(own) == set =>
            {
                let string = |id| {
                    all.strings
                        .get(id)
                        .ok_or_else(|| instruction.fail(format_args!("%{id} is no string")))
                };
                use AuxiliaryOp::*;
                match AuxiliaryOp::from_repr(number) {
                    Some(FunctionAttribute | GlobalVariableAttribute) => {
                        let text = attribute(string(&name)?, rest.first().map(string).transpose()?);
                        all.attributes.entry(owner).or_default().push(text);
                    }
                    Some(FunctionMetadata | GlobalVariableMetadata) => {
                        let node = (string(&name)?.clone(), rest.into());
                        all.metadata.entry(owner).or_default().push(node);
                    }
                    None => {}
                }
            }
            _ => {}
        }
    }
    Ok(all)
}

/// Only one of LLVM's own, such as `memory(argmem: read)`, stands outside quotes.
fn attribute(name: &str, value: Option<&String>) -> String {
    let (stem, arguments) =
        name.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or((name, ""));
    let is_plain = arguments.bytes().all(|it| it.is_ascii_alphanumeric() || b":, ".contains(&it));
    match value {
        Some(value) => format!("{}={}", quoted(name), quoted(value)),
        None if is_attribute(stem) && is_plain => name.into(),
        None => quoted(name),
    }
}

impl Translator<'_> {
    pub(super) fn kept_attributes(&self, id: Id) -> Option<String> {
        self.auxiliary.attributes.get(&id).map(|all| all.join(" "))
    }

    /// Each as it is attached, but for those that are in the text `attached` already.
    pub(super) fn kept_metadata(&mut self, id: Id, attached: &str) -> Vec<String> {
        let mut kept = Vec::new();
        for (name, operands) in self.auxiliary.metadata.remove(&id).unwrap_or_default() {
            let escape = |byte: u8| match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => char::from(byte).into(),
                _ => format!("\\{byte:02X}"),
            };
            let name = format!("!{} ", String::from_iter(name.bytes().map(escape)));
            let operand = |id| {
                let string = self.auxiliary.strings.get(id).map(|it| format!("!{}", quoted(it)));
                string.or_else(|| self.values.get(id).map(ToString::to_string))
            };
            let operands: Option<Vec<_>> = operands.iter().map(operand).collect();
            if let Some(operands) = operands.filter(|_| !attached.contains(&name)) {
                kept.push(name + &self.out.node(&list(operands)));
            }
        }
        kept
    }
}
