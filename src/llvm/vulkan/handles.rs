//! Resources that stay in a function's variable, as those of an array with a varying index do.
//!
//! Such a variable is an array of words. A handle in it is the first two lanes of a packed pointer,
//! and one that is loaded is a choice among all of its type that the function stores, as in [`super::merges`].

use super::Shader;
use super::access::Access;
use super::offsets::Offset;
use super::pointers::Pointer;
use super::types::is_resource;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Type, Value};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

impl<'m> Shader<'_, 'm> {
    /// The type of a variable that holds resources, in place of its own.
    pub(super) fn words_for(&self, ty: Type<'m>) -> Type<'m> {
        self.module.integer_type(32).array(self.module.size_of(ty).unwrap_or(0).div_ceil(4))
    }

    pub(super) fn store_reference(&mut self, store: Instruction<'m>) -> Result {
        let (handle, place) = (store.operand(0), store.operand(1));
        // A global's handle is made anew where it is loaded, so storing one takes no code.
        if self.resources.is_in_global(handle.ty(), place) {
            return Ok(());
        }
        let (place, access) = self.handle_place(handle.ty(), place)?;
        self.pointer(handle).and_then(|it| self.write_handle(&place, access, &it))
    }

    /// False unless it is a `memcpy` of a global's handles.
    pub(super) fn copy_handles(&mut self, call: Instruction<'m>) -> Result<bool> {
        let Some(copied) = self.resources.bindings.copied(call) else { return Ok(false) };
        for (at, slot, value) in copied {
            let (start, access) = self.handle_place(value.ty(), call.operand(0))?;
            let handle = self.open_handle(&self.resources.bindings.stored_in(slot)?)?;
            let place = start.advanced(&Offset::default().plus(at as i64));
            self.write_handle(&place, access, &handle.into())?;
        }
        Ok(true)
    }

    fn write_handle(
        &mut self,
        place: &Pointer<'m>,
        access: Access<'m>,
        handle: &Pointer<'m>,
    ) -> Result {
        let (packed, pair) = (self.packed(handle)?.id, self.select.ty(access.goal.ty)?);
        let words = self.select.out.op(Opcode::VectorShuffle, pair, &[packed, packed, 0, 1])?;
        self.write(place, access, words)
    }

    /// Gives it as a packed pointer.
    pub(super) fn load_handle(&mut self, load: Instruction<'m>) -> Result<Typed> {
        let (place, access) = self.handle_place(load.value().ty(), load.operand(0))?;
        let (words, ty) = (self.read(&place, access)?, self.packed_type()?);
        let zero = self.select.out.word(0)?.id;
        self.select.out.op(Opcode::CompositeConstruct, ty, &[words.id, zero, zero])
    }

    fn handle_place(
        &mut self,
        ty: Type<'m>,
        place: Value<'m>,
    ) -> Result<(Pointer<'m>, Access<'m>)> {
        if !is_resource(ty) {
            return Err(untyped!(
                "a shader cannot keep a pointer in memory; keep an index in its place"
            ));
        }
        let place = self.pointer(place)?;
        let fits = self.module.size_of(ty) >= Some(8)
            && place.options.iter().all(|it| it.object.keeps_handles);
        let pair = self.module.integer_type(32).vector(2).filter(|_| fits).ok_or_else(|| {
            untyped!(
                "a shader can keep a resource only in a variable of its type, and with pointers of 64 bits"
            )
        })?;
        Ok((place, self.access(pair, 4, false)))
    }
}
