//! The rules for a global variable: its storage class, its alignment and its decorations.
//!
//! An initializer may name other globals, so [`Operands`](super::operands::Operands) declares each
//! variable as it meets it, and asks here how.

use khronos::{Decoration, StorageClass};

use super::decorations::{decorate_from_metadata, set_linkage, set_name};
use super::flavour::Flavour;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction, Module, Operation, Value, ValueKind};
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Whether a global is a constant in private memory. SPIR-V has no such variable outside a
/// function, so each function that uses it gets its own copy.
pub fn is_private_table(global: Global) -> bool {
    global.value().ty().address_space() == Some(0)
        && global.is_constant()
        && global.initializer().is_some()
}

/// Returns a global's own alignment, or else that of its type.
pub fn alignment_of(module: &Module, global: Global) -> u32 {
    Some(global.alignment())
        .filter(|&it| it > 0)
        .unwrap_or_else(|| module.alignment_of(global.content_type()))
}

/// Returns the storage class that a global is declared in.
pub fn class_of_global(flavour: &dyn Flavour, global: Global) -> Result<StorageClass> {
    let value = global.value();
    match flavour.storage_class(value.ty().address_space().unwrap_or(0))? {
        // No variable may be generic (SPIR-V, OpVariable). So it goes in global memory, and each
        // use casts the pointer.
        StorageClass::Generic => Ok(StorageClass::CrossWorkgroup),
        StorageClass::Function if !flavour.has_private_globals() => {
            Err(Error::of_instruction(format_args!(
                "Global variable cannot have Function storage class. Consider setting a proper address \
                 space.\nOriginal LLVM value:\n{value}"
            )))
        }
        class => Ok(class),
    }
}

/// Returns the initializer for a global that starts undefined, which cannot itself be `OpUndef`.
///
/// Only a constant needs one, so this returns `None` for most variables. Upstream's tests also pin
/// one for a struct that lacks `unnamed_addr`. Its members are undefined, so that costs nothing at
/// run time.
pub fn undefined_initializer(
    out: &mut TypedBuilder,
    global: Global,
    content: Id,
) -> Result<Option<Typed>> {
    let is_pinned = out.convention == Convention::Translator && global.has_significant_address();
    let members = match out.kind(content) {
        Kind::Struct(members) if global.is_constant() || is_pinned => members,
        _ if global.is_constant() => {
            return out.constant(Opcode::ConstantNull, content, &[]).map(Some);
        }
        _ => return Ok(None),
    };
    let parts = members.iter().map(|&ty| Ok(out.constant(Opcode::Undef, ty, &[])?.id));
    let parts: Vec<_> = parts.collect::<Result<_>>()?;
    out.constant(Opcode::ConstantComposite, content, &parts).map(Some)
}

/// Gives a global's variable its name, its decorations and its linkage.
pub fn decorate_global(
    out: &mut TypedBuilder,
    global: Global,
    id: Id,
    alignment: Option<u32>,
) -> Result {
    let name = global.value().name();
    set_name(out, id, name);
    if global.is_constant() {
        out.decorate(id, Decoration::Constant, &[])?;
    }
    if let Some(alignment) = alignment {
        out.decorate(id, Decoration::Alignment, &[alignment])?;
    }
    decorate_from_metadata(out, id, global.metadata(c"spirv.Decorations"))?;
    set_linkage(out, id, name, global.linkage(), global.initializer().is_some())
}

/// How many casts and `getelementptr`s may lie between a built-in variable and a load of it.
const MAX_INPUT_STEPS: usize = 8;

/// Returns the built-in variable that `pointer` leads into, and each `getelementptr` on the way. It
/// returns `None` for any other value, and where the way is longer than [`MAX_INPUT_STEPS`] allows.
pub fn input_at<'m>(
    flavour: &dyn Flavour<'m>,
    mut pointer: Value<'m>,
) -> Option<(Global<'m>, Vec<Instruction<'m>>)> {
    pointer.ty().address_space()?;
    let mut steps = Vec::new();
    for _ in 0..MAX_INPUT_STEPS {
        if let ValueKind::Global(global) = pointer.kind() {
            return flavour.is_input(global).then_some((global, steps));
        }
        let step = pointer.as_instruction()?;
        match step.operation() {
            Operation::LLVMGetElementPtr => steps.push(step),
            Operation::LLVMAddrSpaceCast | Operation::LLVMBitCast => {}
            _ => return None,
        }
        pointer = step.operand(0);
    }
    None
}
