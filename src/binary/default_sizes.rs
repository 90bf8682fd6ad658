//! Evaluates the functions that compute specialized sizes, with each constant at its default.
//!
//! When a specialization constant sets an array's length, the type holds a placeholder, which says
//! nothing about the real length (see [`notation`](super::notation)). Code that computes with a
//! length, such as layout, needs the length that the array has if the application specializes
//! nothing. This file finds it by interpreting the size's function:
//!
//! ```text
//! spirv.SpecConstant @n spec_id(0) = 8 : i32
//! spirv.func @size() -> i32 attributes {spirvane.size = 1000001} {
//!   %n = spirv.mlir.referenceof @n
//!   %twice = spirv.IAdd %n, %n                =>   1000001 stands for 16
//!   spirv.ReturnValue %twice
//! }
//! ```

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::notation::{INSTRUCTION_PREFIX, SIZE};
use crate::Error;
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Context, Op, Value, ops};
use crate::spirv::{Scalar, Signedness, Type};

/// Returns the default of each placeholder in a `spirv.module`, or the reason that it has none.
pub fn default_sizes<'c>(
    context: &Context<'c>,
    module: Op<'c>,
) -> FxHashMap<u32, Result<u32, Error>> {
    let placeholder = |function: Op<'c>| {
        let mark = function.attribute(SIZE)?;
        // The writer takes an array of one number for that number, and refuses a longer one.
        let number = if let [only] = mark.elements()[..] { only } else { mark };
        Some((number.to_integer()? as u32, function))
    };
    let functions = Vec::from_iter(module.children().filter_map(placeholder));
    let mut sizes = FxHashMap::default();
    if functions.is_empty() {
        return sizes;
    }
    let symbols = module.children().filter_map(|op| Some((op.symbol_name()?, op))).collect();
    let mut evaluator = Evaluator { context, symbols, values: FxHashMap::default() };
    for (placeholder, function) in functions {
        let size = match sizes.contains_key(&placeholder) {
            true => Err(invalid!("another function has the {SIZE} {placeholder}")),
            false => evaluator.size(function),
        };
        let name = function.symbol_name().unwrap_or_default();
        let explain =
            |cause: &str| format!("the specialized length @{name} has no default: {cause}");
        sizes.insert(placeholder, size.map_err(|error| error.map_message(explain)));
    }
    sizes
}

/// The value of a constant.
#[derive(Clone)]
enum Constant {
    /// The bits of a scalar, or of every scalar in a composite. Those above its width mean nothing.
    Splat(u64),
    Composite(Rc<[Constant]>),
}

impl Constant {
    fn of(attribute: Attribute) -> Option<Self> {
        if attribute.is_array() {
            return Self::composite(attribute.elements().into_iter().map(Self::of));
        }
        match &attribute.to_bits()?[..] {
            &[bits] => Some(Self::Splat(bits)),
            _ if attribute.nesting() > 1 => None,
            lanes => Self::composite(lanes.iter().map(|&bits| Some(Self::Splat(bits)))),
        }
    }

    fn composite(parts: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        parts.collect::<Option<_>>().map(Self::Composite)
    }

    fn part(&self, index: usize) -> Option<Self> {
        match self {
            Self::Splat(_) => Some(self.clone()),
            Self::Composite(parts) => parts.get(index).cloned(),
        }
    }

    /// Returns the bits of one lane of a vector, or those of a scalar.
    fn lane(&self, index: usize) -> Option<u64> {
        match self.part(index)? {
            Self::Splat(bits) => Some(bits),
            Self::Composite(_) => None,
        }
    }
}

/// Runs the size functions of one module.
struct Evaluator<'s, 'c> {
    context: &'s Context<'c>,
    symbols: FxHashMap<Cow<'c, str>, Op<'c>>,
    values: FxHashMap<Value<'c>, Constant>,
}

impl<'c> Evaluator<'_, 'c> {
    /// Returns what `function` returns, if an array can have that length.
    fn size(&mut self, function: Op<'c>) -> Result<u32, Error> {
        for op in function.blocks().take(1).flat_map(|block| block.ops()) {
            if op.name() == ops::spirv::RETURN_VALUE {
                let Some((scalar @ Scalar::Int(_, signedness), 1)) = self.lanes(op.operand(0))
                else {
                    break;
                };
                let Some(bits) = self.operand(op, 0).and_then(|it| it.lane(0)) else { break };
                let size = number(scalar, bits, signedness == Signedness::Signed);
                return (u32::try_from(size).ok().filter(|&size| size > 0))
                    .ok_or_else(|| invalid!("it comes to {size}, which is no array's length"));
            }
            let is_wrapper = op.name() == ops::spirv::SPEC_CONSTANT_OPERATION;
            let inner = op.children().next().filter(|_| is_wrapper).unwrap_or(op);
            let Some((result, value)) = op.results().next().zip(self.evaluate(inner)) else {
                let name = inner.name();
                return Err(unsupported!("the result of its '{name}' is undefined or unknown"));
            };
            self.values.insert(result, value);
        }
        Err(invalid!("a size's function takes nothing, and returns an integer"))
    }

    /// Returns the result of `op`, or `None` if that is undefined or `op` has no rule here.
    fn evaluate(&self, op: Op<'c>) -> Option<Constant> {
        let result = op.results().next()?;
        let indices = |name| -> Option<Vec<usize>> {
            let index = |it: Attribute| it.to_integer()?.try_into().ok();
            op.attribute(name)?.elements().into_iter().map(index).collect()
        };
        match op.name() {
            ops::spirv::CONSTANT => Constant::of(op.attribute("value")?),
            ops::spirv::MLIR_REFERENCEOF => self.spec_constant(op.attribute("spec_const")?),
            ops::spirv::COMPOSITE_CONSTRUCT => self.construct(op),
            ops::spirv::FUNCTION_CALL => {
                let linkage = self.symbol(op.attribute("callee")?)?;
                let linkage = self.context.syntax(linkage.attribute("linkage_attributes")?);
                let name = linkage.field("linkage_name")?.head.trim_matches('"');
                match name.strip_prefix(INSTRUCTION_PREFIX)? {
                    "OpCompositeConstruct" => self.construct(op),
                    "OpConstantNull" => Some(Constant::Splat(0)),
                    _ => None,
                }
            }
            ops::spirv::COMPOSITE_EXTRACT => {
                indices("indices")?.into_iter().try_fold(self.operand(op, 0)?, |it, at| it.part(at))
            }
            ops::spirv::COMPOSITE_INSERT => {
                let [index] = indices("indices")?[..] else { return None };
                let (part, whole) = (self.operand(op, 0)?, self.operand(op, 1)?);
                let count = match &whole {
                    Constant::Composite(parts) => parts.len(),
                    Constant::Splat(_) => self.lanes(result)?.1,
                };
                let new = |at| if at == index { Some(part.clone()) } else { whole.part(at) };
                Constant::composite((0..count).map(new))
            }
            ops::spirv::VECTOR_SHUFFLE => {
                let (_, first_lanes) = self.lanes(op.operand(0))?;
                let lane = |index: usize| match index.checked_sub(first_lanes) {
                    Some(index) => self.operand(op, 1)?.part(index),
                    None => self.operand(op, 0)?.part(index),
                };
                Constant::composite(indices("components")?.into_iter().map(lane))
            }
            ops::spirv::SELECT if self.lanes(op.operand(0))?.1 == 1 => {
                self.operand(op, if self.operand(op, 0)?.lane(0)? & 1 == 1 { 1 } else { 2 })
            }
            name => {
                let (_, count) = self.lanes(result)?;
                let lane = |index| {
                    let input = |value| {
                        let (scalar, _) = self.lanes(value).filter(|it| it.1 == count)?;
                        Some((scalar, self.values.get(&value)?.lane(index)?))
                    };
                    let inputs: Vec<_> = op.operands().map(input).collect::<Option<_>>()?;
                    Some(Constant::Splat(arithmetic(name, &inputs)? as u64))
                };
                if count == 1 { lane(0) } else { Constant::composite((0..count).map(lane)) }
            }
        }
    }

    /// Returns the composite of the operands of `op`, unless it joins vectors into a longer one.
    fn construct(&self, op: Op<'c>) -> Option<Constant> {
        let count = op.operand_count();
        if self.lanes(op.result()).is_some_and(|(_, lanes)| lanes != count) {
            return None;
        }
        Constant::composite((0..count).map(|index| self.operand(op, index)))
    }

    /// Returns the default of a specialization constant, which is a scalar or a composite of those.
    fn spec_constant(&self, name: Attribute<'c>) -> Option<Constant> {
        let scalar = |name| Constant::of(self.symbol(name)?.attribute("default_value")?);
        let constant = self.symbol(name)?;
        match constant.attribute("constituents") {
            Some(parts) => Constant::composite(parts.elements().into_iter().map(scalar)),
            None => scalar(constant.attribute("constituent").unwrap_or(name)),
        }
    }

    fn symbol(&self, name: Attribute<'c>) -> Option<Op<'c>> {
        self.symbols.get(&String::from_utf8_lossy(name.to_name()?)).copied()
    }

    fn operand(&self, op: Op<'c>, index: usize) -> Option<Constant> {
        self.values.get(&op.operand(index)).cloned()
    }

    /// Returns the element type and the lane count of a vector. A scalar counts as one lane.
    fn lanes(&self, value: Value<'c>) -> Option<(Scalar, usize)> {
        match self.context.spirv_type(value.ty()).ok()? {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector(scalar, lanes) => Some((scalar, lanes.into())),
            _ => None,
        }
    }
}

/// Reads the low bits of `bits`, as many as `scalar` has, as a number.
fn number(scalar: Scalar, bits: u64, is_signed: bool) -> i128 {
    match is_signed {
        true => scalar.sign_extend(bits).into(),
        false => (bits & u64::MAX >> (64 - scalar.bits())).into(),
    }
}

/// Returns the result of an integer or logical op on one lane of each operand, not yet truncated to
/// the result's width. Returns `None` if it is undefined, or the op is not listed here.
fn arithmetic(name: &str, inputs: &[(Scalar, u64)]) -> Option<i128> {
    use ops::spirv::*;
    let read = |index: usize, is_signed| inputs.get(index).map(|it| number(it.0, it.1, is_signed));
    let (a, signed_a) = (read(0, false)?, read(0, true)?);
    let (b, signed_b) = (read(1, false), read(1, true));
    // A shift by the width of its operand, or more, is undefined.
    let amount = b.filter(|&amount| amount < inputs[0].0.bits().into());
    Some(match name {
        U_CONVERT | BITCAST => a,
        S_CONVERT => signed_a,
        S_NEGATE => -a,
        NOT | LOGICAL_NOT => !a,
        I_ADD => a + b?,
        I_SUB => a - b?,
        I_MUL => a.wrapping_mul(b?),
        U_DIV => a.checked_div(b?)?,
        U_MOD => a.checked_rem(b?)?,
        S_DIV => signed_a.checked_div(signed_b?)?,
        S_REM => signed_a.checked_rem(signed_b?)?,
        // The result has the sign of the divisor.
        S_MOD => (signed_a.checked_rem(signed_b?)? + signed_b?) % signed_b?,
        SHIFT_LEFT_LOGICAL => a << amount?,
        SHIFT_RIGHT_LOGICAL => a >> amount?,
        SHIFT_RIGHT_ARITHMETIC => signed_a >> amount?,
        BITWISE_AND | LOGICAL_AND => a & b?,
        BITWISE_OR | LOGICAL_OR => a | b?,
        BITWISE_XOR => a ^ b?,
        I_EQUAL | LOGICAL_EQUAL => (a == b?).into(),
        I_NOT_EQUAL | LOGICAL_NOT_EQUAL => (a != b?).into(),
        U_LESS_THAN => (a < b?).into(),
        U_LESS_THAN_EQUAL => (a <= b?).into(),
        U_GREATER_THAN => (a > b?).into(),
        U_GREATER_THAN_EQUAL => (a >= b?).into(),
        S_LESS_THAN => (signed_a < signed_b?).into(),
        S_LESS_THAN_EQUAL => (signed_a <= signed_b?).into(),
        S_GREATER_THAN => (signed_a > signed_b?).into(),
        S_GREATER_THAN_EQUAL => (signed_a >= signed_b?).into(),
        SELECT => read(if a == 1 { 1 } else { 2 }, false)?,
        _ => return None,
    })
}
