//! Finds the global variables that each `OpEntryPoint` must list.
//!
//! Those are the ones that its static call tree uses (SPIR-V specification, `OpEntryPoint`). While
//! the survey reads the module, this builds a graph of what refers to what. An entry point's
//! interface is then the variables that are reachable from its function:
//!
//! ```text
//! %main loads %input and calls %f      before SPIR-V 1.4, %main lists %input
//! %f stores to %buffer                 from 1.4, it lists %input and %buffer
//! ```

use khronos::StorageClass;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Instruction;
use crate::spirv::Version;
use crate::spirv::words::{Id, Opcode};

/// A graph of *symbols*: functions, the module's variables, and constants made from those.
pub struct Interfaces {
    /// The symbols that each symbol refers to.
    references: FxHashMap<Id, Vec<Id>>,
    /// The storage class of each of the module's variables.
    classes: FxHashMap<Id, u32>,
    /// For each symbol's id, the last symbol that referred to it, or else itself. Other ids have 0.
    /// This filters out both ordinary values and repeated uses with one array lookup.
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

    /// Starts an instruction, so that the uses that follow are charged to the symbol that it
    /// belongs to.
    pub(super) fn enter(&mut self, instruction: Instruction) {
        self.is_past_globals |= instruction.opcode == Opcode::Function;
        match instruction.opcode {
            Opcode::Function => self.owner = instruction.result,
            // A function becomes a symbol at its first call, since it may be defined later.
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

    /// Records that the current instruction has `id` as an operand.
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

    /// Returns the variables that the entry point `function` must list, sorted by id. Before SPIR-V
    /// 1.4 those are only its inputs and outputs.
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
