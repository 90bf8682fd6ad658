//! The text format of Khronos's `llvm-spirv` (`.spt`), which that tool's tests are written in.
//!
//! It is not SPIR-V assembly. Each line has an instruction's word count, its name, and then its
//! words in order. Only strings and a few enums are spelled out:
//!
//! ```text
//! assembly   %1 = OpExtInstImport "OpenCL.std"
//! this text  5 ExtInstImport 1 "OpenCL.std"
//! ```
//!
//! [`print()`] and [`parse`] both ask [`Spelling`] how an operand is written, so they agree.

use std::fmt::Write;
use std::str::FromStr;
use std::sync::LazyLock;

use khronos::{Capability, Decoration, LinkageType, OpenclStd100Op};
use rustc_hash::FxHashMap;

use super::words::{Binary, Id, Opcode, ReadError, Section, string_words};
use crate::Error;

/// The name of OpenCL's extended instruction set.
pub const OPENCL_STD: &str = "OpenCL.std";
/// The name of the instruction set in which Khronos's translator keeps LLVM's metadata and
/// attributes.
pub const AUXILIARY_DATA: &str = "NonSemantic.AuxData";

/// The instructions of [`AUXILIARY_DATA`]. The text has each name after [`AUXILIARY_PREFIX`].
#[derive(Clone, Copy, Debug, strum::EnumString, strum::FromRepr)]
#[repr(u32)]
pub enum AuxiliaryOp {
    FunctionMetadata,
    FunctionAttribute,
    GlobalVariableMetadata,
    GlobalVariableAttribute,
}

const AUXILIARY_PREFIX: &str = "NonSemanticAuxData";

static OPCODES: LazyLock<FxHashMap<String, Opcode>> = LazyLock::new(|| {
    (0..=u16::MAX.into()).filter_map(Opcode::from_u32).map(|op| (format!("{op:?}"), op)).collect()
});

static OPENCL_OPS: LazyLock<FxHashMap<String, OpenclStd100Op>> = LazyLock::new(|| {
    (0..256).filter_map(OpenclStd100Op::from_u32).map(|op| (format!("{op:?}"), op)).collect()
});

/// Returns the opcode with this name, which is given without the prefix `Op`. An instruction that
/// has become core is also found under its old vendor suffix.
pub fn opcode_named(name: &str) -> Option<Opcode> {
    let stems = ["", "KHR", "EXT", "GOOGLE"].into_iter().filter_map(|end| name.strip_suffix(end));
    stems.into_iter().find_map(|stem| OPCODES.get(stem).copied())
}

/// Returns the instruction of [`OPENCL_STD`] that has this name.
pub fn opencl_op_named(name: &str) -> Option<OpenclStd100Op> {
    OPENCL_OPS.get(name).copied()
}

/// Returns whether this is an integer dot product. Those are core in SPIR-V 1.6, but Khronos's
/// translator still prints them with the suffix `KHR`.
pub fn is_integer_dot(opcode: Opcode) -> bool {
    (Opcode::SDot..=Opcode::SUDotAccSat).contains(&opcode)
}

/// Returns the suffix that Khronos's translator adds to a capability's name.
fn suffix_of(capability: Capability) -> &'static str {
    let of_integer_dots = Capability::DotProductInputAll..=Capability::DotProduct;
    if of_integer_dots.contains(&capability) { "KHR" } else { "" }
}

/// How an operand is written.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Number,
    String,
    Capability,
    Decoration,
    Linkage,
    OpenclOp,
    AuxiliaryOp,
}

impl Spelling {
    /// Returns the spelling of the operand that follows the words `before`. `has_string` tells
    /// whether those include a string, and `sets` has the spelling of each imported set's
    /// instructions.
    fn after(opcode: Opcode, before: &[u32], has_string: bool, sets: &FxHashMap<Id, Self>) -> Self {
        use Opcode::*;
        const LINKAGE: u32 = khronos::Decoration::LinkageAttributes as u32;
        const SEMANTIC: u32 = khronos::Decoration::UserSemantic as u32;
        match (opcode, before) {
            (Decorate, [_, LINKAGE, ..]) if has_string => Self::Linkage,
            _ if has_string => Self::Number,
            (Capability, []) => Self::Capability,
            (Decorate | DecorateId | DecorateString, [_])
            | (MemberDecorate | MemberDecorateString, [_, _]) => Self::Decoration,
            (ExtInst, [_, _, set]) => sets.get(set).copied().unwrap_or(Self::Number),
            (Extension | SourceExtension | SourceContinued | ModuleProcessed, [])
            | (ExtInstImport | Name | String, [_])
            | (EntryPoint | MemberName | DecorateString, [_, _])
            | (Source | MemberDecorateString, [_, _, _])
            | (Decorate, [_, LINKAGE | SEMANTIC])
            | (MemberDecorate, [_, _, SEMANTIC]) => Self::String,
            _ => Self::Number,
        }
    }

    /// Returns how the instructions of the set with this name are written.
    fn of_set(name: &str) -> Self {
        match name {
            OPENCL_STD => Self::OpenclOp,
            AUXILIARY_DATA => Self::AuxiliaryOp,
            _ => Self::Number,
        }
    }

    /// Returns the name to print for `word`, or `None` if it is printed as a number.
    fn name(self, word: u32) -> Option<String> {
        let debug = |case: &dyn std::fmt::Debug| format!("{case:?}");
        match self {
            Self::Capability => {
                Capability::from_u32(word).map(|case| debug(&case) + suffix_of(case))
            }
            Self::Decoration => Decoration::from_u32(word).map(|case| debug(&case)),
            Self::Linkage => LinkageType::from_u32(word).map(|case| debug(&case)),
            Self::OpenclOp => OpenclStd100Op::from_u32(word).map(|case| debug(&case)),
            Self::AuxiliaryOp => {
                AuxiliaryOp::from_repr(word).map(|case| format!("{AUXILIARY_PREFIX}{case:?}"))
            }
            Self::Number | Self::String => None,
        }
    }

    /// Returns the word that `name` stands for.
    fn number(self, name: &str) -> Option<u32> {
        match self {
            Self::Capability => Capability::from_str(name).ok().map(|case| case as u32),
            Self::Decoration => Decoration::from_str(name).ok().map(|case| case as u32),
            Self::Linkage => LinkageType::from_str(name).ok().map(|case| case as u32),
            Self::OpenclOp => opencl_op_named(name).map(|case| case as u32),
            Self::AuxiliaryOp => AuxiliaryOp::from_str(name.strip_prefix(AUXILIARY_PREFIX)?)
                .ok()
                .map(|case| case as u32),
            Self::Number | Self::String => None,
        }
    }
}

/// Returns the text of `binary`, with the blank lines and trailing spaces that Khronos's tool
/// prints.
pub fn print(binary: &Binary) -> Result<String, ReadError> {
    let mut text = String::from_iter(binary.header().iter().map(|word| format!("{word} ")));
    let (mut sets, mut has_functions) = (FxHashMap::default(), false);
    let mut last = Opcode::Nop;
    for instruction in binary.instructions(binary.extent()) {
        let opcode = Opcode::from_u32(instruction.code.into());
        let opcode = opcode.ok_or_else(|| instruction.fail("SPIR-V has no such instruction"))?;
        text += match opcode {
            Opcode::Function if !std::mem::replace(&mut has_functions, true) => "\n\n\n",
            Opcode::Label | Opcode::FunctionEnd => "\n\n",
            _ if last == Opcode::FunctionEnd => "\n\n",
            _ => "\n",
        };
        let suffix = if is_integer_dot(opcode) { "KHR" } else { "" };
        _ = write!(text, "{} {opcode:?}{suffix} ", instruction.words.len() + 1);
        let (mut operands, mut has_string) = (instruction.operands(), false);
        while !operands.rest.is_empty() {
            let before = &instruction.words[..instruction.words.len() - operands.rest.len()];
            let spelling = Spelling::after(opcode, before, has_string, &sets);
            if spelling == Spelling::String {
                let string = operands.string()?;
                if opcode == Opcode::ExtInstImport {
                    sets.insert(before[0], Spelling::of_set(&string));
                }
                has_string = true;
                _ = write!(text, "\"{}\" ", string.replace('"', "\\\""));
            } else {
                let word = operands.word()?;
                _ = match spelling.name(word) {
                    Some(name) => write!(text, "{name} "),
                    None => write!(text, "{word} "),
                };
            }
        }
        last = opcode;
    }
    Ok(text + "\n")
}

/// Splits the text at white space, and skips comments, which run from `;` to the end of the line.
#[derive(Clone)]
struct Tokens<'t> {
    whole: &'t str,
    rest: &'t str,
}

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t str;

    /// Returns the next token. A string keeps its quotes, and an unclosed one takes all that is
    /// left.
    fn next(&mut self) -> Option<&'t str> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with(';') {
            self.rest = self.rest.split_once('\n').unwrap_or_default().1.trim_start();
        }
        let rest = self.rest;
        let length = match rest.starts_with('"') {
            true => (rest.match_indices('"').skip(1))
                .find(|&(at, _)| !rest[..at].ends_with('\\'))
                .map(|(at, _)| at + 1),
            false => rest.find(char::is_whitespace),
        };
        let token;
        (token, self.rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token).filter(|token| !token.is_empty())
    }
}

impl Tokens<'_> {
    /// Prefixes `cause` with the number of the line that has been reached.
    fn locate(&self, cause: impl Into<Error>) -> Error {
        let read = &self.whole[..self.whole.len() - self.rest.len()];
        let line = read.lines().count().max(1);
        cause.into().map_message(|cause| format!("line {line}: {cause}"))
    }

    /// Reads a number. `what` describes it for the error.
    fn number(&mut self, what: &str) -> Result<u32, Error> {
        let number = self.next().and_then(|token| token.parse().ok());
        number.ok_or_else(|| self.locate(invalid!("expected {what}, as a 32-bit number")))
    }
}

/// Converts text to a little-endian binary. The word count of an instruction that has a string is
/// recomputed, because hand-written tests often get it wrong.
pub fn parse(text: &str) -> Result<Vec<u8>, Error> {
    let text = text.trim_start_matches('\u{feff}');
    let (mut tokens, mut out) = (Tokens { whole: text, rest: text }, Section::default());
    for _ in 0..5 {
        out.0.push(tokens.number("a word of the header")?);
    }
    let mut sets = FxHashMap::default();
    while tokens.clone().next().is_some() {
        let count = tokens.number("an instruction's word count")? as usize;
        let name = tokens.next().unwrap_or_default();
        let unknown = || tokens.locate(invalid!("SPIR-V has no instruction named {name:?}"));
        let opcode = opcode_named(name).ok_or_else(unknown)?;
        // Khronos's translator skips an instruction of no words.
        if count == 0 {
            continue;
        }
        let (mut words, mut has_string) = (Vec::new(), false);
        loop {
            let spelling = Spelling::after(opcode, &words, has_string, &sets);
            let mut ahead = tokens.clone();
            let Some(token) = ahead.next() else { break };
            let is_complete = match has_string {
                // The count cannot be trusted. A token that is followed by an instruction's name is
                // the next instruction's word count, so this one ends before it.
                true => ahead.clone().next().and_then(opcode_named).is_some(),
                false => words.len() + 1 >= count && !token.starts_with('"'),
            };
            if is_complete {
                break;
            }
            tokens = ahead;
            if spelling == Spelling::String {
                let string = token.strip_prefix('"').and_then(|token| token.strip_suffix('"'));
                let string =
                    string.ok_or_else(|| tokens.locate(invalid!("expected a string in quotes")))?;
                if opcode == Opcode::ExtInstImport {
                    sets.insert(words[0], Spelling::of_set(string));
                }
                let string = string_words(string.replace("\\\"", "\"").as_bytes());
                words.extend(string.map_err(|error| tokens.locate(error))?);
                has_string = true;
            } else {
                let word = token.parse().ok().or_else(|| spelling.number(token));
                let unknown = || tokens.locate(invalid!("{token:?} is no operand of {name} here"));
                words.push(word.ok_or_else(unknown)?);
            }
        }
        if !has_string && words.len() + 1 != count {
            return Err(tokens.locate(invalid!("{name} has not the {count} words that it counts")));
        }
        out.push(opcode, &words).map_err(|error| tokens.locate(error))?;
    }
    Ok(out.0.into_iter().flat_map(u32::to_le_bytes).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "119734787 65536 0 9 0 \n2 Capability Kernel \n\
        5 ExtInstImport 1 \"OpenCL.std\" \n6 EntryPoint 6 2 \"a \\\"b\\\"\" 7 \n\
        3 Decorate 7 Constant \n5 Decorate 3 LinkageAttributes \"f\" Import \n\
        6 ExtInst 4 5 1 fabs 8 \n";

    fn printed(text: &str) -> String {
        print(&Binary::new(&parse(text).unwrap()).unwrap()).unwrap()
    }

    #[test]
    fn text_reads_back_as_written() {
        assert_eq!(printed(TEXT), TEXT);
    }

    #[test]
    fn comments_line_ends_and_the_counts_of_strings_do_not_matter() {
        let loose = TEXT.replace("6 EntryPoint", "; a note\n4 EntryPoint").replace('\n', "\r\n");
        assert_eq!(printed(loose.trim_end()), TEXT);
    }

    #[test]
    fn an_error_has_its_line() {
        let error = parse(&TEXT.replace("Constant", "Constance")).unwrap_err();
        assert_eq!(error.to_string(), "line 5: \"Constance\" is no operand of Decorate here");
    }
}
