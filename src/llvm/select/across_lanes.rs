//! The intrinsics that move or count the lanes of vectors, which LLVM's loop vectoriser makes of
//! ordinary source. Each is done on the lanes one by one, so it takes vectors of any length.

use super::Selector;
use super::intrinsics::name_of;
use super::lanes::{MAX_LANES, too_many_lanes};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Shape, Value};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

impl<'m> Selector<'_, 'm> {
    /// None unless it calls one of those.
    pub(super) fn across_lanes(&mut self, call: Instruction<'m>) -> Result<Option<Typed>> {
        let Some(name) = name_of(call) else { return Ok(None) };
        let count = call.value().ty().lanes().unwrap_or(1) as usize;
        if count > MAX_LANES as usize {
            return Err(too_many_lanes());
        }
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        // The verifier has checked that each constant index leaves the lanes in range.
        let index = || call.arguments().last().and_then(Value::bits).unwrap_or(0) as usize;
        let is_vector = |value: Value| value.ty().lanes().is_some();
        let lanes = match stem {
            // The verifier lets a vector stand for these numbers, though LangRef does not.
            "experimental.cttz.elts" if is_vector(call.value()) => {
                return Err(untyped!("its count is a vector"));
            }
            "get.active.lane.mask" if is_vector(call.operand(0)) => {
                return Err(untyped!("its bounds are vectors"));
            }
            "experimental.cttz.elts" => return self.first_true_lane(call).map(Some),
            "experimental.vector.extract.last.active" => {
                return self.last_active_lane(call).map(Some);
            }
            "vector.deinterleave" => return self.deinterleave(call).map(Some),
            "get.active.lane.mask" => self.lane_mask(call, count)?,
            "stepvector" => {
                let ty = self.ty(call.value().ty().lane())?;
                (0..count as u64).map(|at| self.out.number(ty, at)).collect::<Result<_>>()?
            }
            "vector.reverse" => self.all_lanes(call)?.into_iter().rev().collect(),
            "vector.extract" | "vector.splice.left" => {
                self.all_lanes(call)?.into_iter().skip(index()).collect()
            }
            "vector.splice.right" => {
                self.all_lanes(call)?.into_iter().skip(count.saturating_sub(index())).collect()
            }
            "vector.insert" => {
                let (mut whole, part) =
                    (self.lanes_of(call.operand(0))?, self.lanes_of(call.operand(1))?);
                whole.iter_mut().skip(index()).zip(part).for_each(|(lane, new)| *lane = new);
                whole
            }
            "vector.interleave" => {
                let (all, ways) = (self.all_lanes(call)?, call.arguments().count());
                (0..count).map(|at| all[at % ways * (count / ways) + at / ways]).collect()
            }
            _ => return Ok(None),
        };
        let ty = self.type_of(call.value())?;
        self.join_lanes(ty, &lanes[..count.min(lanes.len())]).map(Some)
    }

    /// Those of each argument that is a vector, in order.
    fn all_lanes(&mut self, call: Instruction<'m>) -> Result<Vec<Typed>> {
        let vectors = call.arguments().filter(|it| !matches!(it.ty().shape(), Shape::Int(_)));
        Ok(vectors.map(|it| self.lanes_of(it)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Its number, or the count of lanes if none is true.
    fn first_true_lane(&mut self, call: Instruction<'m>) -> Result<Typed> {
        let (lanes, ty) = (self.lanes_of(call.operand(0))?, self.type_of(call.value())?);
        let mut first = self.out.number(ty, lanes.len() as u64)?;
        for (at, lane) in lanes.into_iter().enumerate().rev() {
            let is_true = match self.out.bits(lane.ty) {
                ..=1 => lane,
                _ => self.out.test_number(Opcode::INotEqual, lane, 0)?,
            };
            let at = self.out.number(ty, at as u64)?;
            first = self.out.select(is_true, at, first)?;
        }
        Ok(first)
    }

    fn last_active_lane(&mut self, call: Instruction<'m>) -> Result<Typed> {
        let (lanes, mask) = (self.lanes_of(call.operand(0))?, self.lanes_of(call.operand(1))?);
        let otherwise = self.operand_as(call.operand(2), lanes[0].ty)?;
        lanes
            .into_iter()
            .zip(mask)
            .try_fold(otherwise, |last, (lane, is_active)| self.out.select(is_active, lane, last))
    }

    /// Whether `base + lane < end` in each lane, where the sum does not wrap.
    fn lane_mask(&mut self, call: Instruction<'m>, count: usize) -> Result<Vec<Typed>> {
        let [base, end] =
            [0, 1].map(|at| self.operand(call.operand(at)).and_then(|it| self.bool_as_word(it, 1)));
        let (base, end) = (self.out.resize(base?, 64, false)?, self.out.resize(end?, 64, false)?);
        let (has_any, left) = (
            self.out.test(Opcode::ULessThan, &[base, end])?,
            self.out.binary(Opcode::ISub, end, base)?,
        );
        let lane = |at| {
            let is_within = self.out.test_number(Opcode::UGreaterThan, left, at)?;
            self.out.binary(Opcode::LogicalAnd, has_any, is_within)
        };
        (0..count as u64).map(lane).collect()
    }

    fn deinterleave(&mut self, call: Instruction<'m>) -> Result<Typed> {
        let (all, ty) = (self.lanes_of(call.operand(0))?, self.type_of(call.value())?);
        let (part, ways) = (
            self.out.part_type(ty, &[0])?,
            (0..).map_while(|at| call.value().ty().part(at)).count(),
        );
        let vector = |first| {
            self.join_lanes(part, &Vec::from_iter(all.iter().copied().skip(first).step_by(ways)))
        };
        let vectors: Vec<_> = (0..ways).map(vector).collect::<Result<_>>()?;
        self.out.build_struct(ty, &vectors)
    }
}
