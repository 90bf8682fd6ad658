//! Variables, addresses, loads, stores and atomics.

use khronos::{Decoration, MemoryAccess, MemorySemantics, Scope, StorageClass};
use smallvec::SmallVec;

use super::Selector;
use super::odd_instructions::width_of;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction, Operation, Ordering, Type, Update, Value, ValueKind};
use crate::spirv::module::{Kind, Typed};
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

/// The semantics of a `cmpxchg` that succeeds and of one that fails. LLVM lets the second be the
/// stronger, and `OpAtomicCompareExchange` does not.
pub fn exchange_semantics(exchange: Instruction) -> [MemorySemantics; 2] {
    use Ordering::*;
    let failure = exchange.failure_ordering();
    let success = match (exchange.ordering(), failure) {
        (_, LLVMAtomicOrderingSequentiallyConsistent) | (LLVMAtomicOrderingMonotonic, _) => failure,
        (LLVMAtomicOrderingRelease, LLVMAtomicOrderingAcquire) => LLVMAtomicOrderingAcquireRelease,
        (success, _) => success,
    };
    [success, failure].map(ordering_semantics)
}

/// That of `fsub` adds, and so must be given the negation.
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
        LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => AtomicFAddEXT,
        LLVMAtomicRMWBinOpFMin => AtomicFMinEXT,
        LLVMAtomicRMWBinOpFMax => AtomicFMaxEXT,
        _ => {
            let name = format!("{update:?}").split_off("LLVMAtomicRMWBinOp".len()).to_lowercase();
            let cause =
                format_args!("Atomic {name} is not supported in SPIR-V! Use a loop with cmpxchg");
            return Err(Error::of_instruction(cause));
        }
    })
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn pointer_to(&mut self, pointer: Value<'m>, pointee: Id) -> Result<Typed> {
        let space = self.scalar_type(pointer).address_space();
        let space =
            space.ok_or_else(|| untyped!("it needs a pointer where it is given a vector"))?;
        let ty = self.out.ty(Kind::Pointer(self.flavour.storage_class(space)?, pointee))?;
        self.operand_as(pointer, ty)
    }

    pub fn variable(&mut self, content: Id) -> Result<Typed> {
        self.initialized_variable(content, None)
    }

    pub fn initialized_variable(&mut self, content: Id, first: Option<Typed>) -> Result<Typed> {
        let (variable, code) = self.out.variable(StorageClass::Function, content, first)?;
        self.body.variables.0.extend(code.0);
        Ok(variable)
    }

    pub(super) fn alloca(&mut self, alloca: Instruction<'m>) -> Result<Typed> {
        if let Some(bits @ 65..) = width_of(alloca.element_type()) {
            return Err(Error::of_width(
                bits,
                "a variable has at most 64, so optimise the module first",
            ));
        }
        let element = self.pointee_of(alloca.value())?;
        let first = self.out.ty(Kind::Pointer(StorageClass::Function, element))?;
        let content = match alloca.operand(0).bits() {
            Some(..=1) => element,
            Some(count) => self.out.ty(Kind::Array(element, count))?,
            None => {
                let count = Some(self.operand(alloca.operand(0))?)
                    .filter(|&it| self.out.is_specialized(it));
                let count =
                    count.ok_or_else(|| untyped!("SPIR-V's variables have a fixed size"))?;
                self.out.specialized_array(element, count.id)?
            }
        };
        let variable = self.variable(content)?;
        self.body.allocated.insert(alloca.value(), variable);
        self.out.decorate(variable.id, Decoration::Alignment, &[alloca.alignment()])?;
        let first = self.out.cast(variable, first)?;
        if first.id != variable.id {
            self.out.decorate(first.id, Decoration::Alignment, &[alloca.alignment()])?;
        }
        self.in_class_of(alloca.value(), first)
    }

    /// An index that is odd or a bool is extended by its sign.
    fn index(&mut self, index: Value<'m>) -> Result<Typed> {
        match width_of(index.ty()) {
            Some(bits) => self.integer(index, bits).and_then(|it| self.resize(it, 64, true)),
            None => self.operand(index).and_then(|it| self.bool_as_word(it, u64::MAX)),
        }
    }

    pub(super) fn address(&mut self, gep: Instruction<'m>) -> Result<Typed> {
        let opcode = if gep.is_in_bounds() {
            Opcode::InBoundsPtrAccessChain
        } else {
            Opcode::PtrAccessChain
        };
        if self.is_kept_as_bytes(gep.element_type())? {
            return self.byte_address(gep, opcode);
        }
        let element = self.guessed_content(gep.operand(0), gep.element_type())?;
        let base = self.pointer_to(gep.operand(0), element)?;
        let mut indices = SmallVec::<[_; 4]>::new();
        for index in gep.operands().skip(1) {
            indices.push(self.index(index)?.id);
        }
        if indices.is_empty() {
            return Ok(base);
        }
        let member = |index: Value| index.element(0).unwrap_or(index).word().unwrap_or(0);
        let path = SmallVec::<[_; 4]>::from_iter(gep.operands().skip(2).map(member));
        self.out.chain(opcode, self.out.part_type(element, &path)?, base, &indices)
    }

    fn byte_address(&mut self, gep: Instruction<'m>, opcode: Opcode) -> Result<Typed> {
        let (byte, size) = (self.out.ty(Kind::Int(8))?, self.out.size_type()?);
        let (base, mut offset) =
            (self.pointer_to(gep.operand(0), byte)?, self.out.number(size, 0)?);
        for (index, stride, start) in self.module.strides(gep) {
            let index = self
                .index(index)
                .and_then(|it| self.out.resize(it, self.out.pointer_bits, true))?;
            let step = self.out.with_number(Opcode::IMul, index, stride)?;
            let step = self.out.with_number(Opcode::IAdd, step, start)?;
            offset = self.out.binary(Opcode::IAdd, offset, step)?;
        }
        self.out.chain(opcode, byte, base, &[offset.id])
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
        let spaces = [cast.operand(0), cast.value()].map(|it| it.ty().lane().address_space());
        // Upstream's tests pin these causes.
        let fault = match spaces.map(Option::unwrap_or_default) {
            [2, 4] => "from constant address space to generic are illegal",
            [4, 2] => "from generic address space to constant are illegal",
            [4, _] | [_, 4] | [5 | 6, 1] | [1, 5 | 6] => {
                return self.in_class_of(cast.value(), pointer);
            }
            [5 | 6, _] => "from global_device/global_host only allowed to global/generic",
            [_, 5 | 6] => "to global_device/global_host only allowed from global/generic",
            _ => "from private/local/global address space are allowed only to generic",
        };
        Err(untyped!("InvalidModule: Invalid SPIR-V module: Casts {fault}"))
    }

    /// `pointer`, in the address space that `like` has.
    pub(super) fn in_class_of(&mut self, like: Value<'m>, pointer: Typed) -> Result<Typed> {
        use StorageClass::*;
        let (from, pointee) = self.out.pointer(pointer.ty)?;
        let to = self.flavour.storage_class(like.ty().lane().address_space().unwrap_or(0))?;
        let opcode = match (from, to) {
            _ if from == to => return Ok(pointer),
            (Function | Workgroup | CrossWorkgroup, Generic) => Opcode::PtrCastToGeneric,
            (Generic, Function | Workgroup | CrossWorkgroup) => Opcode::GenericCastToPtr,
            _ => return Err(untyped!("SPIR-V cannot cast from {from:?} storage to {to:?}")),
        };
        // A typed pointer stays typed, even where the module may have untyped ones.
        let ty = match self.out.declared(pointer.ty) == pointer.ty {
            true => self.out.typed_pointer(to, pointee)?,
            false => self.out.ty(Kind::Pointer(to, pointee))?,
        };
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
        let whole = self.out.pointer(variable.ty)?.1;
        let (lane, lanes) = self.out.lanes(whole);
        let odd = || untyped!("a built-in variable can be loaded only whole, or by one lane");
        let index = match *steps {
            [] if whole == ty => return self.out.op(Opcode::Load, ty, &[variable.id]),
            [] if lane != ty
                && self.out.bits(ty) * self.out.lanes(ty).1 == self.out.bits(lane) * lanes
                && self.out.bits(ty) > 1 =>
            {
                return self.out.load(variable).and_then(|it| self.out.cast(it, ty));
            }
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
        let pointer = self.out.chain(Opcode::InBoundsAccessChain, lane, variable, &[index.id])?;
        self.out.op(Opcode::Load, ty, &[pointer.id])
    }

    pub(super) fn load(&mut self, load: Instruction<'m>) -> Result<Typed> {
        let ty = self.guessed_content(load.operand(0), load.value().ty())?;
        if let Some((global, steps)) = self.input_at(load.operand(0)) {
            return self.load_input(global, &steps, ty);
        }
        if load.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let number = if self.out.pointer(ty).is_ok() { self.out.size_type()? } else { ty };
            let (pointer, [scope, semantics]) =
                (self.pointer_to(load.operand(0), number)?, self.synchronization(load)?);
            let old =
                self.out.atomic(Opcode::AtomicLoad, number, &[pointer.id, scope, semantics])?;
            return self.atomic_result(old, ty);
        }
        self.refuse_whole_move(load.value())?;
        let pointer = self.pointer_to(load.operand(0), ty)?;
        self.out.op(Opcode::Load, ty, &[&[pointer.id], &hints(load)[..]].concat())
    }

    fn refuse_whole_move(&mut self, moved: Value<'m>) -> Result {
        match self.is_kept_as_bytes(moved.ty())? {
            true => Err(untyped!(
                "it moves a struct or array that no SPIR-V type has the layout of; move its members one by one"
            )),
            false => Ok(()),
        }
    }

    pub(super) fn store(&mut self, store: Instruction<'m>) -> Result {
        let (value, pointer) = (store.operand(0), store.operand(1));
        if store.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let value = self.atomic_operand(value)?;
            let (pointer, [scope, semantics]) =
                (self.pointer_to(pointer, value.ty)?, self.synchronization(store)?);
            self.out.check_atomic_type(value.ty)?;
            return self
                .out
                .statement(Opcode::AtomicStore, &[pointer.id, scope, semantics, value.id]);
        }
        self.refuse_whole_move(value)?;
        let value = match value.kind() {
            ValueKind::Null | ValueKind::Undefined => self
                .guessed_content(pointer, value.ty())
                .and_then(|ty| self.operand_as(value, ty))?,
            _ => self.operand(value)?,
        };
        let pointer = self.pointer_to(pointer, value.ty)?;
        self.out.statement(Opcode::Store, &[&[pointer.id, value.id], &hints(store)[..]].concat())
    }

    /// SPIR-V's atomics take a pointer's address in place of the pointer.
    fn atomic_operand(&mut self, value: Value<'m>) -> Result<Typed> {
        let made = self.operand(value)?;
        if value.ty().address_space().is_some() { self.address_bits(made) } else { Ok(made) }
    }

    fn atomic_result(&mut self, old: Typed, ty: Id) -> Result<Typed> {
        if old.ty == ty { Ok(old) } else { self.out.op(Opcode::ConvertUToPtr, ty, &[old.id]) }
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
        // A barrier orders only the kinds of memory that it names, and LLVM's orders all.
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let scope = self.out.word(scope_of(fence).unwrap_or(Scope::CrossDevice) as u32)?;
        let semantics = self.out.word((ordering_semantics(fence.ordering()) | memory).bits())?;
        self.out.statement(Opcode::MemoryBarrier, &[scope.id, semantics.id])
    }

    pub(super) fn atomic_update(&mut self, atomic: Instruction<'m>) -> Result<Typed> {
        let opcode = update_opcode(atomic.update())?;
        let mut value = self.atomic_operand(atomic.operand(1))?;
        if atomic.update() == Update::LLVMAtomicRMWBinOpFSub {
            value = self.out.op(Opcode::FNegate, value.ty, &[value.id])?;
        }
        let pointer = self.pointer_to(atomic.operand(0), value.ty)?;
        let [scope, semantics] = self.synchronization(atomic)?;
        let old = self.out.atomic(opcode, value.ty, &[pointer.id, scope, semantics, value.id])?;
        self.type_of(atomic.value()).and_then(|ty| self.atomic_result(old, ty))
    }

    pub(super) fn compare_exchange(&mut self, atomic: Instruction<'m>) -> Result<Typed> {
        let scope = self.out.word(scope_of(atomic).unwrap_or(Scope::CrossDevice) as u32)?;
        let [success, failure] = exchange_semantics(atomic).map(|it| self.out.word(it.bits()));
        let (new, expected) =
            (self.atomic_operand(atomic.operand(2))?, self.atomic_operand(atomic.operand(1))?);
        let pointer = self.pointer_to(atomic.operand(0), new.ty)?;
        let operands = [pointer, scope, success?, failure?, new, expected].map(|it| it.id);
        let old = self.out.atomic(Opcode::AtomicCompareExchange, new.ty, &operands)?;
        let has_swapped = self.out.test(Opcode::IEqual, &[old, expected])?;
        let ty = self.type_of(atomic.value())?;
        let old = self.atomic_result(old, self.out.part_type(ty, &[0])?)?;
        self.out.build_struct(ty, &[old, has_swapped])
    }
}
