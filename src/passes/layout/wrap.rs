//! Makes a variable the only member of a struct, which can then be its Block. No byte moves.

use rustc_hash::FxHashMap;

use crate::mlir::{Attribute, AttributeExt, Context, Failure, Op, Type, ops};
use crate::passes::emitter::{Emitter, IntType};
use crate::spirv::Scalar;

pub fn wrap_in_structs<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    variables: &[Op<'c>],
) -> Result<(), Failure> {
    let by_name = FxHashMap::from_iter(
        variables.iter().map(|&variable| (variable.string("sym_name"), variable)),
    );
    if by_name.is_empty() {
        return Ok(());
    }
    let refers = |op: Op<'c>, attribute| Some((op, *by_name.get(&op.string(attribute))?));
    let addresses = Vec::from_iter(
        module
            .walk()
            .filter(|op| op.name() == ops::spirv::MLIR_ADDRESSOF)
            .filter_map(|op| refers(op, "variable")),
    );
    let users =
        addresses.iter().flat_map(|(address, _)| address.result().uses()).map(|(user, _)| user);
    let mut initialized = (users.filter(|user| user.name() == ops::spirv::VARIABLE))
        .chain(module.children().filter(|&op| refers(op, "initializer").is_some()))
        .chain(variables.iter().copied().filter(|op| op.attribute("initializer").is_some()));
    if let Some(op) = initialized.next() {
        return Err(op.fail("a buffer that must be wrapped in a Block cannot have or be an initializer; use a store"));
    }
    for &variable in variables {
        let old = context.spirv_type(type_of(variable)).map_err(|limit| variable.fail(limit))?;
        let new =
            context.checked_mlir_type(&old.map_parts(|pointee| pointee.clone().wrapped(None)));
        let new = new.map_err(|error| variable.fail(error))?;
        variable.set_attribute("type", Attribute::of_type(new));
    }
    for (address, variable) in addresses {
        let (whole, users) = (address.result(), address.result().uses());
        let mut emit = Emitter::new(context, address.next().expect("a block ends in a terminator"));
        let zero = emit.value(IntType::new(context, Scalar::I32).known(0));
        let member = emit.op(ops::spirv::ACCESS_CHAIN, &[whole, zero], whole.ty());
        whole.set_type(type_of(variable));
        users.into_iter().for_each(|(user, number)| user.set_operand(number, member));
    }
    Ok(())
}

fn type_of(variable: Op) -> Type {
    variable.type_attribute("type").expect("a variable has a type")
}
