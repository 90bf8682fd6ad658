//! Translates a whole module for OpenCL: its globals, then its imports, then each function's body,
//! block by block.
//!
//! The functions are returned rather than added to the module, because the caller first has to
//! declare the entry points, whose execution modes depend on what each kernel calls.

use super::annotations::annotate_symbols;
use super::calls::Calls;
use super::control::{ControlFlow, dominators_first};
use super::decorations::{decorate_from_metadata, decorate_parameters, set_name};
use super::flags::decorate_with_flags;
use super::flavour::Flavour;
use super::functions::Declared;
use super::globals::{input_at, is_private_table};
use super::legality::is_odd;
use super::operands::Operands;
use super::origins::Origins;
use super::pointees::Pointees;
use super::selector::{Selector, select_any};
use crate::llvm::Result;
use crate::llvm::ir::{Function, Instruction, Module, Operation, Type, TypeKind, Value};
use crate::spirv::module::{TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode, Section};

/// A function that has been defined.
pub struct Summary<'m> {
    pub function: Function<'m>,
    /// The id that an entry point names. For a kernel that is also called, it is the wrapper's.
    pub id: Id,
    /// What it calls, other than built-in functions, once for each call.
    pub callees: Vec<Function<'m>>,
    /// Its instructions, and those of the helpers that it was the first to need.
    pub code: Section,
}

/// Translates the module's variables and functions, and returns each function that has a body.
pub fn translate<'m>(
    module: &'m Module,
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour<'m>,
) -> Result<(Vec<Summary<'m>>, Origins<'m>)> {
    let pointees = Pointees::of(module, flavour);
    let mut selector = Selector::with_pointees(module, out, flavour, pointees);
    let ((mut cx, calls), mut origins) = (selector.parts(), Origins::default());
    for global in module.globals().filter(|&it| !it.is_metadata() && !is_private_table(it)) {
        cx.global(global).map_err(|cause| cause.in_global(global))?;
    }
    for function in module.functions().filter(|it| !it.has_body() && it.value().is_used()) {
        if is_imported(&cx, function) {
            calls
                .functions
                .import(&mut cx, function)
                .map_err(|cause| cause.in_function(function))?;
        }
    }
    let mut summaries = Vec::new();
    for function in module.functions().filter(|it| it.has_body()) {
        let summary = define(&mut cx, calls, &mut origins, function);
        summaries.push(summary.map_err(|cause| cause.in_function(function))?);
    }
    summaries.sort_by_key(|summary| summary.id);
    origins.symbols = cx.constants.variables().chain(calls.functions.ids()).collect();
    annotate_symbols(&mut cx, &origins.symbols)?;
    Ok((summaries, origins))
}

/// Whether a declaration becomes an import, as any does that is neither built in nor an intrinsic.
/// An intrinsic is imported only so that `--spirv-preserve-auxdata` has an id for its attributes,
/// and only if its signature has nothing but ordinary scalars and pointers.
fn is_imported<'m>(cx: &Operands<'_, 'm>, function: Function<'m>) -> bool {
    if !function.name().starts_with("llvm.") {
        return cx.types.pointees.built_in(function).is_none();
    }
    let is_plain = |ty: Type| match ty.kind() {
        TypeKind::Int(bits) => !is_odd(bits),
        kind => matches!(kind, TypeKind::Void | TypeKind::Float(_) | TypeKind::Pointer(_)),
    };
    cx.flavour.keeps_declarations()
        && !function.is_variadic()
        && function.parameters().map(Value::ty).chain([function.result_type()]).all(is_plain)
}

fn define<'m>(
    cx: &mut Operands<'_, 'm>,
    calls: &mut Calls<'m>,
    origins: &mut Origins<'m>,
    function: Function<'m>,
) -> Result<Summary<'m>> {
    let declared = calls.functions.declare(cx, function)?;
    let mut code = declared.signature(function)?;
    cx.locals.values.extend(function.parameters().zip(declared.parameters.iter().copied()));
    calls.result = declared.result;
    let body = select_blocks(cx, calls, origins, function)?;
    // The variables go right after the first label, which takes two words.
    let (first_label, rest) = body.0.split_at(2);
    code.0.extend([first_label, &cx.locals.finish().0, rest].concat());
    code.push(Opcode::FunctionEnd, &[])?;
    code.0.extend(calls.helpers.take_definitions().0);
    let id = match function.is_kernel() && function.callers().next().is_some() {
        true => wrap_kernel(cx, function, &declared, &mut code)?,
        false => declared.id,
    };
    origins.functions.push((id, function));
    Ok(Summary { function, id, callees: std::mem::take(&mut calls.callees), code })
}

/// Returns the code of a function's blocks, without its variables.
fn select_blocks<'m>(
    cx: &mut Operands<'_, 'm>,
    calls: &mut Calls<'m>,
    origins: &mut Origins<'m>,
    function: Function<'m>,
) -> Result<Section> {
    let order = dominators_first(function);
    let mut flow = ControlFlow::new(cx.out, &order);
    for block in order {
        flow.start(cx.out, block)?;
        for instruction in block.instructions() {
            let first = cx.out.module.peek_id();
            let outcome = match instruction == block.terminator() {
                true => flow.end(cx, block, calls.result),
                false => select_statement(cx, calls, &mut flow, instruction),
            };
            outcome.map_err(|cause| cause.at(instruction))?;
            origins.record(cx.out, first, instruction);
        }
    }
    let mut code = std::mem::take(&mut cx.out.code);
    flow.complete_phis(&mut code);
    Ok(code)
}

/// Selects an instruction that is no terminator, and binds, names and decorates its value.
fn select_statement<'m>(
    cx: &mut Operands<'_, 'm>,
    calls: &mut Calls<'m>,
    flow: &mut ControlFlow<'m>,
    instruction: Instruction<'m>,
) -> Result {
    let (value, first_id) = (instruction.value(), cx.out.module.peek_id());
    // A pointer into a built-in variable emits nothing until it is loaded from.
    if input_at(cx.flavour, value).is_some() {
        return Ok(());
    }
    let emitted = match instruction.operation() {
        Operation::LLVMPHI => Some(flow.phi(cx, instruction)?),
        _ => select_any(cx, calls, instruction)?,
    };
    let Some(emitted) = emitted else { return Ok(()) };
    cx.locals.values.insert(value, emitted);
    // If the instruction became an existing value or a constant, others share that id, so it gets
    // no name or decoration.
    if emitted.id < first_id || cx.out.known(emitted).is_some() {
        return Ok(());
    }
    set_name(cx.out, emitted.id, value.name());
    if !cx.frozen.contains(&instruction) {
        decorate_with_flags(cx.out, instruction, emitted)?;
    }
    let nodes = instruction.metadata(c"spirv.Decorations").map(Value::node_operands);
    decorate_from_metadata(cx.out, emitted.id, nodes)
}

/// Appends a function that only calls the kernel, and returns its id.
///
/// A function cannot be both an entry point and the target of an `OpFunctionCall` (SPIR-V,
/// "Universal Validation Rules"). So for a kernel that is called, the wrapper is the entry point.
fn wrap_kernel(
    cx: &mut Operands,
    kernel: Function,
    inner: &Declared,
    code: &mut Section,
) -> Result<Id> {
    let types = Vec::from_iter(inner.parameters.iter().map(|it| it.ty));
    let outer = Declared::new(cx.out, inner.result, &types)?;
    decorate_parameters(cx.out, kernel, &outer.parameters)?;
    let [label, call] = [(); 2].map(|()| cx.out.module.new_id());
    code.0.extend(outer.signature(kernel)?.0);
    code.push(Opcode::Label, &[label])?;
    code.push_parts(
        Opcode::FunctionCall as u16,
        &[&[inner.result, call, inner.id], &ids(&outer.parameters)],
    )?;
    code.push(Opcode::Return, &[])?;
    code.push(Opcode::FunctionEnd, &[])?;
    Ok(outer.id)
}
