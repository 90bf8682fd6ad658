//! The built-in functions for barriers, fences and atomics, and the casts from generic pointers.
//!
//! OpenCL C has an enum for the order, another for the scope, and flags for the kinds of memory.
//! SPIR-V numbers its scopes differently, and packs the order and the memory into one mask of
//! *semantics*. The tables here map one to the other: at compile time for a constant argument, and
//! otherwise with a [helper function](super::enum_maps).
//!
//! ```text
//! barrier(CLK_LOCAL_MEM_FENCE)    OpControlBarrier Workgroup Workgroup
//!                                                  SequentiallyConsistent|WorkgroupMemory
//! ```

use khronos::{MemorySemantics as Semantics, Scope, StorageClass};

use super::call::{Call, Lowered, NameMatch};
use super::enum_maps::EnumMap;
use super::signature::ANY;
use super::tables::look_up;
use crate::llvm::{Result, SCOPE_MAP};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode::{self, *};

/// The scope for each value of OpenCL C's `memory_scope`.
pub const SCOPES: [Scope; 5] =
    [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];

/// The semantics for each value of OpenCL C's `memory_order`. Consume is taken as acquire.
pub const ORDERS: [Semantics; 6] = [
    Semantics::RELAXED,
    Semantics::ACQUIRE,
    Semantics::ACQUIRE,
    Semantics::RELEASE,
    Semantics::ACQUIRE_RELEASE,
    Semantics::SEQUENTIALLY_CONSISTENT,
];

/// The kind of memory for each bit of `cl_mem_fence_flags`.
pub const FENCES: [Semantics; 3] =
    [Semantics::WORKGROUP_MEMORY, Semantics::CROSS_WORKGROUP_MEMORY, Semantics::IMAGE_MEMORY];

/// Each atomic by its stem: its opcodes for signed and unsigned integers, and how many values
/// follow the pointer.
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

/// Returns an atomic's operation: `add` for `atomic_fetch_add_explicit` or for `atom_add`.
fn atomic_stem(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
    Some(rest.trim_start_matches("fetch_").trim_end_matches("_explicit"))
}

/// Whether the function's trailing constant arguments are [deferred](super::call). They are for an
/// atomic that is one instruction, whose order and scope are replaced by other constants.
pub fn defers_constants(name: &str) -> bool {
    atomic_stem(name).is_some_and(|stem| look_up(&ATOMICS, stem).is_some())
}

/// The atomics of `cl_ext_float_atomics`. A subtraction adds the negated value.
pub const FLOAT_ATOMICS: [(&str, Opcode); 4] = [
    ("add", AtomicFAddEXT),
    ("sub", AtomicFAddEXT),
    ("min", AtomicFMinEXT),
    ("max", AtomicFMaxEXT),
];

/// Looks up a name in this family. `old` is the operation as OpenCL 1.2 names it, as in `atom_add`,
/// and `new` is that of OpenCL 2.0, as in `atomic_fetch_add_explicit`.
pub fn find(name: &str) -> NameMatch {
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

/// Lowers `atomic_init`, which is a plain store.
fn initialize(call: &mut Call) -> Lowered {
    call.arguments[0] = call.out.point_at(call.argument(0)?, call.argument(1)?.ty)?;
    call.emit_with_arguments(Store, &[])
}

/// Returns the id of the scope that an argument gives, or of `default` if the call has no such
/// argument.
fn scope_operand(call: &mut Call, number: usize, default: Scope) -> Result<u32> {
    let table = SCOPES.map(|scope| scope as u32);
    let map = EnumMap { name: SCOPE_MAP, table: &table, cases: &[0, 1, 2, 3, 4], fallback: 2 };
    Ok(map.apply(call, number, default as u32, 0)?.id)
}

/// Returns memory semantics that combine the `memory_order` in argument `number`, or `default` if
/// there is none, with the kinds of memory in `memory`.
fn order_operand(
    call: &mut Call,
    number: usize,
    default: Semantics,
    memory: Semantics,
) -> Result<Typed> {
    let (name, table) = ("__translate_ocl_memory_order", ORDERS.map(|order| order.bits()));
    // OpenCL C has no name for 1, which is consume, so that falls back to the strongest order.
    let map = EnumMap { name, table: &table, cases: &[0, 2, 3, 4, 5], fallback: 5 };
    map.apply(call, number, default.bits(), memory.bits())
}

/// Returns memory semantics that combine `order` with the kinds of memory in argument 0, which is a
/// `cl_mem_fence_flags`.
fn fences_operand(call: &mut Call, order: Semantics) -> Result<Typed> {
    let cases: [usize; 8] = std::array::from_fn(|flags| flags);
    let table = cases.map(|flags| {
        (0..3).filter(|bit| flags >> bit & 1 == 1).map(|bit| FENCES[bit].bits()).sum()
    });
    let name = "__translate_ocl_memory_fence";
    EnumMap { name, table: &table, cases: &cases, fallback: 7 }.apply(call, 0, 0, order.bits())
}

/// Lowers `barrier`, `work_group_barrier` and `sub_group_barrier`.
fn barrier(call: &mut Call) -> Lowered {
    let among = if call.name().starts_with("sub") { Scope::Subgroup } else { Scope::Workgroup };
    let orders_nothing = call.out.known(call.argument(0)?) == Some(0);
    let order =
        if orders_nothing { Semantics::RELAXED } else { Semantics::SEQUENTIALLY_CONSISTENT };
    let operands = [
        call.out.word(among as u32)?.id,
        scope_operand(call, 1, among)?,
        fences_operand(call, order)?.id,
    ];
    call.instruction(ControlBarrier, &operands)
}

/// Lowers `atomic_work_item_fence`, and `mem_fence` and its like.
fn fence(call: &mut Call) -> Lowered {
    let scope = scope_operand(call, 2, Scope::Workgroup)?;
    // This is `None` if the call has no order, and `Some(None)` if the order is not a constant.
    let given = call.arguments.get(1).map(|&order| call.out.known(order));
    let semantics = match (call.name(), given) {
        ("read_mem_fence", _) => fences_operand(call, Semantics::ACQUIRE)?,
        ("write_mem_fence", _) => fences_operand(call, Semantics::RELEASE)?,
        (_, None) => fences_operand(call, Semantics::ACQUIRE_RELEASE)?,
        (_, Some(Some(known @ ..6))) => fences_operand(call, ORDERS[known as usize])?,
        _ => {
            let (memory, order) = (
                fences_operand(call, Semantics::RELAXED)?,
                order_operand(call, 1, Semantics::RELAXED, Semantics::RELAXED)?,
            );
            call.out.binary(BitwiseOr, memory, order)?
        }
    };
    call.instruction(MemoryBarrier, &[scope, semantics.id])
}

/// Lowers `get_fence`. The bits for kinds of memory are in the same order in both languages.
fn fence_of_pointer(call: &mut Call) -> Lowered {
    let semantics = call.out.op(GenericPtrMemSemantics, call.result, &[call.argument(0)?.id])?;
    call.out.with_number(ShiftRightLogical, semantics, FENCES[0].bits().ilog2().into()).map(Some)
}

/// Lowers `to_global`, `to_local` and `to_private`.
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

/// Returns the kinds of memory that an atomic's pointer may lead to. `RELAXED` is the empty mask.
fn memory_behind(call: &Call) -> Semantics {
    match call.pointer_storage {
        Some(StorageClass::Workgroup) => FENCES[0],
        Some(StorageClass::CrossWorkgroup) => FENCES[1],
        Some(StorageClass::Generic) => FENCES[0] | FENCES[1],
        _ => Semantics::RELAXED,
    }
}

/// Lowers an atomic that is one instruction. SPIR-V has the values after the scope and semantics,
/// and for a compare-and-exchange in the opposite order.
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
    // OpenCL 1.2's atomics are relaxed, and 2.0's are sequentially consistent by default.
    let is_old = !call.name().contains("fetch")
        && !matches!(stem, "exchange" | "load" | "store")
        && !stem.starts_with("flag");
    let order = if is_old { Semantics::RELAXED } else { Semantics::SEQUENTIALLY_CONSISTENT };
    let memory = memory_behind(call);
    call.arguments[0] = call.out.point_at(pointer, ty)?;
    call.cast_pointers_for_opcode(opcode)?;
    let mut operands = vec![call.arguments[0].id, scope_operand(call, count + 2, Scope::Device)?];
    let semantics = order_operand(call, count + 1, order, memory)?.id;
    // A compare-and-exchange, which alone has two values, takes semantics for success and failure.
    operands.extend(vec![semantics; count.max(1)]);
    for number in (1..=count).rev() {
        // To subtract a float, add its negation. A constant is negated by flipping its sign bit.
        let value = match (on_floats.is_some() && stem == "sub", call.constant_bits(number)) {
            (true, Some(bits)) => call.out.number(ty, bits ^ 1 << (call.out.bits(ty) - 1))?,
            (true, None) => call.out.op(FNegate, ty, &[call.argument(number)?.id])?,
            (false, _) => call.declare_argument(number)?,
        };
        operands.push(value.id);
    }
    call.instruction(opcode, &operands)
}

/// Lowers `atomic_compare_exchange_strong` and the like. The second argument points at the expected
/// value, and the old value is stored there.
fn compare_exchange(call: &mut Call) -> Lowered {
    let (new, memory) = (call.argument(2)?, memory_behind(call));
    let bits = call.out.ty(Kind::Int(call.out.bits(new.ty)))?;
    let (pointer, place) =
        (call.out.point_at(call.argument(0)?, bits)?, call.out.point_at(call.argument(1)?, bits)?);
    let (new, scope) = (call.out.cast(new, bits)?, scope_operand(call, 5, Scope::Device)?);
    let success = order_operand(call, 3, Semantics::SEQUENTIALLY_CONSISTENT, memory)?;
    let failure = order_operand(call, 4, Semantics::SEQUENTIALLY_CONSISTENT, memory)?;
    let expected = call.out.op(Load, bits, &[place.id])?;
    // Upstream's tests pin this name.
    call.out.module.name(expected.id, b"exp");
    let operands = [pointer.id, scope, success.id, failure.id, new.id, expected.id];
    let old = call.out.atomic(AtomicCompareExchange, bits, &operands)?;
    call.out.statement(Store, &[place.id, old.id])?;
    call.instruction(IEqual, &[old.id, expected.id])
}
