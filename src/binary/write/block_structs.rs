//! Decides which structs are decorated as `Block`.
//!
//! Vulkan requires `Block` on the struct that a buffer variable holds
//! (VUID-StandaloneSpirv-PushConstant-06675 and VUID-StandaloneSpirv-Uniform-06676), and MLIR
//! leaves it implied on any struct that a buffer pointer points at. But an access chain can point
//! at a struct in the middle of a buffer, and SPIR-V does not allow a `Block` to be nested in
//! another, which `spirv-val` checks. So a struct's uses are collected while the module is written,
//! and the decorations are written last:
//!
//! ```text
//! !spirv.ptr<!outer, StorageBuffer>    a variable's type       OpDecorate %outer Block
//! !spirv.ptr<!inner, StorageBuffer>    a member of !outer      no decoration
//! ```
//!
//! If a struct is both a variable's type and a member of another buffer's struct, the two rules
//! conflict. That variable gets a new struct around its contents, and the new one is the `Block`.

use khronos::Decoration;
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::WriteResult;
use crate::spirv::words::{Id, ModuleBuilder};
use crate::spirv::{StorageClass, StorageClassExt};

/// How the module uses each of its struct types.
#[derive(Default)]
pub struct BlockStructs {
    structs: FxHashMap<Id, StructUses>,
    /// The innermost element of each array of structs.
    elements: FxHashMap<Id, Id>,
    /// Each struct that is a member, with the struct around it. Inner pairs come first.
    nestings: Vec<[Id; 2]>,
}

#[derive(Default)]
struct StructUses {
    has_offsets: bool,
    /// `Block` or `BufferBlock`, whether stated or implied.
    decoration: Option<u32>,
    /// Whether it is in a struct that could be in the same buffer: both have offsets, or neither.
    is_member: bool,
    /// Whether its type states the decoration.
    is_stated: bool,
    /// Whether a variable that needs the decoration holds it directly, or holds an array of it.
    is_variable: bool,
}

impl BlockStructs {
    /// Records a new struct, with the `Block` or `BufferBlock` that its type states.
    pub fn add_struct(
        &mut self,
        id: Id,
        members: &[Id],
        has_offsets: bool,
        decoration: Option<u32>,
    ) {
        for &member in members {
            if let Some(inner) = self.innermost_struct(member) {
                self.nestings.push([inner, id]);
                let inner = self.structs.entry(inner).or_default();
                inner.is_member |= has_offsets == inner.has_offsets;
            }
        }
        let is_stated = decoration.is_some();
        self.structs
            .insert(id, StructUses { has_offsets, decoration, is_stated, ..StructUses::default() });
    }

    pub fn add_array(&mut self, id: Id, element: Id) {
        self.elements.extend(self.innermost_struct(element).map(|inner| (id, inner)));
    }

    /// Records a pointer type, which implies `Block` if it points at a struct in a buffer.
    pub fn add_pointer(&mut self, class: StorageClass, pointee: Id) {
        if let Some(uses) = self.structs.get_mut(&pointee).filter(|_| class.is_buffer()) {
            uses.decoration.get_or_insert(Decoration::Block as u32);
        }
    }

    /// Records a variable that holds `pointee`. If it needs a new struct around its contents,
    /// returns the decoration for that struct.
    ///
    /// `implies_block` is for releases of MLIR whose structs cannot state `Block`. A struct with
    /// offsets is then taken to be one if a descriptor binds it, even in an array of descriptors.
    pub fn add_variable(
        &mut self,
        class: StorageClass,
        pointee: Id,
        implies_block: bool,
    ) -> WriteResult<Option<u32>> {
        let Some(inner) = self.innermost_struct(pointee) else {
            return Ok(None);
        };
        let uses = self.structs.entry(inner).or_default();
        if uses.has_offsets && class.has_descriptor() && implies_block {
            uses.decoration.get_or_insert(Decoration::Block as u32);
        }
        let wrapper =
            uses.decoration.filter(|_| uses.is_member && uses.has_offsets && class.is_buffer());
        if wrapper.is_some() && inner != pointee {
            return Err(unsupported!(
                "its descriptors' Block is also a member of a buffer; run spirvane-decorate-layout"
            ));
        }
        // A stage's interface and workgroup memory can be blocks too, but only if their type says so.
        let needs_block = class.is_buffer() || uses.is_stated && class != StorageClass::Private;
        uses.is_variable |= needs_block && wrapper.is_none();
        Ok(wrapper)
    }

    /// Writes the decorations. No type may be declared after this.
    pub fn decorate(&self, module: &mut ModuleBuilder) -> WriteResult {
        // A function may point at a struct that contains a variable's `Block`, and is declared only
        // after that variable. Such a struct must do without the decoration.
        let mut around_block = FxHashSet::default();
        for [inner, outer] in &self.nestings {
            let uses = &self.structs[inner];
            if uses.is_variable && uses.decoration.is_some() || around_block.contains(inner) {
                around_block.insert(outer);
            }
        }
        let outermost = self
            .structs
            .iter()
            .filter(|(id, uses)| uses.is_variable || !uses.is_member && !around_block.contains(id));
        let mut blocks =
            Vec::from_iter(outermost.filter_map(|(&id, uses)| Some((id, uses.decoration?))));
        blocks.sort_unstable();
        for (id, decoration) in blocks {
            module.decorate(id, decoration, &[])?;
        }
        Ok(())
    }

    /// Returns the struct that `ty` is, or is an array of.
    fn innermost_struct(&self, ty: Id) -> Option<Id> {
        self.structs.contains_key(&ty).then_some(ty).or_else(|| self.elements.get(&ty).copied())
    }
}
