//! Decides which ops of host code the runtime interprets, and as which [`Opcode`].
//!
//! One function answers both questions, so that [`offload`](super::offload) and
//! [`translate`](super::translate) cannot disagree. An op that it has no opcode for, perhaps only
//! because of its types, runs as a kernel instead.

use super::types::{constant_bytes, element_of, lane_of, shaped_of};
use crate::kernel::layout_of;
use crate::mlir::{Attribute, AttributeExt, Context, Op, Printed, TypeLike, Value, ops};
use crate::passes::strided_view::{Mixed, StridedView};
use crate::predicate::{FloatPredicate, IntPredicate};
use crate::program::code::{Arithmetic, MemoryOp, Opcode, ViewOp};
use crate::program::element::{Lane, vector_parts};

/// An opcode and its operands, of which some may be numbers from the op's attributes.
pub type Translation<'c> = (Opcode, Vec<Mixed<'c>>);

/// The interpreted ops that name regions, blocks or symbols. Those need their numbers in the
/// program, so [`translate`](super::translate) makes their opcodes.
const LINKED: [&str; 11] = [
    ops::scf::IF,
    ops::scf::FOR,
    ops::scf::WHILE,
    ops::scf::EXECUTE_REGION,
    ops::memref::ALLOCA_SCOPE,
    ops::cf::BR,
    ops::cf::COND_BR,
    ops::cf::SWITCH,
    ops::func::CALL,
    ops::gpu::LAUNCH_FUNC,
    ops::memref::GET_GLOBAL,
];

/// Returns whether the runtime can run this op itself.
pub fn is_interpreted<'c>(context: &Context<'c>, op: Op<'c>) -> bool {
    LINKED.contains(&op.name()) || opcode_of(context, op).is_some()
}

/// Returns an op's operands without the tokens of the `gpu` dialect. The runtime does everything in
/// order, so those add nothing.
pub fn operands_of(op: Op) -> Vec<Value> {
    op.operands()
        .filter(|it| op.dialect() != "gpu" || it.ty().text() != "!gpu.async.token")
        .collect()
}

/// Returns a translation whose operands are all values.
pub fn with_operands<'c>(opcode: Opcode, operands: Vec<Value<'c>>) -> Translation<'c> {
    (opcode, operands.into_iter().map(Mixed::Dynamic).collect())
}

/// Translates an op. Returns `None` if it is not interpreted, or is one of [`LINKED`].
pub fn opcode_of<'c>(context: &Context<'c>, op: Op<'c>) -> Option<Translation<'c>> {
    let result = op.results().next().map(|it| it.ty());
    let opcode = match op.name() {
        ops::arith::CONSTANT | ops::complex::CONSTANT => constant(context, op)?,
        ops::ub::POISON => match (element_of(result?)?, lane_of(result?)) {
            (_, Some(_)) => Opcode::Number(0),
            (element, None) => Opcode::Bytes(vec![0; element.bits().div_ceil(8) as usize]),
        },
        ops::arith::SELECT if !op.operand(0).ty().is_vector() => Opcode::Select,
        ops::builtin::UNREALIZED_CONVERSION_CAST => {
            // A cast between integers of one width, such as `i32` and `ui32`, keeps the bits.
            let [from, to] = Vec::from_iter(op.value_types().map(element_of))[..] else {
                return None;
            };
            (from?.lane.is_integer()
                && to?.lane.is_integer()
                && (from?.lane.bits(), from?.grouping) == (to?.lane.bits(), to?.grouping))
                .then_some(Opcode::Identity)?
        }
        ops::vector::SHAPE_CAST
        | ops::memref::ASSUME_ALIGNMENT
        | ops::memref::MEMORY_SPACE_CAST
        | ops::memref::DISTINCT_OBJECTS
        | ops::memref::DEALLOC
        | ops::memref::PREFETCH
        | ops::gpu::DEALLOC
        | ops::gpu::WAIT
        | ops::gpu::HOST_REGISTER
        | ops::gpu::HOST_UNREGISTER => Opcode::Identity,
        ops::scf::YIELD
        | ops::scf::CONDITION
        | ops::func::RETURN
        | ops::memref::ALLOCA_SCOPE_RETURN => Opcode::Yield,
        ops::cf::ASSERT => Opcode::Assert(format!("assertion failed: {}", op.string("msg")?)),
        ops::ub::UNREACHABLE => Opcode::Assert("the program has reached ub.unreachable".into()),
        ops::vector::PRINT => print(context, op)?,
        _ if matches!(op.dialect(), "arith" | "math") => arithmetic(op)?,
        _ => return memory(context, op).map(|(op, operands)| (Opcode::Memory(op), operands)),
    };
    Some(with_operands(opcode, operands_of(op)))
}

/// Translates a constant number, complex number or vector.
fn constant<'c>(context: &Context<'c>, op: Op<'c>) -> Option<Opcode> {
    let (ty, value) = (op.result().ty(), op.attribute("value")?);
    if let Some(lane) = lane_of(ty) {
        return Some(Opcode::Number(lane.wrap(*value.to_bits()?.first()?)));
    }
    let (bytes, size) =
        (constant_bytes(context, value, ty, 1).ok()?, element_of(ty)?.bits().div_ceil(8));
    Some(Opcode::Bytes(bytes.into_iter().cycle().take(size as usize).collect()))
}

/// Translates an op of `arith` or `math` on scalars of the types that the interpreter computes
/// with.
fn arithmetic(op: Op) -> Option<Opcode> {
    let (from, to) = (lane_of(op.operands().next()?.ty())?, lane_of(op.results().next()?.ty())?);
    let kind = arithmetic_kind(op)?;
    // A float such as `f8E5M2` can only be bitcast here.
    let is_known = |lane| !matches!(lane, Lane::OtherFloat(_)) || kind == Arithmetic::Resize;
    let rounds_to_nearest = op.integer("roundingmode").unwrap_or(0) == 0;
    (is_known(from) && is_known(to) && rounds_to_nearest)
        .then_some(Opcode::Arithmetic(kind, from, to))
}

/// Returns the operation that an op of `arith` or `math` is, whatever its types.
fn arithmetic_kind(op: Op) -> Option<Arithmetic> {
    use Arithmetic::*;
    use ops::{arith, math};
    Some(match op.name() {
        arith::ADDI => AddI,
        arith::SUBI => SubI,
        arith::MULI => MulI,
        arith::DIVSI => DivSI,
        arith::DIVUI => DivUI,
        arith::REMSI => RemSI,
        arith::REMUI => RemUI,
        arith::ANDI => AndI,
        arith::ORI => OrI,
        arith::XORI => XorI,
        arith::SHLI => ShlI,
        arith::SHRSI => ShrSI,
        arith::SHRUI => ShrUI,
        arith::MINSI => MinSI,
        arith::MINUI => MinUI,
        arith::MAXSI => MaxSI,
        arith::MAXUI => MaxUI,
        arith::ADDF => AddF,
        arith::SUBF => SubF,
        arith::MULF => MulF,
        arith::DIVF => DivF,
        arith::REMF => RemF,
        arith::NEGF => NegF,
        arith::MINIMUMF => MinimumF,
        arith::MAXIMUMF => MaximumF,
        arith::MINNUMF => MinNumF,
        arith::MAXNUMF => MaxNumF,
        arith::SITOFP => SIToFP,
        arith::UITOFP => UIToFP,
        arith::FPTOSI => FPToSI,
        arith::FPTOUI => FPToUI,
        arith::EXTSI | arith::INDEX_CAST => ResizeSigned,
        arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI | arith::BITCAST => Resize,
        arith::EXTF | arith::TRUNCF => ResizeFloat,
        arith::CMPI => CmpI(IntPredicate::from_repr(op.integer("predicate")?)?),
        arith::CMPF => CmpF(FloatPredicate::from_repr(op.integer("predicate")?)?),
        math::ABSI => AbsI,
        math::CTPOP => CtPop,
        math::CTLZ => CtLz,
        math::CTTZ => CtTz,
        math::ABSF => AbsF,
        math::COPYSIGN => CopySign,
        math::FMA => Fma,
        math::CEIL => Ceil,
        math::FLOOR => Floor,
        math::ROUND => Round,
        math::ROUNDEVEN => RoundEven,
        math::TRUNC => Trunc,
        math::SQRT => Sqrt,
        math::RSQRT => RSqrt,
        math::CBRT => Cbrt,
        math::POWF => PowF,
        math::EXP => Exp,
        math::EXP2 => Exp2,
        math::EXPM1 => ExpM1,
        math::LOG => Log,
        math::LOG2 => Log2,
        math::LOG10 => Log10,
        math::LOG1P => Log1P,
        math::SIN => Sin,
        math::COS => Cos,
        math::TAN => Tan,
        math::ASIN => ASin,
        math::ACOS => ACos,
        math::ATAN => ATan,
        math::ATAN2 => ATan2,
        math::SINH => SinH,
        math::COSH => CosH,
        math::TANH => TanH,
        _ => return None,
    })
}

/// Translates `vector.print`.
fn print<'c>(context: &Context<'c>, op: Op<'c>) -> Option<Opcode> {
    let value = match op.operands().next().map(|it| it.ty()) {
        Some(ty) => {
            let element = element_of(ty)
                .filter(|it| it.lane.bits() <= 64 && !matches!(it.lane, Lane::OtherFloat(_)))?;
            let sizes = vector_parts(&ty.text())
                .map_or(Vec::new(), |(sizes, _)| if sizes.is_empty() { vec![1] } else { sizes });
            Some((element, sizes))
        }
        None => None,
    };
    let text = op.string("stringLiteral").unwrap_or_else(|| {
        match context.syntax_of(op, "punctuation").keyword() {
            "no_punctuation" => "",
            "comma" => ", ",
            "open" => "( ",
            "close" => " )",
            _ => "\n",
        }
        .into()
    });
    Some(Opcode::Print { value, text: text.into() })
}

/// Translates an op on memrefs.
fn memory<'c>(context: &Context<'c>, op: Op<'c>) -> Option<(MemoryOp, Vec<Mixed<'c>>)> {
    let mut operands = Vec::from_iter(operands_of(op).into_iter().map(Mixed::Dynamic));
    let result = || shaped_of(context, op.results().next()?.ty());
    let kind = match op.name() {
        ops::memref::ALLOC | ops::memref::ALLOCA | ops::gpu::ALLOC => MemoryOp::Allocate(result()?),
        ops::memref::REALLOC => {
            operands.extend(result()?.sizes[0].map(Mixed::Static));
            MemoryOp::Reallocate
        }
        ops::memref::LOAD => MemoryOp::Load,
        ops::memref::STORE => MemoryOp::Store,
        ops::memref::COPY => MemoryOp::Copy,
        ops::gpu::MEMCPY => {
            // `gpu.memcpy` has its destination first.
            operands.reverse();
            MemoryOp::Copy
        }
        ops::gpu::MEMSET => MemoryOp::Fill,
        ops::memref::DIM => MemoryOp::Dim,
        ops::memref::RANK => MemoryOp::Rank,
        ops::memref::EXTRACT_STRIDED_METADATA => MemoryOp::Metadata,
        _ => MemoryOp::View(view(context, op, &mut operands)?),
    };
    Some((kind, operands))
}

/// Translates an op that returns a view, and adds its static offsets, sizes and strides to
/// `operands`.
fn view<'c>(context: &Context<'c>, op: Op<'c>, operands: &mut Vec<Mixed<'c>>) -> Option<ViewOp> {
    let ty = op.results().next()?.ty();
    let numbers = |group: Attribute| {
        Vec::from_iter(
            group.elements().into_iter().filter_map(|it| Some(it.to_integer()? as usize)),
        )
    };
    let groups =
        || Some(op.attribute("reassociation")?.elements().into_iter().map(numbers).collect());
    Some(match op.name() {
        ops::memref::CAST => {
            ViewOp::Cast(if ty.is_mem_ref() { Some(shaped_of(context, ty)?) } else { None })
        }
        ops::memref::SUBVIEW | ops::memref::REINTERPRET_CAST => {
            let view = StridedView::of(op)?;
            let kept = view.kept(&layout_of(context, ty)?);
            operands.splice(1.., [view.offsets, view.sizes, view.strides].concat());
            if op.name() == ops::memref::SUBVIEW {
                ViewOp::Subview(kept)
            } else {
                ViewOp::Reinterpret
            }
        }
        ops::memref::VIEW => ViewOp::OfBytes(shaped_of(context, ty)?),
        ops::memref::COLLAPSE_SHAPE => ViewOp::Collapse(groups()?),
        ops::memref::EXPAND_SHAPE => {
            operands.splice(1.., Mixed::list(op, "static_output_shape", &mut op.operands_from(1))?);
            ViewOp::Expand(groups()?)
        }
        ops::memref::RESHAPE => ViewOp::Reshape,
        ops::memref::TRANSPOSE => ViewOp::Transpose(op.attribute("permutation")?.to_permutation()?),
        _ => return None,
    })
}
