//! Declares MLIR types as SPIR-V types, each once.
//!
//! A type must be declared after its parts, so declaring one first declares them. A struct that
//! points at itself has no such order. There the pointer is declared forward, and defined once the
//! struct is complete:
//!
//! ```text
//! !spirv.struct<node, (!spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer>)>
//!     =>   OpTypeForwardPointer %pointer PhysicalStorageBuffer
//!          %node = OpTypeStruct %pointer
//!          %pointer = OpTypePointer PhysicalStorageBuffer %node
//! ```
//!
//! A size in a type may be a placeholder for a specialization constant, as
//! [`notation`](crate::binary::notation) describes. It is replaced here by that constant.

use khronos::Decoration;
use rustc_hash::{FxHashMap, FxHashSet};

use super::block_structs::BlockStructs;
use super::decorations::type_decoration;
use super::error::WriteResult;
use crate::Error;
use crate::binary::notation::SIZE;
use crate::mlir::{Context, Printed, Shell, Type};
use crate::spirv::layout::Layout;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{self, Definitions, MAX_TYPE_DEPTH, StorageClass, StorageClassExt, TypeLimit};

/// The types that have been declared.
pub struct Types<'s, 'c> {
    pub context: &'s Context<'c>,
    ids: FxHashMap<Type<'c>, Id>,
    /// The named structs whose members are being declared.
    unfinished: FxHashSet<Type<'c>>,
    /// The id, class and pointee of each pointer that is declared forward and not yet defined.
    forward: Vec<(Id, StorageClass, Type<'c>)>,
    /// The pointer types that have been given an `ArrayStride`, or need none.
    strided_pointers: FxHashSet<Id>,
    /// The constant that each placeholder refers to, or `None` until its function has been written.
    pub placeholders: FxHashMap<u32, Option<Id>>,
    pub blocks: BlockStructs,
}

/// Why the declaration of a type was abandoned.
enum Stop {
    /// The type holds an unfinished struct by value, so a pointer to it must be declared forward.
    Cycle,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl<'s, 'c> Types<'s, 'c> {
    pub fn new(context: &'s Context<'c>) -> Self {
        Self {
            context,
            ids: FxHashMap::default(),
            unfinished: FxHashSet::default(),
            forward: Vec::new(),
            strided_pointers: FxHashSet::default(),
            placeholders: FxHashMap::default(),
            blocks: BlockStructs::default(),
        }
    }

    /// Makes `id` stand for `ty`, an MLIR type that has no direct equivalent in SPIR-V.
    pub fn bind(&mut self, ty: Type<'c>, id: Id) {
        self.ids.insert(ty, id);
    }

    /// Returns the id of `ty`, and declares it if it is new.
    #[inline]
    pub fn id(&mut self, out: &mut TypedBuilder, ty: Type<'c>) -> WriteResult<Id> {
        self.ids.get(&ty).copied().map_or_else(|| self.declare_with_pointees(out, ty), Ok)
    }

    /// Declares `ty`, and then defines the pointers that it has declared forward.
    fn declare_with_pointees(&mut self, out: &mut TypedBuilder, ty: Type<'c>) -> WriteResult<Id> {
        let declare = |this: &mut Self, out: &mut TypedBuilder, ty| {
            this.declare(out, ty, 0).map_err(|stop| match stop {
                Stop::Cycle => invalid!("a struct in its type contains itself; use a pointer"),
                Stop::Failed(error) => error,
            })
        };
        let id = declare(self, out, ty)?;
        while let Some((pointer, class, pointee)) = self.forward.pop() {
            let pointee = declare(self, out, pointee)?;
            out.module.globals.push(Opcode::TypePointer, &[pointer, class as u32, pointee])?;
            self.blocks.add_pointer(class, pointee);
        }
        Ok(id)
    }

    /// Declares `ty` and its parts. `depth` is the number of types around it.
    fn declare(&mut self, out: &mut TypedBuilder, ty: Type<'c>, depth: usize) -> Result<Id, Stop> {
        if let Some(&known) = self.ids.get(&ty) {
            return Ok(known);
        }
        if depth == MAX_TYPE_DEPTH {
            return Err(over_limit!("a type is refused because {}", TypeLimit::Depth).into());
        }
        let Shell { outer, parts } = self.context.shell(ty)?;
        let id = match outer {
            spirv::Type::Pointer(_, class) => {
                self.declare_pointer(out, ty, class, parts[0], depth)?
            }
            spirv::Type::Array { length, stride, .. } => {
                let element = self.declare(out, parts[0], depth + 1)?;
                self.declare_array(out, element, length, stride)?
            }
            spirv::Type::Struct(body) => {
                if body.name.is_some() && !self.unfinished.insert(ty) {
                    return Err(Stop::Cycle);
                }
                let members: Result<Vec<_>, _> =
                    parts.iter().map(|&part| self.declare(out, part, depth + 1)).collect();
                self.unfinished.remove(&ty);
                self.declare_struct(out, &body, &members?)?
            }
            matrix @ spirv::Type::CooperativeMatrix(..) => {
                let mut specialized = Vec::new();
                for size in matrix.shape().into_iter().flat_map(|(sizes, _)| sizes).flatten() {
                    if self.placeholders.contains_key(&size) {
                        specialized.push((size, self.size_id(out, size)?));
                    }
                }
                out.module.cooperative_matrix_type(&matrix, &specialized)?
            }
            simple => out.module.simple_type(&simple)?,
        };
        self.ids.insert(ty, id);
        Ok(id)
    }

    fn declare_pointer(
        &mut self,
        out: &mut TypedBuilder,
        ty: Type<'c>,
        class: StorageClass,
        pointee: Type<'c>,
        depth: usize,
    ) -> Result<Id, Stop> {
        let declared = self.declare(out, pointee, depth + 1);
        // The pointee may have led back to this pointer, and declared it forward.
        match (declared, self.ids.get(&ty)) {
            (Err(Stop::Failed(error)), _) => Err(Stop::Failed(error)),
            (_, Some(&forward)) => Ok(forward),
            (Ok(pointee), None) => Ok(self.pointer_to(out, class, pointee)?),
            (Err(Stop::Cycle), None) => {
                let id = out.module.new_id();
                out.module.globals.push(Opcode::TypeForwardPointer, &[id, class as u32])?;
                self.forward.push((id, class, pointee));
                Ok(id)
            }
        }
    }

    /// Declares a pointer to a type that has been declared.
    fn pointer_to(
        &mut self,
        out: &mut TypedBuilder,
        class: StorageClass,
        pointee: Id,
    ) -> WriteResult<Id> {
        self.blocks.add_pointer(class, pointee);
        Ok(out.module.declare_type(Opcode::TypePointer, &[class as u32, pointee])?)
    }

    fn declare_array(
        &mut self,
        out: &mut TypedBuilder,
        element: Id,
        length: Option<u32>,
        stride: u32,
    ) -> WriteResult<Id> {
        let (id, is_new) = match length {
            Some(length) => {
                let operands = [element, self.size_id(out, length)?];
                out.module.declare_decorated_type(
                    Opcode::TypeArray,
                    &operands,
                    stride_key(&stride),
                )?
            }
            None => out.module.declare_decorated_type(
                Opcode::TypeRuntimeArray,
                &[element],
                stride_key(&stride),
            )?,
        };
        if is_new && stride != 0 {
            out.module.decorate(id, Decoration::ArrayStride as u32, &[stride])?;
        }
        self.blocks.add_array(id, element);
        Ok(id)
    }

    fn declare_struct(
        &mut self,
        out: &mut TypedBuilder,
        body: &spirv::Struct,
        members: &[Id],
    ) -> WriteResult<Id> {
        // Each decoration is an opcode, and the operands that follow the struct's id.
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
        // Two structs are one type only if their decorations and names agree too. In the key, each
        // decoration has its length, and a 0 ends the list, so that no two keys run together.
        let framed = decorations.iter().flat_map(|(opcode, words)| {
            [*opcode as u32, words.len() as u32].into_iter().chain(words.iter().copied())
        });
        let name = body.name.iter().flat_map(|name| name.bytes().map(u32::from));
        let key = Vec::from_iter(framed.chain([0]).chain(name));
        let (id, is_new) = out.module.declare_decorated_type(Opcode::TypeStruct, members, &key)?;
        if !is_new {
            return Ok(id);
        }
        body.name.iter().for_each(|name| out.module.name(id, name.as_bytes()));
        let mut block = None;
        for (opcode, words) in decorations {
            // Whether `Block` is written is decided once all the types are known.
            match (opcode, Decoration::from_u32(words[0])) {
                (Opcode::Decorate, Some(Decoration::Block | Decoration::BufferBlock)) => {
                    block = Some(words[0])
                }
                _ => out.module.annotations.push_parts(opcode as u16, &[&[id], &words])?,
            }
        }
        let has_offsets = !members.is_empty() && !body.lacks_offsets();
        self.blocks.add_struct(id, members, has_offsets, block);
        Ok(id)
    }

    /// Gives the type `pointer`, which is the base of an `OpPtrAccessChain`, the `ArrayStride` that
    /// this instruction needs on a shader's buffer pointer. MLIR's pointer types have no stride of
    /// their own.
    pub fn declare_pointer_stride(
        &mut self,
        out: &mut TypedBuilder,
        pointer: Type<'c>,
        is_shader: bool,
    ) -> WriteResult {
        let id = self.id(out, pointer)?;
        if !is_shader || !self.strided_pointers.insert(id) {
            return Ok(());
        }
        let mut definitions = Definitions::default();
        if let spirv::Type::Pointer(pointee, class) =
            definitions.open(&self.context.spirv_type(pointer)?)
            && class.is_buffer()
        {
            // A stride is a literal, so one computed from a placeholder would freeze the size.
            let is_specialized = |part: &spirv::Type| match part {
                spirv::Type::Array { length: Some(length), .. } => {
                    self.placeholders.contains_key(length)
                }
                _ => false,
            };
            let depends_on = |what| {
                unsupported!(
                    "the stride of {pointer} depends on {what}; index an array that has one"
                )
            };
            if definitions.contents(&pointee).any(is_specialized) {
                return Err(depends_on("a specialized size"));
            }
            let stride = Layout::natural_stride(&pointee, &definitions);
            let stride = stride.ok_or_else(|| depends_on("the layout rules"))?;
            out.module.decorate(id, Decoration::ArrayStride as u32, &[stride])?;
        }
        Ok(())
    }

    /// Returns the constant for an array's length, a matrix's size or a mode's operand, which is a
    /// specialization constant if `number` is a placeholder.
    pub fn size_id(&mut self, out: &mut TypedBuilder, number: u32) -> WriteResult<Id> {
        match self.placeholders.get(&number) {
            None => Ok(out.module.word_constant(number)?),
            Some(id) => id.ok_or_else(|| {
                invalid!("it uses the size {number} before the function whose {SIZE} that is")
            }),
        }
    }

    /// Records a variable of type `pointer`, and returns its storage class. If its contents need a
    /// `Block` around them, it also returns the pointer type that the variable must have instead.
    pub fn add_variable(
        &mut self,
        out: &mut TypedBuilder,
        pointer: Type<'c>,
    ) -> WriteResult<(StorageClass, Option<Id>)> {
        let Shell { outer: spirv::Type::Pointer(_, class), parts } = self.context.shell(pointer)?
        else {
            return Err(invalid!("its type is no pointer"));
        };
        let (pointee, implies_block) =
            (self.id(out, parts[0])?, self.context.is_before_release_22());
        let Some(block) = self.blocks.add_variable(class, pointee, implies_block)? else {
            return Ok((class, None));
        };
        let wrapper = out.module.new_id();
        out.module.globals.push(Opcode::TypeStruct, &[wrapper, pointee])?;
        out.module.decorate(wrapper, block, &[])?;
        let offset = [wrapper, 0, Decoration::Offset as u32, 0];
        out.module.annotations.push(Opcode::MemberDecorate, &offset)?;
        Ok((class, Some(self.pointer_to(out, class, wrapper)?)))
    }

    /// Returns the element type of a composite, or the pointee of a pointer.
    pub fn element_type(&self, composite: Type<'c>) -> WriteResult<Type<'c>> {
        let shell = self.context.shell(composite)?;
        let simple = || Some(self.context.mlir_type(&shell.outer.part(None)?));
        shell
            .parts
            .first()
            .copied()
            .or_else(simple)
            .ok_or_else(|| invalid!("{} has no elements", composite.text()))
    }
}

/// Returns the id of `OpTypeVoid`, which MLIR has no type for.
pub fn void_type(out: &mut TypedBuilder) -> WriteResult<Id> {
    Ok(out.module.declare_type(Opcode::TypeVoid, &[])?)
}

/// Returns the key that tells apart arrays of one element type and length, which is their stride. A
/// stride of 0 means none and gives an empty key, so that the array is the same type as the arrays
/// that the builder declares for itself.
fn stride_key(stride: &u32) -> &[u32] {
    &std::slice::from_ref(stride)[..usize::from(*stride != 0)]
}
