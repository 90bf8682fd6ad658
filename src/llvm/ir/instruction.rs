//! Instructions, and constant expressions, which read the same.

use std::ffi::CStr;
use std::fmt::{self, Display, Formatter};

pub use llvm_sys::LLVMAtomicOrdering as Ordering;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::Operation::*;
use super::{Block, Function, IntPredicate, Operation, RealPredicate, Type, Update, Value};
use super::{ValueKind, attribute_kind, handle};

handle! {
    /// An instruction or a constant expression.
    Instruction(LLVMValueRef)
}

impl<'m> Instruction<'m> {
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

    /// Gives the handle for a getter that takes only these.
    fn of(self, operations: &[Operation]) -> LLVMValueRef {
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

    pub fn operand(self, number: usize) -> Value<'m> {
        self.operands().nth(number).expect("verified IR has its operands")
    }

    /// A call's operands, but for the callee.
    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: it is a call.
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.of(&[LLVMCall])) } as usize)
    }

    /// None unless it calls a function directly.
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

    /// None unless that is as the type that the function has.
    pub fn callee(self) -> Option<Function<'m>> {
        // SAFETY: it is a call, and that is a function.
        self.called_function().filter(|callee| unsafe {
            LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(callee.0)
        })
    }

    /// None for a constant expression.
    pub fn function(self) -> Option<Function<'m>> {
        // SAFETY: an instruction is in a block, and that in a function.
        unsafe {
            let instruction = Self::wrap(LLVMIsAInstruction(self.0))?;
            Function::wrap(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction.0)))
        }
    }

    /// The block that defines the token of a call's `convergencectrl` bundle.
    pub fn token_block(self) -> Option<Block<'m>> {
        let token = self.operands().find(|it| it.ty().is_token())?.as_instruction()?;
        // SAFETY: no constant expression is a token, so it is an instruction.
        Block::wrap(unsafe { LLVMGetInstructionParent(token.0) })
    }

    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let raw = self.of(&[LLVMPHI]);
        // SAFETY: it is a phi, and each index is in range.
        unsafe {
            (0..LLVMCountIncoming(raw)).map(move |at| {
                let value = Value::known(LLVMGetIncomingValue(raw, at));
                (value, Block::known(LLVMGetIncomingBlock(raw, at)))
            })
        }
    }

    /// A switch's numbers, one for each successor after the default.
    pub fn cases(self) -> impl Iterator<Item = Value<'m>> {
        let raw = self.of(&[LLVMSwitch]);
        // SAFETY: it is a switch, and each index is in range.
        unsafe {
            (1..LLVMGetNumSuccessors(raw))
                .map(move |at| Value::known(LLVMGetSwitchCaseValue(raw, at)))
        }
    }

    /// What an `alloca` allocates, or a `getelementptr` steps over.
    pub fn element_type(self) -> Type<'m> {
        // SAFETY: each getter matches the kind.
        Type::known(unsafe {
            match self.operation() {
                LLVMAlloca => LLVMGetAllocatedType(self.0),
                _ => LLVMGetGEPSourceElementType(self.of(&[LLVMGetElementPtr])),
            }
        })
    }

    /// What a `getelementptr` points at.
    pub fn indexed_type(self) -> Option<Type<'m>> {
        let step = |whole: Type<'m>, index: Value| whole.part(index.word().unwrap_or(0));
        self.operands().skip(2).try_fold(self.element_type(), step)
    }

    pub fn is_in_bounds(self) -> bool {
        // SAFETY: it is a `getelementptr`.
        unsafe { LLVMIsInBounds(self.of(&[LLVMGetElementPtr])) != 0 }
    }

    pub fn alignment(self) -> u32 {
        // SAFETY: these have one.
        unsafe { LLVMGetAlignment(self.of(&[LLVMAlloca, LLVMLoad, LLVMStore])) }
    }

    /// What a call says of the alignment of one of its arguments.
    pub fn argument_alignment(self, number: u32) -> Option<u32> {
        self.call_attribute(number + 1, "align")?.try_into().ok()
    }

    /// How many bytes a call says that its result points at.
    pub fn dereferenceable_bytes(self) -> Option<u64> {
        self.call_attribute(llvm_sys::LLVMAttributeReturnIndex, "dereferenceable")
    }

    /// `name` must be that of an attribute with a number.
    fn call_attribute(self, index: u32, name: &str) -> Option<u64> {
        // SAFETY: it is a call, and one that is missing is null.
        unsafe {
            let found =
                LLVMGetCallSiteEnumAttribute(self.of(&[LLVMCall]), index, attribute_kind(name));
            (!found.is_null()).then(|| LLVMGetEnumAttributeValue(found))
        }
    }

    pub fn is_volatile(self) -> bool {
        // SAFETY: these may be.
        unsafe { LLVMGetVolatile(self.of(&[LLVMLoad, LLVMStore])) != 0 }
    }

    pub fn metadata(self, name: &CStr) -> Option<Value<'m>> {
        // SAFETY: only an instruction is asked.
        unsafe {
            let has_any = !LLVMIsAInstruction(self.0).is_null() && LLVMHasMetadata(self.0) != 0;
            Value::wrap(has_any.then(|| LLVMGetMetadata(self.0, self.value().metadata_kind(name)))?)
        }
    }

    pub fn ordering(self) -> Ordering {
        // SAFETY: each getter matches the kind.
        unsafe {
            match self.operation() {
                LLVMAtomicCmpXchg => LLVMGetCmpXchgSuccessOrdering(self.0),
                _ => LLVMGetOrdering(self.of(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMFence])),
            }
        }
    }

    pub fn failure_ordering(self) -> Ordering {
        // SAFETY: it is a `cmpxchg`.
        unsafe { LLVMGetCmpXchgFailureOrdering(self.of(&[LLVMAtomicCmpXchg])) }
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

    pub fn update(self) -> Update {
        // SAFETY: it is an `atomicrmw`.
        unsafe { LLVMGetAtomicRMWBinOp(self.of(&[LLVMAtomicRMW])) }
    }

    pub fn int_predicate(self) -> IntPredicate {
        // SAFETY: it is an `icmp`.
        unsafe { LLVMGetICmpPredicate(self.of(&[LLVMICmp])) }
    }

    pub fn real_predicate(self) -> RealPredicate {
        // SAFETY: it is an `fcmp`.
        unsafe { LLVMGetFCmpPredicate(self.of(&[LLVMFCmp])) }
    }

    pub fn indices(self) -> &'m [u32] {
        let raw = self.of(&[LLVMExtractValue, LLVMInsertValue]);
        // SAFETY: these have at least one, which live as long as they do.
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize) }
    }

    /// A `shufflevector`'s lanes, with all ones for a poison one.
    pub fn mask(self) -> Vec<u32> {
        let raw = self.of(&[LLVMShuffleVector]);
        // SAFETY: only an instruction is asked, and each index is in range.
        unsafe {
            let count =
                if LLVMIsAInstruction(raw).is_null() { 0 } else { LLVMGetNumMaskElements(raw) };
            (0..count).map(|at| LLVMGetMaskValue(raw, at) as u32).collect()
        }
    }

    /// Whether it promises no signed wrap, and no unsigned wrap.
    pub fn no_wraps(self) -> [bool; 2] {
        let may_wrap = matches!(self.operation(), LLVMAdd | LLVMSub | LLVMMul | LLVMShl);
        // SAFETY: only such an instruction is asked.
        unsafe {
            let has_flags = may_wrap && !LLVMIsAInstruction(self.0).is_null();
            [LLVMGetNSW, LLVMGetNUW].map(|get| has_flags && get(self.0) != 0)
        }
    }

    /// As `LLVMFastMathFlags` numbers them.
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
