//! The blocks of one function: labels, branches, phis and loop hints.
//!
//! Blocks map one to one, but phis do not. A phi may use a value that is defined later, and in
//! LLVM it needs an entry for each edge, where SPIR-V has one for each predecessor. So a phi is
//! emitted with no operands, edges are counted as the branches go by, and [`ControlFlow::finish`]
//! fills the operands in:
//!
//! ```text
//! %a = OpLabel                           a:
//!      OpSwitch %n %b 1 %b                 switch i32 %n, label %b [ i32 1, label %b ]
//! %b = OpLabel                           b:
//! %x = OpPhi %int %n %a                    %x = phi i32 [ %n, %a ], [ %n, %a ]
//! ```

use std::fmt::Write;

use khronos::LoopControl;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Body;
use super::definitions::Definitions;
use super::fault::{Result, invalid};
use super::output::Output;
use super::text::{list, signed};
use super::types::Type;
use super::value::Value;
use crate::Error;
use crate::spirv::words::{Id, Instruction, Operands};

/// What is known of a function's control-flow graph so far.
#[derive(Default)]
pub struct ControlFlow<'w> {
    /// The `%name` of every block, including those that have not been reached.
    labels: FxHashMap<Id, String>,
    current_block: Id,
    /// How many edges lead from one block to another.
    edges: FxHashMap<[Id; 2], usize>,
    phis: Vec<PendingPhi<'w>>,
    /// The `!llvm.loop` attachment of each loop that has been entered, by its header.
    loops: FxHashMap<Id, String>,
}

/// A phi that has been emitted without its operands.
struct PendingPhi<'w> {
    source: Instruction<'w>,
    block: Id,
    /// Where its operands belong in the body's code, in bytes.
    position: usize,
}

impl<'w> ControlFlow<'w> {
    pub fn new(labels: FxHashMap<Id, String>) -> Self {
        Self { labels, ..Self::default() }
    }

    /// Starts a block, and returns the line that labels it.
    pub fn enter(&mut self, block: Id) -> Result<String> {
        self.current_block = block;
        Ok(format!("{}:", &self.label(block)?[1..]))
    }

    /// Returns the text of a branch to one target, or of one to two targets on a condition.
    pub fn branch(&mut self, condition: Option<Value>, targets: &[Id]) -> Result<String> {
        let mut operands = Vec::from_iter(condition.as_ref().map(Value::to_string));
        for &target in targets {
            operands.push(self.edge(target)?);
        }
        // A branch to a header that has been passed is a back edge, which carries the hints.
        let hints = targets.iter().find_map(|it| self.loops.get(it)).map_or("", String::as_str);
        Ok(format!("br {}{hints}", operands.join(", ")))
    }

    /// Returns the text of a `switch`. Each of the `cases` is a literal and a label.
    pub fn switch(&mut self, selector: Value, default: Id, mut cases: Operands) -> Result<String> {
        let mut text = format!("switch {selector}, {} [", self.edge(default)?);
        while !cases.rest.is_empty() {
            let number = signed(cases.literal(selector.ty.bits().max(32))?, selector.ty.bits());
            _ = write!(text, " {} {number}, {}", selector.ty, self.edge(cases.word()?)?);
        }
        Ok(text + " ]")
    }

    /// Makes the current block a loop's header, given the control mask of its `OpLoopMerge` and
    /// the literals that follow that.
    pub fn start_loop(&mut self, output: &mut Output, control: u32, literals: &[u32]) {
        let control = LoopControl::from_bits_truncate(control);
        let unrolls = control.contains(LoopControl::UNROLL);
        // The literals are in the order of the mask's bits, and PartialCount is the last core one.
        let hint = match literals.last().filter(|_| control.contains(LoopControl::PARTIAL_COUNT)) {
            _ if control.contains(LoopControl::DONT_UNROLL) => {
                Some("!\"llvm.loop.unroll.disable\"".into())
            }
            Some(1) if unrolls => Some("!\"llvm.loop.unroll.full\"".into()),
            Some(count) => Some(format!("!\"llvm.loop.unroll.count\", i32 {count}")),
            None => unrolls.then(|| "!\"llvm.loop.unroll.enable\"".into()),
        };
        let node = output.loop_node(hint.as_deref());
        self.loops.insert(self.current_block, format!(", !llvm.loop {node}"));
    }

    /// Emits a phi with no operands yet.
    pub fn phi(&mut self, body: &mut Body, source: Instruction<'w>, ty: Type) -> Value {
        let phi = body.result().emit(ty.clone(), format_args!("phi {ty} "));
        let position = body.code.len() - "\n".len();
        self.phis.push(PendingPhi { source, block: self.current_block, position });
        phi
    }

    /// Returns the function's `code` with the operands of every phi.
    pub fn finish(
        self,
        code: &str,
        definitions: &Definitions,
    ) -> std::result::Result<String, Error> {
        let (mut finished, mut copied) = (String::new(), 0);
        for phi in &self.phis {
            finished += &code[copied..phi.position];
            finished += &self.incoming(phi, definitions).map_err(|fault| fault.at(phi.source))?;
            copied = phi.position;
        }
        Ok(finished + &code[copied..])
    }

    /// Returns the operands of a phi, with one entry for each edge into its block.
    fn incoming(&self, phi: &PendingPhi, definitions: &Definitions) -> Result<String> {
        let (mut incoming, mut parents) = (Vec::new(), FxHashSet::default());
        let pairs = phi.source.words[2..].as_chunks().0;
        for &[id, parent] in pairs.iter().filter(|pair| parents.insert(pair[1])) {
            let value = definitions.values.get(&id).filter(|it| !it.is_matrix_constant());
            let value = value.ok_or_else(|| invalid(format_args!("%{id} has no value")))?;
            let count = self.edges.get(&[parent, phi.block]).copied().unwrap_or(0);
            incoming.extend(vec![format!("[ {}, {} ]", value.text, self.label(parent)?); count]);
        }
        Ok(list(incoming))
    }

    /// Counts an edge from the current block, and returns its target as an operand.
    fn edge(&mut self, target: Id) -> Result<String> {
        *self.edges.entry([self.current_block, target]).or_default() += 1;
        self.label(target).map(|name| format!("label {name}"))
    }

    fn label(&self, id: Id) -> Result<&String> {
        self.labels
            .get(&id)
            .ok_or_else(|| invalid(format_args!("%{id} is no block of its function")))
    }
}
