//! Makes two versions of a run of accesses that could merge if only they did not overlap, with a
//! run-time alias check to choose between them.
//!
//! Any two arguments may be one buffer, so a store to `b[i]` may change `a[j + 1]`. Whether it can
//! depends only on `i` and `j`, which the kernel can compare:
//!
//! ```text
//! b[i] = a[j]                    if a[j .. j + 4] and b[i .. i + 4] are disjoint {
//! ...                      =>      the accesses, which will become one load and one store
//! b[i + 3] = a[j + 3]            } else { a copy of them, which keeps their order }
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::Access;
use super::effects::{Effect, Effects};
use crate::mlir::{Context, NewOp, Op, Place, Value, ops};
use crate::passes::emitter::{Binary, Emitter, Int};
use crate::spirv::facts::merge::Plan;

/// How many pairs of bases one test may compare. A *base* is the part of an address that is not
/// constant, which `a[j]` and `a[j + 3]` have in common.
const MAX_PAIRS: usize = 16;

/// The bytes that a run touches, as offsets from one base address.
struct Extent<'c> {
    first: i64,
    end: i64,
    /// An access from which the base can be computed before the run: its index, its offset from the
    /// base, and the size of its cell. It is `None` if every index is computed within the run.
    anchor: Option<(Value<'c>, i64, u32)>,
}

/// Moves `accesses` under a test that the bases which `plan` assumes to be disjoint really are, and
/// puts a copy in the other arm. Returns the accesses of the copy. Returns `None`, and changes
/// nothing, if the test or the branch cannot be made.
pub fn make_versions<'c>(
    context: &Context<'c>,
    effects: &mut Effects<'_, 'c>,
    accesses: &[Access<'c>],
    plan: &Plan,
) -> Option<Vec<Access<'c>>> {
    if !(1..=MAX_PAIRS).contains(&plan.assumed.len()) {
        return None;
    }
    let next = accesses.last()?.last_op().next()?;
    // What depends on no access is computed once, before the test.
    let (mut hoisted, mut kept, mut inside) = (Vec::new(), Vec::new(), FxHashSet::default());
    let is_inside = |inside: &FxHashSet<_>, value: Value<'c>| {
        value.defining_op().is_some_and(|op| inside.contains(&op))
    };
    for op in
        std::iter::successors(Some(accesses[0].op), |op| op.next()).take_while(|&op| op != next)
    {
        if matches!(effects.of(op), Effect::Pure) && !op.operands().any(|it| is_inside(&inside, it))
        {
            hoisted.push(op);
        } else {
            kept.push(op);
            inside.insert(op);
        }
    }
    let extents = extents(accesses, plan, |index| !is_inside(&inside, index));
    // The limit keeps the sum of two lengths within a 32-bit integer.
    let is_testable =
        |base| extents[base].anchor.is_some() && extents[base].end - extents[base].first < 1 << 30;
    let later_uses = |value: Value<'c>| {
        let is_later =
            |(user, _): &(Op<'c>, usize)| !user.ancestors().any(|op| inside.contains(&op));
        Some((value, Vec::from_iter(value.uses().into_iter().filter(is_later))))
            .filter(|it| !it.1.is_empty())
    };
    // Values that are used after the run become results of the branch, so none may be a pointer.
    let (results, uses): (Vec<_>, Vec<_>) =
        kept.iter().flat_map(|op| op.results()).filter_map(later_uses).unzip();
    if !plan.assumed.iter().flatten().all(is_testable)
        || kept.iter().any(|&op| effects.has_matrices(op))
        || results.iter().any(|&it| effects.class_of(it).is_some())
    {
        return None;
    }

    hoisted.into_iter().for_each(|op| op.move_to(Place::Before(kept[0])));
    let emit = &mut Emitter::new(context, kept[0]);
    emit.move_before(kept[0]);
    let tests = Vec::from_iter(
        plan.assumed.iter().map(|pair| are_disjoint(emit, pair.map(|base| &extents[&base]))),
    );
    let condition =
        [tests.into_iter().reduce(|a, b| emit.op(ops::spirv::LOGICAL_AND, &[a, b], emit.bool))?];
    let (arm, types) = ([emit.new_block(&[])], Vec::from_iter(results.iter().map(|it| it.ty())));
    let branch = emit
        .insert(NewOp::new(ops::scf::IF, &condition).regions(&arm).empty_region().results(&types));
    kept.into_iter().for_each(|op| op.move_to(Place::EndOf(arm[0])));
    emit.move_to(Place::EndOf(arm[0]));
    emit.insert(NewOp::new(ops::scf::YIELD, &results));
    for (result, uses) in branch.results().zip(uses) {
        uses.into_iter().for_each(|(user, number)| user.set_operand(number, result));
    }
    branch.take_region(1, *context.builder.copy(branch), 0);
    let copies = branch.blocks().nth(1)?.ops().filter_map(|op| match effects.of(op) {
        Effect::Access(access) => Some(access),
        _ => None,
    });
    Some(copies.collect())
}

/// Emits the test that two extents do not overlap. They overlap exactly if the distance from the
/// first byte of `a` to the last byte of `b` is between 0 and the sum of their lengths minus 2. A
/// negative distance wraps to a large number, so one unsigned comparison checks both bounds.
fn are_disjoint<'c>(emit: &mut Emitter<'c>, [a, b]: [&Extent<'c>; 2]) -> Value<'c> {
    let (first, last) = (byte_address(emit, a, a.first), byte_address(emit, b, b.end - 1));
    let distance = emit.binary(Binary::ISub, last, first);
    let both = (a.end - a.first) + (b.end - b.first);
    emit.compare(ops::spirv::U_LESS_THAN, distance.like(both - 2), distance)
}

/// Emits the address, within its buffer, of the byte at `offset` from the base of `extent`.
fn byte_address<'c>(emit: &mut Emitter<'c>, extent: &Extent<'c>, offset: i64) -> Int<'c> {
    let (index, own_offset, cell_bytes) = extent.anchor.expect("it is testable");
    let index = emit.word.of(index);
    emit.multiply_add(index.like(offset - own_offset), index, index.like(cell_bytes))
}

/// Returns how many accesses at the start of a run must come before the overlap test. They extend
/// to the last access whose result is used to compute the index of a later one, as the load of `j`
/// is in `j = c[i]; x = a[j]`.
pub fn count_feeding_indices<'c>(accesses: &[Access<'c>]) -> usize {
    // `counts` has, for each op, the position from 1 of the latest access that it depends on.
    let (mut counts, mut most) = (FxHashMap::<Op, usize>::default(), 0);
    let mut accesses = accesses.iter().zip(1..).peekable();
    let mut next = accesses.peek().map(|(access, _)| access.op);
    while let Some(op) = next.filter(|_| accesses.peek().is_some()) {
        let count_of = |value: Value<'c>| counts.get(&value.defining_op()?).copied();
        let count = match accesses.next_if(|(access, _)| access.op == op) {
            Some((access, number)) => {
                most = most.max(count_of(access.index()).unwrap_or(0));
                Some(number)
            }
            None => op.walk().flat_map(Op::operands).filter_map(count_of).max(),
        };
        counts.extend(count.map(|count| (op, count)));
        next = op.next();
    }
    most
}

/// Returns the extent of each base. `is_early` tells whether an index is known before the run.
fn extents<'c>(
    accesses: &[Access<'c>],
    plan: &Plan,
    is_early: impl Fn(Value<'c>) -> bool,
) -> FxHashMap<usize, Extent<'c>> {
    let mut extents = FxHashMap::default();
    for (access, planned) in accesses.iter().zip(&plan.accesses) {
        let (first, end) = (planned.place.offset, planned.place.offset + i64::from(planned.bytes));
        let extent =
            extents.entry(planned.place.base).or_insert(Extent { first, end, anchor: None });
        (extent.first, extent.end) = (extent.first.min(first), extent.end.max(end));
        let index = Some(access.index()).filter(|&index| is_early(index));
        extent.anchor = extent.anchor.or(index.map(|index| (index, first, planned.bytes)));
    }
    extents
}
