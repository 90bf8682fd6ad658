//! Makes a variable the only member of a struct, which can then be its Block. No byte moves.

use rustc_hash::FxHashMap;

use crate::mlir::{Attribute, AttributeExt, Context, Failure, Op};
use crate::passes::emitter::{Emitter, IntType};
use crate::spirv::Scalar;

pub fn wrap_in_structs<'c>(
    context: &Context<'c>,
    module: Op<'c>,
    variables: &[Op<'c>],
) -> Result<(), Failure> {
    let mut new_types = FxHashMap::default();
    for &variable in variables {
        let old = variable.type_attribute("type").expect("a variable has a type");
        let old = context.spirv_type(old).map_err(|limit| variable.fail(limit))?;
        let new = context.mlir_type(&old.map_parts(|pointee| pointee.clone().wrapped(None)));
        variable.set_attribute("type", Attribute::of_type(new));
        new_types.insert(variable.string("sym_name"), new);
    }
    if new_types.is_empty() {
        return Ok(());
    }
    for address in Vec::from_iter(module.walk().filter(|op| op.name() == "spirv.mlir.addressof")) {
        let Some(&new) = new_types.get(&address.string("variable")) else { continue };
        let (whole, users) = (address.result(), address.result().uses());
        let mut emit = Emitter::new(context, address.next().expect("a block ends in a terminator"));
        let zero = emit.value(IntType::new(context, Scalar::I32).known(0));
        let member = emit.op("spirv.AccessChain", &[whole, zero], whole.ty());
        whole.set_type(new);
        users.into_iter().for_each(|(user, number)| user.set_operand(number, member));
    }
    Ok(())
}
