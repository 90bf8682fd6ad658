//! Barriers, fences and atomics in OpenCL C's names.

use std::fmt::Write;

use khronos::{MemorySemantics, Scope};

use super::calls::Argument;
use super::function::ATTRIBUTES;
use super::mangler::Mangled;
use super::types::Type;
use super::{Environment, Read, Translator, Value};
use crate::llvm::opencl::{ATOMICS, FENCES, FLOAT_ATOMICS, ORDERS, SCOPES};
use crate::spirv::words::Opcode::{self, *};

const GENERIC: u32 = 4;

impl Translator<'_> {
    /// OpenCL C's number for one of SPIR-V's. One that is not constant is looked up by a function.
    fn translate(
        &mut self,
        name: &str,
        key: &Value,
        mask: u32,
        table: &[(u32, usize)],
    ) -> Read<Value> {
        if let Some(known) = key.known() {
            let entry = table.iter().find(|entry| entry.0 == known as u32 & mask);
            return Ok(Value::word(
                entry.ok_or_else(|| self.fail(format_args!("OpenCL has no such memory {name}")))?.1
                    as u32,
            ));
        }
        let symbol = format!("__translate_spirv_memory_{name}");
        if !self.symbols.taken.contains(&symbol) && self.declared.insert(symbol.clone()) {
            let (mut cases, mut blocks) = (std::string::String::new(), std::string::String::new());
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
                self.out.declarations,
                "define private spir_func i32 @{symbol}(i32 %key) {{\nentry: %result = alloca i32\n{key}, label %default [{cases} ]\n\
                 default: unreachable\n{blocks}exit: %retVal = load i32, ptr %result\nret i32 %retVal }}"
            );
        }
        Ok(self.named("call").call_symbol(&symbol, Type::Int(32), std::slice::from_ref(key), ""))
    }

    fn scope(&mut self, scope: &Value) -> Read<Argument> {
        let table = Vec::from_iter(SCOPES.iter().map(|&it| it as u32).zip(0..));
        Ok((
            self.translate("scope", scope, u32::MAX, &table)?,
            Mangled::Named("memory_scope".into()),
        ))
    }

    fn order(&mut self, semantics: &Value) -> Read<Argument> {
        // The second is C's `memory_order_consume`, which OpenCL lacks.
        let table =
            Vec::from_iter(ORDERS.iter().map(|it| it.bits()).zip(0..).filter(|entry| entry.1 != 1));
        let mask = table.iter().fold(0, |mask, entry| mask | entry.0);
        Ok((
            self.translate("order", semantics, mask, &table)?,
            Mangled::Named("memory_order".into()),
        ))
    }

    fn fences(&mut self, semantics: &Value) -> Read<Argument> {
        let bits = |flags: usize| {
            (0..3).filter(|bit| flags >> bit & 1 == 1).map(|bit| FENCES[bit].bits()).sum()
        };
        let flags = self.translate(
            "fence",
            semantics,
            bits(7),
            &Vec::from_iter((0..8).map(|flags| (bits(flags), flags))),
        )?;
        Ok(self.argument(&flags, true))
    }

    /// Whether to use a name of OpenCL C 1.2, given whether that would mean the same.
    fn is_old(&self, means_the_same: bool) -> bool {
        match self.options.environment {
            Environment::Earliest => means_the_same,
            other => other == Environment::OpenCl1,
        }
    }

    pub(super) fn synchronization(
        &mut self,
        opcode: Opcode,
        ty: &Type,
        operands: &[Value],
    ) -> Read<Option<Value>> {
        let is_among =
            |scope: &Value, all: &[Scope]| all.iter().any(|&it| scope.known() == Some(it as i64));
        let is_narrow =
            |scope| is_among(scope, &[Scope::Workgroup, Scope::Subgroup, Scope::Invocation]);
        let lacks = |semantics: &Value, bits: u32| {
            semantics.known().is_some_and(|it| it as u32 & bits == 0)
        };
        let (name, arguments) = match (opcode, operands) {
            // OpenCL C 1.2's barrier is the work-group's, and its fences order only for that.
            (ControlBarrier, [among, scope, semantics])
                if self.is_old(is_among(among, &[Scope::Workgroup]) && is_narrow(scope)) =>
            {
                ("barrier", vec![self.fences(semantics)?])
            }
            (ControlBarrier, [among, scope, semantics]) => {
                let name = if is_among(among, &[Scope::Subgroup]) {
                    "sub_group_barrier"
                } else {
                    "work_group_barrier"
                };
                (name, vec![self.fences(semantics)?, self.scope(scope)?])
            }
            (MemoryBarrier, [scope, semantics])
                if self.is_old(
                    is_narrow(scope)
                        && lacks(semantics, MemorySemantics::SEQUENTIALLY_CONSISTENT.bits()),
                ) =>
            {
                ("mem_fence", vec![self.fences(semantics)?])
            }
            (MemoryBarrier, [scope, semantics]) => {
                let scope = self.scope(scope)?;
                (
                    "atomic_work_item_fence",
                    vec![self.fences(semantics)?, self.order(semantics)?, scope],
                )
            }
            (GenericPtrMemSemantics, [pointer]) => {
                let flags = self.call(
                    "get_fence",
                    ty.clone(),
                    vec![self.qualified(pointer, false, "K", |_| Mangled::Plain("v"))],
                );
                return Ok(Some(
                    self.emit(
                        ty.clone(),
                        format_args!("shl {flags}, {}", FENCES[0].bits().ilog2()),
                    ),
                ));
            }
            (GenericCastToPtrExplicit, [pointer, _]) => {
                let Type::Pointer(space @ (0 | 1 | 3), _) = ty else {
                    return Err(self.unsupported());
                };
                let name = ["__to_private", "__to_global", "", "__to_local"][*space as usize];
                return Ok(Some(self.result().call_symbol(
                    name,
                    ty.clone(),
                    std::slice::from_ref(pointer),
                    ATTRIBUTES,
                )));
            }
            (_, [pointer, scope, rest @ ..]) if format!("{opcode:?}").starts_with("Atomic") => {
                let opcode = if opcode == AtomicCompareExchangeWeak {
                    AtomicCompareExchange
                } else {
                    opcode
                };
                let on_floats =
                    FLOAT_ATOMICS.iter().find(|entry| entry.1 == opcode).map(|entry| (entry.0, 1));
                let entry = ATOMICS
                    .iter()
                    .find(|entry| entry.1.0.contains(&opcode))
                    .map(|entry| (entry.0, entry.1.1));
                let (name, count) = entry
                    .or(on_floats)
                    .filter(|entry| rest.len() == entry.1.max(1) + entry.1)
                    .ok_or_else(|| self.unsupported())?;
                let (semantics, values) = rest.split_at(count.max(1));
                // Its atomics order nothing, reach one device, and take only pointers to named spaces.
                let orders = ORDERS.iter().fold(0, |all, it| all | it.bits());
                let means_the_same = semantics.iter().all(|it| lacks(it, orders))
                    && (is_narrow(scope) || is_among(scope, &[Scope::Device]))
                    && matches!(&pointer.ty, Type::Pointer(1 | 3, it) if matches!(**it, Type::Int(32 | 64) | Type::Float(32)))
                    && on_floats.is_none();
                return match self.is_old(means_the_same) {
                    true => self.old_atomic(opcode, name, ty, pointer, values),
                    false => self.atomic(opcode, name, ty, [pointer, scope], semantics, values),
                }
                .map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.call(name, Type::Void, arguments)))
    }

    /// OpenCL C 1.2 has no load, store or flag, so each is another atomic.
    fn old_atomic(
        &mut self,
        opcode: Opcode,
        name: &str,
        ty: &Type,
        pointer: &Value,
        values: &[Value],
    ) -> Read<Value> {
        let content = pointer.ty.pointee().ok_or_else(|| self.unsupported())?;
        let bits = Type::Int(content.bits().max(8));
        let (name, mut values, own) = match opcode {
            AtomicLoad => ("add", vec![bits.number(0)], &bits),
            AtomicStore => ("xchg", values.to_vec(), content),
            AtomicFlagTestAndSet | AtomicFlagClear => {
                ("xchg", vec![bits.number((opcode != AtomicFlagClear).into())], &bits)
            }
            _ => (name, values.iter().rev().cloned().collect(), content),
        };
        let is_unsigned = matches!(opcode, AtomicUMin | AtomicUMax);
        let Type::Pointer(space, _) = pointer.ty else { return Err(self.unsupported()) };
        let pointer = Value { ty: Type::Pointer(space, own.clone().into()), ..pointer.clone() };
        let mut arguments = vec![self.qualified(&pointer, is_unsigned, "V", |own| own)];
        arguments.extend(values.drain(..).map(|value| self.argument(&value, is_unsigned)));
        let old = self.call(
            &format!("{}_{name}", if own.bits() == 64 { "atom" } else { "atomic" }),
            own.clone(),
            arguments,
        );
        Ok(match opcode {
            AtomicFlagTestAndSet => self.emit(ty.clone(), format_args!("trunc {old} to i1")),
            AtomicLoad => self.convert(Bitcast, old, ty),
            _ => old,
        })
    }

    pub(super) fn generic(&mut self, pointer: &Value) -> Read<Value> {
        let ty = Type::Pointer(
            GENERIC,
            pointer.ty.pointee().ok_or_else(|| self.unsupported())?.clone().into(),
        );
        if pointer.text.starts_with("%\"") {
            self.named(&format!("{}.as", pointer.text.trim_matches(['%', '"'])));
        }
        let made = self.convert(PtrCastToGeneric, pointer.clone(), &ty);
        self.body.wanted_name = None;
        Ok(made)
    }

    fn atomic(
        &mut self,
        opcode: Opcode,
        name: &str,
        ty: &Type,
        [pointer, scope]: [&Value; 2],
        semantics: &[Value],
        values: &[Value],
    ) -> Read<Value> {
        let is_unsigned = matches!(opcode, AtomicUMin | AtomicUMax);
        let (pointer, scope) = (self.generic(pointer)?, self.scope(scope)?);
        let orders: Vec<_> = semantics.iter().map(|it| self.order(it)).collect::<Read<_>>()?;
        let (name, values) = match (opcode, values) {
            (AtomicIIncrement, _) => ("fetch_add".into(), vec![ty.number(1)]),
            (AtomicIDecrement, _) => ("fetch_sub".into(), vec![ty.number(1)]),
            (AtomicExchange, _) => ("exchange".into(), values.to_vec()),
            (AtomicLoad | AtomicStore | AtomicFlagTestAndSet | AtomicFlagClear, _) => {
                (name.into(), values.to_vec())
            }
            (AtomicCompareExchange, [new, expected]) => {
                let place = self.named("expected").temporary(ty);
                self.statement(format_args!("store {expected}, {place}"));
                ("compare_exchange_strong".into(), vec![self.generic(&place)?, new.clone()])
            }
            _ => (format!("fetch_{name}"), values.to_vec()),
        };
        let mut arguments =
            vec![self.qualified(&pointer, is_unsigned, "V", |own| own.inside("U7_Atomic"))];
        arguments.extend(
            values
                .iter()
                .map(|value| self.argument(value, is_unsigned))
                .chain(orders)
                .chain([scope]),
        );
        let name = format!("atomic_{name}_explicit");
        if opcode != AtomicCompareExchange {
            return Ok(self.call(&name, ty.clone(), arguments));
        }
        self.call_with(&name, Type::Int(1), arguments, ATTRIBUTES);
        Ok(self.result().emit(ty.clone(), format_args!("load {ty}, {}", values[0])))
    }
}
