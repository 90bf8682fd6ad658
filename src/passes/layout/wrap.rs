//! Wraps the contents of a buffer variable in a struct of one member.
//!
//! Vulkan requires such a variable to be a struct (VUID-StandaloneSpirv-Uniform-06807 and
//! VUID-StandaloneSpirv-PushConstant-06808) that is decorated as a `Block`
//! (VUID-StandaloneSpirv-PushConstant-06675 and VUID-StandaloneSpirv-Uniform-06676). A variable
//! needs a new struct for that if it holds something else. It also needs one if its own struct must
//! have the same type as a struct in the middle of a buffer, which cannot be a `Block`. The member
//! is at offset 0, so no byte moves:
//!
//! ```text
//! @v : ptr<array<4 x f32>>            @v : ptr<struct<(array<4 x f32>)>>
//! %p = spirv.mlir.addressof @v   =>   %whole = spirv.mlir.addressof @v
//!                                     %p = spirv.AccessChain %whole[0]
//! ```

use rustc_hash::FxHashMap;

use crate::mlir::{Attribute, AttributeExt, Context, Failure, Op, Type, ops};
use crate::passes::emitter::{Emitter, IntType};
use crate::spirv::Scalar;

/// Wraps each of `variables`, and makes the users of its address use that of the member.
pub fn wrap_in_structs<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    variables: &[Op<'c>],
) -> Result<(), Failure> {
    let by_name =
        FxHashMap::from_iter(variables.iter().map(|&variable| (variable.symbol_name(), variable)));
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
    // An initializer must name a whole variable or constant, so it cannot take the access chain.
    let users =
        addresses.iter().flat_map(|(address, _)| address.result().uses()).map(|(user, _)| user);
    let mut initialized = (users.filter(|user| user.name() == ops::spirv::VARIABLE))
        .chain(module.children().filter(|&op| refers(op, "initializer").is_some()))
        .chain(variables.iter().copied().filter(|op| op.attribute("initializer").is_some()));
    if let Some(op) = initialized.next() {
        return Err(op.fail(unsupported!(
            "a buffer that must be wrapped in a Block cannot have or be an initializer; use a store"
        )));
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
