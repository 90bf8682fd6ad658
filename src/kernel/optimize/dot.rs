//! Turns sums of products of bytes into the packed instructions of `SPV_KHR_integer_dot_product`.
//!
//! By now a contraction, a reduction and an unrolled loop are all one tree of additions. Integer
//! addition may be regrouped, so any four of its leaves that multiply the matching bytes of the
//! same two words are one instruction. With `a0` for the sign-extended byte 0 of the word `a`:
//!
//! ```text
//! s + a0 * b0 + a1 * b1 + a2 * b2 + a3 * b3    =>    s + spirv.SDot a, b
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::casts::bitcast;
use crate::mlir::{Context, NewOp, Op, TypeExt, TypeLike, Value, ops};
use crate::passes::emitter::{Emitter, constant_value, extracted_index};

/// How many ops are followed back from a factor.
const MAX_STEPS: usize = 16;

/// A scalar, or one lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lane<'c>(Value<'c>, Option<usize>);

/// A byte that has been extended to a word.
#[derive(Clone, Copy)]
pub struct Factor<'c> {
    /// The word or `vector<4xi8>` that it is from, and which byte of that it is, if known.
    source: Option<(Lane<'c>, usize)>,
    is_signed: bool,
}

impl<'c> Lane<'c> {
    /// Looks through the ops that only move lanes.
    fn resolved(mut self) -> Self {
        for _ in 0..MAX_STEPS {
            let Some(op) = self.0.defining_op() else { break };
            self = match (op.name(), self.1) {
                (ops::spirv::COMPOSITE_EXTRACT, None) if op.operand(0).ty().is_vector() => {
                    Self(op.operand(0), extracted_index(op))
                }
                (ops::spirv::COMPOSITE_CONSTRUCT, Some(lane))
                    if !op.operands().any(|it| it.ty().is_vector()) =>
                {
                    Self(op.operand(lane), None)
                }
                _ => break,
            };
        }
        self
    }

    fn bits(self) -> Option<u32> {
        self.0.ty().lane().bit_width()
    }

    /// Returns the name of the op that computes it, the same lane of that op's first operand, and
    /// the next two operands where they are constants.
    fn parts(self) -> Option<(&'c str, Self, [Option<i64>; 2])> {
        let op = self.0.defining_op().filter(|op| op.operand_count() > 0)?;
        let constant = |number| constant_value(op.operands_from(number).next()?);
        let lane = self.1.filter(|_| op.operand(0).ty().is_vector());
        Some((op.name(), Self(op.operand(0), lane).resolved(), [constant(1), constant(2)]))
    }

    /// Returns the word or `vector<4xi8>` that its lowest byte is from, and which byte of that it
    /// is. Returns `None` if the byte cannot be traced to a whole byte of either.
    fn low_byte(mut self) -> Option<(Self, usize)> {
        let word = |source: Self, shift: i64| {
            (source.bits() == Some(32) && matches!(shift, 0 | 8 | 16 | 24))
                .then_some((source, shift as usize / 8))
        };
        for _ in 0..MAX_STEPS {
            let is_of_bytes =
                self.bits() == Some(8) && self.0.ty().lanes().is_some_and(|it| it.1 == [4]);
            self = match self.parts() {
                _ if is_of_bytes => return Some((Self(self.0, None), self.1?)),
                Some((
                    ops::spirv::BIT_FIELD_U_EXTRACT | ops::spirv::BIT_FIELD_S_EXTRACT,
                    source,
                    [Some(shift), Some(8..)],
                ))
                | Some((
                    ops::spirv::SHIFT_RIGHT_LOGICAL | ops::arith::SHRUI | ops::arith::SHRSI,
                    source,
                    [Some(shift), _],
                )) => {
                    return word(source, shift);
                }
                Some((
                    ops::spirv::U_CONVERT
                    | ops::arith::TRUNCI
                    | ops::arith::EXTUI
                    | ops::arith::EXTSI,
                    source,
                    _,
                ))
                | Some((ops::spirv::BITWISE_AND | ops::arith::ANDI, source, [Some(0xff), _]))
                    if source.bits() >= Some(8) =>
                {
                    source
                }
                _ => break,
            };
        }
        word(self, 0)
    }

    /// Recognises a byte that has been sign- or zero-extended, in any of the ways that lowering
    /// writes.
    fn factor(self) -> Option<Factor<'c>> {
        let (byte, is_signed) = match self.parts()? {
            (name @ (ops::arith::EXTSI | ops::arith::EXTUI | ops::spirv::U_CONVERT), byte, _)
                if byte.bits() == Some(8) =>
            {
                (byte, name == ops::arith::EXTSI)
            }
            (ops::spirv::SHIFT_RIGHT_ARITHMETIC, raised, [Some(24), _]) => match raised.parts()? {
                (ops::spirv::SHIFT_LEFT_LOGICAL, byte, [Some(24), _]) => (byte, true),
                _ => return None,
            },
            (ops::spirv::BITWISE_AND | ops::arith::ANDI, byte, [Some(0xff), _]) => (byte, false),
            (ops::spirv::SHIFT_RIGHT_LOGICAL | ops::arith::SHRUI, _, [Some(24), _])
            | (ops::spirv::BIT_FIELD_U_EXTRACT, _, [_, Some(8)]) => (self, false),
            (ops::spirv::BIT_FIELD_S_EXTRACT, _, [_, Some(8)]) => (self, true),
            _ => return None,
        };
        Some(Factor { source: byte.low_byte(), is_signed })
    }
}

/// Returns the two bytes that `value` is the 32-bit product of, if it is one. A signed byte comes
/// first, as `OpSUDot` requires. For a vector, it looks at the first lane.
pub fn factors(value: Value) -> Option<[Factor; 2]> {
    let Lane(product, lane) = Lane(value, value.ty().is_vector().then_some(0)).resolved();
    let op = product.defining_op().filter(|op| op.name() == ops::arith::MULI)?;
    let [a, b] = [0, 1].map(|number| Lane(op.operand(number), lane).resolved().factor());
    let mut both = [a?, b?];
    both.sort_by_key(|factor| !factor.is_signed);
    (product.ty().lane().bit_width() == Some(32)).then_some(both)
}

/// Rebuilds each tree of additions in `function` that has a dot product among its leaves.
pub fn use_dot_products<'c>(context: &Context<'c>, function: Op<'c>) {
    let mut emit = Emitter::new(context, function);
    let word = emit.word.ty;
    let is_sum = |op: &Op<'c>| op.name() == ops::arith::ADDI && op.result().ty() == word;
    // An inner node of a tree has one user, which is another addition in the same block.
    let is_inner = |op: &Op<'c>| match op.result().uses()[..] {
        [(user, _)] => is_sum(&user) && user.block() == op.block(),
        _ => false,
    };
    let inner = FxHashSet::from_iter(function.walk().filter(is_sum).filter(is_inner));
    for root in Vec::from_iter(function.walk().filter(is_sum).filter(|op| !inner.contains(op))) {
        let (mut pending, mut leaves) = (vec![root.operand(1), root.operand(0)], Vec::new());
        while let Some(value) = pending.pop() {
            match value.defining_op().filter(|op| inner.contains(op)) {
                Some(sum) => pending.extend([sum.operand(1), sum.operand(0)]),
                None => leaves.push(Some(value)),
            }
        }
        emit.move_before(root);
        if pack_leaves(context, &emit, &mut leaves) {
            let sum = leaves
                .into_iter()
                .flatten()
                .reduce(|a, b| emit.op(ops::arith::ADDI, &[a, b], word));
            sum.inspect(|&sum| root.result().replace_with(sum));
        }
    }
}

/// Replaces each set of four products with their dot product, which takes the place of the last of
/// them. The other three become `None`. Returns whether there was any such set.
fn pack_leaves<'c>(
    context: &Context<'c>,
    emit: &Emitter<'c>,
    leaves: &mut [Option<Value<'c>>],
) -> bool {
    // For each pair of words and their signedness, `seen` has the leaf that multiplies each byte.
    let (mut seen, mut has_packed) = (FxHashMap::<_, [Option<usize>; 4]>::default(), false);
    for number in 0..leaves.len() {
        let Some([a, b]) = leaves[number].and_then(factors) else { continue };
        let Some(((left, byte), (right, _))) = a.source.zip(b.source).filter(|(a, b)| a.1 == b.1)
        else {
            continue;
        };
        let bytes = seen.entry((left, right, a.is_signed, b.is_signed)).or_default();
        bytes[byte] = Some(number);
        if bytes.contains(&None) {
            continue;
        }
        std::mem::take(bytes).into_iter().flatten().for_each(|used| leaves[used] = None);
        let name = [ops::spirv::U_DOT, ops::spirv::SU_DOT, ops::spirv::S_DOT]
            [usize::from(a.is_signed) + usize::from(b.is_signed)];
        let format =
            [("format", context.enum_case("packed_vector_format", "PackedVectorFormat4x8Bit"))];
        let words = [left, right].map(|source| as_word(context, emit, source));
        let product = NewOp::new(name, &words).attributes(&format).result(emit.word.ty);
        (leaves[number], has_packed) = (Some(emit.insert(product).result()), true);
    }
    has_packed
}

fn as_word<'c>(
    context: &Context<'c>,
    emit: &Emitter<'c>,
    Lane(value, lane): Lane<'c>,
) -> Value<'c> {
    let word = emit.word.ty;
    let value = lane.map_or(value, |lane| emit.extract(context, value, lane, value.ty().lane()));
    bitcast(emit, value, word)
}
