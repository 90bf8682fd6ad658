//! Restores LLVM's attributes and metadata from the `NonSemantic.AuxData` instructions.
//!
//! SPIR-V has no form for most of them, so `--spirv-preserve-auxdata` makes the forward translation
//! store them as strings. This reads those back, for functions and global variables.

use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::fault::invalid;
use super::output::Output;
use super::text::{list, quoted};
use crate::Error;
use crate::llvm::ir::is_attribute;
use crate::spirv::text::{AUXILIARY_DATA, AuxiliaryOp};
use crate::spirv::words::{Binary, Id, Opcode};

/// The preserved attributes and metadata, by the id of their function or variable.
#[derive(Default)]
pub struct Auxiliary {
    strings: FxHashMap<Id, String>,
    /// Each attribute, as LLVM's text has it.
    attributes: FxHashMap<Id, Vec<String>>,
    /// The name of each attachment, and the ids of the strings and constants in its node.
    metadata: FxHashMap<Id, Vec<(String, Vec<Id>)>>,
}

impl Auxiliary {
    /// Collects the AuxData instructions from the whole binary, because they may follow what they
    /// describe.
    pub fn read(binary: &Binary) -> Result<Self, Error> {
        let (mut all, mut set) = (Self::default(), None);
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
                        all.strings.get(id).ok_or_else(|| {
                            invalid(format_args!("%{id} is no string")).at(instruction)
                        })
                    };
                    use AuxiliaryOp::*;
                    match AuxiliaryOp::from_repr(number) {
                        Some(FunctionAttribute | GlobalVariableAttribute) => {
                            let text =
                                attribute(string(&name)?, rest.first().map(string).transpose()?);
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

    /// Returns whether any attributes at all were preserved.
    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    /// Returns the attributes of a function or a variable, if any were preserved.
    pub fn attributes(&self, id: Id) -> Option<String> {
        self.attributes.get(&id).map(|all| all.join(" "))
    }

    /// Returns each attachment as `!name !node`, for the function or variable `id`. It leaves out
    /// those whose name is already in the text `attached`, and those with an operand that is
    /// neither a string nor a value so far.
    pub fn metadata(
        &self,
        definitions: &Definitions,
        output: &mut Output,
        id: Id,
        attached: &str,
    ) -> Vec<String> {
        let mut kept = Vec::new();
        for (name, operands) in self.metadata.get(&id).into_iter().flatten() {
            let escape = |byte: u8| match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => char::from(byte).into(),
                _ => format!("\\{byte:02X}"),
            };
            let name = format!("!{} ", String::from_iter(name.bytes().map(escape)));
            let operand = |id| {
                let string = self.strings.get(id).map(|it| format!("!{}", quoted(it)));
                string.or_else(|| definitions.values.get(id).map(ToString::to_string))
            };
            let operands: Option<Vec<_>> = operands.iter().map(operand).collect();
            if let Some(operands) = operands.filter(|_| !attached.contains(&name)) {
                kept.push(name + &output.node(&list(operands)));
            }
        }
        kept
    }
}

/// Spells an attribute. Only one of LLVM's own, such as `memory(argmem: read)`, has no quotes.
fn attribute(name: &str, value: Option<&String>) -> String {
    let (stem, arguments) =
        name.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or((name, ""));
    // The name comes from the binary, so only harmless characters may go unquoted into the text.
    let is_plain = arguments.bytes().all(|it| it.is_ascii_alphanumeric() || b":, ".contains(&it));
    match value {
        Some(value) => format!("{}={}", quoted(name), quoted(value)),
        None if is_attribute(stem) && is_plain => name.into(),
        None => quoted(name),
    }
}
