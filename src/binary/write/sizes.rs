//! Writes the functions that compute specialized sizes as specialization constants.
//!
//! Such a function is part of our [`notation`](crate::binary::notation), and is no function in the
//! binary. Each of its ops becomes a constant, and the constant that it returns replaces its
//! placeholder in every type and execution mode:
//!
//! ```text
//! spirv.func @size() -> i32 attributes {spirvane.size = 1000001} {
//!   %n = spirv.mlir.referenceof @n
//!   %twice = spirv.IAdd %n, %n           =>   %twice = OpSpecConstantOp %int IAdd %n %n
//!   spirv.ReturnValue %twice
//! }
//! !spirv.array<1000001 x f32>            =>   %array = OpTypeArray %float %twice
//! ```

use khronos::{BuiltIn, Decoration};

use super::attributes::literals;
use super::error::{Blame, WriteResult};
use super::instructions::{global_value, spec_constant_operation};
use super::kind::{Kind, Special};
use super::tables::Tables;
use crate::binary::notation::{SIZE, WORKGROUP_SIZE};
use crate::mlir::{Context, Failure, Op, TypeLike, ops};
use crate::spirv::grammar::Code;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, Scalar};

/// Writes all the size functions of a module. It must be called before any type that has a
/// placeholder is declared.
pub fn write_all<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    functions: &[Op<'c>],
) -> Result<(), Failure> {
    // All the placeholders are listed first, so that a use of one before its function is an error
    // and is not taken for a plain number.
    for &function in functions {
        if let Some(number) = placeholder(function).at(function)?
            && tables.types.placeholders.insert(number, None).is_some()
        {
            return Err(invalid!("another function has the {SIZE} {number}")).at(function);
        }
    }
    let mut has_workgroup_size = false;
    for &function in functions {
        let id = returned_constant(out, tables, function)?;
        tables
            .types
            .placeholders
            .extend(placeholder(function).at(function)?.map(|number| (number, Some(id))));
        if function.attribute(WORKGROUP_SIZE).is_some() {
            if std::mem::replace(&mut has_workgroup_size, true) {
                return Err(invalid!("another function has {WORKGROUP_SIZE}")).at(function);
            }
            let built_in = [BuiltIn::WorkgroupSize as u32];
            out.module.decorate(id, Decoration::BuiltIn as u32, &built_in).at(function)?;
        }
    }
    Ok(())
}

/// Declares each op of `function` as a constant, and returns the id of its result.
fn returned_constant<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    function: Op<'c>,
) -> Result<Id, Failure> {
    tables.clear_values();
    let (inputs, results) = function.signature();
    let marks = [SIZE, WORKGROUP_SIZE].map(|mark| function.attribute(mark).is_some());
    let is_right = |ty| match marks {
        [true, false] => matches!(ty, spirv::Type::Scalar(Scalar::Int(..))),
        [false, true] => matches!(ty, spirv::Type::Vector(Scalar::Int(32, _), 3)),
        _ => false,
    };
    let entry = function.blocks().next().filter(|_| {
        inputs.is_empty()
            && matches!(results[..], [ty] if tables.context.spirv_type(ty).is_ok_and(is_right))
    });
    for op in entry.iter().flat_map(|block| block.ops()) {
        if op.name() == ops::spirv::RETURN_VALUE {
            return tables.value_id(out, op.operand(0)).at(op);
        }
        let id = as_constant(out, tables, op).at(op)?;
        tables.bind(op.result(), id);
    }
    Err(invalid!(
        "a size's function takes nothing, and returns an integer, or three for {WORKGROUP_SIZE}"
    ))
    .at(function)
}

/// Declares the result of `op` as a constant, and returns its id.
fn as_constant<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult<Id> {
    const CONSTRUCT: Code = Code::Core(Opcode::CompositeConstruct as u16);
    const NULL: Code = Code::Core(Opcode::ConstantNull as u16);
    // `OpSpecConstantOp` allows these, though `spirv.SpecConstantOperation` does not.
    const UNWRAPPABLE: [Code; 2] = [
        Code::Core(Opcode::CooperativeMatrixLengthKHR as u16),
        Code::Core(Opcode::VectorShuffle as u16),
    ];
    let not_constant =
        || unsupported!("it computes a size, but no specialization constant can do it");
    let called = op.attribute("callee").and_then(|it| tables.symbols.imported_instruction(it));
    match tables.kinds.of(op) {
        Some(
            kind @ (Kind::Constant
            | Kind::Replicate
            | Kind::Undef
            | Kind::ReferenceOf
            | Kind::SpecConstantOperation),
        ) => global_value(out, tables, op, kind),
        Some(Kind::Regular(info)) if info.code == CONSTRUCT && !concatenates(op) => {
            composite(out, tables, op)
        }
        Some(Kind::Call) if op.results().next().is_none() => Err(not_constant()),
        // The reader makes a constant array of a specialized length with one of these calls.
        Some(Kind::Call) if called == Some(CONSTRUCT) && !concatenates(op) => {
            composite(out, tables, op)
        }
        Some(Kind::Call) if called == Some(NULL) => {
            let ty = tables.types.id(out, op.result().ty())?;
            Ok(out.module.constant(Opcode::ConstantNull, ty, &[])?)
        }
        // In a shader, `OpSpecConstantOp` does not allow `OpBitcast`. Adding zero does the same,
        // because the result of `OpIAdd` may have either signedness.
        Some(Kind::Special(_, Special::Bitcast))
            if changes_only_signedness(tables.context, op)? =>
        {
            let ty = tables.types.id(out, op.result().ty())?;
            let zero = out.module.constant(Opcode::ConstantNull, ty, &[])?;
            let sum = [Opcode::IAdd as u32, tables.value_id(out, op.operand(0))?, zero];
            Ok(out.module.constant(Opcode::SpecConstantOp, ty, &sum)?)
        }
        Some(Kind::Regular(info) | Kind::Special(info, _))
            if info.is_spec_constant_op || UNWRAPPABLE.contains(&info.code) =>
        {
            spec_constant_operation(out, tables, op)
        }
        _ => Err(not_constant()),
    }
}

/// Declares the result of `op` as an `OpSpecConstantComposite` of its operands.
fn composite<'c>(
    out: &mut TypedBuilder,
    tables: &mut Tables<'_, 'c>,
    op: Op<'c>,
) -> WriteResult<Id> {
    let ty = tables.types.id(out, op.result().ty())?;
    let parts: Vec<_> =
        op.operands().map(|part| tables.value_id(out, part)).collect::<WriteResult<_>>()?;
    Ok(out.module.constant(Opcode::SpecConstantComposite, ty, &parts)?)
}

/// Whether `construct` concatenates vectors into a longer one, which a composite constant cannot
/// do.
fn concatenates(construct: Op) -> bool {
    construct.result().ty().is_vector() && construct.operands().any(|part| part.ty().is_vector())
}

/// Returns the placeholder that `function` computes the size for, if it has one.
fn placeholder(function: Op) -> WriteResult<Option<u32>> {
    match function.attribute(SIZE).map(literals).transpose()?.as_deref() {
        None => Ok(None),
        Some(&[number]) => Ok(Some(number)),
        Some(_) => Err(invalid!("its {SIZE} must be one integer")),
    }
}

/// Whether `cast` is between integers, or vectors of them, of the same width.
fn changes_only_signedness<'c>(context: &Context<'c>, cast: Op<'c>) -> WriteResult<bool> {
    let shape = |ty| -> WriteResult<_> {
        Ok(match context.spirv_type(ty)? {
            spirv::Type::Scalar(Scalar::Int(bits, _)) => Some((bits, 1)),
            spirv::Type::Vector(Scalar::Int(bits, _), lanes) => Some((bits, lanes)),
            _ => None,
        })
    };
    let from = shape(cast.operand(0).ty())?;
    Ok(from.is_some() && from == shape(cast.result().ty())?)
}
