//! Converts the helper functions of a `gpu.module` from `func` to `spirv.func`.
//!
//! Upstream's `convert-gpu-to-spirv`, which a user may run next, converts only kernels. A SPIR-V
//! function has no `index` and returns at most one value, so indices are cast to i32 and several
//! results go in a struct:
//!
//! ```text
//! func.func @f(index) -> (f32, index)       spirv.func @f(i32) -> !spirv.struct<(f32, i32)>
//! ```

use super::cursor::Result;
use crate::mlir::{
    Attribute, AttributeExt, Context, NewOp, Op, Place, SYMBOL_NAME, Type, TypeLike, Value, ops,
};
use crate::passes::emitter::Emitter;
use crate::spirv::{self, Member};

/// Converts the `func` ops of one module.
struct Converter<'s, 'c> {
    context: &'s Context<'c>,
    emit: Emitter<'c>,
}

/// Replaces each `func.func`, `func.call` and `func.return` in `module`.
pub fn convert_functions<'c>(context: &Context<'c>, module: Op<'c>) -> Result<()> {
    if !module.children().any(|op| op.name() == ops::func::FUNC) {
        return Ok(());
    }
    let mut converter = Converter { context, emit: Emitter::new(context, module) };
    // The reverse order converts the calls and returns in a function before the function itself.
    let ops = Vec::from_iter(module.walk().filter(|op| op.dialect() == "func"));
    for op in ops.into_iter().rev() {
        converter.emit.move_before(op);
        match op.name() {
            ops::func::FUNC => converter.convert_function(op)?,
            ops::func::CALL => converter.convert_call(op)?,
            ops::func::RETURN => converter.convert_return(op)?,
            _ => continue,
        }
        context.builder.erase(op);
    }
    Ok(())
}

impl<'c> Converter<'_, 'c> {
    fn convert_function(&mut self, old: Op<'c>) -> Result<()> {
        let Some(body) = old.blocks().next() else {
            return Err(old.fail(unsupported!(
                "a function that a kernel calls needs a body; define it in this gpu.module"
            )));
        };
        let inputs =
            Vec::from_iter(body.arguments().map(|argument| self.parameter_type(argument.ty())));
        let result = self.return_type(old, old.signature().1)?;
        let attributes = [
            (SYMBOL_NAME, self.context.string(&old.symbol_name().unwrap_or_default())),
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
        // The body still computes with `index`, so cast each such parameter back from i32.
        for argument in body.arguments().filter(|argument| argument.ty().is_index()) {
            let (users, index) = (argument.uses(), argument.ty());
            argument.set_type(self.parameter_type(index));
            let cast = self.cast(argument, index);
            users.into_iter().for_each(|(user, number)| user.set_operand(number, cast));
        }
        Ok(())
    }

    fn convert_call(&mut self, old: Op<'c>) -> Result<()> {
        let (operands, results) = (self.cast_operands(old), Vec::from_iter(old.results()));
        let callee = Vec::from_iter(old.attribute("callee").map(|callee| ("callee", callee)));
        let call = NewOp::new(ops::spirv::FUNCTION_CALL, &operands).attributes(&callee);
        let returned = self.return_type(old, results.iter().map(|result| result.ty()).collect())?;
        let call = self.emit.insert(returned.map_or(call, |ty| call.result(ty)));
        for (number, result) in results.iter().enumerate() {
            let passed = match results.len() {
                1 => call.result(),
                _ => self.emit.extract(
                    self.context,
                    call.result(),
                    number,
                    self.parameter_type(result.ty()),
                ),
            };
            result.replace_with(self.cast(passed, result.ty()));
        }
        Ok(())
    }

    fn convert_return(&mut self, old: Op<'c>) -> Result<()> {
        let mut values = self.cast_operands(old);
        if let (Some(ty), 2..) = (self.return_type(old, old.value_types().collect())?, values.len())
        {
            values = vec![self.emit.op(ops::spirv::COMPOSITE_CONSTRUCT, &values, ty)];
        }
        self.emit.insert(NewOp::new(
            if values.is_empty() { ops::spirv::RETURN } else { ops::spirv::RETURN_VALUE },
            &values,
        ));
        Ok(())
    }

    /// Returns the operands of `op`, with each index cast to i32.
    fn cast_operands(&self, op: Op<'c>) -> Vec<Value<'c>> {
        op.operands().map(|operand| self.cast(operand, self.parameter_type(operand.ty()))).collect()
    }

    /// Casts between `index` and i32, unless `value` has the type `ty` already.
    fn cast(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.emit.op(ops::arith::INDEX_CAST, &[value], ty) }
    }

    /// Returns the type that a value of `ty` is passed as.
    fn parameter_type(&self, ty: Type<'c>) -> Type<'c> {
        if ty.is_index() { self.emit.word.ty } else { ty }
    }

    /// Returns the one type that holds all of `results`, or None if there are none.
    fn return_type(&self, op: Op<'c>, results: Vec<Type<'c>>) -> Result<Option<Type<'c>>> {
        if results.len() < 2 {
            return Ok(results.first().map(|&ty| self.parameter_type(ty)));
        }
        let member = |ty| {
            Ok(Member {
                ty: self
                    .context
                    .spirv_type(self.parameter_type(ty))
                    .map_err(|limit| op.fail(limit))?,
                offset: None,
                decorations: Vec::new(),
            })
        };
        let members = results.into_iter().map(member).collect::<Result<_>>()?;
        let ty = spirv::Type::structure(members);
        Ok(Some(self.context.mlir_type(&ty)))
    }
}
