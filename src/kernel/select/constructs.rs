//! Writes the skeleton of a SPIR-V loop, for `scf` loops and for regions that must be left early.
//!
//! A loop's phis come first, but their values from the back edge are not known until its body is
//! written. So each is written with a gap, which is filled in when the loop is closed. On the left
//! are the methods of [`Loop`] that write each part:
//!
//! ```text
//! open                     header:   %x = OpPhi %initial %before ____ %continue
//! enter                              OpLoopMerge %merge %continue
//!                          body:     ...
//! start_continue_target    continue: ...
//! close                              OpBranch %header
//!                          merge:
//! ```

use khronos::LoopControl;
use smallvec::SmallVec;

use super::values::TypedList;
use crate::spirv::module::{self, Result, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// A loop whose header has been started.
pub struct Loop {
    header: Id,
    continue_target: Id,
    pub merge: Id,
    pub control: LoopControl,
    /// The loop's carried values.
    pub phis: TypedList,
    /// Where in the code each phi's value from the back edge is to go.
    back_edge_operands: SmallVec<[usize; 4]>,
}

impl Loop {
    /// Starts the header, with a phi for each of the `initial` values.
    pub fn open(out: &mut TypedBuilder, initial: &[Typed]) -> Result<Self> {
        let before = out.label;
        let [header, continue_target, merge] = new_labels(out);
        jump(out, header)?;
        let (mut phis, mut back_edge_operands) = (TypedList::new(), SmallVec::new());
        for value in initial {
            phis.push(out.op(Opcode::Phi, value.ty, &[value.id, before, 0, continue_target])?);
            back_edge_operands.push(out.code.0.len() - 2);
        }
        Ok(Self {
            header,
            continue_target,
            merge,
            control: LoopControl::NONE,
            phis,
            back_edge_operands,
        })
    }

    /// Ends the header, and starts the body. Without a condition the body always runs.
    pub fn enter(&self, out: &mut TypedBuilder, condition: Option<Typed>) -> Result {
        out.statement(Opcode::LoopMerge, &[self.merge, self.continue_target, self.control.bits()])?;
        match condition {
            Some(condition) => self.leave_unless(out, condition),
            None => new_labels::<1>(out).into_iter().try_for_each(|body| jump(out, body)),
        }
    }

    /// Branches to the merge block unless `condition` holds, and starts the block for when it does.
    pub fn leave_unless(&self, out: &mut TypedBuilder, condition: Typed) -> Result {
        let [next] = new_labels(out);
        out.statement(Opcode::BranchConditional, &[condition.id, next, self.merge])?;
        out.start_block(next)
    }

    /// Starts the continue target, where the back edge's values may still be computed.
    pub fn start_continue_target(&self, out: &mut TypedBuilder) -> Result {
        jump(out, self.continue_target)
    }

    /// Closes a loop whose body has ended in branches of its own, and never repeats.
    pub fn close_without_back_edge(self, out: &mut TypedBuilder) -> Result {
        out.start_block(self.continue_target)?;
        self.close(out, &[]).map(drop)
    }

    /// Writes the back edge with the values `next`, and starts the merge block. Returns the phis.
    pub fn close(self, out: &mut TypedBuilder, next: &[Typed]) -> Result<TypedList> {
        for (&position, &value) in self.back_edge_operands.iter().zip(next) {
            // NVIDIA's driver crashes on a phi of bools if the value on its back edge is defined
            // before the loop's body. So the value is copied here, in the continue target.
            let value = match out.lane_kind(value.ty) {
                module::Kind::Bool => out.op(Opcode::CopyObject, value.ty, &[value.id])?,
                _ => value,
            };
            out.code.0[position] = value.id;
        }
        out.statement(Opcode::Branch, &[self.header])?;
        out.start_block(self.merge)?;
        Ok(self.phis)
    }
}

pub fn new_labels<const N: usize>(out: &mut TypedBuilder) -> [Id; N] {
    [(); N].map(|()| out.module.new_id())
}

/// Ends the block with a branch to `label`, and starts that one.
pub fn jump(out: &mut TypedBuilder, label: Id) -> Result {
    out.statement(Opcode::Branch, &[label])?;
    out.start_block(label)
}
