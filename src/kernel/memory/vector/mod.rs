//! Ops on values that the target lacks the type of, done lane by lane.

use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Attribute, AttributeExt, AttributeParts, Op, Printed, Value};
use crate::passes::emitter::Binary;
use crate::passes::strided_view::Mixed;
use crate::spirv::Scalar;

type Lanes<'c> = Vec<Value<'c>>;

impl<'c> Lowering<'_, 'c> {
    /// Takes any op of the `vector` dialect. False if it stays as it is.
    pub fn lower_vector_op(&mut self, op: Op<'c>) -> Result<bool> {
        match op.name() {
            "vector.load" | "vector.store" => self.lower_memref_op(op)?,
            _ => self.lower_value_op(op)?,
        }
        Ok(true)
    }

    pub fn lower_value_op(&mut self, op: Op<'c>) -> Result<()> {
        let mut inputs = Vec::new();
        for operand in op.operands() {
            inputs.push(self.lanes_of(operand)?.to_vec());
        }
        if op.name() == "vector.to_elements" {
            return op
                .results()
                .zip(&inputs[0])
                .try_for_each(|(result, &lane)| self.define(result, &[lane]));
        }
        if op.results().count() != 1 {
            return Err(self.not_emulated());
        }
        let shape = self.shape(op.result().ty())?;
        let lanes = match op.name() {
            "arith.constant" | "complex.constant" => {
                let bits = self.expect(op.attribute("value").and_then(constant_bits))?;
                let lanes = Vec::from_iter(
                    bits.into_iter().map(|bits| self.lane_with_bits(bits, shape.lane)),
                );
                lanes.into_iter().cycle().take(shape.count()).collect()
            }
            "ub.poison" => vec![self.lane_with_bits(0, shape.lane); shape.count()],
            "vector.step" => (0..shape.count())
                .map(|number| self.lane_with_bits(number as u64, shape.lane))
                .collect(),
            "complex.create" | "vector.from_elements" | "vector.shape_cast" => inputs.concat(),
            "complex.re" => vec![inputs[0][0]],
            "complex.im" => vec![inputs[0][1]],
            "vector.broadcast" => {
                let from = self.shape(op.operand(0).ty())?;
                (0..shape.count())
                    .map(|number| inputs[0][broadcast_source(number, &from.sizes, &shape.sizes)])
                    .collect()
            }
            "vector.extract" => self.extract(op, &inputs[0], shape.count())?,
            "vector.insert" => self.insert(op, &inputs[0], &inputs[1])?,
            "vector.shuffle" => {
                let mask = self.expect(op.attribute("mask").and_then(Attribute::to_integers))?;
                let (all, row) = (inputs.concat(), shape.count() / mask.len().max(1));
                // A negative entry may give anything.
                mask.into_iter()
                    .flat_map(|pick| &all[pick.max(0) as usize * row..][..row])
                    .copied()
                    .collect()
            }
            "vector.extract_strided_slice" | "vector.insert_strided_slice"
                if shape.sizes.len() == 1 =>
            {
                let start = self
                    .expect(op.attribute("offsets").and_then(constant_bits))?
                    .first()
                    .map_or(0, |&at| at as usize);
                match &mut inputs[..] {
                    [slice, whole] => {
                        whole[start..][..slice.len()].copy_from_slice(slice);
                        whole.clone()
                    }
                    _ => inputs[0][start..][..shape.count()].to_vec(),
                }
            }
            "vector.bitcast" => self.bitcast(op, &inputs[0])?,
            "vector.reduction" => {
                let name =
                    self.expect(op.attribute("kind").and_then(|kind| reducer(kind, op.result())))?;
                let mut terms = inputs.iter().rev().flatten().map(|&term| (term, shape.lane));
                let first = self.expect(terms.next())?.0;
                vec![terms.try_fold(first, |sum, term| {
                    self.scalar_op(name, None, &[(sum, shape.lane), term], shape.lane)
                })?]
            }
            "vector.fma" => self.elementwise(op, "math.fma", &inputs)?,
            name if name.starts_with("arith.") || name.starts_with("math.") => {
                self.elementwise(op, name, &inputs)?
            }
            _ => return Err(self.not_emulated()),
        };
        self.define(op.result(), &lanes)
    }

    fn not_emulated(&self) -> crate::mlir::Failure {
        self.fail(
            "the target lacks one of its types, and it is not among the ops that spirvane emulates; \
             add the type's capability, use vectors of 2 to 4, or expand the op first",
        )
    }

    fn elementwise(
        &mut self,
        op: Op<'c>,
        name: &'c str,
        inputs: &[Lanes<'c>],
    ) -> Result<Lanes<'c>> {
        let shapes =
            op.operands().map(|operand| self.shape(operand.ty())).collect::<Result<Vec<_>>>()?;
        let result = self.shape(op.result().ty())?;
        let lanes = (0..result.count()).map(|number| {
            // A select's condition may be one for all lanes.
            let operands = inputs
                .iter()
                .zip(&shapes)
                .map(|(lanes, shape)| (lanes[number % lanes.len()], shape.lane));
            self.scalar_op(name, op.attribute("predicate"), &Vec::from_iter(operands), result.lane)
        });
        lanes.collect()
    }

    /// For each group of lanes that `op`'s position may pick: its number, and the
    /// condition under which it does, or None if it always does.
    fn picks(&mut self, op: Op<'c>, vector: usize) -> Result<Vec<(usize, Option<Value<'c>>)>> {
        let position =
            self.expect(Mixed::list(op, "static_position", &mut op.operands_from(vector + 1)))?;
        let (mut number, mut groups) = (self.emit.word.known(0), 1);
        for (&index, &size) in position.iter().zip(&self.shape(op.operand(vector).ty())?.sizes) {
            let index = self.mixed(index)?;
            number = self.emit.step(index, number, number.like(size));
            groups *= size;
        }
        Ok(match number.known() {
            Some(known) => vec![(known.clamp(0, groups - 1) as usize, None)],
            None => (0..groups)
                .map(|group| {
                    (
                        group as usize,
                        Some(self.emit.compare("spirv.IEqual", number, number.like(group))),
                    )
                })
                .collect(),
        })
    }

    fn extract(&mut self, op: Op<'c>, whole: &[Value<'c>], count: usize) -> Result<Lanes<'c>> {
        let mut part = whole[..count].to_vec();
        for (group, condition) in self.picks(op, 0)? {
            self.overwrite(op, &mut part, &whole[group * count..], condition)?;
        }
        Ok(part)
    }

    fn insert(&mut self, op: Op<'c>, part: &[Value<'c>], whole: &[Value<'c>]) -> Result<Lanes<'c>> {
        let mut whole = whole.to_vec();
        for (group, condition) in self.picks(op, 1)? {
            self.overwrite(op, &mut whole[group * part.len()..], part, condition)?;
        }
        Ok(whole)
    }

    fn overwrite(
        &mut self,
        op: Op<'c>,
        old: &mut [Value<'c>],
        new: &[Value<'c>],
        condition: Option<Value<'c>>,
    ) -> Result<()> {
        let (lane, boolean) = (self.shape(op.result().ty())?.lane, self.native_lane(Scalar::Bool));
        for (old, &new) in old.iter_mut().zip(new) {
            *old = match condition {
                Some(condition) => self.scalar_op(
                    "arith.select",
                    None,
                    &[(condition, boolean), (new, lane), (*old, lane)],
                    lane,
                )?,
                None => new,
            };
        }
        Ok(())
    }

    fn bitcast(&mut self, op: Op<'c>, lanes: &[Value<'c>]) -> Result<Lanes<'c>> {
        let (from, to) = (self.shape(op.operand(0).ty())?.lane, self.shape(op.result().ty())?);
        let (from_bits, to_bits) = (from.repr.bits(), to.lane.repr.bits());
        if !from_bits.is_power_of_two() || !to_bits.is_power_of_two() {
            return Err(self.not_emulated());
        }
        let words = self.pack_lanes(lanes, from, from_bits)?;
        if to_bits > 1 {
            return Ok(self.unpack_lanes(&words, to.lane, to_bits, to.count()));
        }
        let bools = (0..to.count()).map(|at| {
            let bit = self.emit.binary(
                Binary::BitwiseAnd,
                words[at / 32],
                self.emit.word.known(1_u32 << (at % 32)),
            );
            self.emit.compare("spirv.INotEqual", bit, bit.like(0))
        });
        Ok(bools.collect())
    }
}

/// The bits of a constant's lanes.
fn constant_bits(value: Attribute) -> Option<Vec<u64>> {
    match value.parts() {
        AttributeParts::Array(parts) => {
            Some(parts.into_iter().map(Attribute::to_bits).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => value.to_bits(),
    }
}

/// Which lane of a `from` vector is lane `number` of its broadcast.
fn broadcast_source(mut number: usize, from: &[i64], to: &[i64]) -> usize {
    let (mut source, mut stride) = (0, 1);
    for (&from, &to) in from.iter().rev().zip(to.iter().rev()) {
        source += number % to as usize % from as usize * stride;
        (number, stride) = (number / to as usize, stride * from as usize);
    }
    source
}

fn reducer(kind: Attribute, result: Value) -> Option<&'static str> {
    use crate::mlir::TypeLike;
    Some(match (kind.text().split(['<', '>']).nth(1)?, result.ty().is_float()) {
        ("add", true) => "arith.addf",
        ("add", false) => "arith.addi",
        ("mul", true) => "arith.mulf",
        ("mul", false) => "arith.muli",
        ("and", _) => "arith.andi",
        ("or", _) => "arith.ori",
        ("xor", _) => "arith.xori",
        ("minsi", _) => "arith.minsi",
        ("minui", _) => "arith.minui",
        ("maxsi", _) => "arith.maxsi",
        ("maxui", _) => "arith.maxui",
        ("minnumf", _) => "arith.minnumf",
        ("maxnumf", _) => "arith.maxnumf",
        ("minimumf", _) => "arith.minimumf",
        ("maximumf", _) => "arith.maximumf",
        _ => return None,
    })
}
