//! A thin safe layer over LLVM's C API. Handles live as long as their module, `'m`.
//!
//! Many of that API's getters cast without checking, so each is called only for its kind of value.

#![allow(unsafe_code)]

mod change;
mod instruction;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};
use std::iter::successors;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub use change::Inlining;
pub use instruction::{Instruction, Ordering};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{
    LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMStoreSizeOfType,
};
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as Update, LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage,
    LLVMOpcode as Operation, LLVMRealPredicate as RealPredicate,
};
pub use types::{Shape, Type};
pub use value::{Attributes, Block, Function, Global, Value, ValueKind};

/// Declares a `Copy` handle that is equal to another when they point at the same thing.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'m>(pub(super) $raw, std::marker::PhantomData<&'m ()>);

        impl $name<'_> {
            /// `raw` must be null, or alive and of this kind.
            pub(super) fn wrap(raw: $raw) -> Option<Self> {
                (!raw.is_null()).then_some(Self(raw, std::marker::PhantomData))
            }

            #[allow(dead_code)]
            pub(super) fn known(raw: $raw) -> Self {
                Self::wrap(raw).expect("verified IR has it")
            }
        }
    };
}
use handle;

/// # Safety
/// `message` must be null, or a message of LLVM's that nobody else frees.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: it is a C string, and is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
/// `get` must give a pointer to as many bytes as it says, which live for `'m`.
unsafe fn counted<'m>(get: impl FnOnce(&mut usize) -> *const c_char) -> &'m [u8] {
    let mut length = 0;
    let first = get(&mut length);
    // SAFETY: the caller promises it.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first.cast(), length) } }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: it reads only so many bytes.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// Whether LLVM has an attribute of this name.
pub fn is_attribute(name: &str) -> bool {
    attribute_kind(name) != 0
}

/// A verified module, with the context that it alone uses.
pub struct Module {
    context: LLVMContextRef,
    raw: LLVMModuleRef,
}

impl Module {
    /// Reads bitcode or text.
    pub fn parse(input: &[u8], name: &str) -> Result<Self, String> {
        crate::byte_order_mark::refuse(input)
            .map_err(|cause| format!("{name}:1:1: error: {cause}"))?;
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the buffer is a copy, which is freed once it has been read in full.
        unsafe {
            let mut module = Self { context: LLVMContextCreate(), raw: ptr::null_mut() };
            let (start, length) = (input.as_ptr().cast(), input.len());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, name.as_ptr());
            let mut message = ptr::null_mut();
            let parse = llvm_sys::ir_reader::LLVMParseIRInContext2;
            let has_failed = parse(module.context, buffer, &mut module.raw, &mut message) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if has_failed {
                return Err(take_message(message));
            }
            let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
            let is_broken = LLVMVerifyModule(module.raw, action, &mut message) != 0;
            let message = take_message(message);
            if is_broken { Err(format!("the IR is not valid: {message}")) } else { Ok(module) }
        }
    }

    /// Leaves it for the end of the process to free, which is far faster.
    pub fn abandon(self) {
        // A leak checker can still reach it.
        static LAST: AtomicPtr<llvm_sys::LLVMContext> = AtomicPtr::new(ptr::null_mut());
        std::hint::black_box(&LAST).store(std::mem::ManuallyDrop::new(self).context, Relaxed);
    }

    pub fn triple(&self) -> String {
        // SAFETY: the module has a C string for it.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)).to_string_lossy().into_owned() }
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Function::wrap(LLVMGetFirstFunction(self.raw));
            successors(first, |last| Function::wrap(LLVMGetNextFunction(last.0)))
        }
    }

    pub fn globals(&self) -> impl Iterator<Item = Global<'_>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Global::wrap(LLVMGetFirstGlobal(self.raw));
            successors(first, |last| Global::wrap(LLVMGetNextGlobal(last.0)))
        }
    }

    /// The elements of an array such as `llvm.global_ctors`. One that is missing has none.
    pub fn list(&self, name: &CStr) -> Vec<Value<'_>> {
        // SAFETY: one that is missing is null.
        let global = Global::wrap(unsafe { LLVMGetNamedGlobal(self.raw, name.as_ptr()) });
        (0..).map_while(|at| global?.initializer()?.element(at)).collect()
    }

    /// The operands of each node of the named metadata.
    pub fn metadata(&self, name: &CStr) -> Vec<Vec<Value<'_>>> {
        self.metadata_with_gaps(name)
            .into_iter()
            .map(|node| node.into_iter().flatten().collect())
            .collect()
    }

    /// The same, with None for each `null`.
    pub fn metadata_with_gaps(&self, name: &CStr) -> Vec<Vec<Option<Value<'_>>>> {
        // SAFETY: there is room for each node.
        let nodes = unsafe {
            let count = LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr());
            let mut nodes = vec![ptr::null_mut(); count as usize];
            LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes
        };
        nodes.into_iter().filter_map(Value::wrap).map(Value::node_operands_with_gaps).collect()
    }

    /// None for a type that has no size.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        // SAFETY: only a sized type is measured.
        unsafe {
            (LLVMTypeIsSized(ty.0) != 0)
                .then(|| LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0))
        }
    }

    /// In bytes. A type that has no size has 1.
    pub fn alignment_of(&self, ty: Type) -> u32 {
        // SAFETY: only a sized type is measured.
        self.size_of(ty).map_or(1, |_| unsafe {
            llvm_sys::target::LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.raw), ty.0)
        })
    }

    /// How many bytes a store of it writes.
    pub fn stored_size_of(&self, ty: Type) -> u64 {
        // SAFETY: only a sized type is measured.
        self.size_of(ty)
            .map_or(0, |_| unsafe { LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0) })
    }

    /// None unless it is a struct that has a size, and such a member.
    pub fn offset_of(&self, ty: Type, member: u32) -> Option<u64> {
        ty.part(member).filter(|_| ty.is_struct()).and(self.size_of(ty))?;
        // SAFETY: that has been checked.
        Some(unsafe { LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw), ty.0, member) })
    }

    /// Each index of a `getelementptr`, with the bytes that it adds for each unit, and at any rate.
    pub fn strides<'m>(
        &'m self,
        step: Instruction<'m>,
    ) -> impl Iterator<Item = (Value<'m>, u64, u64)> {
        step.operands().skip(1).scan(None, move |whole: &mut Option<Type<'m>>, index| {
            let number = index.word().unwrap_or(0);
            let offset = whole.and_then(|whole| self.offset_of(whole, number));
            let part = whole.map_or(Some(step.element_type()), |whole| whole.part(number))?;
            *whole = Some(part);
            Some(
                offset.map_or_else(
                    || (index, self.size_of(part).unwrap_or(0), 0),
                    |it| (index, 0, it),
                ),
            )
        })
    }

    pub fn integer_type(&self, bits: u32) -> Type<'_> {
        // SAFETY: the context is alive.
        Type::known(unsafe { LLVMIntTypeInContext(self.context, bits) })
    }

    pub fn float_type(&self, bits: u32) -> Type<'_> {
        // SAFETY: the context is alive.
        Type::known(unsafe {
            match bits {
                16 => LLVMHalfTypeInContext(self.context),
                32 => LLVMFloatTypeInContext(self.context),
                _ => LLVMDoubleTypeInContext(self.context),
            }
        })
    }

    /// `target("name", numbers...)`, perhaps with `void` before the numbers.
    pub fn target_type(&self, name: &CStr, has_void: bool, mut numbers: Vec<u32>) -> Type<'_> {
        let (first, count) = (numbers.as_mut_ptr(), numbers.len() as u32);
        // SAFETY: the context is alive, and copies both lists.
        Type::known(unsafe {
            let mut void = LLVMVoidTypeInContext(self.context);
            LLVMTargetExtTypeInContext(
                self.context,
                name.as_ptr(),
                &mut void,
                has_void.into(),
                first,
                count,
            )
        })
    }

    pub fn text(&self) -> String {
        // SAFETY: the message is ours.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the buffer is ours, and is copied before it is freed.
        unsafe {
            let buffer = llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let bytes = std::slice::from_raw_parts(
                LLVMGetBufferStart(buffer).cast(),
                LLVMGetBufferSize(buffer),
            )
            .to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: it is ours, and frees its module too.
        unsafe { LLVMContextDispose(self.context) }
    }
}
