//! Functions, their blocks, and the names of their values.

use std::fmt::{Display, Write};
use std::ops::Range;
use std::rc::Rc;

use khronos::{Decoration, FunctionControl, FunctionParameterAttribute as Parameter, LoopControl};
use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::signed;
use super::types::{Type, list};
use super::{Environment, Names, Read, Translator, Value};
use crate::llvm::BYTE_SWAP;
use crate::spirv::words::{Binary, Id, Instruction, Opcode};

/// Any function may reach a barrier.
pub const ATTRIBUTES: &str = "convergent nounwind";

/// LLVM wants unnamed values numbered in order, but allows gaps. A block is numbered before it is
/// reached, so each word of the binary gets this many numbers.
const NUMBERS_FOR_A_WORD: usize = 16;

pub struct Signature {
    pub symbol: String,
    pub convention: &'static str,
    /// The result's type, after its attributes.
    pub result: String,
    /// Each one's id, type and attributes.
    pub parameters: Vec<(Id, Type, String)>,
}

#[derive(Default)]
pub struct Body<'w> {
    pub code: String,
    /// They go at the start of the first block.
    pub variables: String,
    pub names: Names,
    next_number: usize,
    last_temporary: usize,
    /// The instruction after the one that is being translated.
    pub next: Option<Instruction<'w>>,
    /// The pairs from `OpIAddCarry` and the like that are only stored or taken apart.
    pub loose_pairs: FxHashSet<Id>,
    /// Those that `OpVariable` has made.
    pub allocated: FxHashSet<Id>,
    labels: FxHashMap<Id, String>,
    block: Id,
    /// How many edges lead from one block to another.
    edges: FxHashMap<[Id; 2], usize>,
    /// Each phi, its block, and where in the code its operands go once they are known.
    phis: Vec<(Instruction<'w>, Id, usize)>,
    /// The metadata of each loop, by its header.
    loops: FxHashMap<Id, String>,
    /// The name that the next value is to have.
    pub wanted_name: Option<String>,
}

fn loose_pairs(binary: &Binary, extent: &Range<usize>) -> FxHashSet<Id> {
    use Opcode::*;
    let mut pairs = FxHashSet::default();
    let all = || binary.instructions(extent.clone());
    for maker in all().filter(|it| matches!(it.opcode(), IAddCarry | ISubBorrow)) {
        pairs.extend(maker.words.get(1));
    }
    let users = all()
        .filter(|it| !matches!(it.opcode(), IAddCarry | ISubBorrow | Store | CompositeExtract));
    if !pairs.is_empty() {
        users.flat_map(|it| it.words).for_each(|id| _ = pairs.remove(id));
    }
    pairs
}

impl<'w> Translator<'w> {
    pub(super) fn functions(&mut self, binary: &'w Binary, extent: Range<usize>) -> Read {
        let (mut all, mut open) = (Vec::new(), None);
        for instruction in binary.instructions(extent) {
            match (instruction.opcode(), open) {
                (Opcode::Function, None) => open = Some(instruction.offset),
                (Opcode::FunctionEnd, Some(start)) => {
                    all.push(start..instruction.offset);
                    open = None;
                }
                (_, Some(_)) | (Opcode::Line | Opcode::NoLine | Opcode::ExtInst, _) => {}
                _ => return Err(instruction.fail("it must be in a function")),
            }
        }
        if let Some(start) = open {
            return Err(binary.at(start).fail("the module ends inside it"));
        }
        all.iter().try_for_each(|extent| self.declare(binary.instructions(extent.clone())))?;
        all.into_iter().try_for_each(|extent| self.define(binary, extent))
    }

    fn declare(&mut self, instructions: impl Iterator<Item = Instruction<'w>>) -> Read {
        let mut instructions = instructions.take_while(|it| it.opcode() != Opcode::Label);
        self.source = instructions.next().expect("a function starts with its instruction");
        let [result, id, _, _] = self.source.exactly()?;
        let mut parameters = Vec::new();
        for parameter in instructions.filter(|it| it.opcode() == Opcode::FunctionParameter) {
            let [ty, id] = parameter.exactly()?;
            let ty = self.ty(ty)?;
            parameters.push((id, ty.clone(), self.attributes(id, &ty)));
        }
        let kernel = self.kernels.get(&id).map(|(name, _)| name.clone());
        let convention = if kernel.is_some() { "spir_kernel" } else { "spir_func" };
        let symbol = self.symbol(id, kernel.or(self.linkage(id)?.map(|(name, _)| name)).as_deref());
        let result = self.ty(result)?;
        let result = format!("{} {result}", self.attributes(id, &result));
        self.functions.insert(id, Rc::new(Signature { symbol, convention, result, parameters }));
        Ok(())
    }

    /// Of a parameter or a result.
    fn attributes(&self, id: Id, ty: &Type) -> String {
        let attribute = |number| {
            Some(match (Parameter::from_u32(number)?, ty.pointee()) {
                (Parameter::Zext, None) => "zeroext".into(),
                (Parameter::Sext, None) => "signext".into(),
                (Parameter::ByVal, Some(pointee)) => format!("byval({pointee})"),
                (Parameter::Sret, Some(pointee)) => format!("sret({pointee})"),
                (Parameter::NoAlias, Some(_)) => "noalias".into(),
                (Parameter::NoCapture, Some(_)) => "captures(none)".into(),
                (Parameter::NoWrite, Some(_)) => "readonly".into(),
                (Parameter::NoReadWrite, Some(_)) => "readnone".into(),
                _ => return None,
            })
        };
        let given = self
            .decorations(id, Decoration::FuncParamAttr)
            .filter_map(|mut it| attribute(it.optional()?));
        let alignment =
            self.decoration(id, Decoration::Alignment).filter(|_| ty.pointee().is_some());
        let extent = self
            .decoration(id, Decoration::MaxByteOffset)
            .filter(|&it| it > 0 && ty.pointee().is_some());
        let numbered = [
            alignment.map(|it| format!("align {it}")),
            extent.map(|it| format!("dereferenceable({it})")),
        ];
        Vec::from_iter(given.chain(numbered.into_iter().flatten())).join(" ")
    }

    fn define(&mut self, binary: &'w Binary, extent: Range<usize>) -> Read {
        self.source = binary.at(extent.start);
        let [_, id, control, _] = self.source.exactly()?;
        let (signature, start) = (self.functions[&id].clone(), extent.start);
        if self.is_byte_swap(id) {
            return Ok(());
        }
        self.body = Body::default();
        let mut parameters = Vec::new();
        for (id, ty, attributes) in &signature.parameters {
            let name = self.local_name(*id, self.body.next_number);
            self.body.next_number += 1;
            parameters.push(format!("{ty} {attributes} {name}"));
            self.values.insert(*id, Value::new(ty.clone(), name));
        }
        let control = FunctionControl::from_bits_truncate(control);
        let inlining =
            [(FunctionControl::DONT_INLINE, "noinline"), (FunctionControl::INLINE, "alwaysinline")];
        let effects =
            [(FunctionControl::CONST, "memory(none)"), (FunctionControl::PURE, "memory(read)")];
        let [inlining, effects] = [inlining, effects]
            .map(|all| all.into_iter().find(|it| control.contains(it.0)).map_or("", |it| it.1));
        let Signature { symbol, convention, result, .. } = &*signature;
        let attributes = self
            .kept_attributes(id)
            .unwrap_or_else(|| format!("{ATTRIBUTES} {inlining} {effects}"));
        let head = format!("{convention} {result} {symbol}({}) {attributes}", list(parameters));

        // The numbers of our own variables lie between the first label's and all the rest.
        self.body.last_temporary = self.body.next_number;
        let room = extent.len();
        let number_at =
            |instruction: Instruction| (room + instruction.offset - start) * NUMBERS_FOR_A_WORD;
        for label in binary.instructions(extent.clone()).filter(|it| it.opcode() == Opcode::Label) {
            let [id] = label.exactly()?;
            let name = self.local_name(
                id,
                if self.body.labels.is_empty() { self.body.next_number } else { number_at(label) },
            );
            self.body.labels.insert(id, name);
        }
        self.annotate_symbol(id, &Value::new(Type::Pointer(0, Type::Void.into()), symbol));
        if self.body.labels.is_empty() {
            let metadata = self.kept_metadata(id, "").join(" ");
            _ = writeln!(self.out.functions, "declare {metadata} {head}");
            return Ok(());
        }
        let metadata = self.kernel_metadata(id, &signature)?;
        let metadata = format!("{metadata} {}", self.kept_metadata(id, &metadata).join(" "));
        let linkage = if self.kernels.contains_key(&id) { "" } else { self.linkage_keyword(id)? };
        self.body.loose_pairs = loose_pairs(binary, &extent);
        let mut rest =
            binary.instructions(extent).skip_while(|it| it.opcode() != Opcode::Label).peekable();
        while let Some(instruction) = rest.next() {
            self.body.next = rest.peek().copied();
            (self.source, self.body.next_number) = (instruction, number_at(instruction));
            self.control().and_then(|is_done| if is_done { Ok(()) } else { self.instruction() })?;
        }
        let code = self.finish_phis()?;
        let (label, rest) = code.split_once('\n').unwrap_or_default();
        _ = write!(
            self.out.functions,
            "define {linkage} {head}{metadata} {{\n{label}\n{}{rest}}}\n",
            self.body.variables
        );
        // Upstream's tests pin that these follow their first caller.
        if self.options.environment == Environment::SpirvIr {
            self.out.functions += &std::mem::take(&mut self.out.declarations);
        }
        Ok(())
    }

    /// Whether a translator has made the function to stand for `llvm.bswap`.
    pub(super) fn is_byte_swap(&self, function: Id) -> bool {
        let is_named = self.names.get(&function).is_some_and(|name| name.starts_with(BYTE_SWAP));
        is_named && !self.kernels.contains_key(&function)
    }

    fn local_name(&mut self, id: Id, number: usize) -> String {
        match self.names.get(&id).filter(|name| !name.is_empty()) {
            Some(name) => format!("%{}", self.body.names.fresh(name)),
            None => format!("%{number}"),
        }
    }

    pub(super) fn value(&mut self, id: Id) -> Read<Value> {
        match self.values.get(&id).cloned() {
            // LLVM has no constant cooperative matrices but that of zeros.
            Some(Value { ty, parts: Some(parts), .. })
                if ty.is_cooperative() && !self.body.labels.is_empty() =>
            {
                let arguments = self.arguments(&parts, &[]);
                return Ok(self.call_with("__spirv_CompositeConstruct", ty, arguments, ATTRIBUTES));
            }
            Some(known) => return Ok(known),
            None => {}
        }
        match self.samplers.get(&id).cloned().filter(|_| !self.body.labels.is_empty()) {
            Some((ty, bits)) => {
                Ok(self.intrinsic("__translate_sampler_initializer", ty, &[Value::word(bits)]))
            }
            None => Err(self.fail(format_args!("%{id} has no value where it is used"))),
        }
    }

    /// Adds an instruction with no result.
    pub(super) fn statement(&mut self, text: impl Display) {
        _ = writeln!(self.body.code, "{text}");
    }

    pub(super) fn emit(&mut self, ty: Type, text: impl Display) -> Value {
        let name = match self.body.wanted_name.take().filter(|name| !name.is_empty()) {
            Some(name) => format!("%{}", self.body.names.fresh(&name)),
            None => format!("%{}", self.body.next_number),
        };
        self.body.next_number += 1;
        self.statement(format_args!("{name} = {text}"));
        Value::new(ty, name)
    }

    /// Makes the next value have this name.
    pub(super) fn named(&mut self, name: &str) -> &mut Self {
        self.body.wanted_name = Some(name.into());
        self
    }

    /// Makes the next value have the name of the result of the instruction that is being translated.
    pub(super) fn result(&mut self) -> &mut Self {
        self.body.wanted_name = self.source.words.get(1).and_then(|id| self.names.get(id)).cloned();
        self
    }

    /// A variable of our own.
    pub(super) fn temporary(&mut self, ty: &Type) -> Value {
        self.body.last_temporary += 1;
        let name = match self.body.wanted_name.take() {
            Some(name) => format!("%{}", self.body.names.fresh(&name)),
            None => format!("%{}", self.body.last_temporary),
        };
        _ = writeln!(self.body.variables, "{name} = alloca {ty}");
        Value::new(Type::Pointer(0, ty.clone().into()), name)
    }

    fn edge(&mut self, target: Id) -> Read<String> {
        *self.body.edges.entry([self.body.block, target]).or_default() += 1;
        self.label(target).map(|name| format!("label {name}"))
    }

    fn label(&self, id: Id) -> Read<&String> {
        self.body
            .labels
            .get(&id)
            .ok_or_else(|| self.fail(format_args!("%{id} is no block of its function")))
    }

    /// False unless the instruction is one of control flow.
    fn control(&mut self) -> Read<bool> {
        use Opcode::*;
        let hints = |this: &Self, targets: &[Id]| {
            targets.iter().find_map(|it| this.body.loops.get(it)).cloned().unwrap_or_default()
        };
        let text = match (self.source.opcode(), self.source.words) {
            (Label, &[id]) => {
                self.body.block = id;
                format!("{}:", &self.label(id)?[1..])
            }
            (Return, []) => "ret void".into(),
            (Unreachable, []) => "unreachable".into(),
            (ReturnValue, &[value]) => format!("ret {}", self.value(value)?),
            (Branch, &[target]) => format!("br {}{}", self.edge(target)?, hints(self, &[target])),
            (BranchConditional, &[condition, then, otherwise, ..]) => {
                format!(
                    "br {}, {}, {}{}",
                    self.value(condition)?,
                    self.edge(then)?,
                    self.edge(otherwise)?,
                    hints(self, &[then, otherwise])
                )
            }
            (Switch, _) => self.switch()?,
            (LoopMerge, &[_, _, control, ref numbers @ ..]) => {
                self.note_loop(control, numbers);
                return Ok(true);
            }
            (Phi, &[ty, id, ..]) => {
                let ty = self.ty(ty)?;
                let made = self.result().emit(ty.clone(), format_args!("phi {ty} "));
                self.body.phis.push((self.source, self.body.block, self.body.code.len() - 1));
                self.values.insert(id, made);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.statement(text);
        Ok(true)
    }

    fn switch(&mut self) -> Read<String> {
        let ([selector, default], mut cases) = self.source.leading()?;
        let selector = self.value(selector)?;
        let mut text = format!("switch {selector}, {} [", self.edge(default)?);
        while !cases.rest.is_empty() {
            let number = signed(cases.literal(selector.ty.bits().max(32))?, selector.ty.bits());
            _ = write!(text, " {} {number}, {}", selector.ty, self.edge(cases.word()?)?);
        }
        Ok(text + " ]")
    }

    fn note_loop(&mut self, control: u32, numbers: &[u32]) {
        let control = LoopControl::from_bits_truncate(control);
        let hint = match numbers.last().filter(|_| control.contains(LoopControl::PARTIAL_COUNT)) {
            _ if control.contains(LoopControl::DONT_UNROLL) => {
                Some("!\"llvm.loop.unroll.disable\"".into())
            }
            Some(1) if control.contains(LoopControl::UNROLL) => {
                Some("!\"llvm.loop.unroll.full\"".into())
            }
            Some(count) => Some(format!("!\"llvm.loop.unroll.count\", i32 {count}")),
            None => {
                control.contains(LoopControl::UNROLL).then(|| "!\"llvm.loop.unroll.enable\"".into())
            }
        };
        let hint = hint.map(|hint| format!(", {}", self.out.node(&hint))).unwrap_or_default();
        self.out.nodes += 1;
        _ = writeln!(self.out.metadata, "!{0} = distinct !{{!{0}{hint}}}", self.out.nodes);
        self.body.loops.insert(self.body.block, format!(", !llvm.loop !{}", self.out.nodes));
    }

    /// Gives the code. In LLVM a phi has a value for each edge, even if several are from one block.
    fn finish_phis(&mut self) -> Read<String> {
        let (code, mut finished, mut copied) =
            (std::mem::take(&mut self.body.code), String::new(), 0);
        for (phi, block, place) in std::mem::take(&mut self.body.phis) {
            self.source = phi;
            let (mut incoming, mut parents) = (Vec::new(), FxHashSet::default());
            for &[value, parent] in
                phi.words[2..].as_chunks().0.iter().filter(|pair| parents.insert(pair[1]))
            {
                let value = self
                    .values
                    .get(&value)
                    .filter(|it| !(it.ty.is_cooperative() && it.parts.is_some()))
                    .ok_or_else(|| self.fail(format_args!("%{value} has no value")))?;
                let count = self.body.edges.get(&[parent, block]).copied().unwrap_or(0);
                incoming
                    .extend(vec![format!("[ {}, {} ]", value.text, self.label(parent)?); count]);
            }
            finished += &code[copied..place];
            finished += &list(incoming);
            copied = place;
        }
        Ok(finished + &code[copied..])
    }
}
