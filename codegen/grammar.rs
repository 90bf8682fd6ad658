//! Generates the binary encoding of the `spirv` dialect from the installed `SPIRVOps.td`: each op's
//! opcode and operands, and each enum's numbers.
//!
//! Most ops are one instruction whose operands are the op's arguments, in order. These are called
//! *regular* here. The reader and the writer of binaries handle all of them from this table:
//!
//! ```text
//! spirv.IAdd    OpInfo { code: Code::Core(128), operands: &[Operand::Value, Operand::Value], .. }
//! ```

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context, Result, bail};
use heck::ToShoutySnakeCase;
use tblgen::{Record, RecordKeeper};

use super::dialect::cases;

/// The enums that an instruction takes as the id of a constant.
const ID_ENUMS: [&str; 3] = ["Scope", "MemorySemantics", "CooperativeMatrixLayoutKHR"];
/// Upstream serializes these ops with handwritten code, but the table can describe them too.
const ALSO_REGULAR: [&str; 2] = ["CopyMemory", "GenericCastToPtrExplicit"];

pub fn generate(records: &RecordKeeper) -> Result<String> {
    let mut code = String::new();
    for attribute in records.all_derived_definitions("EnumAttr") {
        write_enum(&mut code, attribute)?;
    }
    write_ops(&mut code, records)?;
    Ok(code)
}

/// Returns the C++ name of the enum in an `EnumAttr` record, such as `Scope`.
fn class_name(attribute: Record<'_>) -> Result<&str> {
    Ok(attribute.def_value("enum")?.str_value("className")?)
}

fn write_enum(code: &mut String, attribute: Record) -> Result<()> {
    let mut pairs = Vec::new();
    for case in cases(attribute)? {
        pairs.push((case.str_value("str")?, u32::try_from(case.int_value("value")?)?));
    }
    Ok(writeln!(
        code,
        "#[allow(dead_code)] pub static {}: Enum = Enum {{ mnemonic: {:?}, is_flags: {}, cases: &{pairs:?} }};",
        class_name(attribute)?.to_shouty_snake_case(),
        attribute.str_value("mnemonic")?,
        attribute.def_value("enum")?.subclass_of("BitEnumBase"),
    )?)
}

/// Writes the table of regular ops, and the functions that find one by its name or its opcode.
fn write_ops(code: &mut String, records: &RecordKeeper) -> Result<()> {
    let mut opcodes = HashMap::new();
    for case in cases(records.def("SPIRV_OpcodeAttr")?)? {
        opcodes.insert(case.str_value("symbol")?, case.int_value("value")?);
    }
    let [mut table, mut by_name, mut by_code] = [const { String::new() }; 3];
    let is_regular = |op: &Record| {
        op.bit_value("autogenSerialization").unwrap_or(false)
            || op.str_value("opName").is_ok_and(|name| ALSO_REGULAR.contains(&name))
    };
    let ops = Vec::from_iter(records.all_derived_definitions("SPIRV_Op").filter(is_regular));
    for (number, &op) in ops.iter().enumerate() {
        let name = format!("spirv.{}", op.str_value("opName")?);
        let opcode = match op.str_value("extendedInstSetName") {
            Ok(set) => format!("Code::Extended({set:?}, {})", op.int_value("extendedInstOpcode")?),
            Err(_) => {
                let opcode = opcodes.get(op.str_value("spirvOpName")?);
                format!("Code::Core({})", opcode.with_context(|| format!("{name} has no opcode"))?)
            }
        };
        let traits = op.list_of_defs_value("traits")?;
        let (mut operands, mut same_type_mask) = (String::new(), 0);
        for (index, (argument, constraint)) in op.dag_value("arguments")?.args().enumerate() {
            let argument = argument.context("an argument has a name")?;
            write!(operands, "{},", operand(argument, constraint.try_into()?)?)?;
            let has_same_type = traits.iter().any(|&it| equates_type(it, argument));
            same_type_mask |= u16::from(has_same_type) << index;
        }
        let result = op.dag_value("results")?.args().next().and_then(|(name, _)| name);
        writeln!(
            table,
            "OpInfo {{ name: {name:?}, code: {opcode}, has_result: {}, operands: &[{operands}], \
             same_type_operands: {same_type_mask}, has_same_type_result: {}, \
             is_spec_constant_op: {} }},",
            result.is_some(),
            result.is_some_and(|result| {
                traits
                    .iter()
                    .any(|&it| equates_type(it, result) && !is_named(it, "SameTypeOperands"))
            }),
            traits.iter().any(|&it| is_named(it, "UsableInSpecConstantOp")),
        )?;
        writeln!(by_name, "{name:?} => {number},")?;
        writeln!(by_code, "{opcode} => {number},")?;
    }
    Ok(writeln!(
        code,
        "static OPS: [OpInfo; {}] = [{table}];
        impl OpInfo {{
            pub fn named(name: &str) -> Option<&'static Self> {{
                Some(&OPS[match name {{ {by_name} _ => return None }}])
            }}
            pub fn coded(code: Code<'_>) -> Option<&'static Self> {{
                Some(&OPS[match code {{ {by_code} _ => return None }}])
            }}
        }}",
        ops.len()
    )?)
}

fn is_named(record: Record, name: &str) -> bool {
    record.name().is_ok_and(|own| own == name)
}

/// Returns whether a trait requires the operand or result `name` to have the same type as others.
/// `SameTypeOperands` gives true for any name, so a caller that asks about a result must exclude
/// it.
fn equates_type(op_trait: Record, name: &str) -> bool {
    is_named(op_trait, "SameOperandsAndResultType")
        || is_named(op_trait, "SameTypeOperands")
        || op_trait.subclass_of("AllTypesMatch")
            && op_trait.list_of_strings_value("values").is_ok_and(|names| names.contains(&name))
}

/// Returns the Rust for the `Operand` that describes one argument of an op.
fn operand(name: &str, mut constraint: Record) -> Result<String> {
    // `Arg<...>` wraps a constraint with a description and side effects.
    if constraint.subclass_of("OpVariable") {
        constraint = constraint.def_value("constraint")?;
    }
    if !constraint.subclass_of("Attr") {
        let is_list = constraint.subclass_of("Variadic") || constraint.subclass_of("Optional");
        return Ok(if is_list { "Operand::Values" } else { "Operand::Value" }.into());
    }
    let is_optional = constraint.bit_value("isOptional")?;
    if is_optional {
        constraint = constraint.def_value("baseAttr")?;
    }
    let encoding = if constraint.subclass_of("EnumAttr") {
        let class = class_name(constraint)?;
        let kind = if ID_ENUMS.contains(&class) { "EnumId" } else { "Enum" };
        format!("{kind}(&{})", class.to_shouty_snake_case())
    } else if constraint.subclass_of("TypeAttrBase") {
        "Type".into()
    } else if is_named(constraint, "I32ArrayAttr") {
        "Literals".into()
    } else if name.ends_with("alignment") {
        "Alignment".into()
    } else {
        bail!("the attribute {name} is of a kind that has no known encoding");
    };
    Ok(format!(
        "Operand::Attribute {{ name: {name:?}, is_optional: {is_optional}, encoding: Encoding::{encoding} }}"
    ))
}
