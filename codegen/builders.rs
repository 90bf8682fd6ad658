//! Generates the crate's public builder for each pass in `td/Passes.td`.
//!
//! A builder holds the text of each option, and has a typed setter for it. An option that is a
//! `Choice` of a few words also gets an enum:
//!
//! ```text
//! def SpirvaneDecorateLayout : Pass<...> {      DecorateLayout::default()
//!   Choice<"rules", "rules", ["vulkan", ...]>       .rules(Rules::Std140)
//! }                                                 .build()
//! ```

use std::fmt::Write;

use anyhow::Result;
use heck::{ToSnakeCase, ToUpperCamelCase};
use tblgen::{Record, RecordKeeper};

pub fn generate(records: &RecordKeeper) -> Result<String> {
    let mut code = String::new();
    for pass in records.all_derived_definitions("PassBase") {
        write_builder(&mut code, pass)?;
    }
    Ok(code)
}

fn write_builder(code: &mut String, pass: Record) -> Result<()> {
    let name = pass.name()?.trim_start_matches("Spirvane").to_upper_camel_case();
    let (argument, summary) = (pass.str_value("argument")?, pass.str_value("summary")?);
    let (mut defaults, mut setters) = (Vec::new(), String::new());
    for (number, option) in pass.list_of_defs_value("options")?.into_iter().enumerate() {
        let (flag, help) = (option.str_value("argument")?, option.str_value("description")?);
        let default = option.str_value("defaultValue")?.trim_matches('"');
        let (rust_type, text) = match option.str_value("type")? {
            "bool" => ("bool".into(), "value"),
            "int" => ("i32".into(), "value"),
            _ if option.subclass_of("Choice") => (write_choice(code, option)?, "value.name()"),
            _ => ("impl std::fmt::Display".into(), "value"),
        };
        defaults.push(default);
        writeln!(
            setters,
            "#[doc = \"{help}. The default is `{default}`.\"]
            pub fn {}(mut self, value: {rust_type}) -> Self {{ self.0[{number}] = {text}.to_string(); self }}",
            flag.to_snake_case()
        )?;
    }
    Ok(writeln!(
        code,
        "#[doc = \"`{argument}`: {summary}.\"]
        #[derive(Clone, Debug)] #[must_use]
        pub struct {name}(Vec<String>);

        impl Default for {name} {{
            fn default() -> Self {{ Self({defaults:?}.map(str::to_owned).into()) }}
        }}

        impl {name} {{
            {setters}
            /// The pass, for a pass manager to take.
            pub fn build(self) -> melior::pass::Pass {{ melior_pass({argument:?}, self.0) }}
        }}"
    )?)
}

/// Writes the enum of an option's values, and returns its name.
fn write_choice(code: &mut String, option: Record) -> Result<String> {
    let flag = option.str_value("argument")?;
    let name = flag.to_upper_camel_case();
    let (mut variants, mut arms) = (String::new(), String::new());
    for choice in option.list_of_strings_value("choices")? {
        // A dot becomes an underscore, so `vulkan1.1` would be `Vulkan1_1`.
        let variant = Vec::from_iter(choice.split('.').map(str::to_upper_camel_case)).join("_");
        writeln!(variants, "#[doc = \"`{choice}`.\"] {variant},")?;
        writeln!(arms, "Self::{variant} => {choice:?},")?;
    }
    writeln!(
        code,
        "#[doc = \"A value of the option `{flag}`.\"]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)] #[non_exhaustive]
        pub enum {name} {{ {variants} }}

        impl {name} {{
            pub(crate) fn name(self) -> &'static str {{ match self {{ {arms} }} }}
        }}"
    )?;
    Ok(name)
}
