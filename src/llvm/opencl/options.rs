//! The choices that `llvm-spirv`'s options make about a translation. `llc` uses the defaults.

use crate::spirv::module::Extensions;

/// Whether a device may fuse a multiplication and an addition.
#[derive(Clone, Copy, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Contraction {
    /// It may, except in a kernel that may reach a product and a sum which the source keeps apart.
    #[default]
    On,
    /// It never may.
    Off,
    /// It always may.
    Fast,
}

/// How to translate LLVM IR to SPIR-V for OpenCL.
#[derive(Default)]
pub struct Options {
    /// The latest version of SPIR-V that may be used, by its minor number.
    pub max_version: u8,
    /// Whether a device may fuse a product and a sum (`--spirv-fp-contract`).
    pub contraction: Contraction,
    /// The extensions that are permitted or forbidden (`--spirv-ext`).
    pub extensions: Extensions,
    /// Whether `llvm.fmuladd` is a product and a sum, rather than `mad`.
    pub splits_multiply_add: bool,
    /// Whether LLVM first turns variables into values (`--spirv-mem2reg`).
    pub promotes_variables: bool,
    /// Whether the source's names for the types of kernels' arguments are kept.
    pub keeps_argument_types: bool,
    /// Whether attributes and metadata are kept in `NonSemantic.AuxData`.
    pub keeps_auxiliary_data: bool,
    /// Whether the binary will only be translated back (`-s`), and so need not suit a device.
    pub is_read_back: bool,
    /// An intrinsic that has no translation is imported if its name starts with one of these.
    pub imported_intrinsics: Vec<String>,
}
