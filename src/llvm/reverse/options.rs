//! The options of `llvm-spirv -r`. Most of them choose how built-in functions and opaque types
//! are spelled, because LLVM IR has no single form for either.

use crate::spirv::module::Extensions;

/// The names that built-in functions get.
#[derive(Clone, Copy, Default, PartialEq, strum::EnumString)]
pub enum Environment {
    /// Those of OpenCL C 1.2, but those of 2.0 for barriers and atomics that 1.2 cannot express.
    #[default]
    #[strum(disabled)]
    Earliest,
    /// Those of OpenCL C 1.2.
    #[strum(serialize = "CL1.2")]
    OpenCl1,
    /// Those of OpenCL C 2.0.
    #[strum(serialize = "CL2.0")]
    OpenCl2,
    /// `__spirv_` followed by the instruction's name, which is known as SPIR-V friendly IR.
    #[strum(serialize = "SPV-IR")]
    SpirvIr,
}

/// How to translate.
#[derive(Default)]
pub struct Options {
    /// The value of `--spirv-target-env`.
    pub environment: Environment,
    /// Whether images and the like are `target(...)` types rather than pointers in every
    /// environment.
    pub has_target_types: bool,
    /// Whether kernels get `!kernel_arg_name`.
    pub names_arguments: bool,
    /// Whether `!kernel_arg_type` is read from the strings that the forward translation can leave.
    pub keeps_argument_types: bool,
    /// Whether built-in variables stay variables in `SPV-IR`, rather than become calls.
    pub has_input_variables: bool,
    /// Whether attributes and metadata are read from `NonSemantic.AuxData`.
    pub keeps_auxiliary_data: bool,
    /// Whether the `SPV-IR` name of an integer dot product leaves out a result type of 32 bits. The
    /// option `-s` sets it.
    pub implies_int_results: bool,
    /// The choices of `--spirv-ext`. A module may use any extension that they do not forbid.
    pub extensions: Extensions,
    /// The text of `--spec-const`.
    pub specialization: String,
}
