//! Reads the attributes of a function, of its result, or of one of its parameters.
//!
//! An attribute may carry a number, a type or a text, and the C API reads each without checking
//! which it has. So each method here returns `None` for an attribute of another kind.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMAttributeRef;

use super::handles::{Function, Type};
use super::strings::{attribute_kind, counted};

/// The attributes at one of LLVM's indices into a function's list of them.
#[derive(Clone, Copy)]
pub struct Attributes<'m>(Function<'m>, u32);

impl<'m> Attributes<'m> {
    fn find(self, name: &str) -> Option<LLVMAttributeRef> {
        // SAFETY: the handle is a function, and the getter returns null for a missing attribute.
        let found = unsafe { LLVMGetEnumAttributeAtIndex(self.0.0, self.1, attribute_kind(name)) };
        (!found.is_null()).then_some(found)
    }

    /// Whether there is an attribute of this name, such as `noinline`.
    pub fn has(self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Returns the number of an attribute such as `align 8`.
    pub fn number(self, name: &str) -> Option<u64> {
        // SAFETY: only an enum or integer attribute is read, and not one such as `range`.
        unsafe {
            let found = self.find(name).filter(|&it| LLVMIsEnumAttribute(it) != 0)?;
            Some(LLVMGetEnumAttributeValue(found))
        }
    }

    /// Returns the text of an attribute such as `"name"="text"`.
    pub fn text(self, name: &str) -> Option<&'m str> {
        // SAFETY: a missing attribute is null, and the text lives as long as the context.
        let bytes = unsafe {
            let found = LLVMGetStringAttributeAtIndex(
                self.0.0,
                self.1,
                name.as_ptr().cast(),
                name.len() as u32,
            );
            (!found.is_null()).then(|| {
                counted(|length| {
                    let mut count = 0;
                    let first = LLVMGetStringAttributeValue(found, &mut count);
                    *length = count as usize;
                    first
                })
            })
        };
        str::from_utf8(bytes?).ok()
    }

    /// Returns the type of an attribute such as `byval(i32)`.
    pub fn ty(self, name: &str) -> Option<Type<'m>> {
        // SAFETY: it is a type attribute.
        unsafe {
            let found = self.find(name).filter(|&it| LLVMIsTypeAttribute(it) != 0)?;
            Type::wrap(LLVMGetTypeAttributeValue(found))
        }
    }
}

impl<'m> Function<'m> {
    /// Returns the attributes of the function itself.
    pub fn attributes(self) -> Attributes<'m> {
        Attributes(self, llvm_sys::LLVMAttributeFunctionIndex)
    }

    pub fn result_attributes(self) -> Attributes<'m> {
        Attributes(self, llvm_sys::LLVMAttributeReturnIndex)
    }

    /// Returns the attributes of a parameter, counted from zero. One that does not exist has none.
    pub fn parameter_attributes(self, number: usize) -> Attributes<'m> {
        Attributes(self, number as u32 + 1)
    }
}
