//! Guesses what each pointer points at, so that few need casts. A wrong guess costs only a cast.
//!
//! Each pointer has an unknown, and pointers that meet share one. The first thing that is learnt
//! of an unknown stands: definitions are read first, and then uses.

use rustc_hash::FxHashMap;

use super::Flavour;
use crate::llvm::ir::{Function, Instruction, Module, Operation, Shape, Type, Value, ValueKind};

/// How many levels of pointer to pointer are followed.
const MAX_INDIRECTION: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Pointee<'m> {
    /// No pointer. Any pointer inside it is to bytes.
    Plain(Type<'m>),
    /// A pointer in this address space, to what this unknown is.
    Pointer(u32, Unknown),
    /// It is no pointer at all, but stands for a value of this type.
    Object(Type<'m>),
}

/// What a function's name or metadata says of its pointers.
#[derive(Default)]
pub struct Hints<'m> {
    pub is_built_in: bool,
    /// Whether the constants at the end of a call are left undeclared, as it replaces most of them.
    pub defers_constants: bool,
    pub parameters: Vec<Option<Pointee<'m>>>,
    pub result: Option<Pointee<'m>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Unknown(usize);

#[derive(Default)]
pub struct Pointees<'m> {
    /// A function's is that of its result.
    unknowns: FxHashMap<Value<'m>, Unknown>,
    /// A union-find forest, with what is known at each root.
    nodes: Vec<(usize, Option<Pointee<'m>>)>,
    built_ins: FxHashMap<Function<'m>, Hints<'m>>,
}

impl<'m> Pointees<'m> {
    pub fn of(module: &'m Module, flavour: &mut dyn Flavour<'m>) -> Self {
        let mut this = Self::default();
        for global in module.globals() {
            this.holds(global.value(), global.content_type(), global.initializer());
        }
        for function in module.functions() {
            let hints = flavour.hints(function);
            if hints.is_built_in {
                this.built_ins.insert(function, hints);
            } else {
                function
                    .parameters()
                    .zip(hints.parameters)
                    .for_each(|(parameter, hint)| this.learn(parameter, hint));
            }
            for (number, parameter) in function.parameters().enumerate() {
                let attributes = function.parameter_attributes(number);
                if let Some(ty) = attributes.ty("byval").or_else(|| attributes.ty("sret")) {
                    this.holds(parameter, ty, None);
                }
            }
        }
        // An object must be known for one before anything takes it for a pointer.
        let calls = module
            .functions()
            .flat_map(Function::instructions)
            .filter_map(|it| Some((it, it.callee()?)));
        for (call, callee) in calls {
            this.read_objects(call, callee);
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

    pub fn is_built_in(&self, function: Function<'m>) -> bool {
        self.built_ins.contains_key(&function)
    }

    pub fn defers_constants(&self, function: Function<'m>) -> bool {
        self.built_ins.get(&function).is_some_and(|hints| hints.defers_constants)
    }

    /// What the name of a built-in function says that its parameter points at.
    pub fn declared(&self, function: Function<'m>, number: usize) -> Option<Pointee<'m>> {
        *self.built_ins.get(&function)?.parameters.get(number)?
    }

    /// What `pointer` leads to, one level after another, but no further than is followed.
    pub fn chain(&mut self, pointer: Value<'m>) -> Vec<Pointee<'m>> {
        let (mut next, mut chain) = (self.unknowns.get(&pointer).copied(), Vec::new());
        while let Some(unknown) = next.take().filter(|_| chain.len() < MAX_INDIRECTION) {
            let root = self.root(unknown);
            chain.extend(self.nodes[root].1);
            if let Some(Pointee::Pointer(_, inner)) = self.nodes[root].1 {
                next = Some(inner);
            }
        }
        chain
    }

    fn read_definition(&mut self, instruction: Instruction<'m>) {
        let result = instruction.value();
        match instruction.operation() {
            Operation::LLVMAlloca => self.holds(result, instruction.element_type(), None),
            Operation::LLVMGetElementPtr => {
                instruction.indexed_type().into_iter().for_each(|ty| self.holds(result, ty, None))
            }
            _ => {}
        }
    }

    fn read_uses(&mut self, instruction: Instruction<'m>, function: Function<'m>) {
        use Operation::*;
        let (result, operand) = (instruction.value(), |number| instruction.operand(number));
        match instruction.operation() {
            LLVMLoad => self.holds(operand(0), result.ty(), Some(result)),
            LLVMStore => self.holds(operand(1), operand(0).ty(), Some(operand(0))),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.holds(operand(0), operand(1).ty(), None),
            LLVMGetElementPtr => {
                self.holds(operand(0), instruction.element_type(), None);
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

    fn read_objects(&mut self, call: Instruction<'m>, callee: Function<'m>) {
        let Some(hints) = self.built_ins.get(&callee) else { return };
        let hinted = Vec::from_iter(
            call.arguments().zip(hints.parameters.clone()).chain([(call.value(), hints.result)]),
        );
        for (value, hint) in
            hinted.into_iter().filter(|it| matches!(it.1, Some(Pointee::Object(_))))
        {
            self.learn(value, hint);
        }
    }

    fn learn(&mut self, value: Value<'m>, hint: Option<Pointee<'m>>) {
        let is_number =
            matches!((value.ty().shape(), value.kind()), (Shape::Int(_), ValueKind::Local));
        if is_number && matches!(hint, Some(Pointee::Object(_))) && value.as_instruction().is_none()
        {
            let unknown = self.add(hint);
            self.unknowns.insert(value, unknown);
        } else if let Some(unknown) = hint.and_then(|_| self.unknown(value)) {
            let root = self.root(unknown);
            self.nodes[root].1 = self.nodes[root].1.or(hint);
        }
    }

    fn read_call(&mut self, call: Instruction<'m>, callee: Function<'m>) {
        if self.is_built_in(callee) {
            for (number, argument) in call.arguments().enumerate() {
                self.learn(argument, self.declared(callee, number));
            }
            self.learn(call.value(), self.built_ins[&callee].result);
        } else if !callee.name().starts_with("llvm.") {
            call.arguments().zip(callee.parameters()).for_each(|(a, b)| self.join(a, b));
            self.join(call.value(), callee.value());
        }
    }

    /// None for what is no pointer, or is a constant that may have any pointee.
    fn unknown(&mut self, value: Value<'m>) -> Option<Unknown> {
        value.ty().address_space()?;
        if let Some(&known) = self.unknowns.get(&value) {
            return Some(known);
        }
        let kind = value.kind();
        if matches!(kind, ValueKind::Null | ValueKind::Undefined) {
            return None;
        }
        let unknown = self.add(None);
        self.unknowns.insert(value, unknown);
        if let ValueKind::Expression(expression) = kind {
            self.read_definition(expression);
        }
        Some(unknown)
    }

    fn add(&mut self, pointee: Option<Pointee<'m>>) -> Unknown {
        self.nodes.push((self.nodes.len(), pointee));
        Unknown(self.nodes.len() - 1)
    }

    fn root(&mut self, Unknown(mut node): Unknown) -> usize {
        while self.nodes[node].0 != node {
            self.nodes[node].0 = self.nodes[self.nodes[node].0].0;
            node = self.nodes[node].0;
        }
        node
    }

    /// `pointer` is used to reach a `ty`, which may be the value `content`.
    fn holds(&mut self, pointer: Value<'m>, ty: Type<'m>, content: Option<Value<'m>>) {
        let Some(unknown) = self.unknown(pointer) else { return };
        let root = self.root(unknown);
        match ty.address_space() {
            None => _ = self.nodes[root].1.get_or_insert(Pointee::Plain(ty)),
            Some(space) => {
                let inner =
                    content.and_then(|it| self.unknown(it)).unwrap_or_else(|| self.add(None));
                let wanted = self.add(Some(Pointee::Pointer(space, inner)));
                self.unify(unknown, wanted, 0);
            }
        }
    }

    fn join(&mut self, a: Value<'m>, b: Value<'m>) {
        if let Some((a, b)) = self.unknown(a).zip(self.unknown(b)) {
            self.unify(a, b, 0);
        }
    }

    /// False if they cannot be the same.
    fn unify(&mut self, a: Unknown, b: Unknown, depth: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        let agree = match (self.nodes[a].1, self.nodes[b].1) {
            _ if a == b => return true,
            (None, _) => !self.leads_to(b, a),
            (_, None) => !self.leads_to(a, b),
            (Some(Pointee::Pointer(s, a)), Some(Pointee::Pointer(t, b))) => {
                s == t && depth < MAX_INDIRECTION && self.unify(a, b, depth + 1)
            }
            (a, b) => a == b,
        };
        if agree {
            let (a, b) = (self.root(Unknown(a)), self.root(Unknown(b)));
            self.nodes[b].0 = a;
            self.nodes[a].1 = self.nodes[a].1.or(self.nodes[b].1);
        }
        agree
    }

    fn leads_to(&mut self, mut from: usize, to: usize) -> bool {
        for _ in 0..MAX_INDIRECTION {
            let Some(Pointee::Pointer(_, inner)) = self.nodes[from].1 else { break };
            from = self.root(inner);
        }
        from == to
    }
}
