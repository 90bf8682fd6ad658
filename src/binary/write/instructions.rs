//! Writes the ops of a function that are not control flow.
//!
//! A regular op is written from its entry in the generated table, which lists its operands and
//! attributes in the order of the instruction's words:
//!
//! ```text
//! %v = spirv.Load "Function" %p ["Aligned", 4] : f32   =>   %v = OpLoad %float %p Aligned 4
//! ```
//!
//! Some ops write nothing in the function. A constant or the address of a variable is only another
//! name for an id that is declared outside it.

use super::attributes::{literals, required};
use super::decorations::{decorate, is_decoration};
use super::error::WriteResult;
use super::kind::{Kind, Special};
use super::tables::Tables;
use super::types::void_type;
use crate::binary::attribute_text::enum_number;
use crate::binary::notation::{ALIGNMENT, MEMORY_ACCESS, OperandLayout, operand_layout};
use crate::mlir::{AttributeExt, Op};
use crate::spirv;
use crate::spirv::grammar::{self, Code, Encoding, OpInfo, Operand};
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode};

/// Writes `op` as the one instruction that `info` describes, with the words `trailing` after its
/// operands.
pub fn regular<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
    info: &OpInfo,
    trailing: &[u32],
) -> WriteResult {
    let mut words = std::mem::take(&mut tables.scratch);
    words.clear();
    if info.has_result {
        let result = op.result();
        words.extend([tables.types.id(out, result.ty())?, tables.new_value(out, result)]);
        if op.has_discardable_attributes() {
            decorate(tables.context, &mut out.module, words[1], op.named_attributes(false))?;
        }
    }
    let code = opcode_of(out, info.code, &mut words)?;
    operands(out, tables, op, info, &mut words)?;
    tables.lines.mark(out, op, |out| &mut out.code)?;
    out.code.push_parts(code, &[&words, trailing])?;
    tables.scratch = words;
    Ok(())
}

/// Writes an op that needs more than its entry in the table.
pub fn special<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
    info: &OpInfo,
    special: Special,
) -> WriteResult {
    let result = op.result();
    match special {
        Special::Variable => return variable(out, tables, op),
        // Signless and unsigned integers are one type in SPIR-V, and `OpBitcast` must change the
        // type. The cast becomes a copy if it has decorations, and otherwise nothing.
        Special::Bitcast
            if tables.types.id(out, op.operand(0).ty())?
                == tables.types.id(out, result.ty())? =>
        {
            if op.named_attributes(false).any(|(name, _)| is_decoration(name)) {
                return called_instruction(out, tables, op, Code::Core(Opcode::CopyObject as u16));
            }
            let id = tables.value_id(out, op.operand(0))?;
            tables.bind(result, id);
            return Ok(());
        }
        Special::Bitcast => {}
        Special::PointerChain => {
            tables.types.declare_pointer_stride(out, op.operand(0).ty(), tables.is_shader)?
        }
        Special::ExplicitCast => {
            let pointer = result.ty();
            let spirv::Type::Pointer(_, class) = tables.context.shell(pointer)?.outer else {
                return Err(invalid!("{pointer} is no pointer"));
            };
            return regular(out, tables, op, info, &[class as u32]);
        }
    }
    regular(out, tables, op, info, &[])
}

/// Writes a `spirv.Variable` in the function's first block, where every `OpVariable` must be. An op
/// in any other block may run many times, so its initializer becomes a store in its place.
fn variable<'c>(out: &mut TypedBuilder, tables: &mut Tables<'_, 'c>, op: Op<'c>) -> WriteResult {
    let head = [
        tables.types.id(out, op.result().ty())?,
        tables.new_value(out, op.result()),
        khronos::StorageClass::Function as u32,
    ];
    let mut initializer =
        op.operands().next().map(|value| tables.value_id(out, value)).transpose()?;
    if let Some(value) = initializer.take_if(|_| !is_in_entry_block(op)) {
        tables.lines.mark(out, op, |out| &mut out.code)?;
        out.code.push(Opcode::Store, &[head[1], value])?;
    }
    tables.lines.mark(out, op, |out| &mut out.locals)?;
    out.locals.push_parts(Opcode::Variable as u16, &[&head, initializer.as_slice()])?;
    decorate(tables.context, &mut out.module, head[1], op.named_attributes(false))
}

/// Writes a `spirv.FunctionCall`, which may stand for an instruction that has no op.
pub fn call<'c>(out: &mut TypedBuilder, tables: &mut Tables<'_, 'c>, op: Op<'c>) -> WriteResult {
    let callee = required(op, "callee")?;
    if let Some(code) = tables.symbols.imported_instruction(callee) {
        return called_instruction(out, tables, op, code);
    }
    let mut words = match op.results().next() {
        Some(result) => vec![tables.types.id(out, result.ty())?, tables.new_value(out, result)],
        None => vec![void_type(out)?, out.module.new_id()],
    };
    words.push(tables.symbol_id(out, callee)?);
    for argument in op.operands() {
        words.push(tables.value_id(out, argument)?);
    }
    tables.lines.mark(out, op, |out| &mut out.code)?;
    out.code.push(Opcode::FunctionCall, &words)?;
    decorate(tables.context, &mut out.module, words[1], op.named_attributes(false))
}

/// Writes `op` as the instruction `code`, with the same result and operands.
fn called_instruction<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
    code: Code<'static>,
) -> WriteResult {
    let (OperandLayout { has_result, before_access }, result) =
        (operand_layout(code), op.results().next());
    if result.is_some() != has_result || op.operand_count() < before_access.unwrap_or(0) {
        return Err(invalid!("its instruction has other operands or results"));
    }
    let mut words = Vec::new();
    if let Some(result) = result {
        let ty = tables.types.id(out, result.ty())?;
        if code == Code::Core(Opcode::ConstantNull as u16) {
            let null = out.module.constant(Opcode::ConstantNull, ty, &[])?;
            tables.bind(result, null);
            return Ok(());
        }
        words.extend([ty, tables.new_value(out, result)]);
        decorate(tables.context, &mut out.module, words[1], op.named_attributes(false))?;
    }
    let mut opcode = opcode_of(out, code, &mut words)?;
    // A pass may have given both sides one layout, and `OpCopyLogical` requires two different
    // types.
    if opcode == Opcode::CopyLogical as u16
        && op.operands().next().map(|it| tables.types.id(out, it.ty())).transpose()?
            == Some(words[0])
    {
        opcode = Opcode::CopyObject as u16;
    }
    let access = before_access.map(|before| words.len() + before);
    for argument in op.operands() {
        words.push(tables.value_id(out, argument)?);
    }
    if let Some(at) = access {
        words.splice(at..at, memory_access(op)?);
    }
    tables.lines.mark(out, op, |out| &mut out.code)?;
    Ok(out.code.push_parts(opcode, &[&words])?)
}

/// Returns the id for an op that stands for something declared outside the functions. A `kind` that
/// has no case here is taken to be `Kind::Undef`.
pub fn global_value<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
    kind: Kind,
) -> WriteResult<Id> {
    let ty = op.result().ty();
    match kind {
        Kind::Constant => tables.constants.id(out, &mut tables.types, required(op, "value")?, ty),
        Kind::Replicate => {
            tables.constants.replicated(out, &mut tables.types, required(op, "value")?, ty)
        }
        Kind::ReferenceOf => tables.symbol_id(out, required(op, "spec_const")?),
        Kind::AddressOf => address(out, tables, op),
        Kind::SpecConstantOperation => {
            spec_constant_operation(out, tables, op.children().next().unwrap_or(op))
        }
        Kind::GraphConstant => {
            let ty = tables.types.id(out, ty)?;
            Ok(out.module.constant(
                Opcode::GraphConstantARM,
                ty,
                &literals(required(op, "graph_constant_id")?)?,
            )?)
        }
        _ => tables.undefined(out, op.result()),
    }
}

/// Returns the id for a `spirv.mlir.addressof`. If the variable has been wrapped in a `Block`, it
/// is an access chain to the only member.
fn address<'c>(out: &mut TypedBuilder, tables: &mut Tables<'_, 'c>, op: Op<'c>) -> WriteResult<Id> {
    let (variable, symbol) = tables.symbol(out, required(op, "variable")?)?;
    if !symbol.is_wrapped {
        return Ok(variable);
    }
    let (ty, zero, id) = (
        tables.types.id(out, op.result().ty())?,
        out.module.word_constant(0)?,
        out.module.new_id(),
    );
    out.code.push(Opcode::AccessChain, &[ty, id, variable, zero])?;
    Ok(id)
}

/// Declares a regular op as an `OpSpecConstantOp`, and returns its id.
pub fn spec_constant_operation<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult<Id> {
    let Some(info @ &OpInfo { code: Code::Core(code), .. }) = OpInfo::named(op.name()) else {
        return Err(unsupported!("what it wraps has no SPIR-V instruction"));
    };
    let (ty, mut words) = (tables.types.id(out, op.result().ty())?, vec![code.into()]);
    operands(out, tables, op, info, &mut words)?;
    Ok(out.module.constant(Opcode::SpecConstantOp, ty, &words)?)
}

/// Appends to `words` the operands and attributes of `op`, as `info` lists them.
fn operands<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
    info: &OpInfo,
    words: &mut Vec<u32>,
) -> WriteResult {
    let mut values = op.operands();
    // An optional mask that is absent must still be written, as 0, if anything follows it.
    let mut skipped_masks = 0;
    // An alignment is written only if the mask just before it has the flag `Aligned`.
    let mut is_aligned = false;
    for operand in info.operands {
        let start = words.len();
        match *operand {
            Operand::Value => {
                words.extend(values.next().map(|value| tables.value_id(out, value)).transpose()?)
            }
            Operand::Values => {
                for value in &mut values {
                    words.push(tables.value_id(out, value)?);
                }
            }
            Operand::Attribute { encoding: Encoding::Alignment, .. }
                if !std::mem::take(&mut is_aligned) => {}
            Operand::Attribute { name, is_optional: true, encoding: Encoding::Enum(_) }
                if op.attribute(name).is_none() =>
            {
                skipped_masks += 1
            }
            Operand::Attribute { name, encoding, .. } => {
                let attribute = required(op, name)?;
                match encoding {
                    Encoding::Enum(family) => {
                        let number = tables.enums.number(attribute, family)?;
                        is_aligned = family.is_aligned(number);
                        words.push(number);
                    }
                    Encoding::EnumId(family) => {
                        let number = tables.enums.number(attribute, family)?;
                        words.push(out.module.word_constant(number)?);
                    }
                    Encoding::Alignment | Encoding::Literals => words.extend(literals(attribute)?),
                    Encoding::Type => words.extend(
                        attribute.to_type().map(|ty| tables.types.id(out, ty)).transpose()?,
                    ),
                }
            }
        }
        if skipped_masks > 0 && words.len() > start {
            words.splice(start..start, std::iter::repeat_n(0, std::mem::take(&mut skipped_masks)));
        }
    }
    Ok(())
}

/// Returns the opcode for `code`. For an extended instruction, it appends the set and the
/// instruction's number to `words`.
#[inline]
fn opcode_of(
    out: &mut TypedBuilder,
    code: Code<'static>,
    words: &mut Vec<u32>,
) -> WriteResult<u16> {
    Ok(match code {
        Code::Core(code) => code,
        Code::Extended(set, number) => {
            words.extend([out.module.import(set)?, number]);
            Opcode::ExtInst as u16
        }
    })
}

/// Returns the memory operands of a call that stands for a load or a store: the flags, and the
/// alignment if they have one.
fn memory_access(call: Op) -> WriteResult<Vec<u32>> {
    let family = &grammar::MEMORY_ACCESS;
    let flags = enum_number(required(call, MEMORY_ACCESS)?, family)
        .ok_or_else(|| invalid!("its {MEMORY_ACCESS} is no #spirv.{}", family.mnemonic))?;
    let alignment = family.is_aligned(flags).then(|| literals(required(call, ALIGNMENT)?));
    Ok([vec![flags], alignment.transpose()?.unwrap_or_default()].concat())
}

/// Whether `op` is directly in the first block of a function, and so runs once for each call.
fn is_in_entry_block(op: Op) -> bool {
    op.parent().is_some_and(Op::is_function) && op.block().is_some_and(|it| it == it.entry())
}
