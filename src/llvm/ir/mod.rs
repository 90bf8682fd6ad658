//! A thin, safe layer over LLVM's C API. It is the only part of the translators that is `unsafe`.
//!
//! That API can be misused in two ways, and this layer rules out both:
//!
//! - **A pointer can outlive its object.** Here a [`Module`] owns everything, and each handle
//!   borrows it. Handles only read. Whatever changes the module takes it by `&mut`, so no handle
//!   survives a change.
//! - **Many getters cast without checking.** Here each is called only for its kind of value. A
//!   method that is asked of the wrong kind returns `None` or nothing, or panics where that can only
//!   be the caller's bug.
//!
//! ```text
//! let function = module.functions().next();
//! module.resolve_aliases();           // does not compile while `function` is still used
//! ```

#![allow(unsafe_code)]

mod attributes;
mod change;
mod handles;
mod instruction;
mod layout;
mod module;
mod strings;
mod symbols;
mod types;
mod value;

pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as Update, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Operation, LLVMRealPredicate as RealPredicate,
};

pub use self::attributes::Attributes;
pub use self::change::Inlining;
pub use self::handles::{Block, Function, Global, Instruction, Type, Value};
pub use self::module::Module;
pub use self::strings::is_attribute;
pub use self::types::TypeKind;
pub use self::value::ValueKind;
