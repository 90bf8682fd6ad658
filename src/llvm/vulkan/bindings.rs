//! Reads from the whole module where each resource is bound, and which variables hold its handle.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pointers::{intrinsic_name, is_pointer_cast};
use super::types::{holds, holds_reference, is_resource};
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction, Module, Operation, Type, Value, ValueKind};

/// How many variables a handle may pass through.
const MAX_HOPS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Given(u32),
    /// It takes the first that is free, in this order.
    Implicit(u32),
}

/// What a call that makes a handle says.
#[derive(Clone, Copy, PartialEq)]
pub struct Handle<'m> {
    pub ty: Type<'m>,
    pub set: u32,
    pub number: Number,
    /// Of its array. None if that has no fixed length.
    pub length: Option<u32>,
    pub index: Value<'m>,
    pub is_non_uniform: bool,
    pub name: &'m [u8],
    pub is_counter: bool,
}

/// A global variable, and a byte in it.
pub type Slot<'m> = (Global<'m>, u64);

pub struct Bindings<'m> {
    module: &'m Module,
    /// The handles that are stored in each slot.
    stored: FxHashMap<Slot<'m>, Vec<Value<'m>>>,
    /// What each slot has been found to hold.
    traced: RefCell<FxHashMap<Slot<'m>, Handle<'m>>>,
    /// The binding for each set and order.
    implicit: FxHashMap<(u32, u32), u32>,
    /// Each constant's buffer, and which of that buffer's members it is.
    pub members: FxHashMap<Global<'m>, (Global<'m>, usize)>,
    /// The mark can reach an index through memory and calls, so with one, no index is trusted.
    has_non_uniform: bool,
}

fn makes_handle(call: Instruction) -> bool {
    intrinsic_name(call).is_some_and(|name| name.contains("handlefrom"))
}

impl<'m> Bindings<'m> {
    pub fn of(module: &'m Module) -> Self {
        let declared = module.functions().filter(|function| !function.has_body());
        let calls = Vec::from_iter(
            declared
                .filter(|it| it.name().contains(".spv.resource."))
                .flat_map(|it| it.value().users()),
        );
        let mut this = Self {
            module,
            stored: FxHashMap::default(),
            traced: RefCell::default(),
            implicit: FxHashMap::default(),
            members: FxHashMap::default(),
            has_non_uniform: calls
                .iter()
                .any(|&it| intrinsic_name(it) == Some("resource.nonuniformindex")),
        };
        this.find_stores();
        for node in module.metadata_with_gaps(c"hlsl.cbs") {
            let mut globals = node.into_iter().map(|it| it?.as_global());
            if let Some(Some(buffer)) = globals.next() {
                this.members
                    .extend(globals.enumerate().filter_map(|(at, it)| Some((it?, (buffer, at)))));
            }
        }
        let handles = calls
            .into_iter()
            .filter(|&it| makes_handle(it))
            .filter_map(|it| this.handle(it.value()).ok());
        this.assign(handles.collect());
        this
    }

    fn find_stores(&mut self) {
        let holders = self.module.globals().filter(|it| holds_reference(it.content_type()));
        let mut pointers = Vec::from_iter(holders.map(Global::value));
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                let (operation, first) = (user.operation(), user.operand(0));
                if operation == Operation::LLVMGetElementPtr || is_pointer_cast(user) {
                    pointers.push(user.value());
                } else if operation == Operation::LLVMStore
                    && is_resource(first.ty())
                    && let (ValueKind::Local, Some(slot)) = (first.kind(), self.slot(pointer))
                {
                    self.stored.entry(slot).or_default().push(first);
                }
            }
        }
    }

    fn assign(&mut self, handles: Vec<Handle>) {
        let (mut taken, mut waiting) = (FxHashSet::default(), Vec::new());
        for handle in handles {
            match handle.number {
                Number::Given(number) => _ = taken.insert((handle.set, number)),
                Number::Implicit(order) => waiting.push((handle.set, order)),
            }
        }
        waiting.sort_unstable();
        waiting.dedup();
        for in_set in waiting.chunk_by(|a, b| a.0 == b.0) {
            let free = (0..).filter(|&number| !taken.contains(&(in_set[0].0, number)));
            self.implicit.extend(in_set.iter().copied().zip(free));
        }
    }

    pub fn number(&self, handle: &Handle) -> u32 {
        match handle.number {
            Number::Given(number) => number,
            Number::Implicit(order) => self.implicit[&(handle.set, order)],
        }
    }

    pub fn slot(&self, mut pointer: Value<'m>) -> Option<Slot<'m>> {
        let mut offset = 0_u64;
        for _ in 0..MAX_HOPS {
            let Some(step) = pointer.as_instruction() else { break };
            if step.operation() == Operation::LLVMGetElementPtr {
                for (index, scale, fixed) in self.module.strides(step) {
                    offset = offset
                        .wrapping_add((index.signed()? as u64).wrapping_mul(scale))
                        .wrapping_add(fixed);
                }
            } else if !is_pointer_cast(step) {
                return None;
            }
            pointer = step.operand(0);
        }
        Some((pointer.as_global()?, offset))
    }

    /// For a `memcpy` from a global that has nothing but handles: how far into the copy each one
    /// is, its slot, and what is stored there.
    pub fn copied(&self, call: Instruction<'m>) -> Option<Vec<(u64, Slot<'m>, Value<'m>)>> {
        let name = call.callee()?.name();
        (name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove")).then_some(())?;
        let ((global, start), size) = (self.slot(call.operand(1))?, call.operand(2).bits()?);
        let is_data = |it: Type| !(is_resource(it) || it.is_array() || it.is_struct());
        let ty = global.content_type();
        (holds_reference(ty) && !holds(ty, is_data)).then_some(())?;
        let inside = self.stored.iter().filter_map(|(&slot, values)| {
            let at = slot.1.checked_sub(start).filter(|&at| slot.0 == global && at < size)?;
            Some((at, slot, values[0]))
        });
        let mut all = Vec::from_iter(inside);
        all.sort_by_key(|it| it.0);
        Some(all)
    }

    pub fn handle(&self, value: Value<'m>) -> Result<Handle<'m>> {
        self.trace(value, MAX_HOPS)
    }

    pub fn stored_in(&self, slot: Slot<'m>) -> Result<Handle<'m>> {
        self.trace_slot(slot, MAX_HOPS)
    }

    fn trace(&self, value: Value<'m>, hops: usize) -> Result<Handle<'m>> {
        let unknown =
            || untyped!("a shader cannot tell which variable or resource this comes from");
        let made = value
            .as_instruction()
            .filter(|_| hops > 0 && is_resource(value.ty()))
            .ok_or_else(unknown)?;
        match made.operation() {
            Operation::LLVMLoad => {
                let handle =
                    self.trace_slot(self.slot(made.operand(0)).ok_or_else(unknown)?, hops)?;
                Some(handle).filter(|it| it.ty == value.ty()).ok_or_else(unknown)
            }
            _ if makes_handle(made) => self.read_call(made, hops),
            _ => Err(unknown()),
        }
    }

    /// It is made anew where it is loaded, so it must be the same each time.
    fn trace_slot(&self, slot: Slot<'m>, hops: usize) -> Result<Handle<'m>> {
        if let Some(&known) = self.traced.borrow().get(&slot) {
            return Ok(known);
        }
        let name = String::from_utf8_lossy(slot.0.value().name());
        let Some((&first, others)) = self.stored.get(&slot).and_then(|all| all.split_first())
        else {
            return Err(untyped!("no resource is ever bound to @{name}"));
        };
        let first = self.trace(first, hops - 1)?;
        let is_same =
            |&other: &Value<'m>| self.trace(other, hops.min(3) - 1).is_ok_and(|it| it == first);
        if first.index.bits().is_none() || !others.iter().all(is_same) {
            return Err(untyped!(
                "@{name} holds different resources at different times; keep them in a function's variables"
            ));
        }
        self.traced.borrow_mut().insert(slot, first);
        Ok(first)
    }

    fn read_call(&self, call: Instruction<'m>, hops: usize) -> Result<Handle<'m>> {
        let (kind, arguments) =
            (intrinsic_name(call).unwrap_or_default(), Vec::from_iter(call.arguments()));
        let constant = |value: Value| {
            value
                .word()
                .ok_or_else(|| untyped!("a resource's set, binding and range must be constants"))
        };
        let place = |first, second| -> Result<_> {
            let [first, second] = [constant(first)?, constant(second)?];
            Ok(if kind.contains("implicit") {
                (second, Number::Implicit(first))
            } else {
                (first, Number::Given(second))
            })
        };
        let ty = call.value().ty();
        match arguments[..] {
            [buffer, first, second] if kind.contains("counter") => {
                let (set, number) = place(first, second)?;
                Ok(Handle { ty, set, number, is_counter: true, ..self.trace(buffer, hops - 1)? })
            }
            [first, second, range, index, ref flag @ .., name]
                if flag.len() < 2 && index.ty() == range.ty() =>
            {
                let (set, number) = place(first, second)?;
                let length = Some(constant(range)?).filter(|&it| it != 0 && it != u32::MAX);
                let is_marked = flag.iter().any(|it| it.bits() != Some(0));
                let is_non_uniform = is_marked || self.has_non_uniform && index.bits().is_none();
                let name = self
                    .slot(name)
                    .and_then(|it| it.0.initializer())
                    .map_or(&[][..], Value::c_string);
                Ok(Handle {
                    ty,
                    set,
                    number,
                    length,
                    index,
                    is_non_uniform,
                    name,
                    is_counter: false,
                })
            }
            _ => Err(untyped!("it does not have the arguments of llvm.spv.{kind}")),
        }
    }
}
