//! The type that a value has once its buffer is laid out.
//!
//! Layout depends on nothing but the type, so a part of a laid-out type is that
//! part laid out. A new type thus follows from the old one alone.

use rustc_hash::FxHashMap;

use crate::mlir::{AttributeExt, Context, Failure, Op, Type};
use crate::spirv;
use crate::spirv::layout::{Layout, LayoutError};

pub struct Retyper<'s, 'c> {
    pub context: &'s Context<'c>,
    known: FxHashMap<Type<'c>, Type<'c>>,
}

impl<'s, 'c> Retyper<'s, 'c> {
    pub fn new(context: &'s Context<'c>) -> Self {
        Self { context, known: FxHashMap::default() }
    }

    /// Whether `global` is a buffer that lacks offsets. Fails if it cannot have them.
    pub fn changes_variable(&mut self, global: Op<'c>) -> Result<bool, Failure> {
        let Some(ty) = global.attribute("type").and_then(|ty| ty.to_type()) else {
            return Ok(false);
        };
        let refuse = |cause: String| {
            global.fail(format_args!("failed to decorate {cause}"));
            global.fail("failed to legalize operation 'spirv.GlobalVariable'")
        };
        let name = global.string("sym_name").unwrap_or_default();
        let pointer = (self.context.spirv_type(ty))
            .map_err(|limit| refuse(format!("the type of @{name}: {limit}")))?;
        let spirv::Type::Pointer(pointee, class) = &pointer else {
            return Ok(false);
        };
        match &**pointee {
            spirv::Type::Struct(body) if class.has_explicit_layout() && body.lacks_offsets() => {
                if body.name.is_some() {
                    // Upstream's tests pin this text, spelling and all.
                    return Err(refuse(format!(
                        "(unsuported pointee type: '{pointee}'): a named struct cannot be changed; \
                         give it offsets or remove its name"
                    )));
                }
                self.retype(ty).map_err(|cause| refuse(format!("@{name}: {cause}")))?;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    pub fn retype(&mut self, ty: Type<'c>) -> Result<Type<'c>, String> {
        if let Some(&known) = self.known.get(&ty) {
            return Ok(known);
        }
        let old = self.context.spirv_type(ty).map_err(|limit| limit.to_string())?;
        let new = lay_out(&old).map_err(|error| error.to_string())?;
        let new = if new == old { ty } else { self.context.mlir_type(&new) };
        self.known.insert(ty, new);
        Ok(new)
    }
}

fn lay_out(ty: &spirv::Type) -> Result<spirv::Type, LayoutError> {
    Ok(match ty {
        spirv::Type::Pointer(pointee, class) if class.has_explicit_layout() => {
            Layout::of(pointee)?.ty.pointer(*class)
        }
        // A variable that holds a buffer pointer.
        spirv::Type::Pointer(pointee, class) if matches!(**pointee, spirv::Type::Pointer(..)) => {
            lay_out(pointee)?.pointer(*class)
        }
        _ if ty.is_aggregate() => Layout::of(ty)?.ty,
        _ => ty.clone(),
    })
}
