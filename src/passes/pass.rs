//! The interface between a pass and the build of MLIR that runs it.
//!
//! The plugin and the Python library have to register a pass before they can create one, so each
//! pass describes its name and options as plain data. The build script generates those
//! descriptions, and a struct of options for each pass, from `td/Passes.td`.

use crate::Error;
use crate::mlir::{Context, Failure, Root};

include!(concat!(env!("OUT_DIR"), "/passes.rs"));

/// A transformation of the IR that can be registered and run as an MLIR pass.
pub trait Pass: Sized {
    type Options: Options;

    /// Creates the pass, or fails if an option has a value that is not allowed.
    fn new(options: Self::Options) -> Result<Self, Error>;

    /// Transforms `root` and the ops inside it. A failure has been reported as a diagnostic.
    fn run<'c>(&self, context: &Context<'c>, root: Root<'c>) -> Result<(), Failure>;
}

/// The options of one pass. The structs that implement it are generated.
pub trait Options: Sized {
    const PASS: Declaration;

    /// Parses one value for each declared option, in order. Returns `None` if one is missing or
    /// malformed.
    fn parse(values: &mut dyn Iterator<Item = &str>) -> Option<Self>;
}

/// What is needed in order to register a pass.
pub struct Declaration {
    /// The name in diagnostics and timing reports.
    pub name: &'static str,
    /// The name on a command line and in a pipeline.
    pub argument: &'static str,
    pub summary: &'static str,
    /// The op that the pass runs on, or `None` if it runs on any.
    pub anchor: Option<&'static str>,
    pub options: &'static [OptionDeclaration],
}

/// What is needed in order to register one option of a pass.
pub struct OptionDeclaration {
    pub argument: &'static str,
    pub help: &'static str,
    pub kind: OptionKind,
    pub default: &'static str,
}

/// The type of an option's value.
pub enum OptionKind {
    Bool,
    Int,
    Text,
}
