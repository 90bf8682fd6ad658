//! Emits SPIR-V ops before the op being lowered, folding integer arithmetic as it goes.
//!
//! Creating ops is most of the pass's time, so within a block each constant
//! and each step of an index is made once.

use rustc_hash::FxHashMap;

use crate::mlir::{
    Attribute, AttributeExt, Block, Builder, Context, Location, NewOp, Op, Place, Type, Value, ops,
};
use crate::spirv::Scalar;

#[derive(Clone, Copy)]
pub struct IntType<'c> {
    pub ty: Type<'c>,
    bits: u32,
}

impl<'c> IntType<'c> {
    pub fn new(context: &Context<'c>, scalar: Scalar) -> Self {
        Self { ty: context.mlir_type(&scalar.into()), bits: scalar.bits() }
    }

    pub fn known(self, number: impl Into<i64>) -> Int<'c> {
        let unused = 64 - self.bits;
        Int(self, Repr::Known(number.into() << unused >> unused))
    }

    pub fn of(self, value: Value<'c>) -> Int<'c> {
        Int(self, Repr::Computed(value))
    }
}

/// An integer. A known one gets an op only if something uses it.
#[derive(Clone, Copy)]
pub struct Int<'c>(IntType<'c>, Repr<'c>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Repr<'c> {
    Known(i64),
    Computed(Value<'c>),
}

impl<'c> Int<'c> {
    /// A known integer of the same type.
    pub fn like(self, number: impl Into<i64>) -> Self {
        self.0.known(number)
    }

    pub fn known(self) -> Option<i64> {
        match self.1 {
            Repr::Known(number) => Some(number),
            Repr::Computed(_) => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(prefix = "spirv.")]
pub enum Binary {
    IAdd,
    ISub,
    IMul,
    SDiv,
    UMod,
    BitwiseAnd,
    BitwiseOr,
    ShiftLeftLogical,
    ShiftRightArithmetic,
    ShiftRightLogical,
}

impl Binary {
    fn fold<'c>(self, left: Int<'c>, right: Int<'c>) -> Option<Int<'c>> {
        use Binary::*;
        let number = match (self, left.known(), right.known()) {
            (
                IAdd | ISub | BitwiseOr | ShiftLeftLogical | ShiftRightArithmetic
                | ShiftRightLogical,
                _,
                Some(0),
            )
            | (IMul, _, Some(1)) => return Some(left),
            (IAdd | BitwiseOr, Some(0), _) | (IMul, Some(1), _) => return Some(right),
            (IMul, _, Some(0)) | (IMul, Some(0), _) => 0,
            (ShiftRightLogical, Some(a @ 0..), Some(b @ 0..64)) => a >> b,
            (IAdd, Some(a), Some(b)) => a.wrapping_add(b),
            (IMul, Some(a), Some(b)) => a.wrapping_mul(b),
            (SDiv, Some(a), Some(b)) => a.checked_div(b)?,
            (UMod, Some(a @ 0..), Some(b @ 1..)) => a % b,
            (BitwiseAnd, Some(a), Some(b)) => a & b,
            (BitwiseOr, Some(a), Some(b)) => a | b,
            (ShiftLeftLogical, Some(a), Some(b @ 0..64)) => a << b,
            _ => return None,
        };
        Some(left.like(number))
    }

    /// Upstream's tests expect each access to have its own division and chain.
    fn is_shared(self) -> bool {
        matches!(self, Self::IAdd | Self::IMul | Self::UMod)
    }
}

pub struct Emitter<'c> {
    builder: Builder<'c>,
    place: Place<'c>,
    location: Location<'c>,
    pub word: IntType<'c>,
    pub bool: Type<'c>,
    /// The block that the two tables are for.
    block: Option<Block<'c>>,
    constants: FxHashMap<(Type<'c>, i64), Value<'c>>,
    shared: FxHashMap<(Binary, Repr<'c>, Repr<'c>), Value<'c>>,
}

impl<'c> Emitter<'c> {
    pub fn new(context: &Context<'c>, before: Op<'c>) -> Self {
        Self {
            builder: context.builder.clone(),
            place: Place::Before(before),
            location: before.location(),
            word: IntType::new(context, Scalar::I32),
            bool: context.mlir_type(&Scalar::Bool.into()),
            block: None,
            constants: FxHashMap::default(),
            shared: FxHashMap::default(),
        }
    }

    /// Within a block, each `op` must come after the last.
    pub fn move_before(&mut self, op: Op<'c>) {
        self.location = op.location();
        self.move_to(Place::Before(op));
    }

    /// Gives the place that it was at.
    pub fn move_to(&mut self, place: Place<'c>) -> Place<'c> {
        /// Clearing takes time in proportion to capacity, so do not keep a large table.
        const KEPT_CAPACITY: usize = 256;

        if self.block != place.block() {
            self.block = place.block();
            self.constants.clear();
            self.constants.shrink_to(KEPT_CAPACITY);
            self.shared.clear();
            self.shared.shrink_to(KEPT_CAPACITY);
        }
        std::mem::replace(&mut self.place, place)
    }

    pub fn place(&self) -> Place<'c> {
        self.place
    }

    pub fn new_block(&self, arguments: &[Type<'c>]) -> Block<'c> {
        self.builder.block(arguments, self.location)
    }

    #[inline]
    pub fn insert(&self, op: NewOp<'_, 'c>) -> Op<'c> {
        self.builder.insert(op, self.location, self.place)
    }

    /// An op with one result and no attributes.
    pub fn op(&self, name: &'c str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.insert(NewOp::new(name, operands).result(ty)).result()
    }

    pub fn extract(
        &self,
        context: &Context<'c>,
        composite: Value<'c>,
        index: usize,
        ty: Type<'c>,
    ) -> Value<'c> {
        let indices =
            [("indices", context.array(&[Attribute::integer(self.word.ty, index as i64)]))];
        self.insert(
            NewOp::new(ops::spirv::COMPOSITE_EXTRACT, &[composite]).attributes(&indices).result(ty),
        )
        .result()
    }

    /// The members of a vector or array; a lone member is the value itself.
    pub fn split(
        &self,
        context: &Context<'c>,
        whole: Value<'c>,
        count: usize,
        member: Type<'c>,
    ) -> Vec<Value<'c>> {
        match whole.defining_op() {
            _ if count == 1 => vec![whole],
            Some(op)
                if op.name() == ops::spirv::COMPOSITE_CONSTRUCT && op.operand_count() == count =>
            {
                op.operands().collect()
            }
            _ => (0..count).map(|at| self.extract(context, whole, at, member)).collect(),
        }
    }

    /// The reverse of [`Self::split`].
    pub fn join(&self, members: &[Value<'c>], whole: Type<'c>) -> Value<'c> {
        match *members {
            [only] => only,
            _ => taken_apart(members)
                .filter(|source| source.ty() == whole)
                .unwrap_or_else(|| self.op(ops::spirv::COMPOSITE_CONSTRUCT, members, whole)),
        }
    }

    pub fn value(&mut self, Int(IntType { ty, .. }, repr): Int<'c>) -> Value<'c> {
        let number = match repr {
            Repr::Computed(value) => return value,
            Repr::Known(number) => number,
        };
        if let Some(&constant) = self.constants.get(&(ty, number)) {
            return constant;
        }
        let attributes = [("value", Attribute::integer(ty, number))];
        let constant = self
            .insert(NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&attributes).result(ty))
            .result();
        self.constants.insert((ty, number), constant);
        constant
    }

    /// For `index`, which a `spirv.Constant` cannot be.
    pub fn arith_constant(&self, ty: Type<'c>, number: i64) -> Value<'c> {
        let value = [("value", Attribute::integer(ty, number))];
        self.insert(NewOp::new(ops::arith::CONSTANT, &[]).attributes(&value).result(ty)).result()
    }

    /// Makes a constant ahead of its use, where upstream's tests look for it.
    pub fn declare(&mut self, int: Int<'c>) {
        self.value(int);
    }

    /// The result has the type of `left`.
    pub fn binary(&mut self, op: Binary, left: Int<'c>, right: Int<'c>) -> Int<'c> {
        if let Some(folded) = op.fold(left, right) {
            return folded;
        }
        let (ty, key) = (left.0, (op, left.1, right.1));
        if op.is_shared()
            && let Some(&known) = self.shared.get(&key)
        {
            return ty.of(known);
        }
        let operands = [self.value(left), self.value(right)];
        let value = self.op(op.into(), &operands, ty.ty);
        if op.is_shared() {
            self.shared.insert(key, value);
        }
        ty.of(value)
    }

    /// `index * stride + base`.
    pub fn step(&mut self, base: Int<'c>, index: Int<'c>, stride: Int<'c>) -> Int<'c> {
        let distance = self.binary(Binary::IMul, index, stride);
        self.binary(Binary::IAdd, distance, base)
    }

    pub fn not(&mut self, Int(ty, repr): Int<'c>) -> Int<'c> {
        match repr {
            Repr::Known(number) => ty.known(!number),
            Repr::Computed(value) => ty.of(self.op(ops::spirv::NOT, &[value], ty.ty)),
        }
    }

    pub fn compare(&mut self, name: &'static str, left: Int<'c>, right: Int<'c>) -> Value<'c> {
        let operands = [self.value(left), self.value(right)];
        self.op(name, &operands, self.bool)
    }

    /// 1 for true and 0 for false.
    pub fn bool_to_int(&mut self, condition: Value<'c>, ty: IntType<'c>) -> Int<'c> {
        if let Some(number) = constant_value(condition) {
            return ty.known(number);
        }
        let (zero, one) = (self.value(ty.known(0)), self.value(ty.known(1)));
        ty.of(self.op(ops::spirv::SELECT, &[condition, one, zero], ty.ty))
    }
}

/// The number that `value` is, if a constant op gives it.
pub fn constant_value(value: Value) -> Option<i64> {
    let op = value.defining_op()?;
    let is_constant = matches!(
        op.name(),
        ops::arith::CONSTANT | ops::spirv::CONSTANT | ops::index::BOOL_CONSTANT
    );
    is_constant.then(|| op.attribute("value")?.to_integer())?
}

/// The one index of a `spirv.CompositeExtract`.
pub fn extracted_index(op: Op) -> Option<usize> {
    match op.attribute("indices")?.elements()[..] {
        [only] => only.to_integer()?.try_into().ok(),
        _ => None,
    }
}

/// The composite whose members these are, in order.
fn taken_apart<'c>(members: &[Value<'c>]) -> Option<Value<'c>> {
    let mut sources = members.iter().enumerate().map(|(number, member)| {
        let op = member.defining_op().filter(|op| op.name() == ops::spirv::COMPOSITE_EXTRACT)?;
        (extracted_index(op) == Some(number)).then(|| op.operand(0))
    });
    let first = sources.next()??;
    sources.all(|source| source == Some(first)).then_some(first)
}
