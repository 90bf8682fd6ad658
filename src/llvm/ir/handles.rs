//! Declares the handles to LLVM's types, values and blocks. Their methods are in the other files.
//!
//! A handle is a raw pointer with the lifetime `'m` of a shared borrow of its module. Only this
//! folder can make one, and each method that does ties the lifetime to its own receiver. So a handle
//! always points at a live object of its kind, which is what the `SAFETY` comments rely on.

use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMTypeRef, LLVMValueRef};

/// Declares a `Copy` handle that is equal to another when they point at the same thing.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name<'m>(pub(super) $raw, std::marker::PhantomData<&'m ()>);

        impl $name<'_> {
            /// Returns `None` for null. Otherwise `raw` must be alive and of this kind.
            pub(super) fn wrap(raw: $raw) -> Option<Self> {
                (!raw.is_null()).then_some(Self(raw, std::marker::PhantomData))
            }

            /// Wraps a pointer that cannot be null in a module that has been verified.
            pub(super) fn known(raw: $raw) -> Self {
                Self::wrap(raw).expect("verified IR has it")
            }
        }
    };
}

handle! {
    /// A type.
    Type(LLVMTypeRef)
}

handle! {
    /// Any value, or metadata as a value.
    Value(LLVMValueRef)
}

handle! {
    /// An instruction or a constant expression.
    Instruction(LLVMValueRef)
}

handle! {
    /// A global variable.
    Global(LLVMValueRef)
}

handle! {
    /// A function, which may have no body.
    Function(LLVMValueRef)
}

handle! {
    /// A basic block.
    Block(LLVMBasicBlockRef)
}
