//! Tells a host where its data goes: a module's blocks as a table, as JSON, or as structs.

mod c;
mod host;
mod rust;
mod table;
mod tree;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::spirv::layout::{Buffer, Decorator, Layout, LayoutError, Parts, RuleChoice, Wrapping};
use crate::spirv::{Definitions, StorageClass, Type};

/// The form of a layout report.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = String, parse_err_fn = unknown_format)]
pub enum Format {
    Table,
    Json,
    Rust,
    C,
}

fn unknown_format(text: &str) -> String {
    format!("emit must be table, json, rust or c, not '{text}'")
}

/// What a variable holds, or a buffer address points at.
struct Block {
    name: String,
    class: StorageClass,
    set: Option<i64>,
    binding: Option<i64>,
    buffer: Buffer,
}

impl Block {
    /// Where it is, on one line of ASCII.
    fn title(&self) -> String {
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

pub struct Blocks {
    choice: RuleChoice,
    definitions: Definitions,
    blocks: Vec<Block>,
    /// The block that each type of buffer address points at.
    pointees: FxHashMap<Type, usize>,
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

    /// Adds a variable's block, if it is a buffer, and those that addresses in it point at.
    pub fn add_variable(
        &mut self,
        name: &str,
        (set, binding): (Option<i64>, Option<i64>),
        ty: &Type,
    ) -> Result<(), LayoutError> {
        let open = self.definitions.open(ty);
        // It fails as the pass would, with a path that goes through addresses.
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
        self.follow(&pointee, name)
    }

    /// Adds the blocks that buffer addresses in a value point at.
    pub fn add_value(&mut self, ty: &Type) -> Result<(), LayoutError> {
        let open = self.definitions.open(ty);
        self.follow(&open, "address")
    }

    fn follow(&mut self, ty: &Type, owner: &str) -> Result<(), LayoutError> {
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

    pub fn write(&self, format: Format) -> String {
        match format {
            Format::Table => table::Table(self).to_string(),
            Format::Json => tree::json(self),
            Format::Rust => rust::Source(&host::Structs::of(self)).to_string(),
            Format::C => c::Header(&host::Structs::of(self)).to_string(),
        }
    }
}

/// A struct's member, with the bytes from its start to the next member's or the struct's end.
struct Placed<'l> {
    index: usize,
    offset: u64,
    room: u64,
    layout: &'l Layout,
}

/// A struct's members in the order of their offsets, if it has `size` bytes.
fn by_offset(layout: &Layout, size: Option<u64>) -> Vec<Placed<'_>> {
    let Parts::Members(members) = &layout.parts else {
        return Vec::new();
    };
    let mut placed = Vec::from_iter(members.iter().enumerate().map(|(index, (offset, layout))| {
        Placed { index, offset: (*offset).into(), room: 0, layout }
    }));
    placed.sort_by_key(|member| (member.offset, member.layout.size != Some(0)));
    let mut end = size.unwrap_or(u64::MAX);
    for member in placed.iter_mut().rev() {
        member.room = end.saturating_sub(member.offset);
        end = member.offset;
    }
    placed
}
