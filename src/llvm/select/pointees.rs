//! Guesses what each pointer points at, because LLVM's pointers do not say and SPIR-V's must.
//!
//! This is type inference by unification. Each pointer has an *unknown* for its pointee, and
//! pointers that flow into one another share one. The first thing that is learnt about an unknown
//! stands, and a later conflict is ignored: the selector casts there, so a wrong guess costs only
//! an `OpBitcast`. Definitions are read before uses, as they are the better evidence.
//!
//! ```text
//! define void @f(ptr %p) {
//!   %q = load ptr, ptr %p             %p points at a pointer to whatever %q points at
//!   store float 0.0, ptr %q           %q points at a float, so %p is a float**
//!   store i32 0, ptr %q               a conflict, so this store casts %q
//! ```

use ena::unify::{NoError, UnifyValue};
use rustc_hash::FxHashMap;

use super::flavour::{Flavour, Hints, Pointee};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Module, Operation, Type, TypeKind, Value, ValueKind};
use crate::spirv::union_find::{Key, UnionFind};

/// How many levels of pointer to pointer are followed.
const MAX_INDIRECTION: usize = 8;

/// What has been learnt about a pointee.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guess<'m> {
    /// It is a value other than a pointer, or an object such as an image, so it has no pointee.
    Leaf(Pointee<'m>),
    /// It is a pointer in this address space, whose own pointee is this unknown.
    Pointer(u32, Unknown<'m>),
}

impl UnifyValue for Guess<'_> {
    type Error = NoError;

    /// Keeps the first guess.
    fn unify_values(first: &Self, _: &Self) -> Result<Self, NoError> {
        Ok(*first)
    }
}

/// A type variable that stands for a pointee.
pub type Unknown<'m> = Key<Option<Guess<'m>>>;

/// The guesses for all of a module's pointers.
#[derive(Default)]
pub struct Pointees<'m> {
    /// The unknown of each pointer. A function's is that of its result.
    unknowns: FxHashMap<Value<'m>, Unknown<'m>>,
    guesses: UnionFind<Option<Guess<'m>>>,
    built_ins: FxHashMap<Function<'m>, Hints<'m>>,
}

impl<'m> Pointees<'m> {
    /// Reads the whole module, starting with what the flavour knows about each function.
    pub fn of(module: &'m Module, flavour: &mut dyn Flavour<'m>) -> Self {
        let mut this = Self::default();
        for global in module.globals() {
            this.points_at(global.value(), global.content_type(), global.initializer());
        }
        for function in module.functions() {
            this.read_signature(function, flavour.hints(function));
        }
        // An object must be recognised before any other use takes it for a real pointer.
        for call in module.functions().flat_map(Function::instructions) {
            this.read_objects(call);
        }
        for function in module.functions() {
            function.instructions().for_each(|instruction| this.read_definition(instruction));
            for block in function.blocks() {
                // Of phis that feed one another, the last decides, as in Khronos's translator.
                let is_phi = |it: &Instruction| it.operation() == Operation::LLVMPHI;
                let phis = Vec::from_iter(block.instructions().take_while(is_phi));
                let rest = block.instructions().skip(phis.len());
                phis.into_iter().rev().chain(rest).for_each(|it| this.read_uses(it, function));
            }
        }
        this
    }

    /// Returns the flavour's hints for a built-in function, and `None` for any other.
    pub fn built_in(&self, function: Function<'m>) -> Option<&Hints<'m>> {
        self.built_ins.get(&function)
    }

    /// Returns what a built-in function's name says that one of its parameters points at.
    pub fn declared(&self, function: Function<'m>, number: usize) -> Option<Pointee<'m>> {
        *self.built_ins.get(&function)?.parameters.get(number)?
    }

    /// Returns the guess for a pointer's pointee, then for that one's pointee, and so on. The list
    /// ends without a leaf if nothing is known there.
    pub fn chain(&mut self, pointer: Value<'m>) -> Vec<Guess<'m>> {
        let (mut next, mut chain) = (self.unknowns.get(&pointer).copied(), Vec::new());
        while let Some(unknown) = next.take().filter(|_| chain.len() < MAX_INDIRECTION) {
            let guess = self.guesses.probe_value(unknown);
            chain.extend(guess);
            if let Some(Guess::Pointer(_, inner)) = guess {
                next = Some(inner);
            }
        }
        chain
    }

    fn read_signature(&mut self, function: Function<'m>, hints: Hints<'m>) {
        if hints.is_built_in {
            self.built_ins.insert(function, hints);
        } else {
            for (parameter, hint) in function.parameters().zip(hints.parameters) {
                self.learn(parameter, hint);
            }
        }
        for (number, parameter) in function.parameters().enumerate() {
            let attributes = function.parameter_attributes(number);
            if let Some(ty) = attributes.ty("byval").or_else(|| attributes.ty("sret")) {
                self.points_at(parameter, ty, None);
            }
        }
    }

    /// Learns which arguments and results of a call to a built-in function are objects.
    fn read_objects(&mut self, call: Instruction<'m>) {
        let Some(hints) = call.callee().and_then(|callee| self.built_in(callee)) else { return };
        let arguments = call.arguments().zip(hints.parameters.clone());
        for (value, hint) in arguments.chain([(call.value(), hints.result)]) {
            if matches!(hint, Some(Pointee::Object(_))) {
                self.learn(value, hint);
            }
        }
    }

    /// Learns from an instruction that says what its own result points at.
    fn read_definition(&mut self, instruction: Instruction<'m>) {
        let result = instruction.value();
        match instruction.operation() {
            Operation::LLVMAlloca => self.points_at(result, instruction.element_type(), None),
            Operation::LLVMGetElementPtr => instruction
                .indexed_type()
                .into_iter()
                .for_each(|ty| self.points_at(result, ty, None)),
            _ => {}
        }
    }

    /// Learns from how an instruction uses its pointers.
    fn read_uses(&mut self, instruction: Instruction<'m>, function: Function<'m>) {
        use Operation::*;
        let (result, operand) = (instruction.value(), |number| instruction.operand(number));
        match instruction.operation() {
            LLVMLoad => self.points_at(operand(0), result.ty(), Some(result)),
            LLVMStore => self.points_at(operand(1), operand(0).ty(), Some(operand(0))),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.points_at(operand(0), operand(1).ty(), None),
            LLVMGetElementPtr => {
                self.points_at(operand(0), instruction.element_type(), None);
                // With a single index, the result points at the same type as the base.
                if instruction.operands().len() == 2 {
                    self.join(operand(0), result);
                }
            }
            LLVMAddrSpaceCast | LLVMFreeze | LLVMPHI | LLVMSelect => {
                instruction.operands().for_each(|operand| self.join(result, operand))
            }
            LLVMICmp => self.join(operand(0), operand(1)),
            LLVMRet => instruction.operands().for_each(|value| self.join(value, function.value())),
            LLVMCall => {
                instruction.callee().into_iter().for_each(|it| self.read_call(instruction, it))
            }
            _ => {}
        }
    }

    fn read_call(&mut self, call: Instruction<'m>, callee: Function<'m>) {
        if self.built_ins.contains_key(&callee) {
            for (number, argument) in call.arguments().enumerate() {
                self.learn(argument, self.declared(callee, number));
            }
            self.learn(call.value(), self.built_ins[&callee].result);
        } else if !callee.name().starts_with("llvm.") {
            call.arguments().zip(callee.parameters()).for_each(|(a, b)| self.join(a, b));
            self.join(call.value(), callee.value());
        }
    }

    /// Takes a flavour's hint about a value, unless something is known already.
    fn learn(&mut self, value: Value<'m>, hint: Option<Pointee<'m>>) {
        let Some(hint) = hint else { return };
        let is_integer_parameter =
            matches!((value.ty().kind(), value.kind()), (TypeKind::Int(_), ValueKind::Local))
                && value.as_instruction().is_none();
        // Older IR passes a sampler as an integer.
        if is_integer_parameter && matches!(hint, Pointee::Object(_)) {
            self.unknowns.insert(value, self.guesses.new_key(Some(Guess::Leaf(hint))));
        } else if let Some(unknown) = self.unknown(value) {
            self.guesses.union_value(unknown, Some(Guess::Leaf(hint)));
        }
    }

    /// Returns a pointer's unknown, which is new at its first use. A null or undefined pointer has
    /// none, as it may have another pointee at each use.
    fn unknown(&mut self, value: Value<'m>) -> Option<Unknown<'m>> {
        value.ty().address_space()?;
        if let Some(&known) = self.unknowns.get(&value) {
            return Some(known);
        }
        let kind = value.kind();
        if matches!(kind, ValueKind::Null | ValueKind::Undefined) {
            return None;
        }
        let unknown = self.guesses.new_key(None);
        self.unknowns.insert(value, unknown);
        if let ValueKind::Expression(expression) = kind {
            self.read_definition(expression);
        }
        Some(unknown)
    }

    /// Learns that `pointer` points at a `ty`. `content` is the value that is there, if known.
    fn points_at(&mut self, pointer: Value<'m>, ty: Type<'m>, content: Option<Value<'m>>) {
        let Some(unknown) = self.unknown(pointer) else { return };
        let Some(space) = ty.address_space() else {
            return self.guesses.union_value(unknown, Some(Guess::Leaf(Pointee::Plain(ty))));
        };
        let inner = content.and_then(|it| self.unknown(it));
        let inner = inner.unwrap_or_else(|| self.guesses.new_key(None));
        let wanted = self.guesses.new_key(Some(Guess::Pointer(space, inner)));
        self.unify(unknown, wanted, 0);
    }

    /// Learns that two pointers have the same pointee.
    fn join(&mut self, a: Value<'m>, b: Value<'m>) {
        if let Some((a, b)) = self.unknown(a).zip(self.unknown(b)) {
            self.unify(a, b, 0);
        }
    }

    /// Merges two unknowns and returns true, unless their guesses conflict.
    fn unify(&mut self, a: Unknown<'m>, b: Unknown<'m>, depth: usize) -> bool {
        let agree = match (self.guesses.probe_value(a), self.guesses.probe_value(b)) {
            _ if self.guesses.unioned(a, b) => return true,
            (None, _) => !self.leads_to(b, a),
            (_, None) => !self.leads_to(a, b),
            (Some(Guess::Pointer(a_space, a)), Some(Guess::Pointer(b_space, b))) => {
                a_space == b_space && depth < MAX_INDIRECTION && self.unify(a, b, depth + 1)
            }
            (a, b) => a == b,
        };
        if agree {
            self.guesses.union(a, b);
        }
        agree
    }

    /// Whether following pointers from one unknown ends at the other. This is the occurs check:
    /// merging the two would make a type that points at itself.
    fn leads_to(&mut self, mut from: Unknown<'m>, to: Unknown<'m>) -> bool {
        for _ in 0..MAX_INDIRECTION {
            let Some(Guess::Pointer(_, inner)) = self.guesses.probe_value(from) else { break };
            from = inner;
        }
        self.guesses.unioned(from, to)
    }
}
