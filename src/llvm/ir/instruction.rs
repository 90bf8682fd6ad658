//! Reads instructions, and constant expressions, which have the same opcodes and operands.
//!
//! A method that makes sense for only some opcodes, such as [`Instruction::alignment`], panics for the
//! others, where LLVM's getter would read the wrong memory.

use std::ffi::CStr;
use std::fmt::{self, Display, Formatter};

use llvm_sys::LLVMOpcode::{self as Operation, *};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as Update, LLVMIntPredicate as IntPredicate,
    LLVMRealPredicate as RealPredicate,
};

use super::handles::{Block, Function, Instruction, Type, Value};
use super::strings::attribute_kind;
use super::value::ValueKind;

impl<'m> Instruction<'m> {
    /// Returns its result, which has the type `void` if there is none.
    pub fn value(self) -> Value<'m> {
        Value::known(self.0)
    }

    pub fn operation(self) -> Operation {
        // SAFETY: each getter matches the kind.
        unsafe {
            match LLVMIsAConstantExpr(self.0).is_null() {
                true => LLVMGetInstructionOpcode(self.0),
                false => LLVMGetConstOpcode(self.0),
            }
        }
    }

    /// Returns the raw pointer for a getter that takes only these opcodes, and panics for any
    /// other.
    fn raw_if(self, operations: &[Operation]) -> LLVMValueRef {
        assert!(operations.contains(&self.operation()), "the instruction has that part");
        self.0
    }

    pub fn operands(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        // SAFETY: it is a user, and each index is in range.
        unsafe {
            (0..LLVMGetNumOperands(self.0) as u32)
                .map(move |at| Value::known(LLVMGetOperand(self.0, at)))
        }
    }

    /// Returns an operand, which must exist. A call's callee is its last.
    pub fn operand(self, number: usize) -> Value<'m> {
        self.operands().nth(number).expect("verified IR has its operands")
    }

    /// Returns a call's arguments, without its callee or bundles.
    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: it is a call.
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.raw_if(&[LLVMCall])) } as usize)
    }

    /// Returns the function that it calls by name, if it is such a call.
    pub fn called_function(self) -> Option<Function<'m>> {
        // SAFETY: it is a call.
        let called =
            (self.operation() == LLVMCall).then(|| unsafe { LLVMGetCalledValue(self.0) })?;
        if let ValueKind::Function(callee) = Value::known(called).kind() {
            Some(callee)
        } else {
            None
        }
    }

    /// Returns the function that it calls by name, but only if the call has that function's own
    /// type.
    pub fn callee(self) -> Option<Function<'m>> {
        // SAFETY: it is a call, and that is a function.
        self.called_function().filter(|callee| unsafe {
            LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(callee.0)
        })
    }

    /// Returns the function that it is in, or `None` for a constant expression.
    pub fn function(self) -> Option<Function<'m>> {
        // SAFETY: an instruction is in a block, and that in a function.
        unsafe {
            let instruction = Self::wrap(LLVMIsAInstruction(self.0))?;
            Function::wrap(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction.0)))
        }
    }

    /// Returns the block that defines the token of a call's `convergencectrl` bundle.
    pub fn token_block(self) -> Option<Block<'m>> {
        let token = self.operands().find(|it| it.ty().is_token())?.as_instruction()?;
        // SAFETY: no constant expression is a token, so it is an instruction.
        Block::wrap(unsafe { LLVMGetInstructionParent(token.0) })
    }

    /// Returns each value of a phi, with its predecessor.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let raw = self.raw_if(&[LLVMPHI]);
        // SAFETY: it is a phi, and each index is in range.
        unsafe {
            (0..LLVMCountIncoming(raw)).map(move |at| {
                let value = Value::known(LLVMGetIncomingValue(raw, at));
                (value, Block::known(LLVMGetIncomingBlock(raw, at)))
            })
        }
    }

    /// Returns a switch's case values, one for each successor after the default.
    pub fn cases(self) -> impl Iterator<Item = Value<'m>> {
        let raw = self.raw_if(&[LLVMSwitch]);
        // SAFETY: it is a switch, and each index is in range.
        unsafe {
            (1..LLVMGetNumSuccessors(raw))
                .map(move |at| Value::known(LLVMGetSwitchCaseValue(raw, at)))
        }
    }

    /// Returns the type that an `alloca` allocates, or that a `getelementptr` steps over.
    pub fn element_type(self) -> Type<'m> {
        // SAFETY: each getter matches the kind.
        Type::known(unsafe {
            match self.operation() {
                LLVMAlloca => LLVMGetAllocatedType(self.0),
                _ => LLVMGetGEPSourceElementType(self.raw_if(&[LLVMGetElementPtr])),
            }
        })
    }

    /// Returns the type that the result of a `getelementptr` points at.
    pub fn indexed_type(self) -> Option<Type<'m>> {
        let step = |whole: Type<'m>, index: Value| whole.part(index.word().unwrap_or(0));
        self.operands().skip(2).try_fold(self.element_type(), step)
    }

    pub fn is_in_bounds(self) -> bool {
        // SAFETY: it is a `getelementptr`.
        unsafe { LLVMIsInBounds(self.raw_if(&[LLVMGetElementPtr])) != 0 }
    }

    /// Returns the alignment in bytes of an `alloca`, a load or a store.
    pub fn alignment(self) -> u32 {
        // SAFETY: these opcodes have an alignment.
        unsafe { LLVMGetAlignment(self.raw_if(&[LLVMAlloca, LLVMLoad, LLVMStore])) }
    }

    /// Returns the `align` that a call gives to one of its arguments.
    pub fn argument_alignment(self, number: u32) -> Option<u32> {
        self.call_attribute(number + 1, "align")?.try_into().ok()
    }

    /// Returns how many bytes a call says that its result points at.
    pub fn dereferenceable_bytes(self) -> Option<u64> {
        self.call_attribute(llvm_sys::LLVMAttributeReturnIndex, "dereferenceable")
    }

    /// Returns the number of one of a call's attributes. `name` must be that of an attribute that
    /// has a number.
    fn call_attribute(self, index: u32, name: &str) -> Option<u64> {
        // SAFETY: it is a call, and the getter returns null for a missing attribute.
        unsafe {
            let found =
                LLVMGetCallSiteEnumAttribute(self.raw_if(&[LLVMCall]), index, attribute_kind(name));
            (!found.is_null()).then(|| LLVMGetEnumAttributeValue(found))
        }
    }

    pub fn is_volatile(self) -> bool {
        // SAFETY: these opcodes have a volatile flag.
        unsafe { LLVMGetVolatile(self.raw_if(&[LLVMLoad, LLVMStore])) != 0 }
    }

    /// Returns the node that is attached under this name.
    pub fn metadata(self, name: &CStr) -> Option<Value<'m>> {
        // SAFETY: only an instruction is asked.
        unsafe {
            let has_any = !LLVMIsAInstruction(self.0).is_null() && LLVMHasMetadata(self.0) != 0;
            Value::wrap(has_any.then(|| LLVMGetMetadata(self.0, self.value().metadata_kind(name)))?)
        }
    }

    /// Returns the ordering of a memory access or a fence. For a `cmpxchg`, it is that on success.
    pub fn ordering(self) -> Ordering {
        // SAFETY: each getter matches the kind.
        unsafe {
            match self.operation() {
                LLVMAtomicCmpXchg => LLVMGetCmpXchgSuccessOrdering(self.0),
                _ => LLVMGetOrdering(self.raw_if(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMFence])),
            }
        }
    }

    /// Returns the ordering of a `cmpxchg` that fails.
    pub fn failure_ordering(self) -> Ordering {
        // SAFETY: it is a `cmpxchg`.
        unsafe { LLVMGetCmpXchgFailureOrdering(self.raw_if(&[LLVMAtomicCmpXchg])) }
    }

    /// Whether it is atomic, with the `syncscope` of this name.
    pub fn has_scope(self, name: &str) -> bool {
        // SAFETY: only an atomic instruction is asked for its scope.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            !LLVMIsAInstruction(self.0).is_null()
                && LLVMIsAtomic(self.0) != 0
                && LLVMGetAtomicSyncScopeID(self.0)
                    == LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len())
        }
    }

    /// Returns the operation of an `atomicrmw`.
    pub fn update(self) -> Update {
        // SAFETY: it is an `atomicrmw`.
        unsafe { LLVMGetAtomicRMWBinOp(self.raw_if(&[LLVMAtomicRMW])) }
    }

    pub fn int_predicate(self) -> IntPredicate {
        // SAFETY: it is an `icmp`.
        unsafe { LLVMGetICmpPredicate(self.raw_if(&[LLVMICmp])) }
    }

    pub fn real_predicate(self) -> RealPredicate {
        // SAFETY: it is an `fcmp`.
        unsafe { LLVMGetFCmpPredicate(self.raw_if(&[LLVMFCmp])) }
    }

    /// Returns the path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        let raw = self.raw_if(&[LLVMExtractValue, LLVMInsertValue]);
        // SAFETY: these opcodes have at least one index, in a list that the instruction owns.
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize) }
    }

    /// Returns the lanes that a `shufflevector` picks, with `u32::MAX` for a poison lane. The list
    /// is empty for a constant expression.
    pub fn mask(self) -> Vec<u32> {
        let raw = self.raw_if(&[LLVMShuffleVector]);
        // SAFETY: only an instruction is asked, and each index is in range.
        unsafe {
            let count =
                if LLVMIsAInstruction(raw).is_null() { 0 } else { LLVMGetNumMaskElements(raw) };
            (0..count).map(|at| LLVMGetMaskValue(raw, at) as u32).collect()
        }
    }

    /// Returns whether it has the flag `nsw`, and whether it has `nuw`.
    pub fn no_wraps(self) -> [bool; 2] {
        let may_wrap = matches!(self.operation(), LLVMAdd | LLVMSub | LLVMMul | LLVMShl);
        // SAFETY: only such an instruction is asked.
        unsafe {
            let has_flags = may_wrap && !LLVMIsAInstruction(self.0).is_null();
            [LLVMGetNSW, LLVMGetNUW].map(|get| has_flags && get(self.0) != 0)
        }
    }

    /// Returns its fast-math flags, as the bits of `LLVMFastMathFlags`.
    pub fn fast_math_flags(self) -> u32 {
        // SAFETY: only an instruction that may have them is asked.
        unsafe {
            match !LLVMIsAInstruction(self.0).is_null() && LLVMCanValueUseFastMathFlags(self.0) != 0
            {
                true => LLVMGetFastMathFlags(self.0),
                false => 0,
            }
        }
    }
}

impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.value().fmt(f)
    }
}
