//! Calls for barriers, fences and atomics, and for the queries on generic pointers.
//!
//! OpenCL C has two sets of these functions. Those of 1.2 have a fixed scope and order, and those
//! of 2.0 take both as arguments. Unless an environment is named, the older function is used
//! wherever it means the same:
//!
//! ```text
//! OpAtomicIAdd %p Device Relaxed %x     atomic_add(p, x)
//! OpAtomicIAdd %p Device Acquire %x     atomic_fetch_add_explicit(p, x, memory_order_acquire,
//!                                                                 memory_scope_device)
//! ```
//!
//! OpenCL C numbers scopes and orders differently from SPIR-V, and splits Memory Semantics into an
//! order and fence flags, so each such operand is mapped.

// The opcodes, which are all imported, include one named `String`.
use std::string::String;

use std::fmt::Write;

use khronos::{MemorySemantics, Scope};

use crate::llvm::opencl::{ATOMICS, FENCES, FLOAT_ATOMICS, ORDERS, SCOPES};
use crate::llvm::reverse::calls::{ATTRIBUTES, Argument, Caller};
use crate::llvm::reverse::fault::{Result, invalid, unsupported_operands};
use crate::llvm::reverse::mangler::Mangled;
use crate::llvm::reverse::options::Environment;
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::purity::is_atomic;
use crate::spirv::words::Opcode::{self, *};

/// Returns OpenCL C's number for the bits of `key` that are in `mask`, by `table`. If the key is
/// not constant, a helper function with a `switch` looks it up at run time.
fn map_enum(
    caller: &mut Caller,
    name: &str,
    key: &Value,
    mask: u32,
    table: &[(u32, usize)],
) -> Result<Value> {
    if let Some(known) = key.as_integer() {
        let entry = table.iter().find(|entry| entry.0 == known as u32 & mask);
        return Ok(Value::i32(
            entry.ok_or_else(|| invalid(format_args!("OpenCL has no such memory {name}")))?.1
                as u32,
        ));
    }
    let symbol = format!("__translate_spirv_memory_{name}");
    if caller.output.claim(&symbol) {
        let (mut cases, mut blocks) = (String::new(), String::new());
        for (from, to) in table {
            _ = write!(cases, " i32 {from}, label %case.{from}");
            _ = writeln!(blocks, "case.{from}: store i32 {to}, ptr %result br label %exit");
        }
        let key = if mask == u32::MAX {
            "switch i32 %key".into()
        } else {
            format!("%key.masked = and i32 {mask}, %key switch i32 %key.masked")
        };
        _ = writeln!(
            caller.output.declarations,
            "define private spir_func i32 @{symbol}(i32 %key) {{\nentry: %result = alloca i32\n{key}, label %default [{cases} ]\n\
             default: unreachable\n{blocks}exit: %retVal = load i32, ptr %result\nret i32 %retVal }}"
        );
    }
    caller.body.named("call");
    Ok(caller.call_symbol(&symbol, Type::Int(32), std::slice::from_ref(key), ""))
}

/// Returns the `memory_scope` for a Scope.
fn scope_argument(caller: &mut Caller, scope: &Value) -> Result<Argument> {
    let table = Vec::from_iter(SCOPES.iter().map(|&it| it as u32).zip(0..));
    let mapped = match caller.body.original_scopes.get(&scope.text) {
        Some(original) => original.clone(),
        None => map_enum(caller, "scope", scope, u32::MAX, &table)?,
    };
    Ok((mapped, Mangled::Named("memory_scope".into())))
}

/// Returns the `memory_order` that Memory Semantics ask for.
fn order_argument(caller: &mut Caller, semantics: &Value) -> Result<Argument> {
    // Number 1 is C's `memory_order_consume`, which OpenCL lacks.
    let table =
        Vec::from_iter(ORDERS.iter().map(|it| it.bits()).zip(0..).filter(|entry| entry.1 != 1));
    let mask = table.iter().fold(0, |mask, entry| mask | entry.0);
    Ok((map_enum(caller, "order", semantics, mask, &table)?, Mangled::Named("memory_order".into())))
}

/// Returns the `cl_mem_fence_flags` for the kinds of memory that Memory Semantics name.
fn fences_argument(caller: &mut Caller, semantics: &Value) -> Result<Argument> {
    // `bits` maps a set of the three fence flags to its Memory Semantics, and the table has all
    // eight sets.
    let bits = |flags: usize| {
        (0..3).filter(|bit| flags >> bit & 1 == 1).map(|bit| FENCES[bit].bits()).sum()
    };
    let flags = map_enum(
        caller,
        "fence",
        semantics,
        bits(7),
        &Vec::from_iter((0..8).map(|flags| (bits(flags), flags))),
    )?;
    Ok(caller.argument(&flags, true))
}

/// Returns whether a scope is a constant, and is one of these.
fn is_among(scope: &Value, scopes: &[Scope]) -> bool {
    scopes.iter().any(|&it| scope.as_integer() == Some(it as i64))
}

/// Returns whether a scope is known to reach no further than the work-group.
fn is_within_group(scope: &Value) -> bool {
    is_among(scope, &[Scope::Workgroup, Scope::Subgroup, Scope::Invocation])
}

/// Returns whether Memory Semantics are a constant that has none of these bits.
fn lacks(semantics: &Value, bits: u32) -> bool {
    semantics.as_integer().is_some_and(|it| it as u32 & bits == 0)
}

/// Returns whether to call a function of OpenCL C 1.2, given whether that would mean the same.
fn uses_opencl_1(caller: &Caller, means_the_same: bool) -> bool {
    match caller.options.environment {
        Environment::Earliest => means_the_same,
        other => other == Environment::OpenCl1,
    }
}

/// Translates an instruction of this family, or returns `None` for any other.
pub fn translate(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Result<Option<Value>> {
    let (name, arguments) = match (opcode, operands) {
        // OpenCL C 1.2's barrier is the work-group's, and its fences order memory only within the
        // work-group.
        (ControlBarrier, [execution, scope, semantics])
            if uses_opencl_1(
                caller,
                is_among(execution, &[Scope::Workgroup]) && is_within_group(scope),
            ) =>
        {
            ("barrier", vec![fences_argument(caller, semantics)?])
        }
        (ControlBarrier, [execution, scope, semantics]) => {
            let name = if is_among(execution, &[Scope::Subgroup]) {
                "sub_group_barrier"
            } else {
                "work_group_barrier"
            };
            (name, vec![fences_argument(caller, semantics)?, scope_argument(caller, scope)?])
        }
        (MemoryBarrier, [scope, semantics])
            if uses_opencl_1(
                caller,
                is_within_group(scope)
                    && lacks(semantics, MemorySemantics::SEQUENTIALLY_CONSISTENT.bits()),
            ) =>
        {
            ("mem_fence", vec![fences_argument(caller, semantics)?])
        }
        (MemoryBarrier, [scope, semantics]) => {
            let scope = scope_argument(caller, scope)?;
            (
                "atomic_work_item_fence",
                vec![
                    fences_argument(caller, semantics)?,
                    order_argument(caller, semantics)?,
                    scope,
                ],
            )
        }
        (GenericPtrMemSemantics, [pointer]) => {
            // The flags for local and global memory are in the same order as their bits in Memory
            // Semantics, so a shift maps them.
            let flags = caller.call(
                "get_fence",
                ty.clone(),
                vec![caller.qualified(pointer, false, "K", |_| Mangled::Plain("v"))],
            );
            return Ok(Some(
                caller
                    .body
                    .emit(ty.clone(), format_args!("shl {flags}, {}", FENCES[0].bits().ilog2())),
            ));
        }
        (GenericCastToPtrExplicit, [pointer, _]) => {
            let Type::Pointer(space @ (0 | 1 | 3), _) = ty else {
                return Err(unsupported_operands());
            };
            let name = ["__to_private", "__to_global", "", "__to_local"][*space as usize];
            return Ok(Some(caller.for_result().call_symbol(
                name,
                ty.clone(),
                std::slice::from_ref(pointer),
                ATTRIBUTES,
            )));
        }
        (_, [pointer, scope, rest @ ..]) if is_atomic(opcode) => {
            return atomic(caller, opcode, ty, [pointer, scope], rest).map(Some);
        }
        _ => return Ok(None),
    };
    Ok(Some(caller.call(name, Type::Void, arguments)))
}

/// Translates an atomic. `rest` are its operands after the pointer and the scope.
fn atomic(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    [pointer, scope]: [&Value; 2],
    rest: &[Value],
) -> Result<Value> {
    let opcode = if opcode == AtomicCompareExchangeWeak { AtomicCompareExchange } else { opcode };
    let on_floats = FLOAT_ATOMICS.iter().find(|entry| entry.1 == opcode).map(|entry| (entry.0, 1));
    let entry =
        ATOMICS.iter().find(|entry| entry.1.0.contains(&opcode)).map(|entry| (entry.0, entry.1.1));
    let (name, count) = entry
        .or(on_floats)
        .filter(|entry| rest.len() == entry.1.max(1) + entry.1)
        .ok_or_else(unsupported_operands)?;
    // `count` is the number of values. A compare-exchange has two, after two Memory Semantics. Any
    // other atomic has at most one, after one Memory Semantics.
    let (semantics, values) = rest.split_at(count.max(1));
    // The atomics of 1.2 are relaxed, reach one device, and take global or local pointers.
    let orders = ORDERS.iter().fold(0, |all, it| all | it.bits());
    let means_the_same = semantics.iter().all(|it| lacks(it, orders))
        && (is_within_group(scope) || is_among(scope, &[Scope::Device]))
        && matches!(&pointer.ty, Type::Pointer(1 | 3, it) if matches!(**it, Type::Int(32 | 64) | Type::Float(32)))
        && on_floats.is_none();
    match uses_opencl_1(caller, means_the_same) {
        true => opencl_1_atomic(caller, opcode, name, ty, pointer, values),
        false => opencl_2_atomic(caller, opcode, name, ty, [pointer, scope], semantics, values),
    }
}

/// Calls an atomic of OpenCL C 1.2. That has no load, store or flag, so a load adds zero, and a
/// store or an operation on a flag is an exchange.
fn opencl_1_atomic(
    caller: &mut Caller,
    opcode: Opcode,
    name: &str,
    ty: &Type,
    pointer: &Value,
    values: &[Value],
) -> Result<Value> {
    let content = pointer.ty.pointee().ok_or_else(unsupported_operands)?;
    let bits = Type::Int(content.bits().max(8));
    let (name, mut values, own) = match opcode {
        AtomicLoad => ("add", vec![bits.number(0)], &bits),
        AtomicStore => ("xchg", values.to_vec(), content),
        AtomicFlagTestAndSet | AtomicFlagClear => {
            ("xchg", vec![bits.number((opcode != AtomicFlagClear).into())], &bits)
        }
        // `atomic_cmpxchg` takes the expected value first, and SPIR-V has it last.
        _ => (name, values.iter().rev().cloned().collect(), content),
    };
    let is_unsigned = matches!(opcode, AtomicUMin | AtomicUMax);
    let Type::Pointer(space, _) = pointer.ty else { return Err(unsupported_operands()) };
    let pointer = Value { ty: Type::Pointer(space, own.clone().into()), ..pointer.clone() };
    let mut arguments = vec![caller.qualified(&pointer, is_unsigned, "V", |own| own)];
    arguments.extend(values.drain(..).map(|value| caller.argument(&value, is_unsigned)));
    let old = caller.call(
        &format!("{}_{name}", if own.bits() == 64 { "atom" } else { "atomic" }),
        own.clone(),
        arguments,
    );
    Ok(match opcode {
        AtomicFlagTestAndSet => caller.body.emit(ty.clone(), format_args!("trunc {old} to i1")),
        AtomicLoad => caller.body.convert(Bitcast, old, ty),
        _ => old,
    })
}

/// Calls an `atomic_..._explicit` function of OpenCL C 2.0. Its compare-exchange takes the expected
/// value through a pointer, and leaves the old value there.
fn opencl_2_atomic(
    caller: &mut Caller,
    opcode: Opcode,
    name: &str,
    ty: &Type,
    [pointer, scope]: [&Value; 2],
    semantics: &[Value],
    values: &[Value],
) -> Result<Value> {
    let is_unsigned = matches!(opcode, AtomicUMin | AtomicUMax);
    let (pointer, scope) = (caller.generic_pointer(pointer)?, scope_argument(caller, scope)?);
    let orders: Vec<_> =
        semantics.iter().map(|it| order_argument(caller, it)).collect::<Result<_>>()?;
    let (name, values) = match (opcode, values) {
        (AtomicIIncrement, _) => ("fetch_add".into(), vec![ty.number(1)]),
        (AtomicIDecrement, _) => ("fetch_sub".into(), vec![ty.number(1)]),
        (AtomicExchange, _) => ("exchange".into(), values.to_vec()),
        (AtomicLoad | AtomicStore | AtomicFlagTestAndSet | AtomicFlagClear, _) => {
            (name.into(), values.to_vec())
        }
        (AtomicCompareExchange, [new, expected]) => {
            let place = caller.body.named("expected").temporary(ty);
            caller.body.statement(format_args!("store {expected}, {place}"));
            ("compare_exchange_strong".into(), vec![caller.generic_pointer(&place)?, new.clone()])
        }
        _ => (format!("fetch_{name}"), values.to_vec()),
    };
    let mut arguments =
        vec![caller.qualified(&pointer, is_unsigned, "V", |own| own.inside("U7_Atomic"))];
    arguments.extend(
        values.iter().map(|value| caller.argument(value, is_unsigned)).chain(orders).chain([scope]),
    );
    let name = format!("atomic_{name}_explicit");
    if opcode != AtomicCompareExchange {
        return Ok(caller.call(&name, ty.clone(), arguments));
    }
    caller.call_with(&name, Type::Int(1), arguments, ATTRIBUTES);
    Ok(caller.body.result().emit(ty.clone(), format_args!("load {ty}, {}", values[0])))
}
