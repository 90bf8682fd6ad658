//! The passes, for a melior `PassManager`. Each is a builder that starts with its defaults.
//!
//! ```
//! use melior::{Context, dialect::DialectRegistry, ir::Module, pass::PassManager, utility};
//! use spirvane::pass::{DecorateLayout, Rules};
//!
//! let dialects = DialectRegistry::new();
//! utility::register_all_dialects(&dialects);
//! let context = Context::new_with_registry(&dialects, true);
//! let mut module = Module::parse(&context, "spirv.module Logical GLSL450 {
//!     spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<(f32, vector<3xf32>)>, Uniform>
//! }").unwrap();
//!
//! let passes = PassManager::new(&context);
//! passes.add_pass(DecorateLayout::default().rules(Rules::Scalar).build());
//! passes.run(&mut module)?;
//! assert!(module.as_operation().to_string().contains("vector<3xf32> [4]"));
//! # Ok::<(), melior::Error>(())
//! ```

use crate::host::commands::{melior_pass, register_all};

include!(concat!(env!("OUT_DIR"), "/builders.rs"));

/// A target with only the features that every device of a Vulkan version has. A function that takes
/// a `Target` also accepts the text of `spirvane compile --target`, such as `"vulkan1.2+int64"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
pub enum Target {
    /// `vulkan1.1`.
    #[strum(to_string = "vulkan1.1")]
    Vulkan1_1,
    /// `vulkan1.2`.
    #[strum(to_string = "vulkan1.2")]
    Vulkan1_2,
    /// `vulkan1.3`.
    #[strum(to_string = "vulkan1.3")]
    Vulkan1_3,
}

/// Registers MLIR's passes and spirvane's, so that a textual pipeline can name them. Where both
/// have a pass of one name, spirvane's is used. Call it before any thread parses a pipeline.
pub fn register() {
    register_all();
}
