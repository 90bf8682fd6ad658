//! Reads entry points, their execution modes, and the workgroup size.
//!
//! A binary can give a workgroup size in three ways, and the dialect has only the first: a
//! `LocalSize` mode with numbers, a `LocalSizeId` mode with constants, or a constant that is
//! decorated as the `WorkgroupSize` built-in and overrides both. A size that is fixed always
//! becomes a `LocalSize`. One that the host can specialize is kept in our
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

/// Declares every entry point, and then every execution mode.
pub fn declare_all(globals: &mut Globals, late: &LateInitializers) -> ReadResult {
    let fixed_size = fixed_workgroup_size(globals.builder.index)?;
    let mut modes = Vec::new();
    for &source in
        globals.builder.index.entry_points.iter().filter(|it| it.opcode() == Opcode::EntryPoint)
    {
        let (function, mut attributes) =
            entry_point_attributes(globals, late, source, Opcode::Function)?;
        let model = source.words[0];
        attributes.push((
            "execution_model",
            globals.builder.attributes.enum_case(&grammar::EXECUTION_MODEL, model, source)?,
        ));
        globals.builder.declare(
            NewOp::new(ops::spirv::ENTRY_POINT, &[]).attributes(&attributes),
            source,
            globals.builder.unknown,
        );
        let has_workgroups = grammar::EXECUTION_MODEL.case(model).is_some_and(|name| {
            ["GLCompute", "Kernel", "Task", "Mesh"].iter().any(|kind| name.starts_with(kind))
        });
        modes.extend(
            fixed_size
                .clone()
                .filter(|_| has_workgroups)
                .map(|size| (source, function, ExecutionMode::LocalSize as u32, size)),
        );
    }
    for &source in &globals.builder.index.execution_modes {
        let (function, mode, values) = mode(globals, source)?;
        let sizes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
        if fixed_size.is_none() || !sizes.contains(&mode) {
            modes.push((source, function, mode, values));
        }
    }
    for (source, function, mode, values) in modes {
        globals.builder.index.expect(function, Opcode::Function, source)?;
        let attributes = [
            ("fn", globals.builder.names.of(function, "fn").reference),
            (
                "execution_mode",
                globals.builder.attributes.enum_case(&grammar::EXECUTION_MODE, mode, source)?,
            ),
            ("values", globals.builder.attributes.words(&values)),
        ];
        globals.builder.declare(
            NewOp::new(ops::spirv::EXECUTION_MODE, &[]).attributes(&attributes),
            source,
            globals.builder.unknown,
        );
    }
    Ok(())
}

/// Returns the function of an entry point, and the attributes that name it and its interface.
/// `kind` is the opcode that must define the function or graph.
pub fn entry_point_attributes<'c>(
    globals: &mut Globals<'_, 'c>,
    late: &LateInitializers,
    source: Instruction,
    kind: Opcode,
) -> ReadResult<(Id, Vec<(&'static str, Attribute<'c>)>)> {
    let (function, _, interface) = entry_point(source)?;
    globals.builder.index.expect(function, kind, source)?;
    let mut variables = interface.rest.to_vec();
    if kind == Opcode::Function && globals.builder.index.binary.version >= FULL_INTERFACES {
        let listed = FxHashSet::from_iter(interface.rest);
        variables.extend(
            late.of(globals, function)?
                .into_iter()
                .map(|(variable, _)| variable)
                .filter(|it| !listed.contains(it)),
        );
    }
    let mut references = Vec::new();
    for variable in variables {
        globals.builder.index.expect(variable, Opcode::Variable, source)?;
        references.push(globals.builder.names.of(variable, "var").reference);
    }
    Ok((
        function,
        vec![
            ("fn", globals.builder.names.of(function, "fn").reference),
            ("interface", globals.builder.context.array(&references)),
        ],
    ))
}

/// Declares the function for a `WorkgroupSize` built-in that the host can specialize. MLIR does not
/// print a specialization constant's attributes, so the constant itself cannot have the mark.
pub fn specialized_workgroup_size(globals: &mut Globals) -> ReadResult {
    let source = globals.builder.index.workgroup_size.and_then(|id| globals.builder.index.find(id));
    source.filter(|it| !matches!(it.opcode(), Opcode::ConstantComposite | Opcode::Variable)).map_or(
        Ok(()),
        |source| {
            let mark = (WORKGROUP_SIZE, globals.builder.context.unit());
            globals.constant_function("workgroup_size", mark, source)
        },
    )
}

/// Returns the function, the mode and the operands of an execution mode. A mode whose ids are all
/// plain constants becomes the one that takes numbers.
fn mode(globals: &mut Globals, source: Instruction) -> ReadResult<(Id, u32, Vec<u32>)> {
    let ([function, mode], operands) = source.leading()?;
    if source.opcode() == Opcode::ExecutionMode {
        return Ok((function, mode, operands.rest.to_vec()));
    }
    let name = spelling(&grammar::EXECUTION_MODE, mode, source)?;
    let plain = name.strip_suffix("Id").and_then(|plain| grammar::EXECUTION_MODE.number(plain));
    let plain = plain.ok_or_else(|| {
        not_in_dialect(source, format_args!("MLIR's spirv dialect has no op for {name} with ids"))
    })?;
    let is_plain = operands.rest.iter().all(|&id| globals.builder.index.number(id, source).is_ok());
    let sizes =
        operands.rest.iter().map(|&id| globals.size(id, source)).collect::<ReadResult<_>>()?;
    Ok((function, if is_plain { plain } else { mode }, sizes))
}

/// Returns the `WorkgroupSize` built-in if it is a plain constant, which cannot be decorated in the
/// dialect.
fn fixed_workgroup_size(index: &Index) -> ReadResult<Option<Vec<u32>>> {
    let constant = index.workgroup_size.and_then(|id| index.find(id));
    let constant = constant.filter(|it| it.opcode() == Opcode::ConstantComposite);
    constant
        .map(|it| it.words[2..].iter().map(|&size| index.number(size, it)).collect())
        .transpose()
}
