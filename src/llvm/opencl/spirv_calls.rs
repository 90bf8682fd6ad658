//! The functions whose names spell a SPIR-V instruction, as `__spirv_ImageRead_Rint4` and
//! `__spirv_ocl_fabs` do. SYCL's headers call them, and `-r --spirv-target-env=SPV-IR` writes them.
//!
//! There is no table of them. The name gives the opcode, and SPIR-V's grammar says which arguments
//! are ids and which are literals. A suffix after `_R` only tells overloads apart by result type.
//!
//! ```text
//! call i32 @__spirv_GroupIAdd(i32 2, i32 0, i32 %x)      OpGroupIAdd %uint %uint_2 Reduce %x
//! ```

use rspirv::grammar::{
    INSTRUCTION_TABLE, LogicalOperand, OPENCL_STD_100_INSTRUCTION_TABLE, OperandKind,
};

use super::call::{Call, Handler, Lowered, NameMatch};
use super::signature::ANY;
use super::{extensions, library};
use crate::llvm::Result;
use crate::spirv::module::{Kind, ids};
use crate::spirv::text::opcode_named;
use crate::spirv::words::Opcode;

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    let handler: Handler = match name.strip_prefix("__spirv_")? {
        "SpecConstant" => |call| {
            let (number, default) = (call.argument(0)?, call.argument(1)?);
            call.out.specialization_constant(call.result, number, default).map(Some)
        },
        "SpecConstantComposite" => |call| {
            call.out
                .constant(Opcode::SpecConstantComposite, call.result, &ids(&call.arguments))
                .map(Some)
        },
        "ocl_printf" => library::find("printf")?.1,
        rest if rest.starts_with("ocl_") => extended,
        rest if ["INTEL", "ALTERA"].iter().any(|vendor| rest.contains(vendor)) => {
            extensions::refuse
        }
        "AccessChain" | "UntypedAccessChainKHR" => part_of_matrix,
        rest => rest.split('_').next().and_then(opcode_named).map(|_| core)?,
    };
    Some((ANY, handler))
}

/// Returns whether an operand is an id rather than a literal. `number` does not count the result or
/// its type. An operand past the grammar's list is an id if the list ends in an id or in image
/// operands. It returns `None` if the instruction has no operands.
pub fn takes_id(grammar: &[LogicalOperand], number: usize) -> Option<bool> {
    use OperandKind::*;
    let kinds =
        || grammar.iter().map(|it| it.kind).filter(|it| !matches!(it, IdResult | IdResultType));
    match kinds().nth(number) {
        Some(kind) => Some(matches!(kind, IdRef | IdScope | IdMemorySemantics)),
        None => kinds().next_back().map(|last| matches!(last, IdRef | ImageOperands)),
    }
}

/// Whether an instruction can be spelled as a call. It must be in the core or in one of Khronos's
/// extensions for OpenCL, and be allowed in the middle of a block.
pub fn is_callable(opcode: Opcode) -> bool {
    use Opcode::*;
    let is_declaration =
        opcode.is_type() || opcode.is_constant() || opcode.is_annotation() || opcode.is_debug();
    let ranges = [
        Load..=PtrDiff,
        SubgroupBallotKHR..=SubgroupFirstInvocationKHR,
        FmaKHR..=SubgroupReadInvocationKHR,
        SDot..=CooperativeMatrixLengthKHR,
        AtomicFMinEXT..=AtomicFMaxEXT,
        AssumeTrueKHR..=ExpectKHR,
        GroupIMulKHR..=GroupLogicalXorKHR,
    ];
    let is_known = ranges.iter().any(|range| range.contains(&opcode))
        || matches!(opcode, ReadClockKHR | AtomicFAddEXT | ArithmeticFenceEXT | UntypedPrefetchKHR);
    is_known && !is_declaration && !opcode.is_control_flow()
}

/// Lowers the call that stands for a pointer to one element of a cooperative matrix, which a
/// `getelementptr` cannot index.
fn part_of_matrix(call: &mut Call) -> Lowered {
    let (base, index) = (call.argument(0)?, call.argument(1)?);
    let mut whole = call.out.pointer(base.ty)?.1;
    while let Kind::Struct(_) | Kind::Array(..) = call.out.kind(whole) {
        whole = call.out.part_type(whole, &[0])?;
    }
    let Kind::Other(Opcode::TypeCooperativeMatrixKHR, operands) = call.out.kind(whole) else {
        return Err(call.unsupported());
    };
    let base = call.out.point_at(base, whole)?;
    call.out.chain(Opcode::AccessChain, operands[0], base, &[index.id]).map(Some)
}

/// Lowers a shuffle of SYCL's `half` or `bfloat16`. Those are structs of one number, which the
/// function takes and returns through pointers.
fn shuffle_struct(call: &mut Call, opcode: Opcode) -> Lowered {
    let [result, scope, source, lane] = call.arguments[..] else { return Err(call.unsupported()) };
    let whole = call.out.load(source)?;
    let number = call.out.extract(whole, &[0])?;
    if !matches!(call.out.kind(whole.ty), Kind::Struct(members) if members.len() == 1) {
        return Err(call.unsupported());
    }
    let moved = call.out.op(opcode, number.ty, &[scope.id, number.id, lane.id])?;
    let whole = call.out.op(Opcode::CompositeInsert, whole.ty, &[moved.id, whole.id, 0])?;
    let result = call.out.point_at(result, whole.ty)?;
    call.out.statement(Opcode::Store, &[result.id, whole.id]).map(|()| None)
}

/// Returns each argument from `first` on as an id, or as its value where the grammar has a literal.
fn operands(call: &Call, grammar: &[LogicalOperand], first: usize) -> Result<Vec<u32>> {
    let operand = |number: usize| match takes_id(grammar, number - first) {
        Some(true) => Ok(call.argument(number)?.id),
        Some(false) => call.require_constant(number),
        None => Err(call.unsupported()),
    };
    (first..call.arguments.len()).map(operand).collect()
}

/// Adds `SignExtend` or `ZeroExtend` to an access of integer texels, as the function's name
/// implies, unless its arguments give one.
fn extend_texels(call: &mut Call, opcode: Opcode, operands: &mut Vec<u32>) -> Result {
    use khronos::ImageOperands as Mask;
    // `at` is the position of the mask of image operands.
    let (at, texel, is_unsigned) = match opcode {
        Opcode::ImageWrite => (3, call.argument(2)?.ty, call.is_unsigned(2)),
        Opcode::ImageRead | Opcode::ImageSampleExplicitLod => {
            (2, call.result, call.function.returns_unsigned.unwrap_or(call.name().contains("_Ru")))
        }
        _ => return Ok(()),
    };
    if operands
        .get(at)
        .is_some_and(|mask| mask & (Mask::SIGN_EXTEND | Mask::ZERO_EXTEND).bits() != 0)
    {
        return Ok(());
    }
    if !call.out.is_float(texel) && call.out.may_use(4) {
        operands.resize(operands.len().max(at + 1), 0);
        operands[at] |= if is_unsigned { Mask::ZERO_EXTEND } else { Mask::SIGN_EXTEND }.bits();
    }
    Ok(())
}

/// Lowers `__spirv_ocl_NAME`, which is an instruction of OpenCL.std.
fn extended(call: &mut Call) -> Lowered {
    let name =
        call.name().trim_start_matches("__spirv_ocl_").split("_R").next().unwrap_or_default();
    let name = name.trim_end_matches('_');
    let entry = OPENCL_STD_100_INSTRUCTION_TABLE.iter().find(|entry| entry.opname == name);
    call.cast_pointers_for_library(name)?;
    let operands = operands(call, entry.ok_or_else(|| call.unsupported())?.operands, 0)?;
    library::extended_instruction(call.out, name, call.result, &operands).map(Some)
}

/// Lowers `__spirv_NAME`, which is a core instruction.
fn core(call: &mut Call) -> Lowered {
    use Opcode::*;
    let name = call.name().trim_start_matches("__spirv_");
    let opcode = name.split('_').next().and_then(opcode_named).filter(|&it| is_callable(it));
    let opcode = match opcode.ok_or_else(|| call.unsupported())? {
        // These two are deprecated, and mean the same as the others.
        LessOrGreater => FOrdNotEqual,
        AtomicCompareExchangeWeak => AtomicCompareExchange,
        other => other,
    };
    if (GroupNonUniformShuffle..=GroupNonUniformShuffleDown).contains(&opcode)
        && call.arguments.len() == 4
    {
        return shuffle_struct(call, opcode);
    }
    // Its operand is a type, for which the call passes a value of that type.
    if opcode == CooperativeMatrixLengthKHR {
        return call.instruction(opcode, &[call.argument(0)?.ty]);
    }
    cast_arguments(call, opcode, name)?;
    let grammar = INSTRUCTION_TABLE.get(opcode).operands;
    let has_result = grammar.iter().any(|operand| operand.kind == OperandKind::IdResult);
    let is_void = call.out.kind(call.result) == Kind::Void;
    // If the instruction has a result but the call has none, argument 0 is an `sret` pointer.
    let mut operands = operands(call, grammar, usize::from(has_result && is_void))?;
    extend_texels(call, opcode, &mut operands)?;
    match (has_result, is_void) {
        (true, true) => return call.emit_to_sret(opcode, &operands),
        (false, false) => return Err(call.unsupported()),
        _ => {}
    }
    // This cast may change only the storage class, so the result keeps the argument's pointee.
    if opcode == GenericCastToPtrExplicit {
        let pointer = Kind::Pointer(
            call.out.pointer(call.result)?.0,
            call.out.pointer(call.argument(0)?.ty)?.1,
        );
        call.result = call.out.ty(pointer)?;
    }
    let emitted = call.instruction(opcode, &operands)?;
    emitted.map_or(Ok(()), |emitted| library::add_conversion_modes(call.out, emitted, name))?;
    Ok(emitted)
}

/// Gives the arguments the types that the instruction requires, where LLVM's types say less.
fn cast_arguments(call: &mut Call, opcode: Opcode, name: &str) -> Result {
    use Opcode::*;
    if matches!(opcode, Any | All) {
        call.convert_to_bool(0)?;
    }
    if matches!(opcode, PtrEqual | PtrNotEqual | PtrDiff) {
        call.arguments[1] = call.out.cast(call.argument(1)?, call.argument(0)?.ty)?;
    }
    if let Load | Store = opcode {
        let content = if opcode == Load { call.result } else { call.argument(1)?.ty };
        call.arguments[0] = call.out.point_at(call.argument(0)?, content)?;
    }
    // These arguments, by position, point at events of this type.
    let lists: &[_] = match opcode {
        GroupWaitEvents => &[(2, TypeEvent)],
        EnqueueMarker => &[(2, TypeDeviceEvent), (3, TypeDeviceEvent)],
        _ => &[],
    };
    for &(number, event) in lists {
        let (list, event) = (call.argument(number)?, call.out.ty(Kind::Other(event, [].into()))?);
        call.arguments[number] = call.out.point_at(list, event)?;
    }
    if name.starts_with("Atomic") {
        let content = match opcode {
            AtomicFlagTestAndSet | AtomicFlagClear => call.out.word_type()?,
            AtomicStore => call.argument(3)?.ty,
            _ => call.result,
        };
        call.out.check_atomic_type(content)?;
        call.arguments[0] = call.out.point_at(call.argument(0)?, content)?;
    }
    call.cast_pointers_for_opcode(opcode)
}
