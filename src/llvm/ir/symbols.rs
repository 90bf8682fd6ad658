//! Reads global variables, functions, and the blocks of a function.
//!
//! The back ends walk a module through these methods: from a function to its blocks, and from a
//! block to its instructions and successors. Variables and functions are *symbols*, which also have
//! a linkage and may have metadata attached.

use std::ffi::CStr;
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::{LLVMLinkage as Linkage, LLVMUnnamedAddr};

use super::handles::{Block, Function, Global, Instruction, Type, Value};

impl<'m> Global<'m> {
    pub fn value(self) -> Value<'m> {
        Value::known(self.0)
    }

    /// Returns the type of what it holds. The global itself is a pointer.
    pub fn content_type(self) -> Type<'m> {
        // SAFETY: it is a global.
        Type::known(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    /// Returns its initial value, or `None` if it is only declared.
    pub fn initializer(self) -> Option<Value<'m>> {
        // SAFETY: it is a variable.
        Value::wrap(unsafe { LLVMGetInitializer(self.0) })
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: it is a variable.
        unsafe { LLVMIsGlobalConstant(self.0) != 0 }
    }

    /// Whether it lacks `unnamed_addr`, and so may not share its address with another global.
    pub fn has_significant_address(self) -> bool {
        // SAFETY: it is a global.
        unsafe { LLVMGetUnnamedAddress(self.0) != LLVMUnnamedAddr::LLVMGlobalUnnamedAddr }
    }

    /// Returns the operands of the node that is attached under this name.
    pub fn metadata(self, name: &CStr) -> Option<Vec<Value<'m>>> {
        attached_node(self.value(), name)
    }

    /// Whether it is only for tools to read, as the strings of annotations are.
    pub fn is_metadata(self) -> bool {
        // SAFETY: it is a global, whose section is null or a C string.
        let section = unsafe { LLVMGetSection(self.0).as_ref().map(|it| CStr::from_ptr(it)) };
        self.value().name().starts_with(b"llvm.") || section == Some(c"llvm.metadata")
    }

    /// Returns its alignment in bytes, or zero if none is given.
    pub fn alignment(self) -> u32 {
        // SAFETY: it is a global.
        unsafe { LLVMGetAlignment(self.0) }
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: it is a global.
        unsafe { LLVMGetLinkage(self.0) }
    }
}

impl<'m> Function<'m> {
    pub fn value(self) -> Value<'m> {
        Value::known(self.0)
    }

    /// Returns its name, which is empty unless it is UTF-8.
    pub fn name(self) -> &'m str {
        str::from_utf8(self.value().name()).unwrap_or_default()
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: it is a global.
        unsafe { LLVMGetLinkage(self.0) }
    }

    /// Whether it has the calling convention `spir_kernel`.
    pub fn is_kernel(self) -> bool {
        let kernel = llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv as u32;
        // SAFETY: it is a function.
        unsafe { LLVMGetFunctionCallConv(self.0) == kernel }
    }

    /// Whether LLVM knows it as an intrinsic, and so has verified its signature. Any declaration may
    /// have a name that starts with `llvm.`.
    pub fn is_known_intrinsic(self) -> bool {
        // SAFETY: it is a function.
        unsafe { LLVMGetIntrinsicID(self.0) != 0 }
    }

    /// Returns the functions that call it by name and with its own type, once for each call.
    pub fn callers(self) -> impl Iterator<Item = Self> {
        let calls = self.value().users().filter(move |it| it.callee() == Some(self));
        calls.filter_map(Instruction::function)
    }

    pub fn has_body(self) -> bool {
        self.blocks().next().is_some()
    }

    pub fn result_type(self) -> Type<'m> {
        // SAFETY: a function's value type is a function type.
        Type::known(unsafe { LLVMGetReturnType(LLVMGlobalGetValueType(self.0)) })
    }

    pub fn is_variadic(self) -> bool {
        // SAFETY: a function's value type is a function type.
        unsafe { LLVMIsFunctionVarArg(LLVMGlobalGetValueType(self.0)) != 0 }
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: it is a function, and each index is in range.
        unsafe {
            (0..LLVMCountParams(self.0)).map(move |at| Value::known(LLVMGetParam(self.0, at)))
        }
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Block::wrap(LLVMGetFirstBasicBlock(self.0));
            successors(first, |last| Block::wrap(LLVMGetNextBasicBlock(last.0)))
        }
    }

    /// Returns the instructions of all its blocks, in order.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Returns the operands of the node that is attached under this name.
    pub fn metadata(self, name: &CStr) -> Option<Vec<Value<'m>>> {
        attached_node(self.value(), name)
    }
}

impl<'m> Block<'m> {
    pub fn name(self) -> &'m [u8] {
        // SAFETY: a block is a value.
        Value::known(unsafe { LLVMBasicBlockAsValue(self.0) }).name()
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Instruction::wrap(LLVMGetFirstInstruction(self.0));
            successors(first, |last| Instruction::wrap(LLVMGetNextInstruction(last.0)))
        }
    }

    pub fn terminator(self) -> Instruction<'m> {
        // SAFETY: the block is alive.
        Instruction::known(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }

    /// Returns the targets of its terminator. A switch's default comes first, and so does a
    /// branch's true side.
    pub fn successors(self) -> impl Iterator<Item = Self> {
        let raw = self.terminator().0;
        // SAFETY: it is a terminator, and each index is in range.
        unsafe {
            (0..LLVMGetNumSuccessors(raw)).map(move |at| Self::known(LLVMGetSuccessor(raw, at)))
        }
    }
}

/// Returns the operands of the node that is attached under this name. `symbol` must be a
/// function or a global variable.
fn attached_node<'m>(symbol: Value<'m>, name: &CStr) -> Option<Vec<Value<'m>>> {
    let kind = symbol.metadata_kind(name);
    // SAFETY: each index is in range, and the nodes outlive the list of them.
    let node = unsafe {
        let mut count = 0;
        let entries = LLVMGlobalCopyAllMetadata(symbol.0, &mut count);
        let at = (0..count as u32).find(|&at| LLVMValueMetadataEntriesGetKind(entries, at) == kind);
        let node = at.map(|at| LLVMValueMetadataEntriesGetMetadata(entries, at));
        LLVMDisposeValueMetadataEntries(entries);
        LLVMMetadataAsValue(LLVMGetValueContext(symbol.0), node?)
    };
    Some(Value::known(node).node_operands())
}
