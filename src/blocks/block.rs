//! Collects the blocks of a module, with their layouts.
//!
//! Each buffer variable has a block. So has each struct or array that a device address points at,
//! since the host must fill that memory too. Addresses can lead to further addresses, and back to
//! the same struct, so they are followed until no new type turns up.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::spirv::layout::{Buffer, Decorator, Layout, LayoutError, Parts, RuleChoice, Wrapping};
use crate::spirv::{Definitions, StorageClass, Type};

/// The contents of a buffer variable, or of the memory behind a device address.
pub struct Block {
    pub name: String,
    pub class: StorageClass,
    pub set: Option<i64>,
    pub binding: Option<i64>,
    pub buffer: Buffer,
}

impl Block {
    /// Returns one line of ASCII that says where the block is bound, and by which rules it is laid
    /// out.
    pub fn title(&self) -> String {
        let name = self.name.escape_default();
        let mut title = match self.class {
            StorageClass::PhysicalStorageBuffer => format!("\"{name}\": behind a buffer address"),
            class => format!("\"{name}\": {class:?}"),
        };
        for (label, number) in [("set", self.set), ("binding", self.binding)] {
            title.extend(number.map(|number| format!(", {label} {number}")));
        }
        match self.buffer.wrapping {
            Wrapping::Descriptors(Some(count)) => title += &format!(", {count} descriptors"),
            Wrapping::Descriptors(None) => title += ", any number of descriptors",
            _ => {}
        }
        format!("{title}, {}", self.buffer.rules)
    }
}

/// The blocks of a module, in the order in which they were found.
pub struct Blocks {
    choice: RuleChoice,
    definitions: Definitions,
    pub blocks: Vec<Block>,
    /// The index in `blocks` of each type that a device address points at.
    pub pointees: FxHashMap<Type, usize>,
}

impl Blocks {
    pub fn new(choice: RuleChoice) -> Self {
        Self {
            choice,
            definitions: Definitions::default(),
            blocks: Vec::new(),
            pointees: FxHashMap::default(),
        }
    }

    /// Adds the block of a variable of type `ty`, if it is a buffer, and the blocks that addresses
    /// in it point at.
    pub fn add_variable(
        &mut self,
        name: &str,
        (set, binding): (Option<i64>, Option<i64>),
        ty: &Type,
    ) -> Result<(), LayoutError> {
        let open = self.definitions.open(ty);
        // The result is not needed. This is for its errors, which are those of the layout pass.
        Decorator::new(self.choice).symbol(&open, &mut self.definitions)?;
        let Type::Pointer(pointee, class) = open else {
            return Ok(());
        };
        let buffer = Buffer::of_variable(&pointee, class, self.choice, &self.definitions)?;
        self.blocks.extend(buffer.map(|buffer| Block {
            name: name.into(),
            class,
            set,
            binding,
            buffer,
        }));
        self.add_pointees(&pointee, name)
    }

    /// Adds the blocks that the addresses in a value of type `ty` point at.
    pub fn add_value(&mut self, ty: &Type) -> Result<(), LayoutError> {
        let open = self.definitions.open(ty);
        self.add_pointees(&open, "address")
    }

    /// Adds the new blocks that can be reached from `ty`. One that has no name is named after
    /// `owner`.
    fn add_pointees(&mut self, ty: &Type, owner: &str) -> Result<(), LayoutError> {
        let class = StorageClass::PhysicalStorageBuffer;
        let mut pending = VecDeque::from([ty.clone()]);
        while let Some(holder) = pending.pop_front() {
            for part in self.definitions.contents(&holder) {
                let Type::Pointer(pointee, StorageClass::PhysicalStorageBuffer) = part else {
                    continue;
                };
                if self.pointees.contains_key(pointee) {
                    continue;
                }
                let buffer =
                    Buffer::behind_pointer(pointee, class, self.choice, &self.definitions)?;
                if pointee.is_aggregate() {
                    let invented = || format!("{owner}_pointee{}", self.pointees.len());
                    let name = pointee.name().map_or_else(invented, |name| name.to_string());
                    self.pointees.insert(Type::clone(pointee), self.blocks.len());
                    self.blocks.push(Block { name, class, set: None, binding: None, buffer });
                }
                pending.push_back(Type::clone(pointee));
            }
        }
        Ok(())
    }
}

/// A member of a struct, with its place.
pub struct PlacedMember<'l> {
    /// Its position in the struct's declaration.
    pub index: usize,
    pub offset: u64,
    /// The number of bytes from its start to the next member, or to the end of the struct.
    pub room: u64,
    pub layout: &'l Layout,
}

/// Returns the members of a struct of `size` bytes, in the order of their offsets.
pub fn by_offset(layout: &Layout, size: Option<u64>) -> Vec<PlacedMember<'_>> {
    let Parts::Members(members) = &layout.parts else {
        return Vec::new();
    };
    let mut placed = Vec::from_iter(members.iter().enumerate().map(|(index, (offset, layout))| {
        PlacedMember { index, offset: (*offset).into(), room: 0, layout }
    }));
    placed.sort_by_key(|member| (member.offset, member.layout.size != Some(0)));
    let mut end = size.unwrap_or(u64::MAX);
    for member in placed.iter_mut().rev() {
        member.room = end.saturating_sub(member.offset);
        end = member.offset;
    }
    placed
}
