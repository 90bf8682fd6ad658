//! Reads any value: its type, its name and its users, and what it holds if it is a constant or
//! metadata. [`Value::kind`] tells which it is.

use std::ffi::CStr;
use std::iter::successors;
use std::ptr;

use llvm_sys::LLVMLinkage as Linkage;
use llvm_sys::LLVMOpcode::{LLVMAddrSpaceCast, LLVMBitCast};
use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::handles::{Function, Global, Instruction, Type, Value};
use super::strings::{counted, take_message};
use super::types::TypeKind;

/// What a value is.
pub enum ValueKind<'m> {
    /// An argument or an instruction.
    Local,
    Global(Global<'m>),
    Function(Function<'m>),
    /// A constant integer or float of at most 64 bits, by its bits.
    Number(u64),
    /// A null pointer, or a `zeroinitializer`.
    Null,
    /// An `undef` or a `poison`.
    Undefined,
    /// A constant vector, array or struct, whose parts [`Value::element`] returns.
    Aggregate,
    /// A constant expression.
    Expression(Instruction<'m>),
    /// Anything else, such as metadata or a wider number.
    Other,
}

impl<'m> Value<'m> {
    pub fn ty(self) -> Type<'m> {
        // SAFETY: every value has a type.
        Type::known(unsafe { LLVMTypeOf(self.0) })
    }

    /// Returns its name, which is empty if it has none.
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
                LLVMConstantIntValueKind | LLVMConstantFPValueKind => match self.ty().kind() {
                    TypeKind::Int(..=64) => ValueKind::Number(LLVMConstIntGetZExtValue(raw)),
                    TypeKind::Float(bits) => float_bits(bits),
                    _ if self.ty().is_bfloat() => float_bits(16),
                    TypeKind::Vector(..) => ValueKind::Aggregate,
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

    /// Returns the bits of a constant integer or float of at most 64 bits.
    pub fn bits(self) -> Option<u64> {
        if let ValueKind::Number(bits) = self.kind() { Some(bits) } else { None }
    }

    /// Returns a constant integer, extended by its sign to 128 bits. The C API gives such a wide
    /// value only as text, which this parses. It returns `None` for any other value, for one that
    /// does not fit, and for an `i1`, which prints as `true` or `false`.
    pub fn wide_bits(self) -> Option<u128> {
        // SAFETY: the message is ours.
        let text = unsafe {
            let is_integer = LLVMGetValueKind(self.0) == LLVMConstantIntValueKind;
            is_integer.then(|| take_message(LLVMPrintValueToString(self.0)))?
        };
        text.rsplit(' ').next()?.parse().ok().map(i128::cast_unsigned)
    }

    /// Returns a constant integer of at most 64 bits, extended by its sign.
    pub fn signed(self) -> Option<i64> {
        let TypeKind::Int(width @ ..=64) = self.ty().kind() else { return None };
        Some((self.bits()? << (64 - width)) as i64 >> (64 - width))
    }

    /// Whether it is a constant of any type whose bits are all zero.
    pub fn is_zero(self) -> bool {
        // SAFETY: it takes any value.
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// Returns the bytes of a constant string, up to its first zero. Any other value has none.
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

    /// Returns the value that this one was cast from, through up to seven `bitcast`s and
    /// `addrspacecast`s.
    pub fn without_casts(self) -> Self {
        let source = |value: &Self| {
            let cast = value.as_instruction()?;
            matches!(cast.operation(), LLVMAddrSpaceCast | LLVMBitCast).then(|| cast.operand(0))
        };
        // The search is bounded because unreachable code may cast a value to itself.
        successors(Some(self), source).take(8).last().unwrap_or(self)
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        if let ValueKind::Function(function) = self.kind() { Some(function) } else { None }
    }

    /// Returns the bits of a constant if they fit in 32.
    pub fn word(self) -> Option<u32> {
        self.bits()?.try_into().ok()
    }

    /// Returns a part of a constant aggregate. It returns `None` past the last, and for any other
    /// value.
    pub fn element(self, index: u32) -> Option<Self> {
        let is_aggregate = matches!(self.kind(), ValueKind::Aggregate);
        // SAFETY: it is a constant.
        is_aggregate.then(|| Self::wrap(unsafe { LLVMGetAggregateElement(self.0, index) }))?
    }

    /// Returns it as an instruction, if it is one or a constant expression.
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

    /// Returns the instructions and constant expressions that use it, once for each use.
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

    /// Whether it is a function or a variable that has `hidden` visibility.
    pub fn is_hidden(self) -> bool {
        // SAFETY: only a global is asked.
        unsafe {
            !LLVMIsAGlobalValue(self.0).is_null()
                && LLVMGetVisibility(self.0) == llvm_sys::LLVMVisibility::LLVMHiddenVisibility
        }
    }

    /// Whether it is a function or a variable that is neither `hidden`, `internal` nor `private`.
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

    /// Returns the operands of a metadata node, without any that are `null`. Any other value has
    /// none.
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

    /// Returns the text of a metadata string. Any other value has none.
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

    /// Returns the number that this value's context has for a name of attached metadata.
    pub(super) fn metadata_kind(self, name: &CStr) -> u32 {
        let (start, length) = (name.as_ptr(), name.count_bytes() as u32);
        // SAFETY: the name is copied.
        unsafe { LLVMGetMDKindIDInContext(LLVMGetValueContext(self.0), start, length) }
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the message is ours.
        f.write_str(&unsafe { take_message(LLVMPrintValueToString(self.0)) })
    }
}
