//! What can be told about an integer from the ops that compute it.
//!
//! Tiling leaves sizes such as `min(8, n - i)`, and Vulkan allocates only static sizes, so an
//! allocation needs an upper bound. A `memref.view` at `i * 12` needs to know that it is aligned.

use rustc_hash::FxHashMap;

use super::super::view::{layout_of, viewed};
use crate::mlir::{Context, Op, TypeExt, Value};
use crate::passes::emitter::constant_value;
use crate::passes::strided_view::{Mixed, StridedView};

/// How many ops back to look. It also ends the cycles that unreachable blocks may hold.
const MAX_DEPTH: usize = 64;

/// An integer, read as signed, is from `least` to `most`, and is a multiple of `1 << low_zeros`.
#[derive(Clone, Copy)]
pub struct Fact {
    least: i128,
    most: i128,
    pub low_zeros: u32,
}

impl Fact {
    const SIZE: Self = Self { least: 0, most: i64::MAX as i128, low_zeros: 0 };

    fn exactly(number: i64) -> Self {
        Self { least: number.into(), most: number.into(), low_zeros: number.trailing_zeros() }
    }

    fn any(value: Value) -> Self {
        let half = 1 << (value.ty().bit_width().unwrap_or(64).clamp(1, 64) - 1);
        Self { least: -half, most: half - 1, low_zeros: 0 }
    }

    fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            low_zeros: self.low_zeros.min(other.low_zeros),
        }
    }

    fn times(self, other: Self) -> Self {
        let mut corners =
            [self.least, self.most].map(|a| [a * other.least, a * other.most]).concat();
        corners.sort_unstable();
        Self { least: corners[0], most: corners[3], low_zeros: self.low_zeros + other.low_zeros }
    }

    /// None if it may be past what an index holds.
    pub fn bound(self) -> Option<i64> {
        (self.most < i32::MAX.into()).then_some(self.most.max(0) as i64)
    }
}

#[derive(Default)]
pub struct Facts<'c> {
    known: FxHashMap<Value<'c>, Fact>,
    depth: usize,
}

impl<'c> Facts<'c> {
    pub fn of(&mut self, context: &Context<'c>, value: Value<'c>) -> Fact {
        let any = Fact::any(value);
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        if self.depth == MAX_DEPTH {
            return any;
        }
        self.depth += 1;
        let mut fact = match value.defining_op() {
            Some(op) => self.of_result(context, op),
            None => self.of_counter(context, value),
        }
        .unwrap_or(any);
        self.depth -= 1;
        // A number that may wrap keeps only its low bits.
        if fact.least < any.least || fact.most > any.most {
            (fact.least, fact.most) = (any.least, any.most);
        }
        fact.low_zeros = fact.low_zeros.min(64);
        self.known.insert(value, fact);
        fact
    }

    fn of_result(&mut self, context: &Context<'c>, op: Op<'c>) -> Option<Fact> {
        match op.name() {
            "arith.constant" => constant_value(op.result()).map(Fact::exactly),
            "arith.index_cast" | "arith.extsi" | "arith.trunci" => {
                Some(self.of(context, op.operand(0)))
            }
            "arith.index_castui" | "arith.extui" => {
                let fact = self.of(context, op.operand(0));
                let most = 2 * Fact::any(op.operand(0)).most + 1;
                Some(if fact.least >= 0 { fact } else { Fact { least: 0, most, ..fact } })
            }
            "arith.select" => Some(self.of_select(context, op)),
            "memref.dim" => {
                let dimension = usize::try_from(constant_value(op.operand(1))?).ok()?;
                Some(self.of_size(context, op.operand(0), dimension).unwrap_or(Fact::SIZE))
            }
            "gpu.thread_id" | "gpu.block_id" | "gpu.global_id" => {
                Some(Fact { most: i32::MAX.into(), ..Fact::SIZE })
            }
            name if op.operand_count() == 2 => {
                let name = name.strip_prefix("arith.")?;
                combine(name, self.of(context, op.operand(0)), self.of(context, op.operand(1)))
            }
            _ => None,
        }
    }

    /// `a < b ? a : b` is a minimum.
    fn of_select(&mut self, context: &Context<'c>, op: Op<'c>) -> Fact {
        let arms = [op.operand(1), op.operand(2)];
        let [then, otherwise] = arms.map(|arm| self.of(context, arm));
        let test = op.operand(0).defining_op().filter(|test| test.name() == "arith.cmpi");
        let is_minimum = test.is_some_and(|test| match test.integer("predicate") {
            Some(2 | 3) => [test.operand(0), test.operand(1)] == arms, // slt, sle
            Some(4 | 5) => [test.operand(1), test.operand(0)] == arms, // sgt, sge
            _ => false,
        });
        combine("minsi", then, otherwise).filter(|_| is_minimum).unwrap_or(then.or(otherwise))
    }

    fn of_counter(&mut self, context: &Context<'c>, value: Value<'c>) -> Option<Fact> {
        let body = value.argument_of().filter(|body| body.arguments().next() == Some(value))?;
        let is_signed = |op: &Op| op.name() == "scf.for" && op.attribute("unsignedCmp").is_none();
        let repeat = body.parent().filter(is_signed)?;
        let [start, end, step] = [0, 1, 2].map(|number| self.of(context, repeat.operand(number)));
        let low_zeros = start.low_zeros.min(step.low_zeros);
        Some(Fact { least: start.least, most: (end.most - 1).max(start.least), low_zeros })
    }

    fn of_size(
        &mut self,
        context: &Context<'c>,
        mut memref: Value<'c>,
        dimension: usize,
    ) -> Option<Fact> {
        for _ in 0..MAX_DEPTH {
            let ty = layout_of(context, memref.ty())?;
            if let Some(size) = *ty.sizes.get(dimension)? {
                return Some(Fact::exactly(size));
            }
            let op = memref.defining_op()?;
            let earlier = ty.sizes[..dimension].iter().filter(|size| size.is_none()).count();
            let size = match op.name() {
                "memref.alloc" | "memref.alloca" => Mixed::Dynamic(op.operand(earlier)),
                "memref.view" => Mixed::Dynamic(op.operand(2 + earlier)),
                "memref.subview" | "memref.reinterpret_cast" => {
                    let view = StridedView::of(op)?;
                    let kept = view.sizes.iter().zip(view.kept(&ty)).filter(|pair| pair.1);
                    kept.map(|pair| *pair.0).nth(dimension)?
                }
                "memref.cast" | "memref.memory_space_cast" | "memref.assume_alignment" => {
                    memref = viewed(memref)?;
                    continue;
                }
                _ => return None,
            };
            return Some(match size {
                Mixed::Static(size) => Fact::exactly(size),
                Mixed::Dynamic(size) => {
                    let fact = self.of(context, size);
                    Fact { least: fact.least.max(0), most: fact.most.max(0), ..fact }
                }
            });
        }
        None
    }
}

/// Of the `arith` op that has this name.
fn combine(name: &str, a: Fact, b: Fact) -> Option<Fact> {
    let either = a.or(b);
    let range = |least, most| Fact { least, most, ..either };
    // Read as unsigned, a negative number is larger than any other.
    let least_unsigned = [a, b].into_iter().filter(|it| it.least >= 0).map(|it| it.most).min();
    Some(match name {
        "addi" => range(a.least + b.least, a.most + b.most),
        "subi" => range(a.least - b.most, a.most - b.least),
        "muli" => a.times(b),
        "shli" if b.least == b.most && (0..63).contains(&b.most) => {
            a.times(Fact::exactly(1 << b.most))
        }
        "minsi" => range(either.least, a.most.min(b.most)),
        "maxsi" => range(a.least.max(b.least), either.most),
        "minui" => least_unsigned.map_or(either, |most| range(0, most)),
        "maxui" => either,
        "andi" => Fact {
            low_zeros: a.low_zeros.max(b.low_zeros),
            ..least_unsigned.map_or(range(i128::MIN, i128::MAX), |most| range(0, most))
        },
        "remui" if b.least > 0 => range(0, b.most - 1),
        "remsi" if b.least > 0 => range(a.least.clamp(1 - b.most, 0), b.most - 1),
        "divsi" | "divui" if b.least > 0 && (name == "divsi" || a.least >= 0) => {
            Fact { least: a.least.min(0), most: a.most.max(0) / b.least, low_zeros: 0 }
        }
        _ => return None,
    })
}
