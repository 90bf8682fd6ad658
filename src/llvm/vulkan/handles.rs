//! Keeps resources' handles in a function's variables.
//!
//! LLVM's `sroa` removes most such variables, but not an array of resources with a varying index,
//! and a shader cannot store a buffer or an image. So that variable becomes an array of integers,
//! and a handle in it is the first two lanes of a [packed pointer](super::merges). A handle that is
//! loaded is a choice among all the resources of its type that the function stores:
//!
//! ```text
//! %all = alloca [2 x handle]     ->    a variable of [4 x i32]
//! store %a, ptr %all             ->    store <id of a's variable, its index in an array or 0>
//! %h = load handle, ptr %p       ->    load two integers; each use of %h branches on the first
//! ```

use super::access::{self, Access};
use super::addresses::Pointer;
use super::builder::Builder;
use super::merges::{pack, packed_type};
use super::offsets::Offset;
use crate::llvm::Result;
use crate::llvm::ir::{Module, Type};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// Returns the array of integers that stands for a variable's type, if that holds resources.
pub fn storage_type<'m>(module: &'m Module, ty: Type<'m>) -> Type<'m> {
    module.integer_type(32).array(module.size_of(ty).unwrap_or(0).div_ceil(4))
}

/// A place in a local variable that a handle can be stored to or loaded from.
pub struct HandlePlace<'m> {
    pointer: Pointer<'m>,
    /// The access to the two `i32`s that stand for the handle.
    access: Access<'m>,
}

impl<'m> HandlePlace<'m> {
    /// Checks that `pointer` leads to a variable with room for a handle of the type `ty`.
    pub fn new(module: &'m Module, ty: Type<'m>, pointer: Pointer<'m>) -> Result<Self> {
        let fits = module.size_of(ty) >= Some(8)
            && pointer.candidates.iter().all(|it| it.object.holds_handles || it.object.is_null());
        let pair = module.integer_type(32).vector(2).filter(|_| fits).ok_or_else(|| {
            unsupported!(
                "a shader can keep a resource only in a variable of its type, and with pointers of 64 bits"
            )
        })?;
        Ok(Self { pointer, access: Access::new(module, pair, 4, false) })
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { pointer: self.pointer.advanced(&Offset::of_bytes(bytes)), ..self }
    }

    pub fn store(&self, builder: &mut Builder<'_, 'm>, handle: &Pointer<'m>) -> Result {
        let packed = pack(builder, handle)?.id;
        let pair = builder.select.ty(self.access.goal.ty)?;
        let words = builder.out().op(Opcode::VectorShuffle, pair, &[packed, packed, 0, 1])?;
        access::write(builder, &self.pointer, self.access, words)
    }

    /// Loads the handle, and returns it as a packed pointer.
    pub fn load(&self, builder: &mut Builder<'_, 'm>) -> Result<Typed> {
        let words = access::read(builder, &self.pointer, self.access)?;
        let out = builder.out();
        let (ty, zero) = (packed_type(out)?, out.word(0)?.id);
        out.op(Opcode::CompositeConstruct, ty, &[words.id, zero, zero])
    }
}
