//! Emits SPIR-V ops, folding and reusing integer arithmetic as it goes.
//!
//! Creating ops takes most of the time of a memref lowering, and the address arithmetic of a memref
//! is full of zeros, ones and repeats. So an integer is an [`Int`], which is either a known number
//! or an SSA value, and no op is made until a value is needed:
//!
//! ```text
//! multiply_add(base = 0, index = %i, stride = 1)   =>   %i, and no op
//! multiply_add(base = 0, index = %i, stride = 8)   =>   %c8 = spirv.Constant 8
//!                                                       %0 = spirv.IMul %i, %c8
//! the same again, in the same block                =>   %0, and no op
//! ```
//!
//! Values are reused only within a block, where an earlier op dominates every later one. The memref
//! pass, the layout passes and the kernel compiler all emit through an [`Emitter`].

use rustc_hash::FxHashMap;

use crate::mlir::{
    Attribute, AttributeExt, Block, Builder, Context, Location, NewOp, Op, Place, Type, TypeExt,
    Value, ops,
};
use crate::spirv::Scalar;

/// An integer type, with its width at hand.
#[derive(Clone, Copy)]
pub struct IntType<'c> {
    pub ty: Type<'c>,
    bits: u32,
}

impl<'c> IntType<'c> {
    pub fn new(context: &Context<'c>, scalar: Scalar) -> Self {
        Self { ty: context.mlir_type(&scalar.into()), bits: scalar.bits() }
    }

    /// Returns the constant `number`, wrapped to this type's width.
    pub fn known(self, number: impl Into<i64>) -> Int<'c> {
        let unused = 64 - self.bits;
        Int(self, Repr::Known(number.into() << unused >> unused))
    }

    /// Wraps `value`, which must have this type.
    pub fn of(self, value: Value<'c>) -> Int<'c> {
        Int(self, Repr::Computed(value))
    }
}

/// An integer that is either a constant or an SSA value. A constant gets an op only when something
/// uses it.
#[derive(Clone, Copy)]
pub struct Int<'c>(IntType<'c>, Repr<'c>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Repr<'c> {
    Known(i64),
    Computed(Value<'c>),
}

impl<'c> Int<'c> {
    /// Returns the constant `number`, of the same type as `self`.
    pub fn like(self, number: impl Into<i64>) -> Self {
        self.0.known(number)
    }

    /// Returns the number, sign-extended, if it is a constant.
    pub fn known(self) -> Option<i64> {
        match self.1 {
            Repr::Known(number) => Some(number),
            Repr::Computed(_) => None,
        }
    }
}

/// The integer ops that [`Emitter::binary`] can fold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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

/// The name of the op.
impl From<Binary> for &'static str {
    fn from(op: Binary) -> Self {
        match op {
            Binary::IAdd => ops::spirv::I_ADD,
            Binary::ISub => ops::spirv::I_SUB,
            Binary::IMul => ops::spirv::I_MUL,
            Binary::SDiv => ops::spirv::S_DIV,
            Binary::UMod => ops::spirv::U_MOD,
            Binary::BitwiseAnd => ops::spirv::BITWISE_AND,
            Binary::BitwiseOr => ops::spirv::BITWISE_OR,
            Binary::ShiftLeftLogical => ops::spirv::SHIFT_LEFT_LOGICAL,
            Binary::ShiftRightArithmetic => ops::spirv::SHIFT_RIGHT_ARITHMETIC,
            Binary::ShiftRightLogical => ops::spirv::SHIFT_RIGHT_LOGICAL,
        }
    }
}

impl Binary {
    /// Returns the result if it takes no op, because one operand is an identity or a zero factor,
    /// or because both are constants. Not every op on two constants is folded: `ISub` and
    /// `ShiftRightArithmetic` are not.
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

    /// Whether a repeat of this op reuses the first result. Only the ops that compute addresses are
    /// reused, except for a division: upstream's tests expect each access to have its own.
    fn is_reused(self) -> bool {
        matches!(self, Self::IAdd | Self::IMul | Self::UMod)
    }
}

/// An insertion point and a location, with the values that can be reused there.
pub struct Emitter<'c> {
    builder: Builder<'c>,
    place: Place<'c>,
    location: Location<'c>,
    /// The 32-bit integer type.
    pub word: IntType<'c>,
    pub bool: Type<'c>,
    /// The block that `constants` and `results` are valid in.
    block: Option<Block<'c>>,
    /// Each constant, by its type's address and its value.
    constants: FxHashMap<(usize, i64), Value<'c>>,
    /// The result of each reusable op, by its operands.
    results: FxHashMap<(Binary, Repr<'c>, Repr<'c>), Value<'c>>,
}

impl<'c> Emitter<'c> {
    /// Creates an emitter that inserts before the op `before`, with that op's location.
    pub fn new(context: &Context<'c>, before: Op<'c>) -> Self {
        Self {
            builder: context.builder.clone(),
            place: Place::Before(before),
            location: before.location(),
            word: IntType::new(context, Scalar::I32),
            bool: context.mlir_type(&Scalar::Bool.into()),
            block: None,
            constants: FxHashMap::default(),
            results: FxHashMap::default(),
        }
    }

    /// Inserts before `op` from now on, with its location. Within a block the emitter must only
    /// move forward, or a value that it reuses would not dominate its new use.
    #[inline]
    pub fn move_before(&mut self, op: Op<'c>) {
        self.location = op.location();
        self.move_to(Place::Before(op));
    }

    /// Inserts at `place` from now on, and returns the previous insertion point.
    #[inline]
    pub fn move_to(&mut self, place: Place<'c>) -> Place<'c> {
        /// Clearing takes time in proportion to capacity, so do not keep a large table.
        const KEPT_CAPACITY: usize = 1024;

        let block = place.block();
        if self.block != block {
            self.block = block;
            self.constants.clear();
            self.constants.shrink_to(KEPT_CAPACITY);
            self.results.clear();
            self.results.shrink_to(KEPT_CAPACITY);
        }
        std::mem::replace(&mut self.place, place)
    }

    pub fn place(&self) -> Place<'c> {
        self.place
    }

    /// Creates a block for a region of an op that is about to be inserted.
    pub fn new_block(&self, arguments: &[Type<'c>]) -> Block<'c> {
        self.builder.block(arguments, self.location)
    }

    #[inline]
    pub fn insert(&self, op: NewOp<'_, 'c>) -> Op<'c> {
        self.builder.insert(op, self.location, self.place)
    }

    /// Emits an op that has one result and no attributes, and returns the result.
    pub fn op(&self, name: &'c str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.insert(NewOp::new(name, operands).result(ty)).result()
    }

    /// Emits a `spirv.CompositeExtract` of the member at `index`, whose type is `ty`.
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

    /// Returns the `count` members of a vector or array. If `count` is 1, `whole` is the member
    /// itself. It emits nothing for a composite that was constructed from its members.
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

    /// Returns the composite of `members`, as the inverse of [`Self::split`]. It emits nothing for
    /// a single member, or for members that were extracted in order from one value of type `whole`.
    pub fn join(&self, members: &[Value<'c>], whole: Type<'c>) -> Value<'c> {
        match *members {
            [only] => only,
            _ => extraction_source(members)
                .filter(|source| source.ty() == whole)
                .unwrap_or_else(|| self.op(ops::spirv::COMPOSITE_CONSTRUCT, members, whole)),
        }
    }

    /// Returns the SSA value of an integer, and emits a constant for it if this block has none.
    pub fn value(&mut self, Int(IntType { ty, .. }, repr): Int<'c>) -> Value<'c> {
        let number = match repr {
            Repr::Computed(value) => return value,
            Repr::Known(number) => number,
        };
        if let Some(&constant) = self.constants.get(&(ty.address(), number)) {
            return constant;
        }
        let attributes = [("value", Attribute::integer(ty, number))];
        let constant = self
            .insert(NewOp::new(ops::spirv::CONSTANT, &[]).attributes(&attributes).result(ty))
            .result();
        self.constants.insert((ty.address(), number), constant);
        constant
    }

    /// Emits an `arith.constant`. Unlike a `spirv.Constant`, it can have the type `index`.
    pub fn arith_constant(&self, ty: Type<'c>, number: i64) -> Value<'c> {
        let value = [("value", Attribute::integer(ty, number))];
        self.insert(NewOp::new(ops::arith::CONSTANT, &[]).attributes(&value).result(ty)).result()
    }

    /// Emits a constant ahead of its use, where upstream's tests look for it.
    pub fn declare(&mut self, int: Int<'c>) {
        self.value(int);
    }

    /// Returns `left op right`, which has the type of `left`.
    pub fn binary(&mut self, op: Binary, left: Int<'c>, right: Int<'c>) -> Int<'c> {
        if let Some(folded) = op.fold(left, right) {
            return folded;
        }
        let (ty, key) = (left.0, (op, left.1, right.1));
        if op.is_reused()
            && let Some(&known) = self.results.get(&key)
        {
            return ty.of(known);
        }
        let operands = [self.value(left), self.value(right)];
        let value = self.op(op.into(), &operands, ty.ty);
        if op.is_reused() {
            self.results.insert(key, value);
        }
        ty.of(value)
    }

    /// Returns `index * stride + base`.
    pub fn multiply_add(&mut self, base: Int<'c>, index: Int<'c>, stride: Int<'c>) -> Int<'c> {
        let distance = self.binary(Binary::IMul, index, stride);
        self.binary(Binary::IAdd, distance, base)
    }

    /// Returns the bitwise complement.
    pub fn not(&mut self, Int(ty, repr): Int<'c>) -> Int<'c> {
        match repr {
            Repr::Known(number) => ty.known(!number),
            Repr::Computed(value) => ty.of(self.op(ops::spirv::NOT, &[value], ty.ty)),
        }
    }

    /// Emits the comparison op called `name`, and returns its boolean result.
    pub fn compare(&mut self, name: &'static str, left: Int<'c>, right: Int<'c>) -> Value<'c> {
        let operands = [self.value(left), self.value(right)];
        self.op(name, &operands, self.bool)
    }

    /// Returns 1 if `condition` is true and 0 if it is false.
    pub fn bool_to_int(&mut self, condition: Value<'c>, ty: IntType<'c>) -> Int<'c> {
        if let Some(number) = constant_value(condition) {
            return ty.known(number);
        }
        let (zero, one) = (self.value(ty.known(0)), self.value(ty.known(1)));
        ty.of(self.op(ops::spirv::SELECT, &[condition, one, zero], ty.ty))
    }
}

/// Returns the integer that `value` is, if a constant op defines it.
pub fn constant_value(value: Value) -> Option<i64> {
    let op = value.defining_op()?;
    let is_constant = matches!(
        op.name(),
        ops::arith::CONSTANT | ops::spirv::CONSTANT | ops::index::BOOL_CONSTANT
    );
    is_constant.then(|| op.attribute("value")?.to_integer())?
}

/// Returns the index of a `spirv.CompositeExtract`, if it has exactly one.
pub fn extracted_index(op: Op) -> Option<usize> {
    match op.attribute("indices")?.elements()[..] {
        [only] => only.to_integer()?.try_into().ok(),
        _ => None,
    }
}

/// Returns the composite from which `members` were extracted, if they are its first members in
/// order.
fn extraction_source<'c>(members: &[Value<'c>]) -> Option<Value<'c>> {
    let mut sources = members.iter().enumerate().map(|(number, member)| {
        let op = member.defining_op().filter(|op| op.name() == ops::spirv::COMPOSITE_EXTRACT)?;
        (extracted_index(op) == Some(number)).then(|| op.operand(0))
    });
    let first = sources.next()??;
    sources.all(|source| source == Some(first)).then_some(first)
}
