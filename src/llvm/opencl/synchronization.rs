//! Barriers, fences, atomics, and the casts from generic pointers.

use khronos::{MemorySemantics as Semantics, Scope, StorageClass};

use super::built_in::{Call, Found, Lowered, look_up};
use super::signature::ANY;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode::{self, *};

/// By OpenCL C's `memory_scope`.
pub const SCOPES: [Scope; 5] =
    [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];

/// By OpenCL C's `memory_order`.
pub const ORDERS: [Semantics; 6] = [
    Semantics::RELAXED,
    Semantics::ACQUIRE,
    Semantics::ACQUIRE,
    Semantics::RELEASE,
    Semantics::ACQUIRE_RELEASE,
    Semantics::SEQUENTIALLY_CONSISTENT,
];

/// By the bits of `cl_mem_fence_flags`.
pub const FENCES: [Semantics; 3] =
    [Semantics::WORKGROUP_MEMORY, Semantics::CROSS_WORKGROUP_MEMORY, Semantics::IMAGE_MEMORY];

/// The opcodes for signed and unsigned numbers, and how many values follow the pointer.
pub const ATOMICS: [(&str, ([Opcode; 2], usize)); 16] = [
    ("add", ([AtomicIAdd; 2], 1)),
    ("sub", ([AtomicISub; 2], 1)),
    ("and", ([AtomicAnd; 2], 1)),
    ("or", ([AtomicOr; 2], 1)),
    ("xor", ([AtomicXor; 2], 1)),
    ("min", ([AtomicSMin, AtomicUMin], 1)),
    ("max", ([AtomicSMax, AtomicUMax], 1)),
    ("inc", ([AtomicIIncrement; 2], 0)),
    ("dec", ([AtomicIDecrement; 2], 0)),
    ("xchg", ([AtomicExchange; 2], 1)),
    ("exchange", ([AtomicExchange; 2], 1)),
    ("cmpxchg", ([AtomicCompareExchange; 2], 2)),
    ("load", ([AtomicLoad; 2], 0)),
    ("store", ([AtomicStore; 2], 1)),
    ("flag_test_and_set", ([AtomicFlagTestAndSet; 2], 0)),
    ("flag_clear", ([AtomicFlagClear; 2], 0)),
];

/// `add`, of `atomic_fetch_add_explicit` or `atom_add`.
fn atomic_stem(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
    Some(rest.trim_start_matches("fetch_").trim_end_matches("_explicit"))
}

/// Whether the function is an atomic that is one instruction. Its order and scope become other
/// constants, so to declare those in the call would leave them unused.
pub fn defers_constants(name: &str) -> bool {
    atomic_stem(name).is_some_and(|stem| look_up(&ATOMICS, stem).is_some())
}

/// Those of `cl_ext_float_atomics`. A subtraction adds the negation.
pub const FLOAT_ATOMICS: [(&str, Opcode); 4] = [
    ("add", AtomicFAddEXT),
    ("sub", AtomicFAddEXT),
    ("min", AtomicFMinEXT),
    ("max", AtomicFMaxEXT),
];

pub fn find(name: &str) -> Found {
    let new = name.strip_prefix("atomic_").map(|it| it.strip_suffix("_explicit").unwrap_or(it));
    let old = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"));
    Some(match (name, old.unwrap_or_default(), new.unwrap_or_default()) {
        ("barrier" | "work_group_barrier" | "sub_group_barrier", ..) => ("j jj", barrier),
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", ..) => ("j", fence),
        ("atomic_work_item_fence", ..) => ("jjj", fence),
        ("get_fence", ..) => ("p", fence_of_pointer),
        ("__to_global" | "__to_local" | "__to_private", ..) => (ANY, to_named_space),
        ("atomic_init", ..) => ("pn", initialize),
        (_, "add" | "sub" | "and" | "or" | "xor" | "min" | "max", _) => ("qj", atomic),
        (_, "inc" | "dec", _) => ("q", atomic),
        (_, "xchg", _) => ("pn", atomic),
        (_, "cmpxchg", _) => ("qii", atomic),
        (.., "compare_exchange_strong" | "compare_exchange_weak") => {
            ("ppn ppnjj ppnjjj", compare_exchange)
        }
        (.., "load" | "flag_test_and_set" | "flag_clear") => ("p pj pjj", atomic),
        (.., "store" | "exchange" | "fetch_add" | "fetch_sub" | "fetch_min" | "fetch_max") => {
            ("pn pnj pnjj", atomic)
        }
        (.., "fetch_and" | "fetch_or" | "fetch_xor") => ("qj qjj qjjj", atomic),
        _ => return None,
    })
}

fn initialize(call: &mut Call) -> Lowered {
    call.arguments[0] = call.out.point_at(call.argument(0)?, call.argument(1)?.ty)?;
    call.direct(Store, &[])
}

impl Call<'_> {
    /// The entry of `table` that an argument picks, or `default` if there is no such argument.
    fn pick(&mut self, number: usize, table: &[u32], default: u32) -> Result<Typed> {
        if let Some(known) = self.known(number) {
            return self
                .out
                .word(table.get(known as usize).copied().ok_or_else(|| self.unsupported())?);
        }
        let Some(&key) = self.arguments.get(number) else { return self.out.word(default) };
        let mut picked = self.out.word(table[0])?;
        for (index, &entry) in (0..).zip(table).skip(1) {
            let (is_this, entry) =
                (self.out.test_number(IEqual, key, index)?, self.out.word(entry)?);
            picked = self.out.select(is_this, entry, picked)?;
        }
        Ok(picked)
    }

    fn scope(&mut self, number: usize, default: Scope) -> Result<u32> {
        Ok(self.pick(number, &SCOPES.map(|scope| scope as u32), default as u32)?.id)
    }

    /// The order in an argument, with the kinds of memory that it applies to.
    fn order(&mut self, number: usize, default: Semantics, memory: Semantics) -> Result<Typed> {
        self.pick(number, &ORDERS.map(|order| (order | memory).bits()), (default | memory).bits())
    }

    /// The fence flags in the first argument, with an order.
    fn fences(&mut self, order: Semantics) -> Result<Typed> {
        let with = |flags: usize| {
            (0..3).filter(|bit| flags >> bit & 1 == 1).fold(order, |all, bit| all | FENCES[bit])
        };
        self.pick(0, &Vec::from_iter((0..8).map(|flags| with(flags).bits())), order.bits())
    }
}

fn barrier(call: &mut Call) -> Lowered {
    let among = if call.name().starts_with("sub") { Scope::Subgroup } else { Scope::Workgroup };
    let orders_nothing = call.out.known(call.argument(0)?) == Some(0);
    let order =
        if orders_nothing { Semantics::RELAXED } else { Semantics::SEQUENTIALLY_CONSISTENT };
    let operands = [call.out.word(among as u32)?.id, call.scope(1, among)?, call.fences(order)?.id];
    call.instruction(ControlBarrier, &operands)
}

fn fence(call: &mut Call) -> Lowered {
    let scope = call.scope(2, Scope::Workgroup)?;
    let given = call.arguments.get(1).map(|&order| call.out.known(order));
    let semantics = match (call.name(), given) {
        ("read_mem_fence", _) => call.fences(Semantics::ACQUIRE)?,
        ("write_mem_fence", _) => call.fences(Semantics::RELEASE)?,
        (_, None) => call.fences(Semantics::ACQUIRE_RELEASE)?,
        (_, Some(Some(known @ ..6))) => call.fences(ORDERS[known as usize])?,
        _ => {
            let (memory, order) = (
                call.fences(Semantics::RELAXED)?,
                call.order(1, Semantics::RELAXED, Semantics::RELAXED)?,
            );
            call.out.binary(BitwiseOr, memory, order)?
        }
    };
    call.instruction(MemoryBarrier, &[scope, semantics.id])
}

fn fence_of_pointer(call: &mut Call) -> Lowered {
    let semantics = call.out.op(GenericPtrMemSemantics, call.result, &[call.argument(0)?.id])?;
    call.out.with_number(ShiftRightLogical, semantics, FENCES[0].bits().ilog2().into()).map(Some)
}

fn to_named_space(call: &mut Call) -> Lowered {
    let byte = call.out.ty(Kind::Int(8))?;
    let (bytes, class) = (
        call.out.ty(Kind::Pointer(StorageClass::Generic, byte))?,
        call.out.pointer(call.result)?.0,
    );
    // Upstream's tests pin the cast, even of a pointer to bytes.
    let pointer = call.out.op(Bitcast, bytes, &[call.argument(0)?.id])?;
    let ty = call.out.ty(Kind::Pointer(class, byte))?;
    call.out.op(GenericCastToPtrExplicit, ty, &[pointer.id, class as u32]).map(Some)
}

/// The kinds of memory that an atomic may be on.
fn memory_behind(call: &Call) -> Semantics {
    match call.first_class {
        Some(StorageClass::Workgroup) => FENCES[0],
        Some(StorageClass::CrossWorkgroup) => FENCES[1],
        Some(StorageClass::Generic) => FENCES[0] | FENCES[1],
        _ => Semantics::RELAXED,
    }
}

fn atomic(call: &mut Call) -> Lowered {
    let stem = atomic_stem(call.name()).unwrap_or_default();
    let (opcodes, count) = look_up(&ATOMICS, stem).ok_or_else(|| call.unsupported())?;
    let (opcode, pointer) = (opcodes[usize::from(call.is_unsigned(0))], call.argument(0)?);
    let ty = match opcode {
        AtomicFlagTestAndSet | AtomicFlagClear => call.out.word_type()?,
        AtomicStore => call.argument_type(1)?,
        _ => call.result,
    };
    let on_floats = look_up(&FLOAT_ATOMICS, stem).filter(|_| call.out.is_float(ty));
    let opcode = on_floats.unwrap_or(opcode);
    call.out.check_atomic_type(ty)?;
    // Those of OpenCL 1.2 order nothing.
    let is_old = !call.name().contains("fetch")
        && !matches!(stem, "exchange" | "load" | "store")
        && !stem.starts_with("flag");
    let order = if is_old { Semantics::RELAXED } else { Semantics::SEQUENTIALLY_CONSISTENT };
    let memory = memory_behind(call);
    call.arguments[0] = call.out.point_at(pointer, ty)?;
    call.keep_pointees_of(opcode)?;
    let mut operands = vec![call.arguments[0].id, call.scope(count + 2, Scope::Device)?];
    let semantics = call.order(count + 1, order, memory)?.id;
    operands.extend(vec![semantics; count.max(1)]);
    for number in (1..=count).rev() {
        let value = match (on_floats.is_some() && stem == "sub", call.known(number)) {
            (true, Some(bits)) => call.out.number(ty, bits ^ 1 << (call.out.bits(ty) - 1))?,
            (true, None) => call.out.op(FNegate, ty, &[call.argument(number)?.id])?,
            (false, _) => call.declare_argument(number)?,
        };
        operands.push(value.id);
    }
    call.instruction(opcode, &operands)
}

/// Takes the pointer, where the expected value is, and the new value. The old value goes there.
fn compare_exchange(call: &mut Call) -> Lowered {
    let (new, memory) = (call.argument(2)?, memory_behind(call));
    let bits = call.out.ty(Kind::Int(call.out.bits(new.ty)))?;
    let (pointer, place) =
        (call.out.point_at(call.argument(0)?, bits)?, call.out.point_at(call.argument(1)?, bits)?);
    let (new, scope) = (call.out.cast(new, bits)?, call.scope(5, Scope::Device)?);
    let success = call.order(3, Semantics::SEQUENTIALLY_CONSISTENT, memory)?;
    let failure = call.order(4, Semantics::SEQUENTIALLY_CONSISTENT, memory)?;
    let expected = call.out.op(Load, bits, &[place.id])?;
    // Upstream's tests pin this name.
    call.out.module.name(expected.id, b"exp");
    let operands = [pointer.id, scope, success.id, failure.id, new.id, expected.id];
    let old = call.out.atomic(AtomicCompareExchange, bits, &operands)?;
    call.out.statement(Store, &[place.id, old.id])?;
    call.instruction(IEqual, &[old.id, expected.id])
}
