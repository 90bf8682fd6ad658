//! Implements `--spirv-preserve-auxdata`, which keeps the attributes and metadata of functions and
//! variables in the instruction set `NonSemantic.AuxData`, so that `-r` can restore them.
//!
//! LLVM's C API can list neither a variable's attributes nor the names of attached metadata, so both
//! are read from the module's text, where each function and variable starts one line.

use std::ffi::CString;

use rustc_hash::FxHashMap;

use crate::llvm::Result;
use crate::llvm::ir::{Module, TypeKind, Value};
use crate::spirv::module::{Kind, TypedBuilder};
use crate::spirv::text::{AUXILIARY_DATA, AuxiliaryOp};
use crate::spirv::words::{Id, Opcode};

const EXTENSION: &str = "SPV_KHR_non_semantic_info";

/// Splits a line at each space that is outside quotes and parentheses. A quote always starts or
/// ends a string, as LLVM writes one within a string as `\22`.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut depth) = (false, 0);
    line.split(move |letter| {
        is_quoted ^= letter == '"';
        depth += i32::from(!is_quoted) * (i32::from(letter == '(') - i32::from(letter == ')'));
        letter == ' ' && !is_quoted && depth == 0
    })
}

/// Returns the bytes of one of LLVM's strings, without its quotes and escapes.
fn unescaped(text: &str) -> Vec<u8> {
    let (mut rest, mut bytes) = (text.trim_matches('"').as_bytes(), Vec::new());
    while let [first, after @ ..] = rest {
        let code =
            after.get(..2).and_then(|it| u8::from_str_radix(str::from_utf8(it).ok()?, 16).ok());
        let (byte, length) = match (first, code) {
            (b'\\', Some(code)) => (code, 3),
            (b'\\', None) => (b'\\', 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = rest.get(length..).unwrap_or_default();
    }
    bytes
}

/// Emits an instruction for each attribute and metadata node. `symbols` has the id of each function
/// and variable that has been translated.
pub fn keep<'m>(
    module: &'m Module,
    out: &mut TypedBuilder,
    symbols: &FxHashMap<Value<'m>, Id>,
) -> Result {
    // Asking for the data permits its extension. A later choice wins, so the user can still forbid it.
    out.permitted.0.insert(0, format!("+{EXTENSION}"));
    let text = module.text();
    let groups = text.lines().filter_map(|line| {
        line.strip_prefix("attributes ")?.strip_suffix(" }")?.split_once(" = { ")
    });
    let groups = FxHashMap::from_iter(groups);
    let variables =
        module.globals().map(|it| it.value()).zip(text.lines().filter(|it| it.starts_with('@')));
    let heads = text.lines().filter(|it| it.starts_with("define ") || it.starts_with("declare "));
    for (symbol, line) in module.functions().map(|it| it.value()).zip(heads).chain(variables) {
        let Some(&id) = symbols.get(&symbol) else { continue };
        let [for_attribute, for_metadata] = match symbol.as_function() {
            Some(_) => [AuxiliaryOp::FunctionAttribute, AuxiliaryOp::FunctionMetadata],
            None => [AuxiliaryOp::GlobalVariableAttribute, AuxiliaryOp::GlobalVariableMetadata],
        };
        for attribute in words(line).filter_map(|it| groups.get(it)).flat_map(|it| words(it)) {
            let strings = attribute.split("\"=\"").map(|it| out.module.string(&unescaped(it)));
            let strings = strings.collect::<Result<Vec<_>, _>>()?;
            add(out, for_attribute, id, &strings)?;
        }
        // Skip `!spirv.*`, which is translated to decorations, and references to nodes, such as
        // `!3`.
        let names = words(line).filter_map(|it| it.strip_prefix('!'));
        for name in names
            .filter(|it| !it.starts_with("spirv.") && !it.starts_with(|c: char| c.is_ascii_digit()))
        {
            let name = CString::new(unescaped(name)).unwrap_or_default();
            let node = symbol
                .as_function()
                .map_or_else(|| symbol.as_global()?.metadata(&name), |it| it.metadata(&name));
            if let Some(operands) = node_operands(out, name.to_bytes(), &node.unwrap_or_default())?
            {
                add(out, for_metadata, id, &operands)?;
            }
        }
    }
    Ok(())
}

/// Returns the ids of a node's name and operands. It returns `None` unless those are all strings
/// and integers, which are all that the instruction set can hold.
fn node_operands(out: &mut TypedBuilder, name: &[u8], node: &[Value]) -> Result<Option<Vec<Id>>> {
    let mut operands = vec![out.module.string(name)?];
    for operand in node {
        operands.push(match (operand.bits(), operand.ty().kind()) {
            (Some(bits), TypeKind::Int(width @ (8 | 16 | 32 | 64))) => {
                out.ty(Kind::Int(width)).and_then(|ty| out.number(ty, bits))?.id
            }
            _ if operand.to_string().starts_with("!\"") => out.module.string(operand.string())?,
            _ => return Ok(None),
        });
    }
    Ok(Some(operands))
}

/// Emits one instruction about `owner`. It goes after the functions, so that it refers to nothing
/// that comes later.
fn add(out: &mut TypedBuilder, op: AuxiliaryOp, owner: Id, operands: &[Id]) -> Result {
    out.need_extension(EXTENSION);
    let head = [
        out.ty(Kind::Void)?,
        out.module.new_id(),
        out.module.import(AUXILIARY_DATA)?,
        op as u32,
        owner,
    ];
    Ok(out.module.functions.push_parts(Opcode::ExtInst as u16, &[&head, operands])?)
}
