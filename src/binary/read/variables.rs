//! Declares the global variables and specialization constants of a module, in the binary's order.
//!
//! The hard part is a variable's initializer, which the dialect requires to be a symbol. There are
//! three ways to keep one, and the first that applies is used:
//!
//! 1. A scalar, or a composite of scalars, becomes a specialization constant, unless the variable
//!    is in `Workgroup` storage.
//! 2. If each invocation has its own copy of the variable, the entry points start by storing the
//!    value. These are the *late* initializers. A module with the `Linkage` capability gets none,
//!    because its functions may be called from elsewhere.
//! 3. An `OpConstantNull` becomes an attribute of our [`notation`](crate::binary::notation).
//!
//! ```text
//! %v = OpVariable %pointer Private %one      =>   spirv.SpecConstant @one = 1 : i32
//!                                                 spirv.GlobalVariable @v initializer(@one)
//! %v = OpVariable %pointer Private %nested   =>   a spirv.Store at the start of each entry point
//! %v = OpVariable %pointer Workgroup %null   =>   @v has {spirvane.null_initializer}
//! ```

use rustc_hash::FxHashSet;

use super::decorations::check_undecorated;
use super::error::{ReadResult, not_in_dialect};
use super::globals::Globals;
use super::names::entry_point;
use super::types::TypeReader;
use crate::binary::notation::NULL_INITIALIZER;
use crate::mlir::{Attribute, AttributeExt, NewOp, SYMBOL_NAME, ops};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, StorageClass};

/// The variables that entry points must initialize by a store, each with its value.
#[derive(Default)]
pub struct LateInitializers(Vec<(Id, Id)>);

impl LateInitializers {
    /// Returns the variables that `function` must initialize, with their values. Only an entry
    /// point has any, and an entry point is never called, so each store runs once.
    pub fn of(&self, globals: &mut Globals, function: Id) -> ReadResult<Vec<(Id, Id)>> {
        if self.0.is_empty() || !globals.builder.names.is_entry_point(function) {
            return Ok(Vec::new());
        }
        let (index, mut interface) = (globals.builder.index, FxHashSet::<Id>::default());
        for &source in &index.entry_points {
            let (entry, _, variables) = entry_point(source)?;
            interface.extend(variables.rest.iter().filter(|_| entry == function));
        }
        let mut pairs = Vec::new();
        for &(variable, value) in &self.0 {
            let source = index.definition(variable, index.memory_model)?;
            let ty = globals.open_type(source.words[0], source)?;
            // An output belongs only to the entry points that list it.
            let is_private = matches!(ty, spirv::Type::Pointer(_, StorageClass::Private));
            if is_private || interface.contains(&variable) {
                pairs.push((variable, value));
            }
        }
        Ok(pairs)
    }
}

/// Declares every global variable and specialization constant.
pub fn declare_all(globals: &mut Globals) -> ReadResult<LateInitializers> {
    let mut late = LateInitializers::default();
    for &source in &globals.builder.index.globals {
        match source.opcode() {
            Opcode::Line | Opcode::NoLine => globals.builder.set_line(Some(source))?,
            Opcode::Variable => variable(globals, &mut late, source)?,
            _ => {
                globals.constant_symbol(source)?;
                check_undecorated(globals.builder.index, source.words[1])?;
            }
        }
    }
    Ok(late)
}

/// Declares the global variable `source`.
fn variable<'c>(
    globals: &mut Globals<'_, 'c>,
    late: &mut LateInitializers,
    source: Instruction,
) -> ReadResult {
    let ([type_id, id, _], mut rest) = source.leading()?;
    let spirv::Type::Pointer(_, class) = globals.open_type(type_id, source)? else {
        return Err(source.fail("its type is no pointer"));
    };
    let attributes = [
        ("type", Attribute::of_type(globals.ty(type_id, source)?)),
        (SYMBOL_NAME, globals.builder.names.of(id, "var").name),
    ];
    let initializer =
        rest.optional().map(|value| initializer(globals, late, id, class, value, source));
    let initializer = initializer.transpose()?.flatten();
    rest.finish()?;
    let op = globals.builder.declare(
        NewOp::new(ops::spirv::GLOBAL_VARIABLE, &[]).attributes(&attributes),
        source,
        globals.builder.line,
    );
    initializer.into_iter().for_each(|(name, value)| op.set_attribute(name, value));
    globals.builder.decorate(op, id)
}

/// Returns the attribute that gives `variable` the initial `value`. Returns `None` if that is
/// undefined, or has been added to `late`.
fn initializer<'c>(
    globals: &mut Globals<'_, 'c>,
    late: &mut LateInitializers,
    variable: Id,
    class: StorageClass,
    value: Id,
    user: Instruction,
) -> ReadResult<Option<(&'static str, Attribute<'c>)>> {
    let source = globals.builder.index.definition(value, user)?;
    let symbol = match source.opcode() {
        Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT => None,
        Opcode::Undef => return Ok(None),
        // A symbol would not be written back as `OpConstantNull`, which is the only initializer
        // that Vulkan allows on a `Workgroup` variable (VUID-StandaloneSpirv-OpVariable-04734).
        _ if class == StorageClass::Workgroup => None,
        _ => globals.constant_symbol(source)?,
    };
    if let Some(symbol) = symbol {
        return Ok(Some(("initializer", symbol)));
    }
    let is_per_invocation = matches!(class, StorageClass::Private | StorageClass::Output);
    if is_per_invocation && !globals.builder.index.capabilities.contains(&"Linkage") {
        late.0.push((variable, value));
        return Ok(None);
    }
    match source.opcode() {
        Opcode::ConstantNull => Ok(Some((NULL_INITIALIZER, globals.builder.context.unit()))),
        _ => Err(not_in_dialect(
            user,
            "MLIR's spirv dialect has no op for an initializer like this one",
        )),
    }
}
