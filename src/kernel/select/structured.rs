//! The ops of `scf`, which are SPIR-V's constructs already. Their values are phis.
//!
//! ```text
//! scf.for %i = %first to %end step %step      header:   %i = OpPhi %first %before %next %continue
//!                                                       OpLoopMerge %merge %continue
//!                                                       OpBranchConditional (%i < %end) %body %merge
//!   ...                                       body:     ...
//!                                             continue: %next = OpIAdd %i %step
//! ```

use khronos::LoopControl;
use smallvec::SmallVec;

use super::{Result, Selector};
use crate::mlir::{Block, Op, op_kinds, ops};
use crate::spirv;
use crate::spirv::module::{self, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The hints of a merge instruction that gives none.
const NO_CONTROL: u32 = 0;
/// A loop of more iterations than this is never unrolled whole.
const FEW_TRIPS: u64 = 16;

op_kinds! {
    pub enum Kind {
        If = ops::scf::IF,
        For = ops::scf::FOR,
        While = ops::scf::WHILE,
        Region = ops::scf::EXECUTE_REGION,
    }
}

type Values = SmallVec<[Typed; 4]>;

/// A loop whose header has been started.
pub struct Loop {
    header: Id,
    continue_target: Id,
    pub merge: Id,
    control: LoopControl,
    phis: Values,
    /// Where in the code each phi's value from the back edge is to go.
    holes: SmallVec<[usize; 4]>,
}

impl Loop {
    pub fn open(out: &mut TypedBuilder, initial: &[Typed]) -> Result<Self> {
        let before = out.label;
        let [header, continue_target, merge] = new_labels(out);
        jump(out, header)?;
        let (mut phis, mut holes) = (Values::new(), SmallVec::new());
        for value in initial {
            phis.push(out.op(Opcode::Phi, value.ty, &[value.id, before, 0, continue_target])?);
            holes.push(out.code.0.len() - 2);
        }
        Ok(Self { header, continue_target, merge, control: LoopControl::NONE, phis, holes })
    }

    /// Ends the header, and starts the body. Without a condition the body always runs.
    pub fn enter(&self, out: &mut TypedBuilder, condition: Option<Typed>) -> Result {
        out.statement(Opcode::LoopMerge, &[self.merge, self.continue_target, self.control.bits()])?;
        match condition {
            Some(condition) => self.leave_unless(out, condition),
            None => new_labels::<1>(out).into_iter().try_for_each(|body| jump(out, body)),
        }
    }

    fn leave_unless(&self, out: &mut TypedBuilder, condition: Typed) -> Result {
        let [next] = new_labels(out);
        out.statement(Opcode::BranchConditional, &[condition.id, next, self.merge])?;
        Ok(out.start_block(next)?)
    }

    /// Starts the continue target, where the back edge's values may still be computed.
    fn go_round(&self, out: &mut TypedBuilder) -> Result {
        jump(out, self.continue_target)
    }

    /// For a loop whose body has ended in branches of its own, and never goes round.
    pub fn close_unrepeated(self, out: &mut TypedBuilder) -> Result {
        out.start_block(self.continue_target)?;
        self.close(out, &[]).map(drop)
    }

    /// Takes the back edge with these values for the phis, and starts the merge block.
    fn close(self, out: &mut TypedBuilder, next: &[Typed]) -> Result<Values> {
        for (&hole, &value) in self.holes.iter().zip(next) {
            // NVIDIA's driver crashes on a phi of bools if its back edge has a value from before the body.
            let value = match out.lane_kind(value.ty) {
                module::Kind::Bool => out.op(Opcode::CopyObject, value.ty, &[value.id])?,
                _ => value,
            };
            out.code.0[hole] = value.id;
        }
        out.statement(Opcode::Branch, &[self.header])?;
        out.start_block(self.merge)?;
        Ok(self.phis)
    }
}

fn new_labels<const N: usize>(out: &mut TypedBuilder) -> [Id; N] {
    [(); N].map(|()| out.module.new_id())
}

/// Ends the block with a branch to `label`, and starts that one.
pub fn jump(out: &mut TypedBuilder, label: Id) -> Result {
    out.statement(Opcode::Branch, &[label])?;
    Ok(out.start_block(label)?)
}

impl<'c> Selector<'_, '_, '_, 'c> {
    pub(super) fn structured(&mut self, kind: Kind, op: Op<'c>) -> Result {
        let (blocks, operands) = (SmallVec::<[_; 2]>::from_iter(op.blocks()), self.operands(op)?);
        let results = self.scoped(|this| match (kind, &blocks[..]) {
            (Kind::If, arms) => this.selection(operands[0], arms),
            (Kind::For, &[body]) => {
                this.counted_loop(&operands, body, op.attribute("unsignedCmp").is_some())
            }
            (Kind::While, &[before, after]) => this.while_loop(&operands, before, after),
            (Kind::Region, blocks) => this.graph(blocks, true),
            _ => Err(untyped!("it does not have its blocks").into()),
        })?;
        self.bind(op.results(), &results);
        Ok(())
    }

    /// Writes a block, and gives the operands of its terminator.
    fn region(&mut self, block: Block<'c>, arguments: &[Typed]) -> Result<Values> {
        self.bind(block.arguments(), arguments);
        let terminator = self.block(block)?;
        self.operands(terminator)
    }

    fn selection(&mut self, condition: Typed, arms: &[Block<'c>]) -> Result<Values> {
        let [then, otherwise, merge] = new_labels(self.out());
        let has_else = arms
            .get(1)
            .and_then(|arm| arm.first_op())
            .is_some_and(|first| first.next().is_some() || first.operand_count() > 0);
        let otherwise = if has_else { otherwise } else { merge };
        self.out().statement(Opcode::SelectionMerge, &[merge, NO_CONTROL])?;
        self.out().statement(Opcode::BranchConditional, &[condition.id, then, otherwise])?;
        let mut incoming = SmallVec::<[_; 2]>::new();
        for (&arm, label) in arms.iter().zip([then, otherwise]).filter(|it| it.1 != merge) {
            self.out().start_block(label)?;
            let values = self.scoped(|this| this.region(arm, &[]))?;
            incoming.push((values, self.out().label));
            self.out().statement(Opcode::Branch, &[merge])?;
        }
        let out = self.out();
        out.start_block(merge)?;
        let [(first, from_first), (second, from_second)] = &incoming[..] else {
            return Ok(Values::new());
        };
        let phi = |(a, b): (&Typed, &Typed)| match a.id == b.id {
            true => Ok(*a),
            false => Ok(out.op(Opcode::Phi, a.ty, &[a.id, *from_first, b.id, *from_second])?),
        };
        first.iter().zip(second).map(phi).collect()
    }

    fn counted_loop(
        &mut self,
        operands: &[Typed],
        body: Block<'c>,
        is_unsigned: bool,
    ) -> Result<Values> {
        let [first, end, step] = [operands[0], operands[1], operands[2]];
        let is_matrix = |ty| {
            matches!(self.writer.context.spirv_type(ty), Ok(spirv::Type::CooperativeMatrix(..)))
        };
        let only_multiplies = body.arguments().any(|carried| is_matrix(carried.ty()))
            && !body.ops().any(|op| op.name().to_lowercase().ends_with("barrier"));
        let out = self.out();
        let mut construct = Loop::open(out, &[&[first], &operands[3..]].concat())?;
        // Matrices fill the registers, and NVIDIA's driver makes such a loop a sixth slower by unrolling it in part.
        let span = out.known(end).zip(out.known(first)).map(|(end, first)| end.wrapping_sub(first));
        let is_short =
            span.zip(out.known(step)).is_some_and(|(span, step)| span / FEW_TRIPS <= step);
        if only_multiplies && !is_short {
            construct.control = LoopControl::DONT_UNROLL;
        }
        let counter = construct.phis[0];
        let less = if is_unsigned { Opcode::ULessThan } else { Opcode::SLessThan };
        let goes_on = out.test(less, &[counter, end])?;
        construct.enter(out, Some(goes_on))?;
        let mut next = self.region(body, &construct.phis)?;
        let out = self.out();
        construct.go_round(out)?;
        next.insert(0, advance(out, [counter, end, step], is_unsigned)?);
        Ok(construct.close(out, &next)?[1..].into())
    }

    fn while_loop(
        &mut self,
        initial: &[Typed],
        before: Block<'c>,
        after: Block<'c>,
    ) -> Result<Values> {
        let construct = Loop::open(self.out(), initial)?;
        construct.enter(self.out(), None)?;
        let mut passed = self.region(before, &construct.phis)?;
        construct.leave_unless(self.out(), passed.remove(0))?;
        let next = self.region(after, &passed)?;
        construct.go_round(self.out())?;
        construct.close(self.out(), &next).map(|_| passed)
    }
}

/// The counter's next value. A step past a constant end near the greatest integer would wrap and
/// start the loop again, so such a step stops at the end.
fn advance(
    out: &mut TypedBuilder,
    [counter, end, step]: [Typed; 3],
    is_unsigned: bool,
) -> Result<Typed> {
    let greatest = u64::MAX >> (64 - out.bits(end.ty) + u32::from(!is_unsigned));
    let may_wrap = out.known(end).zip(out.known(step)).is_some_and(|(end, step)| {
        (1..=greatest).contains(&end) && (end - 1).saturating_add(step) > greatest
    });
    let next = out.binary(Opcode::IAdd, counter, step)?;
    if !may_wrap {
        return Ok(next);
    }
    let left = out.binary(Opcode::ISub, end, counter)?;
    let has_room = out.test(Opcode::ULessThan, &[step, left])?;
    Ok(out.select(has_room, next, end)?)
}
