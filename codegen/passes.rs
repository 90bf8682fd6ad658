//! Generates an options struct for each pass in `td/Passes.td`.
//!
//! A pass is declared once, in MLIR's own TableGen form. From that come its name, its help text,
//! and the parser of its options, however the pass is loaded.

use std::fmt::Write;

use anyhow::{Result, anyhow, bail};
use heck::ToSnakeCase;
use tblgen::{Record, RecordKeeper};

pub fn generate(records: &RecordKeeper) -> Result<String> {
    let mut code = String::new();
    for pass in records.all_derived_definitions("PassBase") {
        write_pass(&mut code, pass).map_err(|error| anyhow!("td/Passes.td: {error}"))?;
    }
    Ok(code)
}

fn write_pass(code: &mut String, pass: Record) -> Result<()> {
    let name = pass.name()?;
    let options_type = format!("{}Options", name.trim_start_matches("Spirvane"));
    let argument = pass.str_value("argument")?;
    let summary = pass.str_value("summary")?;
    // The anchor is the op that the pass must run on. `None` allows any.
    let anchor = match pass.str_value("baseClass")? {
        "::mlir::OperationPass<>" => None,
        "::mlir::OperationPass<mlir::ModuleOp>" => Some("builtin.module"),
        other => bail!("{name} has the unknown anchor {other}"),
    };

    let (mut fields, mut declarations, mut parsers) = (String::new(), String::new(), String::new());
    for option in pass.list_of_defs_value("options")? {
        let field = option.str_value("cppName")?.to_snake_case();
        let flag = option.str_value("argument")?;
        let help = option.str_value("description")?;
        let default = option.str_value("defaultValue")?.trim_matches('"');
        let (rust_type, kind) = match option.str_value("type")? {
            "bool" => ("bool", "Bool"),
            "int" => ("i32", "Int"),
            "std::string" => ("String", "Text"),
            other => bail!("{flag} has the unknown type {other}"),
        };
        writeln!(fields, "#[doc = {help:?}] pub {field}: {rust_type},")?;
        writeln!(
            declarations,
            "OptionDeclaration {{ argument: {flag:?}, help: {help:?}, \
             kind: OptionKind::{kind}, default: {default:?} }},"
        )?;
        writeln!(parsers, "{field}: _values.next()?.parse().ok()?,")?;
    }

    Ok(writeln!(
        code,
        "#[doc = \"The options of `{argument}`.\"]
        #[derive(Clone, Debug)]
        pub struct {options_type} {{ {fields} }}

        impl Options for {options_type} {{
            const PASS: Declaration = Declaration {{
                name: {name:?}, argument: {argument:?}, summary: {summary:?},
                anchor: {anchor:?}, options: &[{declarations}],
            }};

            fn parse(_values: &mut dyn Iterator<Item = &str>) -> Option<Self> {{
                Some(Self {{ {parsers} }})
            }}
        }}"
    )?)
}
