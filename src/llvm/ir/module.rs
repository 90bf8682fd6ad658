//! A module: parsing and verifying it, listing what it holds, and printing it.
//!
//! Each module has a context of its own, which owns all its types and values. So to drop the module
//! frees everything, and no handle can outlive it.

use std::ffi::{CStr, CString};
use std::iter::successors;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::handles::{Function, Global, Type, Value};
use super::strings::take_message;
use crate::llvm::Result;

/// The target types that [`Module::object_type`] can make. LLVM checks no parameters of these.
const OBJECT_TYPES: [&CStr; 9] = [
    c"spirv.DeviceEvent",
    c"spirv.Event",
    c"spirv.Image",
    c"spirv.NamedBarrier",
    c"spirv.Pipe",
    c"spirv.PipeStorage",
    c"spirv.Queue",
    c"spirv.ReserveId",
    c"spirv.Sampler",
];

/// The widest integer type (LangRef, "Integer Type").
const MAX_INTEGER_BITS: u32 = 1 << 23;

/// A verified module, with the context that it alone uses.
pub struct Module {
    pub(super) context: LLVMContextRef,
    pub(super) raw: LLVMModuleRef,
}

impl Module {
    /// Parses and verifies bitcode or text. `name` is the input's, for messages.
    pub fn parse(input: &[u8], name: &str) -> Result<Self> {
        crate::byte_order_mark::refuse(input)
            .map_err(|cause| invalid!("{name}:1:1: error: {cause}"))?;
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
                return Err(invalid!("{}", take_message(message)));
            }
            let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
            let is_broken = LLVMVerifyModule(module.raw, action, &mut message) != 0;
            let message = take_message(message);
            if is_broken { Err(invalid!("the IR is not valid: {message}")) } else { Ok(module) }
        }
    }

    /// Leaks the module. For a command that is about to exit, that is far faster than freeing it.
    pub fn abandon(self) {
        // Keeping the pointer in a static stops a leak checker from reporting it.
        static LAST: AtomicPtr<llvm_sys::LLVMContext> = AtomicPtr::new(ptr::null_mut());
        std::hint::black_box(&LAST).store(std::mem::ManuallyDrop::new(self).context, Relaxed);
    }

    /// Returns the target triple, which is empty if there is none.
    pub fn triple(&self) -> String {
        // SAFETY: the module has a C string for it.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)).to_string_lossy().into_owned() }
    }

    /// Returns the functions, with or without bodies, in order.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Function::wrap(LLVMGetFirstFunction(self.raw));
            successors(first, |last| Function::wrap(LLVMGetNextFunction(last.0)))
        }
    }

    /// Returns the global variables in order.
    pub fn globals(&self) -> impl Iterator<Item = Global<'_>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Global::wrap(LLVMGetFirstGlobal(self.raw));
            successors(first, |last| Global::wrap(LLVMGetNextGlobal(last.0)))
        }
    }

    /// Returns the elements of a global array such as `llvm.global_ctors`, or none if it is
    /// missing.
    pub fn list(&self, name: &CStr) -> Vec<Value<'_>> {
        // SAFETY: the getter returns null for a missing global.
        let global = Global::wrap(unsafe { LLVMGetNamedGlobal(self.raw, name.as_ptr()) });
        (0..).map_while(|at| global?.initializer()?.element(at)).collect()
    }

    /// Returns the operands of each node of the named metadata, without any that are `null`.
    pub fn metadata(&self, name: &CStr) -> Vec<Vec<Value<'_>>> {
        self.metadata_with_gaps(name)
            .into_iter()
            .map(|node| node.into_iter().flatten().collect())
            .collect()
    }

    /// Returns the same as [`Self::metadata`], with `None` for each `null`.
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

    /// Returns the integer type of this width.
    pub fn integer_type(&self, bits: u32) -> Type<'_> {
        assert!((1..=MAX_INTEGER_BITS).contains(&bits), "LLVM has integers of that width");
        // SAFETY: the context is alive, and the width is in range.
        Type::known(unsafe { LLVMIntTypeInContext(self.context, bits) })
    }

    /// Returns `half` for 16 bits, `float` for 32, and otherwise `double`.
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

    /// Returns `target("name", numbers...)` for one of OpenCL's objects. An image has `void` before
    /// the numbers, as its sampled type.
    pub fn object_type(&self, name: &CStr, has_void: bool, mut numbers: Vec<u32>) -> Type<'_> {
        assert!(OBJECT_TYPES.contains(&name), "it names one of OpenCL's objects");
        let (first, count) = (numbers.as_mut_ptr(), numbers.len() as u32);
        // SAFETY: the context is alive and copies both lists, and this type takes any parameters.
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

    /// Prints the module as text.
    pub fn text(&self) -> String {
        // SAFETY: the message is ours.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    /// Writes the module as bitcode.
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
