//! Generates the `spirv` dialect's availability rules from the installed `SPIRVOps.td`: the
//! extensions, what each capability implies, and what each op and enum case requires of a target.
//!
//! For example, the `availability` list of one op becomes this arm of `op_requirements`:
//!
//! ```text
//! "spirv.GroupNonUniformElect" => &[
//!     Requirement::MinVersion(Version(3)),
//!     Requirement::AnyCapability(&[Capability::GroupNonUniform]),
//! ],
//! ```

use std::fmt::Write;

use anyhow::{Context, Result};
use tblgen::{Record, RecordKeeper};

pub fn generate(records: &RecordKeeper) -> Result<String> {
    let mut code = String::new();
    write_extensions(&mut code, records)?;
    write_implications(&mut code, records)?;
    write_op_requirements(&mut code, records)?;
    write_enum_operands(&mut code, records)?;
    write_case_requirements(&mut code, records)?;
    Ok(code)
}

/// Returns the cases of an `EnumAttr` record.
pub fn cases(attribute: Record) -> Result<Vec<Record>> {
    Ok(attribute.def_value("enum")?.list_of_defs_value("enumerants")?)
}

/// Returns the records in a list field, or none if this record lacks the field.
fn optional_list<'a>(record: Record<'a>, field: &str) -> Vec<Record<'a>> {
    record.list_of_defs_value(field).unwrap_or_default()
}

fn write_extensions(code: &mut String, records: &RecordKeeper) -> Result<()> {
    writeln!(
        code,
        "#[allow(non_camel_case_types, clippy::enum_variant_names, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(strum::Display, strum::EnumString)]
        pub enum Extension {{"
    )?;
    for case in cases(records.def("SPIRV_ExtensionAttr")?)? {
        writeln!(code, "{},", case.str_value("symbol")?)?;
    }
    Ok(writeln!(code, "}}")?)
}

fn write_implications(code: &mut String, records: &RecordKeeper) -> Result<()> {
    writeln!(
        code,
        "/// The capabilities that the dialect takes as declared with this one, one step deep.
        pub fn implied_by(capability: Capability) -> &'static [Capability] {{
        match capability as u32 {{"
    )?;
    for case in cases(records.def("SPIRV_CapabilityAttr")?)? {
        let mut implied = String::new();
        for other in optional_list(case, "implies") {
            write!(implied, "Capability::{},", other.str_value("symbol")?)?;
        }
        writeln!(code, "{} => &[{implied}],", case.int_value("value")?)?;
    }
    Ok(writeln!(code, "_ => &[] }} }}")?)
}

fn write_op_requirements(code: &mut String, records: &RecordKeeper) -> Result<()> {
    writeln!(
        code,
        "/// What the op of this name requires, whatever its types and attributes.
        pub fn op_requirements(name: &str) -> &'static [Requirement] {{ match name {{"
    )?;
    for op in records.all_derived_definitions("SPIRV_Op") {
        let needs = requirements(op)?;
        if !needs.is_empty() {
            writeln!(code, "\"spirv.{}\" => &[{needs}],", op.str_value("opName")?)?;
        }
    }
    Ok(writeln!(code, "_ => &[] }} }}")?)
}

fn write_enum_operands(code: &mut String, records: &RecordKeeper) -> Result<()> {
    writeln!(
        code,
        "/// The names of the enum attributes that the op of this name always has.
        pub fn enum_operands(name: &str) -> &'static [&'static str] {{ match name {{"
    )?;
    for op in records.all_derived_definitions("SPIRV_Op") {
        let mut names = Vec::new();
        for (name, constraint) in op.dag_value("arguments")?.args() {
            if Record::try_from(constraint).is_ok_and(|record| record.subclass_of("EnumAttr")) {
                names.extend(name);
            }
        }
        if !names.is_empty() {
            writeln!(code, "\"spirv.{}\" => &{names:?},", op.str_value("opName")?)?;
        }
    }
    Ok(writeln!(code, "_ => &[] }} }}")?)
}

fn write_case_requirements(code: &mut String, records: &RecordKeeper) -> Result<()> {
    writeln!(
        code,
        "/// What one case of an enum requires, as spelled in `#spirv.family<case>`.
        pub fn case_requirements(family: &str, case: &str) -> &'static [Requirement] {{
        match (family, case) {{"
    )?;
    for attribute in records.all_derived_definitions("EnumAttr") {
        let family = attribute.str_value("mnemonic")?;
        for case in cases(attribute)? {
            let needs = requirements(case)?;
            if !needs.is_empty() {
                writeln!(code, "({family:?}, {:?}) => &[{needs}],", case.str_value("str")?)?;
            }
        }
    }
    Ok(writeln!(code, "_ => &[] }} }}")?)
}

/// Returns a record's `availability` list as Rust. TableGen keeps the values only inside pieces of
/// C++, such as `::mlir::spirv::Version::V_1_3`, so they are read from there.
fn requirements(record: Record) -> Result<String> {
    let mut code = String::new();
    for entry in optional_list(record, "availability") {
        // A minimum of SPIR-V 1.0 or a maximum of 1.6 excludes no version, and is left out.
        for (bound, unbounded) in [("MinVersion", "0"), ("MaxVersion", "6")] {
            if entry.subclass_of(bound) {
                let instance = entry.str_value("instance")?;
                let (_, minor) = instance.split_once("V_1_").context("a version")?;
                if minor != unbounded {
                    write!(code, "Requirement::{bound}(Version({minor})),")?;
                }
            }
        }
        for kind in ["Capability", "Extension"] {
            if entry.subclass_of(kind) {
                let preparation = entry.str_value("instancePreparation")?;
                // The alternatives are the initializer of a C++ array, in braces.
                if let Some(list) = preparation.split(['{', '}']).nth(1) {
                    // MLIR and Khronos capitalize one name differently.
                    let list =
                        list.replace("::mlir::spirv::", "").replace("Bfloat16C", "BFloat16C");
                    write!(code, "Requirement::Any{kind}(&[{list}]),")?;
                }
            }
        }
    }
    Ok(code)
}
