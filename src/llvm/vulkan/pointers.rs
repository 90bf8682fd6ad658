//! Tracks what each of a function's pointers and handles stands for.
//!
//! A shader cannot compute with pointers as LLVM does, so each must be traced to the variables that
//! it can point into. An instruction whose result is a pointer or a handle is sent here, and its
//! [`Pointer`] is recorded for the accesses that use it later:
//!
//! ```text
//! %a = alloca [4 x float]                     byte 0 of the variable a
//! %b = alloca float                           byte 0 of the variable b
//! %p = getelementptr float, ptr %a, i32 %i    byte 4 * %i of a
//! %q = select i1 %c, ptr %p, ptr %b           byte 4 * %i of a, or byte 0 of b, as %c chooses
//! %r = phi ptr [%p, %left], [%b, %right]      a or b, with a choice and an offset at run time
//! ```
//!
//! A global or a constant expression is resolved at each use.

use std::rc::Rc;

use khronos::StorageClass;
use rustc_hash::FxHashMap;

use super::addresses::{Address, Content, Object, Pointer};
use super::builder::Builder;
use super::calls::is_getpointer;
use super::divisors::gcd;
use super::gep;
use super::globals::Globals;
use super::handles::{self, HandlePlace};
use super::merges::{self, MAX_LISTED, Targets};
use super::resources::Resources;
use super::retyping::Retypable;
use super::types::{holds, holds_reference, is_resource};
use super::webs::{MergeGraph, is_merge};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Type, Value, ValueKind};
use crate::spirv::module::Typed;

/// How many objects one pointer may choose among. Each access has a branch for each.
const MAX_TARGETS: usize = 256;

/// The pointers of one function, with the module's variables that they can lead into.
pub struct Pointers<'a, 'm> {
    pub globals: &'a mut Globals<'m>,
    pub resources: &'a mut Resources<'m>,
    /// The function's instructions.
    body: &'a [Instruction<'m>],
    defined: FxHashMap<Value<'m>, Pointer<'m>>,
    /// The object for each `alloca`.
    locals: FxHashMap<Value<'m>, Rc<Object<'m>>>,
    null: Rc<Object<'m>>,
    /// It is built at the first merge, because most functions have none. [`super::webs`] defines
    /// merges, webs and origins.
    merge_graph: Option<MergeGraph<'m>>,
    /// What each merge can point at, once its web has been reached.
    targets: FxHashMap<Value<'m>, Rc<Targets<'m>>>,
}

impl<'a, 'm> Pointers<'a, 'm> {
    pub fn new(
        globals: &'a mut Globals<'m>,
        resources: &'a mut Resources<'m>,
        body: &'a [Instruction<'m>],
    ) -> Self {
        Self {
            globals,
            resources,
            body,
            defined: FxHashMap::default(),
            locals: FxHashMap::default(),
            null: Object::null().into(),
            merge_graph: None,
            targets: FxHashMap::default(),
        }
    }

    /// Records the address of a parameter, or of a member of a constant buffer.
    pub fn bind(&mut self, value: Value<'m>, address: Address<'m>) {
        self.defined.insert(value, address.into());
    }

    /// Returns what an operand that is a pointer or a handle stands for.
    pub fn get(&mut self, builder: &mut Builder<'_, 'm>, value: Value<'m>) -> Result<Pointer<'m>> {
        if let Some(known) = self.defined.get(&value) {
            return Ok(known.clone());
        }
        match value.kind() {
            ValueKind::Global(global) => self.globals.address(builder, global).map(Pointer::from),
            // Expressions can nest to any depth, so they are applied in a loop, innermost first.
            ValueKind::Expression(outermost) => {
                let inner = |step: &Instruction<'m>| step.operand(0).as_instruction();
                let steps = Vec::from_iter(std::iter::successors(Some(outermost), inner));
                let base = self.get(builder, steps[steps.len() - 1].operand(0))?;
                steps.into_iter().try_rfold(base, |base, step| gep::derive(builder, step, base))
            }
            ValueKind::Null if !is_resource(value.ty()) => {
                Ok(Address::start_of(self.null.clone()).into())
            }
            ValueKind::Null | ValueKind::Undefined => Ok(Pointer::default()),
            _ => Err(gep::untraceable_pointer()),
        }
    }

    /// Returns what an operand stands for, and checks that it is a handle to some resource.
    pub fn handle(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        value: Value<'m>,
    ) -> Result<Pointer<'m>> {
        let handle = self.get(builder, value)?;
        let is_bound = is_resource(value.ty()) && !handle.candidates.is_empty();
        is_bound.then_some(handle).ok_or_else(|| invalid!("it uses a resource that is never bound"))
    }

    /// Returns an operand as a packed pointer. See [`merges`].
    pub fn packed(&mut self, builder: &mut Builder<'_, 'm>, value: Value<'m>) -> Result<Typed> {
        let pointer = self.get(builder, value)?;
        merges::pack(builder, &pointer)
    }

    /// Returns the place in a local variable at which a `ty` is loaded or stored through `pointer`.
    pub fn handle_place(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        ty: Type<'m>,
        pointer: Value<'m>,
    ) -> Result<HandlePlace<'m>> {
        if !is_resource(ty) {
            return Err(unsupported!(
                "a shader cannot keep a pointer in memory; keep an index in its place"
            ));
        }
        HandlePlace::new(builder.module, ty, self.get(builder, pointer)?)
    }

    /// Translates an instruction whose result is a pointer or a handle.
    pub fn define(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        instruction: Instruction<'m>,
    ) -> Result {
        use Operation::*;
        let (value, bindings) = (instruction.value(), &self.resources.bindings);
        let is_invariant_marker =
            || instruction.callee().is_some_and(|it| it.name().starts_with("llvm.invariant."));
        let pointer = match instruction.operation() {
            // This pointer serves only to load or store a global's handle, which takes no code.
            _ if bindings.points_at_handles(value) => return Ok(()),
            // `llvm.invariant.start` is only a hint, and nothing is accessed through its result.
            LLVMCall if is_invariant_marker() => return Ok(()),
            LLVMAlloca => Address::start_of(self.local(builder, instruction)?).into(),
            LLVMSelect => self.select(builder, instruction)?,
            _ if is_merge(bindings, value) => self.merge(builder, instruction)?,
            LLVMCall if is_getpointer(instruction) => {
                let handle = self.handle(builder, instruction.operand(0))?;
                gep::element_of_resource(builder, instruction, handle)?
            }
            LLVMCall | LLVMLoad => {
                self.resources.address(builder, &bindings.handle(value)?)?.into()
            }
            _ => {
                let base = self.get(builder, instruction.operand(0))?;
                gep::derive(builder, instruction, base)?
            }
        };
        self.defined.insert(value, pointer);
        Ok(())
    }

    /// Returns the object for an `alloca`, and declares its variable at its first use.
    fn local(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        alloca: Instruction<'m>,
    ) -> Result<Rc<Object<'m>>> {
        if let Some(known) = self.locals.get(&alloca.value()) {
            return Ok(known.clone());
        }
        let ty = match alloca.operand(0).bits() {
            Some(0 | 1) => alloca.element_type(),
            Some(count) => alloca.element_type().array(count),
            None => return Err(unsupported!("SPIR-V's variables have a fixed size")),
        };
        if holds(ty, |it| it.address_space().is_some()) {
            return Err(unsupported!(
                "a shader cannot keep a pointer in memory, and this variable cannot be removed; keep an index in its place"
            ));
        }
        let holds_handles = holds_reference(ty);
        let ty = if holds_handles { handles::storage_type(builder.module, ty) } else { ty };
        let retypable = (!holds_handles).then_some(Retypable::Variable(alloca.value()));
        let layout = builder.plain_layout(ty)?;
        let layout = builder.as_words_if_requested(retypable, layout)?;
        let variable = builder.select.variable(layout.id)?;
        builder.select.name(variable.id, alloca.value().name());
        let object = Object::local(variable, StorageClass::Function, Content::Memory(layout));
        let object = Object { holds_handles, retypable, ..object };
        Ok(self.locals.entry(alloca.value()).or_insert(object.into()).clone())
    }

    fn select(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        select: Instruction<'m>,
    ) -> Result<Pointer<'m>> {
        let sides = [self.get(builder, select.operand(1))?, self.get(builder, select.operand(2))?];
        if sides.iter().map(|it| it.candidates.len()).sum::<usize>() > MAX_LISTED {
            return self.merge(builder, select);
        }
        merges::select_between(builder, select.operand(0), sides)
    }

    /// Translates a `phi`, a `select` or a load of a local handle, by way of a packed pointer.
    fn merge(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        merge: Instruction<'m>,
    ) -> Result<Pointer<'m>> {
        let ty = merge.value().ty();
        let packed = match merge.operation() {
            Operation::LLVMPHI => {
                let packed_type = merges::packed_type(builder.out())?;
                builder.load_phi(merge, packed_type)?
            }
            Operation::LLVMLoad => {
                self.handle_place(builder, ty, merge.operand(0))?.load(builder)?
            }
            _ => {
                let then = self.packed(builder, merge.operand(1))?;
                let otherwise = self.packed(builder, merge.operand(2))?;
                let condition = builder.operand(merge.operand(0))?;
                builder.out().select(condition, then, otherwise)?
            }
        };
        let targets = self.targets_of(builder, merge.value())?;
        merges::unpack(builder, packed, &targets, is_resource(ty))
    }

    /// Returns the objects that the origins of a merge's web lead into.
    fn targets_of(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        merge: Value<'m>,
    ) -> Result<Rc<Targets<'m>>> {
        if let Some(known) = self.targets.get(&merge) {
            return Ok(known.clone());
        }
        let new_graph = || MergeGraph::new(builder.module, &self.resources.bindings, self.body);
        let web = self.merge_graph.get_or_insert_with(new_graph).take_web(merge);
        let mut targets = Targets { objects: Vec::new(), alignment: web.alignment };
        for origin in web.origins {
            if let Some(object) = self.object_of_origin(builder, origin)?
                && !targets.objects.iter().any(|other| Rc::ptr_eq(other, &object))
            {
                // A web's alignment leaves out the offsets of resources' elements and of constant
                // buffers' members. The granularity divides those.
                let granularity = object.layout().map_or(0, |it| it.granularity);
                targets.alignment = gcd(targets.alignment, granularity);
                targets.objects.push(object);
            }
            if targets.objects.len() > MAX_TARGETS {
                return Err(over_limit!(
                    "a pointer chooses among more than the limit of {MAX_TARGETS} variables"
                ));
            }
        }
        targets.objects.sort_by_key(|object| object.variable.id);
        let targets = Rc::new(targets);
        self.targets.extend(web.merges.into_iter().map(|it| (it, targets.clone())));
        Ok(targets)
    }

    /// Returns the object of a pointer that is derived from no other, or None if it is undefined.
    /// In a loop, the instruction that defines it may not have been translated yet.
    fn object_of_origin(
        &mut self,
        builder: &mut Builder<'_, 'm>,
        origin: Value<'m>,
    ) -> Result<Option<Rc<Object<'m>>>> {
        match origin.as_instruction().filter(|_| matches!(origin.kind(), ValueKind::Local)) {
            Some(it) if it.operation() == Operation::LLVMAlloca => {
                self.local(builder, it).map(Some)
            }
            Some(_) => {
                let handle = self.resources.bindings.handle(origin)?;
                self.resources.object(builder, &handle).map(Some)
            }
            None => Ok(self.get(builder, origin)?.candidates.pop().map(|address| address.object)),
        }
    }
}
