//! The functions beside the kernels become `spirv.func`s, which return at most one value.
//!
//! Upstream's `convert-gpu-to-spirv`, which a user may run next, converts only kernels.

use super::Result;

use crate::mlir::{Attribute, AttributeExt, Context, NewOp, Op, Place, Type, TypeLike, Value, ops};
use crate::passes::emitter::Emitter;
use crate::spirv::{self, Member};

struct Converter<'s, 'c> {
    context: &'s Context<'c>,
    emit: Emitter<'c>,
}

pub fn convert<'c>(context: &Context<'c>, module: Op<'c>) -> Result<()> {
    if !module.children().any(|op| op.name() == ops::func::FUNC) {
        return Ok(());
    }
    let mut converter = Converter { context, emit: Emitter::new(context, module) };
    // Backwards, so that a function's body is done before it moves.
    let ops = Vec::from_iter(module.walk().filter(|op| op.dialect() == "func"));
    for op in ops.into_iter().rev() {
        converter.emit.move_before(op);
        match op.name() {
            ops::func::FUNC => converter.function(op)?,
            ops::func::CALL => converter.call(op)?,
            ops::func::RETURN => converter.exit(op)?,
            _ => continue,
        }
        context.builder.erase(op);
    }
    Ok(())
}

impl<'c> Converter<'_, 'c> {
    fn function(&mut self, old: Op<'c>) -> Result<()> {
        let Some(body) = old.blocks().next() else {
            return Err(old.fail(
                "a function that a kernel calls needs a body; define it in this gpu.module",
            ));
        };
        let inputs = Vec::from_iter(body.arguments().map(|argument| self.passed(argument.ty())));
        let result = self.returned(old, old.signature().1)?;
        let attributes = [
            ("sym_name", self.context.string(&old.string("sym_name").unwrap_or_default())),
            (
                "function_type",
                Attribute::of_type(self.context.function_type(&inputs, result.as_slice())),
            ),
            ("function_control", self.context.enum_case("function_control", "None")),
        ];
        let new = self
            .emit
            .insert(NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region());
        new.take_region(0, old, 0);
        self.emit.move_to(Place::StartOf(body));
        for argument in body.arguments().filter(|argument| argument.ty().is_index()) {
            let (users, index) = (argument.uses(), argument.ty());
            argument.set_type(self.passed(index));
            let cast = self.cast(argument, index);
            users.into_iter().for_each(|(user, number)| user.set_operand(number, cast));
        }
        Ok(())
    }

    fn call(&mut self, old: Op<'c>) -> Result<()> {
        let (operands, results) = (self.operands(old), Vec::from_iter(old.results()));
        let callee = Vec::from_iter(old.attribute("callee").map(|callee| ("callee", callee)));
        let call = NewOp::new(ops::spirv::FUNCTION_CALL, &operands).attributes(&callee);
        let returned = self.returned(old, results.iter().map(|result| result.ty()).collect())?;
        let call = self.emit.insert(returned.map_or(call, |ty| call.result(ty)));
        for (number, result) in results.iter().enumerate() {
            let passed = match results.len() {
                1 => call.result(),
                _ => {
                    self.emit.extract(self.context, call.result(), number, self.passed(result.ty()))
                }
            };
            result.replace_with(self.cast(passed, result.ty()));
        }
        Ok(())
    }

    fn exit(&mut self, old: Op<'c>) -> Result<()> {
        let mut values = self.operands(old);
        if let (Some(ty), 2..) = (self.returned(old, old.value_types().collect())?, values.len()) {
            values = vec![self.emit.op(ops::spirv::COMPOSITE_CONSTRUCT, &values, ty)];
        }
        self.emit.insert(NewOp::new(
            if values.is_empty() { ops::spirv::RETURN } else { ops::spirv::RETURN_VALUE },
            &values,
        ));
        Ok(())
    }

    fn operands(&self, op: Op<'c>) -> Vec<Value<'c>> {
        op.operands().map(|operand| self.cast(operand, self.passed(operand.ty()))).collect()
    }

    fn cast(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.emit.op(ops::arith::INDEX_CAST, &[value], ty) }
    }

    fn passed(&self, ty: Type<'c>) -> Type<'c> {
        if ty.is_index() { self.emit.word.ty } else { ty }
    }

    /// SPIR-V returns at most one value, so several go in a struct.
    fn returned(&self, op: Op<'c>, results: Vec<Type<'c>>) -> Result<Option<Type<'c>>> {
        if results.len() < 2 {
            return Ok(results.first().map(|&ty| self.passed(ty)));
        }
        let member = |ty| {
            Ok(Member {
                ty: self.context.spirv_type(self.passed(ty)).map_err(|limit| op.fail(limit))?,
                offset: None,
                decorations: Vec::new(),
            })
        };
        let members = results.into_iter().map(member).collect::<Result<_>>()?;
        let ty = spirv::Type::structure(members);
        Ok(Some(self.context.mlir_type(&ty)))
    }
}
