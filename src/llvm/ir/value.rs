//! Values, constants, globals, functions and blocks.

use std::ffi::CStr;
use std::iter::successors;
use std::ptr;

use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Instruction, Linkage, Shape, Type, attribute_kind, counted, handle};

handle! {
    /// Any value, or metadata as a value.
    Value(LLVMValueRef)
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

pub enum ValueKind<'m> {
    /// An argument or an instruction.
    Local,
    Global(Global<'m>),
    Function(Function<'m>),
    /// The bits of an integer or a float.
    Number(u64),
    Null,
    /// Or poison.
    Undefined,
    /// A vector, array or struct, whose parts [`Value::element`] gives.
    Aggregate,
    Expression(Instruction<'m>),
    Other,
}

impl<'m> Value<'m> {
    pub fn ty(self) -> Type<'m> {
        // SAFETY: every value has a type.
        Type::known(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> &'m [u8] {
        // SAFETY: the name lives as long as the value.
        unsafe { counted(|length| LLVMGetValueName2(self.0, length)) }
    }

    pub fn kind(self) -> ValueKind<'m> {
        let raw = self.0;
        // SAFETY: each getter matches the kind, and a number is read only if it fits.
        unsafe {
            let float_bits = |bits| {
                let integer = LLVMIntTypeInContext(LLVMGetValueContext(raw), bits);
                ValueKind::Number(LLVMConstIntGetZExtValue(LLVMConstBitCast(raw, integer)))
            };
            match LLVMGetValueKind(raw) {
                LLVMArgumentValueKind | LLVMInstructionValueKind => ValueKind::Local,
                LLVMGlobalVariableValueKind => ValueKind::Global(Global::known(raw)),
                LLVMFunctionValueKind => ValueKind::Function(Function::known(raw)),
                LLVMConstantIntValueKind | LLVMConstantFPValueKind => match self.ty().shape() {
                    Shape::Int(..=64) => ValueKind::Number(LLVMConstIntGetZExtValue(raw)),
                    Shape::Float(bits) => float_bits(bits),
                    _ if self.ty().is_bfloat() => float_bits(16),
                    Shape::Vector(..) => ValueKind::Aggregate,
                    _ => ValueKind::Other,
                },
                LLVMUndefValueValueKind | LLVMPoisonValueKind => ValueKind::Undefined,
                LLVMConstantArrayValueKind
                | LLVMConstantStructValueKind
                | LLVMConstantVectorValueKind
                | LLVMConstantDataArrayValueKind
                | LLVMConstantDataVectorValueKind => ValueKind::Aggregate,
                LLVMConstantExprValueKind => ValueKind::Expression(Instruction::known(raw)),
                _ if LLVMIsNull(raw) != 0 => ValueKind::Null,
                _ => ValueKind::Other,
            }
        }
    }

    /// Of a constant integer or float.
    pub fn bits(self) -> Option<u64> {
        if let ValueKind::Number(bits) = self.kind() { Some(bits) } else { None }
    }

    /// Of a constant integer of at most 128 bits, extended by its sign. The C API gives them only as text.
    pub fn wide_bits(self) -> Option<u128> {
        // SAFETY: the message is ours.
        let text = unsafe {
            let is_integer = LLVMGetValueKind(self.0) == LLVMConstantIntValueKind;
            is_integer.then(|| super::take_message(LLVMPrintValueToString(self.0)))?
        };
        text.rsplit(' ').next()?.parse().ok().map(i128::cast_unsigned)
    }

    /// Of a constant integer, extended by its sign.
    pub fn signed(self) -> Option<i64> {
        let Shape::Int(width @ ..=64) = self.ty().shape() else { return None };
        Some((self.bits()? << (64 - width)) as i64 >> (64 - width))
    }

    pub fn is_zero(self) -> bool {
        // SAFETY: it takes any value.
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// Of a constant array of bytes, up to its first zero. Anything else has none.
    pub fn c_string(self) -> &'m [u8] {
        // SAFETY: only such an array is asked, and its bytes live as long as the context.
        let bytes = unsafe {
            let is_string = !LLVMIsAConstantDataSequential(self.0).is_null()
                && LLVMIsConstantString(self.0) != 0;
            if is_string { counted(|length| LLVMGetAsString(self.0, length)) } else { &[] }
        };
        bytes.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn as_global(self) -> Option<Global<'m>> {
        if let ValueKind::Global(global) = self.kind() { Some(global) } else { None }
    }

    /// What a pointer was before any casts between address spaces.
    pub fn without_casts(self) -> Self {
        use super::Operation::{LLVMAddrSpaceCast, LLVMBitCast};
        let source = |value: &Self| {
            let cast = value.as_instruction()?;
            matches!(cast.operation(), LLVMAddrSpaceCast | LLVMBitCast).then(|| cast.operand(0))
        };
        // Unreachable code may cast a value to itself.
        successors(Some(self), source).take(8).last().unwrap_or(self)
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        if let ValueKind::Function(function) = self.kind() { Some(function) } else { None }
    }

    pub fn word(self) -> Option<u32> {
        self.bits()?.try_into().ok()
    }

    /// None past the last, or if this is no constant aggregate.
    pub fn element(self, index: u32) -> Option<Self> {
        let is_aggregate = matches!(self.kind(), ValueKind::Aggregate);
        // SAFETY: it is a constant.
        is_aggregate.then(|| Self::wrap(unsafe { LLVMGetAggregateElement(self.0, index) }))?
    }

    /// An instruction or a constant expression.
    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        // SAFETY: both take any value, and give it or null.
        unsafe {
            Instruction::wrap(LLVMIsAInstruction(self.0))
                .or_else(|| Instruction::wrap(LLVMIsAConstantExpr(self.0)))
        }
    }

    pub fn is_used(self) -> bool {
        // SAFETY: the value is alive.
        unsafe { !LLVMGetFirstUse(self.0).is_null() }
    }

    /// The instructions and constant expressions that use it, once for each use.
    pub fn users(self) -> impl Iterator<Item = Instruction<'m>> {
        let alive = |raw: LLVMUseRef| Some(raw).filter(|it| !it.is_null());
        // SAFETY: the list ends in null, and each use has a user.
        unsafe {
            let uses = successors(alive(LLVMGetFirstUse(self.0)), move |&last| {
                alive(LLVMGetNextUse(last))
            });
            uses.filter_map(|it| Self::known(LLVMGetUser(it)).as_instruction())
        }
    }

    /// Whether it is a function or a variable that only modules linked with this one may see.
    pub fn is_hidden(self) -> bool {
        // SAFETY: only a global is asked.
        unsafe {
            !LLVMIsAGlobalValue(self.0).is_null()
                && LLVMGetVisibility(self.0) == llvm_sys::LLVMVisibility::LLVMHiddenVisibility
        }
    }

    /// Whether it is a function or a variable that any other module may see.
    pub fn is_exported(self) -> bool {
        // SAFETY: only a global is asked.
        let linkage =
            unsafe { (!LLVMIsAGlobalValue(self.0).is_null()).then(|| LLVMGetLinkage(self.0)) };
        !(self.is_hidden()
            || matches!(
                linkage,
                None | Some(Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
            ))
    }

    /// Of a metadata node; anything else has none.
    pub fn node_operands(self) -> Vec<Self> {
        self.node_operands_with_gaps().into_iter().flatten().collect()
    }

    pub(super) fn node_operands_with_gaps(self) -> Vec<Option<Self>> {
        // SAFETY: it is a node, and there is room for each operand.
        unsafe {
            if LLVMIsAMDNode(self.0).is_null() {
                return Vec::new();
            }
            let mut all = vec![ptr::null_mut(); LLVMGetMDNodeNumOperands(self.0) as usize];
            LLVMGetMDNodeOperands(self.0, all.as_mut_ptr());
            all.into_iter().map(Self::wrap).collect()
        }
    }

    /// Of a metadata string; anything else has none.
    pub fn string(self) -> &'m [u8] {
        // SAFETY: it takes any value, and the text lives as long as the context.
        unsafe {
            counted(|length| {
                let mut count = 0;
                let first = LLVMGetMDString(self.0, &mut count);
                *length = count as usize;
                first
            })
        }
    }

    /// It must be a function or a variable.
    fn attached_node(self, name: &CStr) -> Option<Vec<Value<'m>>> {
        let kind = self.metadata_kind(name);
        // SAFETY: each index is in range, and the nodes outlive the list of them.
        let node = unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.0, &mut count);
            let at =
                (0..count as u32).find(|&at| LLVMValueMetadataEntriesGetKind(entries, at) == kind);
            let node = at.map(|at| LLVMValueMetadataEntriesGetMetadata(entries, at));
            LLVMDisposeValueMetadataEntries(entries);
            LLVMMetadataAsValue(LLVMGetValueContext(self.0), node?)
        };
        Some(Value::known(node).node_operands())
    }

    pub(super) fn metadata_kind(self, name: &CStr) -> u32 {
        let (start, length) = (name.as_ptr(), name.count_bytes() as u32);
        // SAFETY: the name is copied.
        unsafe { LLVMGetMDKindIDInContext(LLVMGetValueContext(self.0), start, length) }
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the message is ours.
        f.write_str(&unsafe { super::take_message(LLVMPrintValueToString(self.0)) })
    }
}

impl<'m> Global<'m> {
    pub fn value(self) -> Value<'m> {
        Value::known(self.0)
    }

    pub fn content_type(self) -> Type<'m> {
        // SAFETY: it is a global.
        Type::known(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn initializer(self) -> Option<Value<'m>> {
        // SAFETY: it is a variable.
        Value::wrap(unsafe { LLVMGetInitializer(self.0) })
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: it is a variable.
        unsafe { LLVMIsGlobalConstant(self.0) != 0 }
    }

    /// The operands of the node that is attached under this name.
    pub fn metadata(self, name: &CStr) -> Option<Vec<Value<'m>>> {
        self.value().attached_node(name)
    }

    /// Whether it is only for tools to read, as the strings of annotations are.
    pub fn is_metadata(self) -> bool {
        // SAFETY: it is a global, whose section is null or a C string.
        let section = unsafe { LLVMGetSection(self.0).as_ref().map(|it| CStr::from_ptr(it)) };
        self.value().name().starts_with(b"llvm.") || section == Some(c"llvm.metadata")
    }

    /// Zero if none is given.
    pub fn alignment(self) -> u32 {
        // SAFETY: it is a global.
        unsafe { LLVMGetAlignment(self.0) }
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: it is a global.
        unsafe { LLVMGetLinkage(self.0) }
    }
}

/// Those of a function, of its result, or of one of its parameters.
#[derive(Clone, Copy)]
pub struct Attributes<'m>(Function<'m>, u32);

impl<'m> Attributes<'m> {
    fn find(self, name: &str) -> Option<LLVMAttributeRef> {
        // SAFETY: it is a function, and one that is missing is null.
        let found = unsafe { LLVMGetEnumAttributeAtIndex(self.0.0, self.1, attribute_kind(name)) };
        (!found.is_null()).then_some(found)
    }

    pub fn has(self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// For an attribute that has a number.
    pub fn number(self, name: &str) -> Option<u64> {
        // SAFETY: it is alive, and no type or string.
        unsafe {
            let found = self.find(name).filter(|&it| LLVMIsTypeAttribute(it) == 0)?;
            Some(LLVMGetEnumAttributeValue(found))
        }
    }

    /// For an attribute such as `"name"="text"`.
    pub fn text(self, name: &str) -> Option<&'m str> {
        // SAFETY: one that is missing is null, and the text lives as long as the context.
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

    /// For an attribute that has a type.
    pub fn ty(self, name: &str) -> Option<Type<'m>> {
        // SAFETY: it is a type attribute.
        unsafe {
            let found = self.find(name).filter(|&it| LLVMIsTypeAttribute(it) != 0)?;
            Type::wrap(LLVMGetTypeAttributeValue(found))
        }
    }
}

impl<'m> Function<'m> {
    pub fn value(self) -> Value<'m> {
        Value::known(self.0)
    }

    pub fn name(self) -> &'m str {
        str::from_utf8(self.value().name()).unwrap_or_default()
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: it is a global.
        unsafe { LLVMGetLinkage(self.0) }
    }

    pub fn is_kernel(self) -> bool {
        let kernel = llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv as u32;
        // SAFETY: it is a function.
        unsafe { LLVMGetFunctionCallConv(self.0) == kernel }
    }

    /// The functions that call it, once for each call.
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

    pub fn attributes(self) -> Attributes<'m> {
        Attributes(self, llvm_sys::LLVMAttributeFunctionIndex)
    }

    pub fn result_attributes(self) -> Attributes<'m> {
        Attributes(self, llvm_sys::LLVMAttributeReturnIndex)
    }

    pub fn parameter_attributes(self, number: usize) -> Attributes<'m> {
        Attributes(self, number as u32 + 1)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        // SAFETY: the list ends in null.
        unsafe {
            let first = Block::wrap(LLVMGetFirstBasicBlock(self.0));
            successors(first, |last| Block::wrap(LLVMGetNextBasicBlock(last.0)))
        }
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The operands of the node that is attached under this name.
    pub fn metadata(self, name: &CStr) -> Option<Vec<Value<'m>>> {
        self.value().attached_node(name)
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

    /// A switch's default comes first, and a branch's true side.
    pub fn successors(self) -> impl Iterator<Item = Self> {
        let raw = self.terminator().0;
        // SAFETY: it is a terminator, and each index is in range.
        unsafe {
            (0..LLVMGetNumSuccessors(raw)).map(move |at| Self::known(LLVMGetSuccessor(raw, at)))
        }
    }
}
