//! Making launches in host code, and outlining them.

use super::{OUTLINING, Result, host_ops, run};
use crate::mlir::{
    Attribute, AttributeExt, Block, Context, NewOp, Op, Place, Printed, Type, TypeExt, TypeParts,
    Value, ops,
};
use crate::passes::emitter::constant_value;

/// Makes ops before one, at its location.
#[derive(Clone, Copy)]
pub struct Cursor<'s, 'c> {
    pub context: &'s Context<'c>,
    pub next: Op<'c>,
    pub location: crate::mlir::Location<'c>,
}

impl<'s, 'c> Cursor<'s, 'c> {
    pub fn before(context: &'s Context<'c>, next: Op<'c>) -> Self {
        Self { context, next, location: next.location() }
    }

    pub fn insert(self, op: NewOp<'_, 'c>) -> Op<'c> {
        self.context.builder.insert(op, self.location, Place::Before(self.next))
    }

    pub fn op(self, name: &'c str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.insert(NewOp::new(name, operands).result(ty)).result()
    }

    pub fn index(self, number: i64) -> Value<'c> {
        let ty = self.context.parse_type("index").expect("MLIR has the type");
        let value = [("value", Attribute::integer(ty, number))];
        self.insert(NewOp::new(ops::arith::CONSTANT, &[]).attributes(&value).result(ty)).result()
    }

    /// An op of `arith` on two indices, or a constant where `fold` gives one. Kernels take constants in.
    pub fn arith(
        self,
        name: &'c str,
        [a, b]: [Value<'c>; 2],
        fold: impl Fn(i64, i64) -> Option<i64>,
    ) -> Value<'c> {
        let folded = constant_value(a).zip(constant_value(b)).and_then(|(a, b)| fold(a, b));
        folded.map_or_else(|| self.op(name, &[a, b], a.ty()), |number| self.index(number))
    }

    /// The one op that `text` spells, in which `%a0`, `%a1` and so on are `values`. The C API would need
    /// the segments and regions that each release has.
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
            .ok_or_else(|| self.next.fail("cannot make a launch for this op"))?;
        let body = module.children().flat_map(Op::blocks).next().expect("the function has a body");
        let op = body.first_op().expect("the function has ops");
        op.move_to(Place::Before(self.next));
        body.arguments().zip(values).for_each(|(old, &new)| old.replace_with(new));
        Ok(op)
    }

    /// A `gpu.launch` of one invocation, and a cursor at the end of its body.
    pub fn launch(self) -> Result<(Op<'c>, Self)> {
        let text = "gpu.launch blocks(%x, %y, %z) in (%gx = %a0, %gy = %a0, %gz = %a0) \
                    threads(%i, %j, %k) in (%bx = %a0, %by = %a0, %bz = %a0) { gpu.terminator }";
        let launch = self.parse(text, &[self.index(1)])?;
        let end =
            launch.blocks().next().and_then(Block::terminator).expect("a launch has a terminator");
        Ok((launch, Self { next: end, ..self }))
    }

    /// Of one element, on the heap or else on the stack.
    pub fn allocate(self, name: &'c str, element: Type<'c>) -> Value<'c> {
        let segments = [("operandSegmentSizes", self.context.dense_words(&[0, 0]))];
        self.insert(NewOp::new(name, &[]).attributes(&segments).result(element.memref_of()))
            .result()
    }
}

pub fn outline<'c>(context: &Context<'c>, root: Op<'c>) -> Result {
    let launches =
        Vec::from_iter(host_ops(root).into_iter().filter(|op| op.name() == ops::gpu::LAUNCH));
    // Upstream's pass would copy a global into the kernel's module, and so its value into the shader.
    let is_buffer = |op: &Op| {
        op.name() == ops::memref::GET_GLOBAL
            && matches!(op.result().ty().parts(), TypeParts::MemRef { space: None, .. })
    };
    for &launch in &launches {
        Vec::from_iter(launch.walk().filter(is_buffer))
            .into_iter()
            .for_each(|op| op.move_to(Place::Before(launch)));
    }
    if launches.is_empty() { Ok(()) } else { run(context, root, OUTLINING) }
}
