//! Declares types, visiting each distinct one once, and decides which structs are Blocks.
//!
//! MLIR leaves `Block` implied on a struct that a buffer pointer points at.
//! SPIR-V forbids it on a struct that is a member of a buffer, so that waits until all are known.

use khronos::Decoration;
use rustc_hash::{FxHashMap, FxHashSet};

use super::decorations::type_decoration;
use super::{Writer, Written};
use crate::Error;
use crate::mlir::{Shell, Type};
use crate::spirv::StorageClassExt;
use crate::spirv::layout::Layout;
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, Definitions, MAX_TYPE_DEPTH, StorageClass, TypeLimit, grammar};

#[derive(Default)]
pub struct Types<'c> {
    ids: FxHashMap<Type<'c>, Id>,
    /// The named structs whose members are being declared.
    unfinished: FxHashSet<Type<'c>>,
    /// The pointers that have been declared forward: each one's id, class and pointee.
    forward: Vec<(Id, u32, Type<'c>)>,
    structs: FxHashMap<Id, StructUse>,
    /// The struct at the heart of each array of them.
    elements: FxHashMap<Id, Id>,
    strided_pointers: FxHashSet<Id>,
}

#[derive(Default)]
struct StructUse {
    has_offsets: bool,
    /// `Block` or `BufferBlock`, as written or implied.
    block: Option<u32>,
    /// Whether it is in a struct that could be in the same buffer: both have offsets, or neither.
    is_member: bool,
    is_variable: bool,
}

enum Stop {
    /// The type holds an unfinished struct by value, so a pointer to it must be declared forward.
    Cycle,
    Refused(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

impl<'c> Writer<'_, 'c> {
    #[inline]
    pub fn type_id(&mut self, ty: Type<'c>) -> Written<Id> {
        self.types.ids.get(&ty).copied().map_or_else(|| self.declare_with_pointees(ty), Ok)
    }

    /// Makes `id` stand for a type that SPIR-V does not have by that name.
    pub fn bind_type(&mut self, ty: Type<'c>, id: Id) {
        self.types.ids.insert(ty, id);
    }

    pub(super) fn void_type(&mut self) -> Written<Id> {
        Ok(self.out.module.declare_type(Opcode::TypeVoid, &[])?)
    }

    fn declare_with_pointees(&mut self, ty: Type<'c>) -> Written<Id> {
        let declare = |this: &mut Self, ty| {
            this.declare(ty, 0).map_err(|stop| match stop {
                Stop::Cycle => untyped!("a struct in its type contains itself; use a pointer"),
                Stop::Refused(refusal) => refusal,
            })
        };
        let id = declare(self, ty)?;
        while let Some((pointer, class, pointee)) = self.types.forward.pop() {
            let pointee = declare(self, pointee)?;
            self.out.module.globals.push(Opcode::TypePointer, &[pointer, class, pointee])?;
            self.note_pointer(class, pointee);
        }
        Ok(id)
    }

    fn declare(&mut self, ty: Type<'c>, depth: usize) -> Result<Id, Stop> {
        if let Some(&known) = self.types.ids.get(&ty) {
            return Ok(known);
        }
        if depth == MAX_TYPE_DEPTH {
            return Err(untyped!("a type is refused because {}", TypeLimit::Depth).into());
        }
        let Shell { outer, parts } = self.context.shell(ty)?;
        let id = match outer {
            spirv::Type::Pointer(_, class) => {
                self.declare_pointer(ty, class as u32, parts[0], depth)?
            }
            spirv::Type::Array { length, stride, .. } => {
                let element = self.declare(parts[0], depth + 1)?;
                self.declare_array(element, length, stride)?
            }
            spirv::Type::Struct(body) => {
                if body.name.is_some() && !self.types.unfinished.insert(ty) {
                    return Err(Stop::Cycle);
                }
                let members: Result<Vec<_>, _> =
                    parts.iter().map(|&part| self.declare(part, depth + 1)).collect();
                self.types.unfinished.remove(&ty);
                self.declare_struct(&body, &members?)?
            }
            matrix @ spirv::Type::CooperativeMatrix(..) => {
                let mut specialized = Vec::new();
                for size in matrix.shape().into_iter().flat_map(|(sizes, _)| sizes).flatten() {
                    if self.sizes.contains_key(&size) {
                        specialized.push((size, self.size_id(size)?));
                    }
                }
                self.out.module.cooperative_matrix_type(&matrix, &specialized)?
            }
            simple => self.out.module.simple_type(&simple)?,
        };
        self.types.ids.insert(ty, id);
        Ok(id)
    }

    fn declare_pointer(
        &mut self,
        ty: Type<'c>,
        class: u32,
        pointee: Type<'c>,
        depth: usize,
    ) -> Result<Id, Stop> {
        let declared = self.declare(pointee, depth + 1);
        // Its pointee may have led back to it.
        match (declared, self.types.ids.get(&ty)) {
            (Err(Stop::Refused(refusal)), _) => Err(Stop::Refused(refusal)),
            (_, Some(&forward)) => Ok(forward),
            (Ok(pointee), None) => Ok(self.pointer_to(class, pointee)?),
            (Err(Stop::Cycle), None) => {
                let id = self.out.module.new_id();
                self.out.module.globals.push(Opcode::TypeForwardPointer, &[id, class])?;
                self.types.forward.push((id, class, pointee));
                Ok(id)
            }
        }
    }

    fn pointer_to(&mut self, class: u32, pointee: Id) -> Written<Id> {
        self.note_pointer(class, pointee);
        Ok(self.out.module.declare_type(Opcode::TypePointer, &[class, pointee])?)
    }

    fn note_pointer(&mut self, class: u32, pointee: Id) {
        let class = grammar::STORAGE_CLASS.case(class).and_then(|name| name.parse().ok());
        if let Some(uses) = self.types.structs.get_mut(&pointee)
            && class.is_some_and(StorageClass::is_buffer)
        {
            uses.block.get_or_insert(Decoration::Block as u32);
        }
    }

    fn declare_array(&mut self, element: Id, length: Option<u32>, stride: u32) -> Written<Id> {
        let (id, is_new) = match length {
            Some(length) => {
                let operands = [element, self.size_id(length)?];
                self.out.module.declare_decorated_type(
                    Opcode::TypeArray,
                    &operands,
                    stride_key(&stride),
                )?
            }
            None => self.out.module.declare_decorated_type(
                Opcode::TypeRuntimeArray,
                &[element],
                stride_key(&stride),
            )?,
        };
        if is_new && stride != 0 {
            self.out.module.decorate(id, Decoration::ArrayStride as u32, &[stride])?;
        }
        self.types.elements.extend(self.struct_in(element).map(|inner| (id, inner)));
        Ok(id)
    }

    /// The struct that `ty` is, or is an array of.
    fn struct_in(&self, ty: Id) -> Option<Id> {
        self.types
            .structs
            .contains_key(&ty)
            .then_some(ty)
            .or_else(|| self.types.elements.get(&ty).copied())
    }

    fn declare_struct(&mut self, body: &spirv::Struct, members: &[Id]) -> Written<Id> {
        // Each with the opcode that writes it, and its operands after the struct's id.
        let mut decorations = Vec::new();
        for (index, member) in (0..).zip(&body.members) {
            let offset = member.offset.map(|offset| vec![index, Decoration::Offset as u32, offset]);
            decorations.extend(offset.map(|words| (Opcode::MemberDecorate, words)));
            for text in &member.decorations {
                let (is_string, words) = type_decoration(self.context, text)?;
                let opcode =
                    if is_string { Opcode::MemberDecorateString } else { Opcode::MemberDecorate };
                decorations.push((opcode, [&[index][..], &words].concat()));
            }
        }
        for text in &body.decorations {
            let (is_string, words) = type_decoration(self.context, text)?;
            decorations
                .push((if is_string { Opcode::DecorateString } else { Opcode::Decorate }, words));
        }
        let framed = decorations.iter().flat_map(|(opcode, words)| {
            [*opcode as u32, words.len() as u32].into_iter().chain(words.iter().copied())
        });
        let name = body.name.iter().flat_map(|name| name.bytes().map(u32::from));
        let key = Vec::from_iter(framed.chain([0]).chain(name));
        let (id, is_new) =
            self.out.module.declare_decorated_type(Opcode::TypeStruct, members, &key)?;
        if !is_new {
            return Ok(id);
        }
        body.name.iter().for_each(|name| self.out.module.name(id, name.as_bytes()));
        let mut uses = StructUse {
            has_offsets: !members.is_empty() && !body.lacks_offsets(),
            ..StructUse::default()
        };
        for (opcode, words) in decorations {
            match (opcode, Decoration::from_u32(words[0])) {
                (Opcode::Decorate, Some(Decoration::Block | Decoration::BufferBlock)) => {
                    uses.block = Some(words[0])
                }
                _ => self.out.module.annotations.push_parts(opcode as u16, &[&[id], &words])?,
            }
        }
        for &member in members {
            if let Some(inner) = self.struct_in(member) {
                let inner = self.types.structs.entry(inner).or_default();
                inner.is_member |= uses.has_offsets == inner.has_offsets;
            }
        }
        self.types.structs.insert(id, uses);
        Ok(id)
    }

    /// The storage class of a variable of type `pointer`. If its struct must be a Block but is
    /// also a member elsewhere, this gives the type of a pointer to a new Block around it.
    pub(super) fn variable_type(&mut self, pointer: Type<'c>) -> Written<(u32, Option<Id>)> {
        let Shell { outer: spirv::Type::Pointer(_, class), parts } = self.context.shell(pointer)?
        else {
            return Err(untyped!("its type is no pointer"));
        };
        let (pointee, number) = (self.type_id(parts[0])?, class as u32);
        let Some(inner) = self.struct_in(pointee) else {
            return Ok((number, None));
        };
        let uses = self.types.structs.entry(inner).or_default();
        if uses.has_offsets && class.has_descriptor() && self.context.is_before_release_22() {
            uses.block.get_or_insert(Decoration::Block as u32);
        }
        match uses.block.filter(|_| uses.is_member && uses.has_offsets && class.is_buffer()) {
            None => {
                uses.is_variable = true;
                Ok((number, None))
            }
            Some(_) if inner != pointee => Err(untyped!(
                "its descriptors' Block is also a member of a buffer; run spirvane-decorate-layout"
            )),
            Some(block) => {
                let wrapper = self.out.module.new_id();
                self.out.module.globals.push(Opcode::TypeStruct, &[wrapper, pointee])?;
                self.out.module.decorate(wrapper, block, &[])?;
                self.out
                    .module
                    .annotations
                    .push(Opcode::MemberDecorate, &[wrapper, 0, Decoration::Offset as u32, 0])?;
                Ok((number, Some(self.pointer_to(number, wrapper)?)))
            }
        }
    }

    pub(super) fn mark_blocks(&mut self) -> Written {
        let is_outermost = |uses: &StructUse| uses.is_variable || !uses.is_member;
        let blocks = self.types.structs.iter().filter(|(_, uses)| is_outermost(uses));
        let mut blocks = Vec::from_iter(blocks.filter_map(|(&id, uses)| Some((id, uses.block?))));
        blocks.sort_unstable();
        Ok(blocks
            .into_iter()
            .try_for_each(|(id, block)| self.out.module.decorate(id, block, &[]))?)
    }

    /// In a shader, a buffer pointer that is stepped must say how far.
    pub(super) fn give_stride(&mut self, pointer: Type<'c>) -> Written {
        let id = self.type_id(pointer)?;
        if !self.is_shader || !self.types.strided_pointers.insert(id) {
            return Ok(());
        }
        let mut definitions = Definitions::default();
        if let spirv::Type::Pointer(pointee, class) =
            definitions.open(&self.context.spirv_type(pointer)?)
            && class.is_buffer()
        {
            let stride = Layout::natural_stride(&pointee, &definitions).ok_or_else(|| {
                untyped!("the stride of {pointer} depends on the layout rules; index an array that has one")
            })?;
            self.out.module.decorate(id, Decoration::ArrayStride as u32, &[stride])?;
        }
        Ok(())
    }

    pub(super) fn storage_class_of(&mut self, pointer: Type<'c>) -> Written<u32> {
        match self.context.shell(pointer)?.outer {
            spirv::Type::Pointer(_, class) => Ok(class as u32),
            _ => Err(untyped!("{pointer} is no pointer")),
        }
    }
}

/// An array with no stride is the same type as the one that a tensor's shape has.
fn stride_key(stride: &u32) -> &[u32] {
    &std::slice::from_ref(stride)[..usize::from(*stride != 0)]
}
