//! An insertion point, with short ways to make the few ops that building a program needs.
//!
//! Simple ops are made through the C API. Those with regions or operand segments are parsed from
//! text, because their generic form differs between MLIR's releases and their syntax does not.

use super::host::{Result, body_of};
use crate::mlir::{
    Attribute, AttributeExt, Context, Location, NewOp, Op, Place, Printed, Type, TypeExt, Value,
    ops,
};
use crate::passes::emitter::constant_value;

/// Inserts ops just before `next`.
#[derive(Clone, Copy)]
pub struct Cursor<'s, 'c> {
    pub context: &'s Context<'c>,
    pub next: Op<'c>,
    pub location: Location<'c>,
}

impl<'s, 'c> Cursor<'s, 'c> {
    /// Returns a cursor whose ops take the location of `next`.
    pub fn before(context: &'s Context<'c>, next: Op<'c>) -> Self {
        Self { context, next, location: next.location() }
    }

    pub fn insert(self, op: NewOp<'_, 'c>) -> Op<'c> {
        self.context.builder.insert(op, self.location, Place::Before(self.next))
    }

    /// Inserts an op that has one result and no attributes, and returns that result.
    pub fn op(self, name: &'c str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.insert(NewOp::new(name, operands).result(ty)).result()
    }

    /// Inserts a constant of the type `index`.
    pub fn index(self, number: i64) -> Value<'c> {
        let ty = self.context.parse_type("index").expect("MLIR has the type");
        let value = [("value", Attribute::integer(ty, number))];
        self.insert(NewOp::new(ops::arith::CONSTANT, &[]).attributes(&value).result(ty)).result()
    }

    /// Inserts an op of `arith` on two indices, or a constant if both are constant and `fold` gives
    /// one. Outlining copies a constant into the kernel, where any other value becomes an argument.
    pub fn arith(
        self,
        name: &'c str,
        [a, b]: [Value<'c>; 2],
        fold: impl Fn(i64, i64) -> Option<i64>,
    ) -> Value<'c> {
        let folded = constant_value(a).zip(constant_value(b)).and_then(|(a, b)| fold(a, b));
        folded.map_or_else(|| self.op(name, &[a, b], a.ty()), |number| self.index(number))
    }

    /// Inserts the one op that `text` spells, in which `%a0`, `%a1` and so on stand for `values`.
    pub fn parse(self, text: &str, values: &[Value<'c>]) -> Result<Op<'c>> {
        let parameters = Vec::from_iter(
            values.iter().zip(0..).map(|(it, n)| format!("%a{n}: {}", it.ty().text())),
        );
        let location = self.location.text();
        let text =
            format!("func.func @f({}) {{ {text} {location}\n return }}", parameters.join(", "));
        let module = self
            .context
            .parse_module(&text)
            .ok_or_else(|| self.next.fail(unsupported!("cannot make a launch for this op")))?;
        let body = module.children().flat_map(Op::blocks).next().expect("the function has a body");
        let op = body.first_op().expect("the function has ops");
        op.move_to(Place::Before(self.next));
        body.arguments().zip(values).for_each(|(old, &new)| old.replace_with(new));
        Ok(op)
    }

    /// Inserts a `gpu.launch` of one invocation. Returns it, and a cursor at the end of its body.
    pub fn launch(self) -> Result<(Op<'c>, Self)> {
        let text = "gpu.launch blocks(%x, %y, %z) in (%gx = %a0, %gy = %a0, %gz = %a0) \
                    threads(%i, %j, %k) in (%bx = %a0, %by = %a0, %bz = %a0) { gpu.terminator }";
        let launch = self.parse(text, &[self.index(1)])?;
        let end = body_of(launch).terminator().expect("a launch has a terminator");
        Ok((launch, Self { next: end, ..self }))
    }

    /// Inserts a `memref.alloc` or a `memref.alloca`, as `name` says, of a single element.
    pub fn allocate(self, name: &'c str, element: Type<'c>) -> Value<'c> {
        // The op has no dynamic sizes and no symbol operands.
        let segments = [("operandSegmentSizes", self.context.dense_words(&[0, 0]))];
        self.insert(NewOp::new(name, &[]).attributes(&segments).result(element.memref_of()))
            .result()
    }
}
