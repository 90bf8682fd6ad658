//! Reads entry points, their execution modes, and the workgroup size.
//!
//! A binary can give a workgroup size in three ways, and the dialect has only the first: a
//! `LocalSize` mode with numbers, a `LocalSizeId` mode with constants, or a constant that is
//! decorated as the `WorkgroupSize` built-in and overrides both. A size that is fixed always
//! becomes a `LocalSize`. One that the application can specialize is kept in our
//! [`notation`](crate::binary::notation).

use khronos::ExecutionMode;
use rustc_hash::FxHashSet;

use super::attributes::spelling;
use super::error::{ReadResult, not_in_dialect};
use super::globals::Globals;
use super::index::Index;
use super::names::entry_point;
use super::types::TypeReader;
use super::variables::LateInitializers;
use crate::binary::notation::WORKGROUP_SIZE;
use crate::mlir::{Attribute, NewOp, ops};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{Version, grammar};

/// From this version, an interface lists every variable that is used, and not only inputs and
/// outputs.
const FULL_INTERFACES: Version = Version(4);

/// An execution mode that is yet to be declared.
struct Mode<'w> {
    /// The instruction at which an error is reported.
    source: Instruction<'w>,
    function: Id,
    mode: u32,
    values: Vec<u32>,
}

/// Declares every entry point, and then every execution mode.
pub fn declare_all(globals: &mut Globals, late: &LateInitializers) -> ReadResult {
    const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
    const LOCAL_SIZE_ID: u32 = ExecutionMode::LocalSizeId as u32;

    let index = globals.builder.index;
    let fixed_size = fixed_workgroup_size(index)?;
    let mut modes = Vec::new();
    for &source in index.entry_points.iter().filter(|it| it.opcode() == Opcode::EntryPoint) {
        let (function, mut attributes) =
            entry_point_attributes(globals, late, source, Opcode::Function)?;
        let (builder, model) = (&mut globals.builder, source.words[0]);
        let case = builder.attributes.enum_case(&grammar::EXECUTION_MODEL, model, source)?;
        attributes.push(("execution_model", case));
        let op = NewOp::new(ops::spirv::ENTRY_POINT, &[]).attributes(&attributes);
        builder.declare(op, source, builder.unknown);
        if let Some(size) = fixed_size.as_ref().filter(|_| has_workgroups(model)) {
            modes.push(Mode { source, function, mode: LOCAL_SIZE, values: size.clone() });
        }
    }
    for &source in &index.execution_modes {
        let mode = read_mode(globals, source)?;
        // The built-in overrides these two modes.
        if fixed_size.is_none() || !matches!(mode.mode, LOCAL_SIZE | LOCAL_SIZE_ID) {
            modes.push(mode);
        }
    }
    let builder = &mut globals.builder;
    for Mode { source, function, mode, values } in modes {
        index.expect(function, Opcode::Function, source)?;
        let mode = builder.attributes.enum_case(&grammar::EXECUTION_MODE, mode, source)?;
        let attributes = [
            ("fn", builder.names.of(function, "fn").reference),
            ("execution_mode", mode),
            ("values", builder.attributes.words(&values)),
        ];
        let op = NewOp::new(ops::spirv::EXECUTION_MODE, &[]).attributes(&attributes);
        builder.declare(op, source, builder.unknown);
    }
    Ok(())
}

/// Whether the execution model `model` runs in workgroups.
fn has_workgroups(model: u32) -> bool {
    grammar::EXECUTION_MODEL.case(model).is_some_and(|name| {
        ["GLCompute", "Kernel", "Task", "Mesh"].iter().any(|kind| name.starts_with(kind))
    })
}

/// Returns the function of an entry point, and the attributes that name it and its interface.
/// `kind` is the opcode that must define the function or graph.
pub fn entry_point_attributes<'c>(
    globals: &mut Globals<'_, 'c>,
    late: &LateInitializers,
    source: Instruction,
    kind: Opcode,
) -> ReadResult<(Id, Vec<(&'static str, Attribute<'c>)>)> {
    let (index, (function, _, interface)) = (globals.builder.index, entry_point(source)?);
    index.expect(function, kind, source)?;
    let mut variables = interface.rest.to_vec();
    if kind == Opcode::Function && index.binary.version >= FULL_INTERFACES {
        // The function now uses each variable that it initializes.
        let listed = FxHashSet::from_iter(interface.rest);
        let initialized = late.of(globals, function)?.into_iter().map(|(variable, _)| variable);
        variables.extend(initialized.filter(|variable| !listed.contains(variable)));
    }
    let (builder, mut references) = (&mut globals.builder, Vec::new());
    for variable in variables {
        index.expect(variable, Opcode::Variable, source)?;
        references.push(builder.names.of(variable, "var").reference);
    }
    let name = builder.names.of(function, "fn").reference;
    Ok((function, vec![("fn", name), ("interface", builder.context.array(&references))]))
}

/// Declares the function for a `WorkgroupSize` built-in that the application can specialize. MLIR
/// does not print a specialization constant's attributes, so the constant itself cannot have the
/// mark.
pub fn specialized_workgroup_size(globals: &mut Globals) -> ReadResult {
    let index = globals.builder.index;
    match index.workgroup_size.and_then(|id| index.find(id)) {
        Some(source)
            if !matches!(source.opcode(), Opcode::ConstantComposite | Opcode::Variable) =>
        {
            let mark = (WORKGROUP_SIZE, globals.builder.context.unit());
            globals.constant_function("workgroup_size", mark, source)
        }
        _ => Ok(()),
    }
}

/// Reads an execution mode. One whose ids are all plain constants becomes the mode that takes
/// numbers.
fn read_mode<'w>(globals: &mut Globals, source: Instruction<'w>) -> ReadResult<Mode<'w>> {
    let ([function, mode], operands) = source.leading()?;
    if source.opcode() == Opcode::ExecutionMode {
        return Ok(Mode { source, function, mode, values: operands.rest.to_vec() });
    }
    let name = spelling(&grammar::EXECUTION_MODE, mode, source)?;
    let plain = name.strip_suffix("Id").and_then(|plain| grammar::EXECUTION_MODE.number(plain));
    let plain = plain.ok_or_else(|| {
        not_in_dialect(source, format_args!("MLIR's spirv dialect has no op for {name} with ids"))
    })?;
    let is_plain = operands.rest.iter().all(|&id| globals.builder.index.number(id, source).is_ok());
    let values =
        operands.rest.iter().map(|&id| globals.size(id, source)).collect::<ReadResult<_>>()?;
    Ok(Mode { source, function, mode: if is_plain { plain } else { mode }, values })
}

/// Returns the sizes in the `WorkgroupSize` built-in, if the module has one and it is a plain
/// constant. The dialect cannot decorate a constant, so the caller turns them into a `LocalSize`.
fn fixed_workgroup_size(index: &Index) -> ReadResult<Option<Vec<u32>>> {
    let constant = index.workgroup_size.and_then(|id| index.find(id));
    let constant = constant.filter(|it| it.opcode() == Opcode::ConstantComposite);
    constant
        .map(|it| it.words[2..].iter().map(|&size| index.number(size, it)).collect())
        .transpose()
}
