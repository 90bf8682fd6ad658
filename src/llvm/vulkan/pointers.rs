//! What each pointer and resource handle stands for.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Shader;
use super::control::Local;
use super::locate::{Goal, Spot};
use super::offsets::Offset;
use super::shapes::{Parts, Shape};
use super::variables::{Content, Object};
use crate::llvm::Result;
use crate::llvm::ir::{self, Instruction, Operation, Value, ValueKind};
use crate::spirv::words::Opcode;

/// It leads into one of some objects. A null or undefined one has none.
#[derive(Clone, Default)]
pub struct Pointer<'m> {
    pub options: SmallVec<[Address<'m>; 1]>,
    /// If there are several: the right one's key. They are in the order of their keys.
    pub choice: Option<Local>,
}

#[derive(Clone)]
pub struct Address<'m> {
    pub object: Rc<Object<'m>>,
    /// What a pointer's choice is, when it is this.
    pub key: u64,
    /// Which of an array of resources.
    pub descriptor: Option<Descriptor>,
    /// Of a texel.
    pub coordinate: Option<Local>,
    /// From the start of the object, or of the texel.
    pub offset: Offset,
    pub near: Option<Near<'m>>,
    /// The kind of chain that the steps since then ask for.
    pub chain: Option<Opcode>,
}

#[derive(Clone, Copy)]
pub struct Descriptor {
    pub index: Local,
    pub is_non_uniform: bool,
}

/// The last access chain that was made on the way to an address. The next may start from it.
#[derive(Clone)]
pub struct Near<'m> {
    pub pointer: Local,
    pub shape: Rc<Shape<'m>>,
    pub rest: Offset,
    /// Whether it is a whole object to LLVM, which no step can leave.
    pub is_whole: bool,
}

impl<'m> Address<'m> {
    pub fn of(object: Rc<Object<'m>>) -> Self {
        let offset = Offset::default();
        Self { object, key: 0, descriptor: None, coordinate: None, offset, near: None, chain: None }
    }

    pub fn advance(&mut self, bytes: &Offset) {
        self.offset.add(bytes);
        self.near.iter_mut().for_each(|near| near.rest.add(bytes));
    }
}

impl<'m> From<Address<'m>> for Pointer<'m> {
    fn from(address: Address<'m>) -> Self {
        Self { options: [address].into(), choice: None }
    }
}

impl<'m> Pointer<'m> {
    pub fn advanced(&self, bytes: &Offset) -> Self {
        let mut moved = self.clone();
        moved.options.iter_mut().for_each(|address| address.advance(bytes));
        moved
    }
}

/// The `llvm.spv.` intrinsic that it calls, without the types that its name ends in.
pub fn intrinsic_name<'m>(call: Instruction<'m>) -> Option<&'m str> {
    let name = call.called_function()?.name();
    let name = name.strip_prefix("llvm.spv.").or_else(|| name.strip_prefix("LLVM.spv."))?;
    Some(crate::llvm::select::stem(name))
}

pub fn is_getpointer(instruction: Instruction) -> bool {
    intrinsic_name(instruction) == Some("resource.getpointer")
}

/// Whether its result points where its first operand does.
pub fn is_pointer_cast(instruction: Instruction) -> bool {
    use Operation::*;
    matches!(instruction.operation(), LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze)
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn pointer(&mut self, value: Value<'m>) -> Result<Pointer<'m>> {
        if let Some(known) = self.body.pointers.get(&value) {
            return Ok(known.clone());
        }
        match value.kind() {
            ValueKind::Global(global) => self.global_address(global).map(Pointer::from),
            ValueKind::Expression(_) => {
                let mut steps =
                    Vec::from_iter(std::iter::successors(value.as_instruction(), |step| {
                        step.operand(0).as_instruction()
                    }));
                let mut pointer = self.pointer(steps[steps.len() - 1].operand(0))?;
                while let Some(step) = steps.pop() {
                    pointer = self.derive(step, pointer)?;
                }
                Ok(pointer)
            }
            ValueKind::Null | ValueKind::Undefined => Ok(Pointer::default()),
            _ => Err(untyped!("a pointer in a shader must lead from a variable or a resource")),
        }
    }

    pub(super) fn define_pointer(&mut self, instruction: Instruction<'m>) -> Result {
        use Operation::*;
        let pointer = match instruction.operation() {
            // It serves only to load or store a handle, which takes no code.
            _ if self.resources.is_slot(instruction.value()) => return Ok(()),
            LLVMCall
                if instruction
                    .callee()
                    .is_some_and(|it| it.name().starts_with("llvm.invariant.")) =>
            {
                return Ok(());
            }
            LLVMAlloca => Address::of(self.local_object(instruction)?).into(),
            LLVMSelect => self.selected_pointer(instruction)?,
            _ if self.is_merge(instruction.value()) => self.merged_pointer(instruction)?,
            LLVMCall if is_getpointer(instruction) => self.element_pointer(instruction)?,
            LLVMCall | LLVMLoad => self.open_resource(instruction.value())?.into(),
            _ => self
                .pointer(instruction.operand(0))
                .and_then(|base| self.derive(instruction, base))?,
        };
        self.body.pointers.insert(instruction.value(), pointer);
        Ok(())
    }

    fn derive(&mut self, step: Instruction<'m>, mut pointer: Pointer<'m>) -> Result<Pointer<'m>> {
        if is_pointer_cast(step) {
            return Ok(pointer);
        }
        if step.operation() != Operation::LLVMGetElementPtr {
            return Err(untyped!("a pointer in a shader must lead from a variable or a resource"));
        }
        let chain =
            if step.is_in_bounds() { Opcode::InBoundsAccessChain } else { Opcode::AccessChain };
        if let [only] = &mut pointer.options[..]
            && self.follow_types(step, only, chain)?
        {
            return Ok(pointer);
        }
        let mut bytes = Offset::default();
        for (index, scale, fixed) in self.module.strides(step) {
            bytes.add(&self.scaled(index, scale)?.plus(fixed as i64));
        }
        for address in &mut pointer.options {
            address.advance(&bytes);
            address.chain = Some(chain);
            self.shorten(&mut address.offset)?;
            address.near.iter_mut().try_for_each(|near| self.shorten(&mut near.rest))?;
        }
        Ok(pointer)
    }

    /// Makes a step that selects a part of what is really there into an access chain at once.
    /// Its indices then need no checking. False if it is not such a step.
    fn follow_types(
        &mut self,
        step: Instruction<'m>,
        address: &mut Address<'m>,
        chain: Opcode,
    ) -> Result<bool> {
        let ty = step.element_type();
        let is_composite = matches!(
            ty.shape(),
            ir::Shape::Struct { .. } | ir::Shape::Array(..) | ir::Shape::Vector(..)
        );
        let stays = step.operands().nth(1).is_some_and(|first| first.bits() == Some(0));
        if !(is_composite && stays && matches!(address.object.content, Content::Memory(_))) {
            return Ok(false);
        }
        let goal = Goal { ty, size: self.module.stored_size_of(ty), alignment: 1 };
        let Some(mut spot) = self.find(address, goal)? else { return Ok(false) };
        let mut bytes = Offset::default();
        for index in step.operands().skip(2) {
            let Some(part) = self.enter(&mut spot, index)? else { return Ok(false) };
            bytes.add(&part);
        }
        address.offset.add(&bytes);
        self.shorten(&mut address.offset)?;
        self.settle(address, spot, chain).map(|()| true)
    }

    /// Goes into the part that LLVM has this index for, and says how far in that is.
    fn enter(&mut self, spot: &mut Spot<'m>, index: Value<'m>) -> Result<Option<Offset>> {
        let shape = spot.shape.clone();
        let is_struct = shape.source.is_some_and(|ty| ty.is_struct());
        Ok(match &shape.parts {
            Parts::Members(members) => {
                let found = members.binary_search_by_key(&index.word(), |it| Some(it.number));
                let Ok(at) = found else { return Ok(None) };
                spot.go(self.select.out.word(at as u32)?, &members[at].shape);
                Some(Offset::default().plus(members[at].offset as i64))
            }
            // An array that stands for a struct has other indices.
            Parts::Row { element, length, stride } if !is_struct => {
                if index.bits().zip(*length).is_some_and(|(index, length)| index >= length) {
                    return Ok(None);
                }
                let bytes = self.scaled(index, *stride)?;
                spot.go(self.index(&bytes.count_of(*stride))?, element);
                Some(bytes)
            }
            _ => None,
        })
    }

    /// Makes the chain to `spot`, for the next ones to start from.
    pub(super) fn settle(
        &mut self,
        address: &mut Address<'m>,
        spot: Spot<'m>,
        chain: Opcode,
    ) -> Result {
        let pointer = self.chain(&spot, chain)?;
        let (pointer, rest) = (self.local(pointer), Offset::default());
        address.near = Some(Near { pointer, shape: spot.shape, rest, is_whole: false });
        address.chain = None;
        Ok(())
    }

    /// `llvm.spv.resource.getpointer`.
    fn element_pointer(&mut self, call: Instruction<'m>) -> Result<Pointer<'m>> {
        let mut pointer = self.handle(call.operand(0))?;
        for address in &mut pointer.options {
            match &address.object.content {
                Content::Memory(_) => self.enter_buffer(address, call.operand(1))?,
                Content::Image(image) => {
                    image.note_texel_size(call.dereferenceable_bytes());
                    address.coordinate =
                        Some(self.operand(call.operand(1)).map(|it| self.local(it))?);
                }
                Content::Opaque => return Err(untyped!("only a buffer or an image has elements")),
            }
        }
        Ok(pointer)
    }

    /// Goes to an element or a member of its content. If that has none, it goes to all of it.
    fn enter_buffer(&mut self, address: &mut Address<'m>, index: Value<'m>) -> Result {
        let mut spot = self.content(address)?;
        match self.enter(&mut spot, index)? {
            Some(bytes) => address.offset.add(&bytes),
            None if index.bits() == Some(0) => {}
            None => return Err(untyped!("the buffer has no such member")),
        }
        self.settle(address, spot, Opcode::AccessChain)
    }
}
