//! Variables, addresses, loads, stores and atomics.

use khronos::{Decoration, MemoryAccess, MemorySemantics, Scope, StorageClass};
use smallvec::SmallVec;

use super::Selector;
use crate::llvm::ir::{Global, Instruction, Operation, Ordering, Type, Update, Value, ValueKind};
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

/// How many casts and steps may lie between a built-in variable and a load of it.
const MAX_INPUT_STEPS: usize = 8;

/// The memory operands for an access that is known to be aligned to so many bytes.
pub fn memory_operands(mut flags: MemoryAccess, alignment: Option<u32>) -> SmallVec<[u32; 2]> {
    flags.set(MemoryAccess::ALIGNED, alignment.is_some());
    (!flags.is_empty()).then_some(flags.bits()).into_iter().chain(alignment).collect()
}

fn hints(access: Instruction) -> SmallVec<[u32; 2]> {
    let mut flags = MemoryAccess::NONE;
    flags.set(MemoryAccess::VOLATILE, access.is_volatile());
    flags.set(MemoryAccess::NONTEMPORAL, access.metadata(c"nontemporal").is_some());
    memory_operands(flags, Some(access.alignment()))
}

/// None for the whole system.
pub fn scope_of(atomic: Instruction) -> Option<Scope> {
    let scopes = [
        ("singlethread", Scope::Invocation),
        ("subgroup", Scope::Subgroup),
        ("workgroup", Scope::Workgroup),
        ("device", Scope::Device),
    ];
    scopes.into_iter().find(|(name, _)| atomic.has_scope(name)).map(|(_, scope)| scope)
}

pub fn ordering_semantics(ordering: Ordering) -> MemorySemantics {
    match ordering {
        Ordering::LLVMAtomicOrderingAcquire => MemorySemantics::ACQUIRE,
        Ordering::LLVMAtomicOrderingRelease => MemorySemantics::RELEASE,
        Ordering::LLVMAtomicOrderingAcquireRelease => MemorySemantics::ACQUIRE_RELEASE,
        Ordering::LLVMAtomicOrderingSequentiallyConsistent => {
            MemorySemantics::SEQUENTIALLY_CONSISTENT
        }
        _ => MemorySemantics::RELAXED,
    }
}

pub fn update_opcode(update: Update) -> Result<Opcode> {
    use {Opcode::*, Update::*};
    Ok(match update {
        LLVMAtomicRMWBinOpXchg => AtomicExchange,
        LLVMAtomicRMWBinOpAdd => AtomicIAdd,
        LLVMAtomicRMWBinOpSub => AtomicISub,
        LLVMAtomicRMWBinOpAnd => AtomicAnd,
        LLVMAtomicRMWBinOpOr => AtomicOr,
        LLVMAtomicRMWBinOpXor => AtomicXor,
        LLVMAtomicRMWBinOpMax => AtomicSMax,
        LLVMAtomicRMWBinOpMin => AtomicSMin,
        LLVMAtomicRMWBinOpUMax => AtomicUMax,
        LLVMAtomicRMWBinOpUMin => AtomicUMin,
        _ => return Err(refusal!("core SPIR-V has no such atomic; use a loop with cmpxchg")),
    })
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn pointer_to(&mut self, pointer: Value<'m>, pointee: Id) -> Result<Typed> {
        let space = pointer.ty().address_space();
        let space = space.ok_or_else(|| refusal!("SPIR-V has no vectors of pointers"))?;
        let ty = self.out.ty(Kind::Pointer(self.flavour.storage_class(space)?, pointee))?;
        self.operand_as(pointer, ty)
    }

    pub fn variable(&mut self, content: Id) -> Result<Typed> {
        self.initialized_variable(content, None)
    }

    pub fn initialized_variable(&mut self, content: Id, first: Option<Typed>) -> Result<Typed> {
        let ty = self.out.ty(Kind::Pointer(StorageClass::Function, content))?;
        let id = self.out.module.new_id();
        let operands = [&[ty, id, StorageClass::Function as u32], &ids(first.as_slice())[..]];
        self.body.variables.push_parts(Opcode::Variable as u16, &operands)?;
        Ok(Typed { id, ty })
    }

    pub(super) fn alloca(&mut self, alloca: Instruction<'m>) -> Result<Typed> {
        let count = alloca.operand(0).bits();
        let count = count.ok_or_else(|| refusal!("SPIR-V's variables have a fixed size"))?;
        if alloca.value().ty().address_space() != Some(0) {
            return Err(refusal!("a function's variable must be in address space 0"));
        }
        let element = self.pointee_of(alloca.value())?;
        let first = self.out.ty(Kind::Pointer(StorageClass::Function, element))?;
        let content = if count > 1 { self.out.ty(Kind::Array(element, count))? } else { element };
        let variable = self.variable(content)?;
        self.out.decorate(variable.id, Decoration::Alignment, &[alloca.alignment()])?;
        let first = self.out.cast(variable, first)?;
        if first != variable {
            self.out.decorate(first.id, Decoration::Alignment, &[alloca.alignment()])?;
        }
        Ok(first)
    }

    pub(super) fn address(&mut self, gep: Instruction<'m>) -> Result<Typed> {
        let element = self.guessed_content(gep.operand(0), gep.element_type())?;
        let base = self.pointer_to(gep.operand(0), element)?;
        let mut operands = SmallVec::<[_; 4]>::from_elem(base.id, 1);
        for index in gep.operands().skip(1) {
            operands.push(self.operand(index)?.id);
        }
        if operands.len() == 1 {
            return Ok(base);
        }
        let path =
            SmallVec::<[_; 4]>::from_iter(gep.operands().skip(2).map(|it| it.word().unwrap_or(0)));
        let ty = Kind::Pointer(self.out.pointer(base.ty)?.0, self.out.part_type(element, &path)?);
        let ty = self.out.ty(ty)?;
        let opcode = if gep.is_in_bounds() {
            Opcode::InBoundsPtrAccessChain
        } else {
            Opcode::PtrAccessChain
        };
        self.out.op(opcode, ty, &operands)
    }

    /// `content`, but if it is a pointer, then the one that `pointer` is guessed to hold.
    fn guessed_content(&mut self, pointer: Value<'m>, content: Type<'m>) -> Result<Id> {
        if let Some(space) = content.address_space() {
            let (guess, class) = (self.pointee_of(pointer)?, self.flavour.storage_class(space)?);
            if self.out.is_object(guess)
                || self.out.pointer(guess).is_ok_and(|(own, _)| own == class)
            {
                return Ok(guess);
            }
        }
        self.ty(content)
    }

    pub(super) fn change_address_space(&mut self, cast: Instruction<'m>) -> Result<Typed> {
        let pointer = self.operand(cast.operand(0))?;
        let (from, pointee) = self.out.pointer(pointer.ty)?;
        let to = self.flavour.storage_class(cast.value().ty().address_space().unwrap_or(0))?;
        let is_castable = |class| {
            matches!(
                class,
                StorageClass::Function | StorageClass::Workgroup | StorageClass::CrossWorkgroup
            )
        };
        let opcode = match (from, to) {
            (from, StorageClass::Generic) if is_castable(from) => Opcode::PtrCastToGeneric,
            (StorageClass::Generic, to) if is_castable(to) => Opcode::GenericCastToPtr,
            _ => return Err(refusal!("SPIR-V cannot cast from {from:?} storage to {to:?}")),
        };
        let ty = self.out.ty(Kind::Pointer(to, pointee))?;
        self.out.op(opcode, ty, &[pointer.id])
    }

    /// The built-in variable that `pointer` leads into, and the steps that it takes there.
    pub(super) fn input_at(
        &self,
        mut pointer: Value<'m>,
    ) -> Option<(Global<'m>, Vec<Instruction<'m>>)> {
        pointer.ty().address_space()?;
        let mut steps = Vec::new();
        for _ in 0..MAX_INPUT_STEPS {
            if let ValueKind::Global(global) = pointer.kind() {
                return self.flavour.is_input(global).then_some((global, steps));
            }
            let step = pointer.as_instruction()?;
            match step.operation() {
                Operation::LLVMGetElementPtr => steps.push(step),
                Operation::LLVMAddrSpaceCast | Operation::LLVMBitCast => {}
                _ => return None,
            }
            pointer = step.operand(0);
        }
        None
    }

    fn load_input(
        &mut self,
        global: Global<'m>,
        steps: &[Instruction<'m>],
        ty: Id,
    ) -> Result<Typed> {
        let variable = self.global(global)?;
        let (class, whole) = self.out.pointer(variable.ty)?;
        let (lane, lanes) = self.out.lanes(whole);
        let odd = || refusal!("a built-in variable can be loaded only whole, or by one lane");
        let index = match *steps {
            [] if whole == ty => return self.out.op(Opcode::Load, ty, &[variable.id]),
            _ if lane != ty || lane == whole => return Err(odd()),
            [] => self.out.word(0)?,
            [step] => match Vec::from_iter(step.operands().skip(1))[..] {
                [zero, index] if zero.bits() == Some(0) => self.operand(index)?,
                [index] if self.ty(step.element_type())? == lane => self.operand(index)?,
                [count] => {
                    let step = self.module.size_of(step.element_type());
                    let bytes = step.zip(count.bits()).and_then(|(a, b)| a.checked_mul(b));
                    let width = u64::from(self.out.bits(lane) / 8);
                    let index = (0..lanes).find(|&index| Some(u64::from(index) * width) == bytes);
                    self.out.word(index.ok_or_else(odd)?)?
                }
                _ => return Err(odd()),
            },
            _ => return Err(odd()),
        };
        let pointer = self.out.ty(Kind::Pointer(class, lane))?;
        let pointer =
            self.out.op(Opcode::InBoundsAccessChain, pointer, &[variable.id, index.id])?;
        self.out.op(Opcode::Load, ty, &[pointer.id])
    }

    pub(super) fn load(&mut self, load: Instruction<'m>) -> Result<Typed> {
        let ty = self.guessed_content(load.operand(0), load.value().ty())?;
        if let Some((global, steps)) = self.input_at(load.operand(0)) {
            return self.load_input(global, &steps, ty);
        }
        let pointer = self.pointer_to(load.operand(0), ty)?;
        if load.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let [scope, semantics] = self.synchronization(load)?;
            return self.out.atomic(Opcode::AtomicLoad, ty, &[pointer.id, scope, semantics]);
        }
        self.out.op(Opcode::Load, ty, &[&[pointer.id], &hints(load)[..]].concat())
    }

    pub(super) fn store(&mut self, store: Instruction<'m>) -> Result {
        let (value, pointer) = (store.operand(0), store.operand(1));
        let value = match value.kind() {
            ValueKind::Null | ValueKind::Undefined => self
                .guessed_content(pointer, value.ty())
                .and_then(|ty| self.operand_as(value, ty))?,
            _ => self.operand(value)?,
        };
        let pointer = self.pointer_to(pointer, value.ty)?;
        if store.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let [scope, semantics] = self.synchronization(store)?;
            self.out.check_atomic_type(value.ty)?;
            return self
                .out
                .statement(Opcode::AtomicStore, &[pointer.id, scope, semantics, value.id]);
        }
        self.out.statement(Opcode::Store, &[&[pointer.id, value.id], &hints(store)[..]].concat())
    }

    /// The ids of an atomic instruction's scope and semantics.
    fn synchronization(&mut self, atomic: Instruction<'m>) -> Result<[Id; 2]> {
        let scope = scope_of(atomic).unwrap_or(Scope::CrossDevice);
        Ok([self.out.word(scope as u32)?.id, self.semantics(atomic.ordering())?])
    }

    fn semantics(&mut self, ordering: Ordering) -> Result<Id> {
        Ok(self.out.word(ordering_semantics(ordering).bits())?.id)
    }

    pub(super) fn fence(&mut self, fence: Instruction<'m>) -> Result {
        let operands = self.synchronization(fence)?;
        self.out.statement(Opcode::MemoryBarrier, &operands)
    }

    pub(super) fn atomic_update(&mut self, atomic: Instruction<'m>) -> Result<Typed> {
        let opcode = update_opcode(atomic.update())?;
        let value = self.operand(atomic.operand(1))?;
        let pointer = self.pointer_to(atomic.operand(0), value.ty)?;
        let [scope, semantics] = self.synchronization(atomic)?;
        self.out.atomic(opcode, value.ty, &[pointer.id, scope, semantics, value.id])
    }

    pub(super) fn compare_exchange(&mut self, atomic: Instruction<'m>) -> Result<Typed> {
        let [scope, success] = self.synchronization(atomic)?;
        let failure = self.semantics(atomic.failure_ordering())?;
        let (new, expected) = (self.operand(atomic.operand(2))?, self.operand(atomic.operand(1))?);
        let pointer = self.pointer_to(atomic.operand(0), new.ty)?;
        let operands = [pointer.id, scope, success, failure, new.id, expected.id];
        let old = self.out.atomic(Opcode::AtomicCompareExchange, new.ty, &operands)?;
        let has_swapped = self.out.test(Opcode::IEqual, &[old, expected])?;
        let ty = self.type_of(atomic.value())?;
        self.out.build_struct(ty, &[old, has_swapped])
    }
}
