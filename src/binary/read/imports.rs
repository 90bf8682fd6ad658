//! Represents an instruction that has no op as a call to an imported function.
//!
//! This is part of our [`notation`](crate::binary::notation). An instruction is generic over its
//! types and a function is not, so one function is declared for each instruction and signature.

use rustc_hash::FxHashMap;

use super::builder::OpBuilder;
use super::decorations::{implied_aliasing, parameter_attributes};
use super::error::{ReadResult, past_limit};
use crate::binary::notation::{INSTRUCTION_PREFIX, instruction_name};
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Place, SYMBOL_NAME, Type, Value, ops};
use crate::spirv::grammar::{self, Code};
use crate::spirv::words::Instruction;

/// The functions that have been declared for instructions.
#[derive(Default)]
pub struct Imports<'c> {
    /// A reference to each function, by its instruction's name and its signature.
    functions: FxHashMap<(String, Type<'c>), Attribute<'c>>,
}

impl<'c> Imports<'c> {
    /// Emits a call that stands for the instruction `code`, with a result of type `ty` if that is
    /// given.
    pub fn call(
        &mut self,
        builder: &mut OpBuilder<'_, 'c>,
        code: Code,
        operands: &[Value<'c>],
        ty: Option<Type<'c>>,
        source: Instruction,
    ) -> ReadResult<Op<'c>> {
        let name = instruction_name(code).expect("only what has a name is called");
        let inputs = Vec::from_iter(operands.iter().map(|operand| operand.ty()));
        let key = (name, builder.context.function_type(&inputs, ty.as_slice()));
        let callee = match self.functions.get(&key) {
            Some(&known) => known,
            None => {
                let new = declare_import(builder, &key.0, key.1, &inputs, source)?;
                *self.functions.entry(key).or_insert(new)
            }
        };
        let callee = [("callee", callee)];
        let call = NewOp::new(ops::spirv::FUNCTION_CALL, operands).attributes(&callee);
        Ok(builder.insert(call.results(ty.as_slice()), source))
    }
}

/// Declares a function that imports the instruction `name`, and returns a reference to it.
fn declare_import<'c>(
    builder: &mut OpBuilder<'_, 'c>,
    name: &str,
    signature: Type<'c>,
    inputs: &[Type<'c>],
    source: Instruction,
) -> ReadResult<Attribute<'c>> {
    let symbol = builder.names.fresh(name);
    let linkage = format!(
        "#spirv.linkage_attributes<linkage_name = \"{INSTRUCTION_PREFIX}{name}\", linkage_type = <Import>>"
    );
    let mut attributes = vec![
        ("function_type", Attribute::of_type(signature)),
        (SYMBOL_NAME, symbol.name),
        ("function_control", builder.attributes.enum_case(&grammar::FUNCTION_CONTROL, 0, source)?),
        ("linkage_attributes", builder.attributes.parse(&linkage, source)?),
    ];
    let aliasing = inputs.iter().map(|&ty| {
        Ok(implied_aliasing(
            &builder.context.spirv_type(ty).map_err(|limit| past_limit(source, limit))?,
        ))
    });
    attributes.extend(parameter_attributes(
        &builder.attributes,
        &aliasing.collect::<ReadResult<Vec<_>>>()?,
        source,
    )?);
    let function = NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region();
    // MLIR's verifier searches from the start of the module for each callee.
    builder.declare(function, source, builder.unknown).move_to(Place::StartOf(builder.top));
    Ok(symbol.reference)
}
