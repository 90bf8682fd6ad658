//! The variables that an entry point must list: those that it uses, through any calls.

use khronos::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Instruction;
use crate::spirv::Version;
use crate::spirv::words::{Id, Opcode};

/// A graph of *symbols*: functions, the module's variables, and constants made from those.
pub struct Interfaces {
    references: FxHashMap<Id, Vec<Id>>,
    /// The storage class of each of the module's variables.
    classes: FxHashMap<Id, u32>,
    /// By id. For a symbol, the last one that referred to it, or else itself; 0 for any other id.
    last_users: Vec<Id>,
    /// The symbol whose instructions are being read.
    owner: Id,
    is_past_globals: bool,
}

impl Interfaces {
    pub(super) fn new(bound: usize) -> Self {
        Self {
            references: FxHashMap::default(),
            classes: FxHashMap::default(),
            last_users: vec![0; bound],
            owner: 0,
            is_past_globals: false,
        }
    }

    fn make_symbol(&mut self, id: Id) {
        if let Some(user @ 0) = self.last_users.get_mut(id as usize) {
            *user = id;
        }
    }

    /// The uses that follow are this instruction's.
    pub(super) fn enter(&mut self, instruction: Instruction) {
        self.is_past_globals |= instruction.opcode == Opcode::Function;
        match instruction.opcode {
            Opcode::Function => self.owner = instruction.result,
            Opcode::FunctionCall => self.make_symbol(instruction.operand(0)),
            _ if self.is_past_globals => {}
            Opcode::Variable | Opcode::UntypedVariableKHR => {
                self.owner = instruction.result;
                self.classes.insert(self.owner, instruction.operand(0));
                self.make_symbol(self.owner);
            }
            _ => self.owner = instruction.result,
        }
    }

    pub(super) fn note_use(&mut self, id: Id) {
        if let Some(user) = self.last_users.get_mut(id as usize)
            && *user != 0
            && *user != self.owner
        {
            *user = self.owner;
            self.references.entry(self.owner).or_default().push(id);
            self.make_symbol(self.owner);
        }
    }

    /// In the order of their ids. Before SPIR-V 1.4 only inputs and outputs are listed, and from then on every variable is.
    pub fn of(&self, function: Id, version: Version) -> Vec<Id> {
        let (mut reached, mut pending) = (FxHashSet::default(), vec![function]);
        while let Some(symbol) = pending.pop() {
            let references = self.references.get(&symbol).into_iter().flatten();
            pending.extend(references.filter(|&&other| reached.insert(other)));
        }
        let is_listed = |&class: &u32| {
            version >= Version(4)
                || class == StorageClass::Input as u32
                || class == StorageClass::Output as u32
        };
        let listed = reached.into_iter().filter(|id| self.classes.get(id).is_some_and(is_listed));
        let mut listed = Vec::from_iter(listed);
        listed.sort_unstable();
        listed
    }
}
