//! Expands the `affine` dialect's maps and sets as arithmetic on indices.
//!
//! A load, a store or a branch becomes its plain counterpart, on the map's results. The dialect's
//! loops are in [`loops`](super::loops).
//!
//! ```text
//! %x = affine.load %a[%i * 4 + 1]    =>    %0 = arith.muli %i, %c4 overflow<nsw>
//!                                          %1 = arith.addi %0, %c1 overflow<nsw>
//!                                          %x = memref.load %a[%1]
//! ```

use super::arith::{QuotientRounding, divide, modulo};
use super::rewriter::{Expansion, Result, Rewriter, Values};
use crate::mlir::{AffineExpr, AffineMap, AffineOperator, IntegerSet, NewOp, Value, op_kinds, ops};
use crate::passes::strided_view::Mixed;
use crate::predicate::IntPredicate;

op_kinds! {
    pub enum Kind {
        Apply = ops::affine::APPLY,
        Min = ops::affine::MIN,
        Max = ops::affine::MAX,
        If = ops::affine::IF,
        Load = ops::affine::LOAD | ops::affine::VECTOR_LOAD,
        Store = ops::affine::STORE | ops::affine::VECTOR_STORE,
        Prefetch = ops::affine::PREFETCH,
        Linearize = ops::affine::LINEARIZE_INDEX,
        Delinearize = ops::affine::DELINEARIZE_INDEX,
    }
}

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>, kind: Kind) -> Expansion<'c> {
    let op = rewriter.source;
    Ok(Some(match kind {
        Kind::Apply => apply(rewriter, "map", &mut op.operands())?,
        Kind::Min | Kind::Max => {
            let all = apply(rewriter, "map", &mut op.operands())?;
            vec![extremum(rewriter, &all, kind == Kind::Max)?]
        }
        Kind::If => affine_if(rewriter)?,
        Kind::Load => access(rewriter, 1, [ops::memref::LOAD, ops::vector::LOAD])?,
        Kind::Store => access(rewriter, 2, [ops::memref::STORE, ops::vector::STORE])?,
        Kind::Prefetch => Vec::new(),
        Kind::Linearize => linearize(rewriter)?,
        Kind::Delinearize => delinearize(rewriter)?,
    }))
}

const TOO_LARGE: &str =
    "its affine map is past the limits of 1024 levels and 65536 terms; split it up";

/// Emits the results of the map in the source op's attribute `name`. The map's inputs are taken
/// from the front of `operands`.
pub fn apply<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    name: &str,
    operands: &mut impl Iterator<Item = Value<'c>>,
) -> Result<Values<'c>> {
    let map = rewriter.expect(rewriter.source.attribute(name))?;
    let map = AffineMap::read(map).ok_or_else(|| rewriter.fail(over_limit!("{TOO_LARGE}")))?;
    let inputs = Vec::from_iter(operands.take(map.input_count));
    Ok(map.results.iter().map(|result| evaluate(rewriter, result, &inputs)).collect())
}

fn evaluate<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    expression: &AffineExpr,
    inputs: &[Value<'c>],
) -> Value<'c> {
    let (operator, sides) = match expression {
        AffineExpr::Constant(number) => return rewriter.constant(rewriter.index, *number),
        AffineExpr::Input(number) => return inputs[*number],
        AffineExpr::Binary(operator, sides) => (operator, sides),
    };
    let (left, right) =
        (evaluate(rewriter, &sides[0], inputs), evaluate(rewriter, &sides[1], inputs));
    match operator {
        AffineOperator::Add => no_wrap(rewriter, ops::arith::ADDI, left, right),
        AffineOperator::Mul => no_wrap(rewriter, ops::arith::MULI, left, right),
        AffineOperator::Mod => modulo(rewriter, left, right),
        AffineOperator::FloorDiv => divide(rewriter, QuotientRounding::Down, left, right),
        AffineOperator::CeilDiv => divide(rewriter, QuotientRounding::Up, left, right),
    }
}

/// Emits an addition or a multiplication with the flag `nsw`. Affine arithmetic is defined on
/// mathematical integers, so it cannot overflow.
fn no_wrap<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    name: &'c str,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    let result = rewriter.fold(name, left, right);
    let op = result.defining_op().filter(|op| op.name() == name);
    if let Some((op, flags)) = op.zip(rewriter.context.dialect_case("arith", "overflow", "nsw")) {
        op.set_attribute("overflowFlags", flags);
    }
    result
}

/// Emits the greatest of `values` if `is_max`, and otherwise the least.
pub fn extremum<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    values: &[Value<'c>],
    is_max: bool,
) -> Result<Value<'c>> {
    let name = if is_max { ops::arith::MAXSI } else { ops::arith::MINSI };
    let found = values.iter().copied().reduce(|left, right| rewriter.fold(name, left, right));
    rewriter.expect(found)
}

/// Emits a load or a store. The `leading` operands stay as they are, and the rest are the map's
/// inputs. `names` are the ops to emit for a scalar and for a vector.
fn access<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    leading: usize,
    names: [&'c str; 2],
) -> Result<Values<'c>> {
    let op = rewriter.source;
    let mut operands = Vec::from_iter(op.operands().take(leading));
    operands.extend(apply(rewriter, "map", &mut op.operands_from(leading))?);
    let name = names
        [usize::from(matches!(op.name(), ops::affine::VECTOR_LOAD | ops::affine::VECTOR_STORE))];
    let types = Vec::from_iter(op.results().map(Value::ty));
    Ok(rewriter.insert(NewOp::new(name, &operands).results(&types)).results().collect())
}

fn affine_if<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Result<Values<'c>> {
    let op = rewriter.source;
    let set = IntegerSet::read(rewriter.context, rewriter.expect(op.attribute("condition"))?);
    let IntegerSet(constraints) = set.ok_or_else(|| rewriter.fail(over_limit!("{TOO_LARGE}")))?;
    let (inputs, zero) = (Vec::from_iter(op.operands()), rewriter.constant(rewriter.index, 0));
    let mut condition = None;
    for (expression, is_equality) in &constraints {
        let value = evaluate(rewriter, expression, &inputs);
        let predicate = if *is_equality { IntPredicate::Eq } else { IntPredicate::Sge };
        let holds = rewriter.compare(predicate, value, zero);
        condition =
            Some(condition.map_or(holds, |all| rewriter.binary(ops::arith::ANDI, all, holds)));
    }
    let condition = condition.unwrap_or_else(|| rewriter.constant(rewriter.bool, 1));
    let types = Vec::from_iter(op.results().map(Value::ty));
    Ok(rewriter.branch(condition, &types, |rewriter, is_then| {
        let arm = op.blocks().nth(usize::from(!is_then));
        arm.map(|arm| rewriter.inline(arm, &[])).unwrap_or_default()
    }))
}

/// Returns the sizes of all but the outermost of `rank` dimensions, whether or not the op's basis
/// includes that one. The dynamic sizes are the source op's operands from `first` on.
fn inner_basis<'c>(rewriter: &mut Rewriter<'_, 'c>, first: usize, rank: usize) -> Values<'c> {
    let op = rewriter.source;
    // MLIR 19 has every size as an operand.
    let mut sizes = match Mixed::list(op, "static_basis", &mut op.operands_from(first)) {
        Some(sizes) => rewriter.mixed(&sizes),
        None => op.operands_from(first).collect(),
    };
    sizes.split_off((sizes.len() + 1).saturating_sub(rank.max(1)))
}

fn linearize<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Result<Values<'c>> {
    let op = rewriter.source;
    let segments = rewriter.context.syntax_of(op, "operandSegmentSizes").numbers::<usize>();
    let rank = rewriter.expect(segments.and_then(|counts| counts.first().copied()))?;
    let sizes = inner_basis(rewriter, rank, rank);
    let mut linear = op.operand(0);
    for (index, size) in op.operands_from(1).zip(sizes) {
        let scaled = no_wrap(rewriter, ops::arith::MULI, linear, size);
        linear = no_wrap(rewriter, ops::arith::ADDI, scaled, index);
    }
    Ok(vec![linear])
}

fn delinearize<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Result<Values<'c>> {
    let op = rewriter.source;
    let (mut rest, mut indices) = (op.operand(0), Vec::new());
    for size in inner_basis(rewriter, 1, op.results().count()).into_iter().rev() {
        indices.push(modulo(rewriter, rest, size));
        rest = divide(rewriter, QuotientRounding::Down, rest, size);
    }
    indices.push(rest);
    indices.reverse();
    Ok(indices)
}
