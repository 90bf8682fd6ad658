//! Defines the helper functions that some intrinsics and built-in functions become calls to.
//!
//! Khronos's translator writes these helpers too, and they have the names that it gives them. The
//! reverse translation, `-r`, recognises some by name, and restores the intrinsic that they stand
//! for. Each is defined at its first call.
//!
//! ```text
//! llvm.bswap.i32(%x)                  OpFunctionCall %uint %spirv.llvm_bswap_i32 %x
//! ```

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::decorations::{set_linkage, set_name};
use crate::llvm::Result;
use crate::llvm::ir::{Linkage, Module};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode, Section};

/// What a helper function looks like from outside.
pub struct Helper<'a> {
    /// The name, which identifies it within the module.
    pub name: &'a str,
    pub is_exported: bool,
    /// The type that it returns.
    pub result: Id,
}

/// The helper functions of one module.
pub struct Helpers {
    /// The id and the parameter types of each function, by its name.
    functions: FxHashMap<String, (Id, Vec<Id>)>,
    /// The definitions that have not yet been placed in the module.
    pending: Section,
    /// See [`module_tag`].
    pub module_tag: Option<u64>,
}

impl Helpers {
    pub fn new(module: &Module) -> Self {
        let (functions, pending) = Default::default();
        Self { functions, pending, module_tag: module_tag(module) }
    }

    /// Emits a call to a helper. The first call also defines it: the parameters get the types of
    /// these arguments, and `body` emits the code from the entry block on, with its return.
    pub fn call(
        &mut self,
        out: &mut TypedBuilder,
        helper: Helper,
        arguments: &[Typed],
        body: impl FnOnce(&mut TypedBuilder, &[Typed]) -> Result,
    ) -> Result<Typed> {
        if !self.functions.contains_key(helper.name) {
            let types = Vec::from_iter(arguments.iter().map(|it| it.ty));
            let (caller, label) = (std::mem::take(&mut out.code), out.label);
            let id = define(out, &helper, &types, body)?;
            self.pending.0.extend(std::mem::replace(&mut out.code, caller).0);
            out.label = label;
            self.functions.insert(helper.name.into(), (id, types));
        }
        let (id, types) = &self.functions[helper.name];
        let mut operands = vec![*id];
        // A pointer may have another pointee than it had in the first call.
        for (&argument, &ty) in arguments.iter().zip(types) {
            operands.push(out.cast(argument, ty)?.id);
        }
        out.op(Opcode::FunctionCall, helper.result, &operands)
    }

    /// Takes the definitions that are new since the last time. They go after their first caller.
    pub fn take_definitions(&mut self) -> Section {
        std::mem::take(&mut self.pending)
    }
}

/// Emits a whole function whose parameters have these types, and returns its id.
fn define(
    out: &mut TypedBuilder,
    &Helper { name, is_exported, result }: &Helper,
    types: &[Id],
    body: impl FnOnce(&mut TypedBuilder, &[Typed]) -> Result,
) -> Result<Id> {
    let id = out.module.new_id();
    set_name(out, id, name.as_bytes());
    if is_exported {
        set_linkage(out, id, name.as_bytes(), Linkage::LLVMExternalLinkage, true)?;
    }
    let signature =
        out.ty(Kind::Other(Opcode::TypeFunction, [&[result], types].concat().into()))?;
    out.statement(Opcode::Function, &[result, id, 0, signature])?;
    let parameters = types.iter().map(|&ty| out.op(Opcode::FunctionParameter, ty, &[]));
    let parameters: Vec<_> = parameters.collect::<Result<_>>()?;
    let entry = out.module.new_id();
    out.start_block(entry)?;
    body(out, &parameters)?;
    out.statement(Opcode::FunctionEnd, &[])?;
    Ok(id)
}

/// Returns a number that distinguishes this module from those that it can be linked with. It is a
/// hash of the names of the external functions that it defines, which no such module may also
/// define. It is `None` if there are no such functions.
fn module_tag(module: &Module) -> Option<u64> {
    let mut own = module
        .functions()
        .filter(|it| it.has_body() && it.linkage() == Linkage::LLVMExternalLinkage)
        .peekable();
    own.peek()?;
    let mut hasher = FxHasher::default();
    own.for_each(|it| it.value().name().hash(&mut hasher));
    Some(hasher.finish())
}
