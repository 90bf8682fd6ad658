//! Collects the blocks of a module, with their layouts.
//!
//! Each buffer variable has a block. So has each struct or array that a device address points at,
//! since the application must fill that memory too. Addresses can lead to further addresses, and
//! back to the same struct, so they are followed until no new type turns up.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::defaults::DefaultLengths;
use crate::Error;
use crate::spirv::layout::{Buffer, Decorator, Layout, Parts, RuleChoice, Wrapping};
use crate::spirv::{Definitions, StorageClass, Type};

/// Identifies the `spirv.module` that a type is from, because one placeholder can stand for
/// different lengths in two modules. The modules that have no placeholders share a scope.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope(usize);

/// The contents of a buffer variable, or of the memory behind a device address.
pub struct Block {
    pub name: String,
    pub class: StorageClass,
    pub set: Option<i64>,
    pub binding: Option<i64>,
    /// Its layout at the default lengths. The types of the arrays and addresses in it are as the
    /// module has them, with their placeholders.
    pub buffer: Buffer,
    /// Whether a specialization constant sets the number of its descriptors.
    pub has_specialized_descriptors: bool,
    pub scope: Scope,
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
        if self.has_specialized_descriptors {
            title += " (specialized)";
        }
        format!("{title}, {}", self.buffer.rules)
    }
}

/// The blocks of a module, in the order in which they were found.
pub struct Blocks {
    choice: RuleChoice,
    definitions: Definitions,
    /// The specialized lengths of each scope.
    defaults: Vec<DefaultLengths>,
    pub blocks: Vec<Block>,
    /// The index in `blocks` of each type that a device address points at.
    pub pointees: FxHashMap<(Scope, Type), usize>,
}

impl Blocks {
    pub fn new(choice: RuleChoice) -> Self {
        Self {
            choice,
            definitions: Definitions::default(),
            defaults: vec![DefaultLengths::default()],
            blocks: Vec::new(),
            pointees: FxHashMap::default(),
        }
    }

    /// Returns the scope for the types of a module that has these specialized lengths.
    pub fn add_scope(&mut self, defaults: DefaultLengths) -> Scope {
        if defaults.is_empty() {
            return Scope::default();
        }
        self.defaults.push(defaults);
        Scope(self.defaults.len() - 1)
    }

    pub fn defaults(&self, scope: Scope) -> &DefaultLengths {
        &self.defaults[scope.0]
    }

    /// Adds the block of a variable of type `ty`, if it is a buffer, and the blocks that addresses
    /// in it point at.
    pub fn add_variable(
        &mut self,
        scope: Scope,
        name: &str,
        (set, binding): (Option<i64>, Option<i64>),
        ty: &Type,
    ) -> Result<(), Error> {
        let defaults = &mut self.defaults[scope.0];
        let (open, sized) = (self.definitions.open(ty), defaults.open(ty));
        // The result is discarded. The call makes a report refuse the types that the layout pass
        // refuses.
        let decorated = Decorator::new(self.choice).symbol(&sized, &mut defaults.definitions);
        decorated.map_err(|error| defaults.explain(error, ty))?;
        let Type::Pointer(pointee, class) = open else {
            return Ok(());
        };
        let sized = defaults.substitute(&pointee);
        if let Some(mut buffer) =
            Buffer::of_variable(&sized, class, self.choice, &defaults.definitions)?
        {
            self.definitions.contents(&pointee).try_for_each(|part| defaults.require(part))?;
            let (block, has_specialized_descriptors) = match (buffer.wrapping, &*pointee) {
                (Wrapping::Descriptors(_), Type::Array { element, .. }) => {
                    (Type::clone(element), defaults.is_specialized(&pointee))
                }
                (Wrapping::Missing, _) => (Type::clone(&pointee).wrapped(None), false),
                _ => (Type::clone(&pointee), false),
            };
            restore_placeholders(&mut buffer.layout, &block, &self.definitions);
            let name = name.into();
            self.blocks.push(Block {
                name,
                class,
                set,
                binding,
                buffer,
                has_specialized_descriptors,
                scope,
            });
        }
        self.add_pointees(scope, &pointee, name, ty)
    }

    /// Adds the blocks that the addresses in a value of type `ty` point at.
    pub fn add_value(&mut self, scope: Scope, ty: &Type) -> Result<(), Error> {
        self.defaults[scope.0].open(ty);
        let open = self.definitions.open(ty);
        self.add_pointees(scope, &open, "address", ty)
    }

    /// Adds the new blocks that can be reached from `ty`, which is a part of `closed` in open form
    /// (with named structs as references). `closed` is used only to word errors. A block that has
    /// no name is named after `owner`.
    fn add_pointees(
        &mut self,
        scope: Scope,
        ty: &Type,
        owner: &str,
        closed: &Type,
    ) -> Result<(), Error> {
        let (class, defaults) = (StorageClass::PhysicalStorageBuffer, &self.defaults[scope.0]);
        let mut pending = VecDeque::from([ty.clone()]);
        while let Some(holder) = pending.pop_front() {
            for part in self.definitions.contents(&holder) {
                let Type::Pointer(pointee, StorageClass::PhysicalStorageBuffer) = part else {
                    continue;
                };
                let key = (scope, Type::clone(pointee));
                if self.pointees.contains_key(&key) {
                    continue;
                }
                self.definitions.contents(pointee).try_for_each(|part| defaults.require(part))?;
                let sized = defaults.substitute(pointee);
                let mut buffer =
                    Buffer::behind_pointer(&sized, class, self.choice, &defaults.definitions)
                        .map_err(|error| defaults.explain(error, closed))?;
                restore_placeholders(&mut buffer.layout, pointee, &self.definitions);
                if pointee.is_aggregate() {
                    let invented = || format!("{owner}_pointee{}", self.pointees.len());
                    let name = pointee.name().map_or_else(invented, |name| name.to_string());
                    self.pointees.insert(key, self.blocks.len());
                    self.blocks.push(Block {
                        name,
                        class,
                        set: None,
                        binding: None,
                        buffer,
                        has_specialized_descriptors: false,
                        scope,
                    });
                }
                pending.push_back(Type::clone(pointee));
            }
        }
        Ok(())
    }
}

/// Gives each array and address in `layout` the type that it has in `written`, from which the
/// layout was made. That tells a specialized array from a fixed one of the same length.
fn restore_placeholders(layout: &mut Layout, written: &Type, definitions: &Definitions) {
    match (&mut layout.parts, definitions.resolve(written)) {
        (Parts::Members(members), Type::Struct(body)) => {
            for ((_, layout), member) in members.iter_mut().zip(&body.members) {
                restore_placeholders(layout, &member.ty, definitions);
            }
        }
        (Parts::Repeated { element, .. }, Type::Array { element: written_element, .. }) => {
            restore_placeholders(element, written_element, definitions);
            layout.ty = written.clone();
        }
        (_, Type::Pointer(..)) => layout.ty = written.clone(),
        _ => {}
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

/// Returns the members of a struct of `size` bytes, in the order of their offsets. `size` is `None`
/// if the struct ends in a runtime array.
pub fn by_offset(layout: &Layout, size: Option<u64>) -> Vec<PlacedMember<'_>> {
    let Parts::Members(members) = &layout.parts else {
        return Vec::new();
    };
    let mut placed = Vec::from_iter(members.iter().enumerate().map(|(index, (offset, layout))| {
        PlacedMember { index, offset: (*offset).into(), room: 0, layout }
    }));
    // An empty member goes before any other at its offset, so that the other gets the room.
    placed.sort_by_key(|member| (member.offset, member.layout.size != Some(0)));
    let mut end = size.unwrap_or(u64::MAX);
    for member in placed.iter_mut().rev() {
        member.room = end.saturating_sub(member.offset);
        end = member.offset;
    }
    placed
}
