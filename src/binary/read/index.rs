//! The first pass over a binary, which builds an index of it.
//!
//! An instruction may refer to an id that is defined later, and an id's name and decorations are in
//! other sections altogether. So one scan records where each id is defined, what is said about it,
//! and where each function starts and ends. The second pass can then look anything up, in any
//! order. With each instruction's offset in words on the left:
//!
//! ```text
//! 10       OpName %2 "n"              the name of %2 is "n"
//! 13       OpDecorate %2 SpecId 0     the decorations of %2 are [SpecId 0]
//! 17  %1 = OpTypeInt 32 0             %1 is defined at 17
//! 21  %2 = OpSpecConstant %1 4        %2 is defined at 21, and is the first of the globals
//! ```
//!
//! The scan also refuses any instruction that the dialect has no op or type for, before any IR is
//! built.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{ReadResult, not_in_dialect};
use crate::binary::notation::{GLSL, instruction_name, operand_layout};
use crate::spirv::grammar::{self, Code, OpInfo};
use crate::spirv::words::{
    Binary, Decorations, Id, IdMap, Instruction, Opcode, Operands, ReadError,
};

/// Who made a binary, which decides how it is checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// Any producer. Nothing is taken on trust.
    Anywhere,
    /// Our kernel compiler. Its symbols need no checking against each other, so the module is
    /// verified in linear time. The IR may go to a serializer that does not know our notation, so
    /// an instruction that the dialect lacks is an error and not a call.
    Compiler,
}

/// Where everything in a binary is. Positions are offsets in words.
pub struct Index<'w> {
    pub binary: &'w Binary,
    origin: Origin,
    /// The offset of the instruction that defines each id.
    definitions: IdMap<u32>,
    pub capabilities: Vec<&'static str>,
    pub extensions: Vec<&'static str>,
    pub memory_model: Instruction<'w>,
    /// The name of each extended instruction set.
    pub imports: FxHashMap<Id, String>,
    /// The first `OpName` of each id.
    pub names: FxHashMap<Id, String>,
    /// The decorations of each id, whose operands start at the decoration's number.
    decorations: Decorations<'w>,
    /// The member decorations of each struct, whose operands start at the member's number.
    member_decorations: FxHashMap<Id, Vec<Operands<'w>>>,
    /// The types that a forward pointer points at.
    pub forward_pointees: FxHashSet<Id>,
    /// The variables and specialization constants, in order, with the `OpLine`s among them.
    pub globals: Vec<Instruction<'w>>,
    pub entry_points: Vec<Instruction<'w>>,
    pub execution_modes: Vec<Instruction<'w>>,
    /// The constant whose value overrides every entry point's workgroup size.
    pub workgroup_size: Option<Id>,
    /// The words of each function, without its `OpFunctionEnd`.
    pub functions: Vec<Range<usize>>,
    /// The words of each graph of `SPV_ARM_graph`, without its `OpGraphEndARM`.
    pub graphs: Vec<Range<usize>>,
}

/// Where an instruction may appear, and what it defines.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It may be anywhere, and becomes no op.
    Ignored,
    /// It is outside the functions, and has no result.
    Header,
    /// It is outside the functions, and has a result but no result type.
    Declaration,
    Constant,
    SpecConstant,
    /// It has a result type and a result. Outside the functions, only an `OpVariable` or an
    /// `OpUndef` can have this role, or the instruction that starts a function or a graph.
    Value,
    Label,
    /// It is in a function, and has no result.
    Statement,
}

impl<'w> Index<'w> {
    /// Scans `binary`. It fails if the binary's outline is malformed, or the dialect lacks
    /// something in it.
    pub fn of(binary: &'w Binary, origin: Origin) -> ReadResult<Self> {
        let all = || binary.instructions(binary.extent());
        let end = binary.extent().end;
        let memory_model = all().find(|it| it.opcode() == Opcode::MemoryModel);
        let mut index = Self {
            binary,
            origin,
            definitions: IdMap::new(Self::dense_ids(binary)),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            memory_model: memory_model
                .ok_or_else(|| ReadError::at(end, "the module ends with no OpMemoryModel"))?,
            imports: FxHashMap::default(),
            names: FxHashMap::default(),
            decorations: Decorations::default(),
            member_decorations: FxHashMap::default(),
            forward_pointees: FxHashSet::default(),
            globals: Vec::new(),
            entry_points: Vec::new(),
            execution_modes: Vec::new(),
            workgroup_size: None,
            functions: Vec::new(),
            graphs: Vec::new(),
        };
        let mut open: Option<Instruction> = None;
        let mut forward = Vec::new();
        for instruction in all() {
            let role = index.role(instruction)?;
            index.define(instruction, role)?;
            match (open.map(Instruction::opcode), instruction.opcode()) {
                (None, Opcode::Function | Opcode::GraphARM) => open = Some(instruction),
                (Some(Opcode::Function), Opcode::FunctionEnd) => {
                    index.functions.extend(open.take().map(|it| it.offset..instruction.offset))
                }
                (Some(Opcode::GraphARM), Opcode::GraphEndARM) => {
                    index.graphs.extend(open.take().map(|it| it.offset..instruction.offset))
                }
                (Some(_), _)
                    if matches!(
                        role,
                        Role::Ignored | Role::Value | Role::Label | Role::Statement
                    ) => {}
                (Some(_), _) => return Err(instruction.fail("it cannot be in a function")),
                (None, Opcode::TypeForwardPointer) => forward.push(instruction),
                (None, _) => index.record_global(instruction, role)?,
            }
        }
        if let Some(unfinished) = open {
            return Err(unfinished.fail(format_args!("the module ends inside it, at word {end}")));
        }
        for instruction in forward {
            let ([_, _, pointee], _) =
                index.definition(instruction.leading::<1>()?.0[0], instruction)?.leading()?;
            index.forward_pointees.insert(pointee);
        }
        Ok(index)
    }

    /// Returns how many ids to keep in an array. The header's bound may be huge, but a module
    /// cannot define more ids than it has words.
    pub fn dense_ids(binary: &Binary) -> usize {
        binary.extent().end.min(binary.bound as usize)
    }

    /// Returns the role of `instruction`, or an error if the dialect has no op or type for it.
    pub fn role(&self, instruction: Instruction) -> ReadResult<Role> {
        use Opcode::*;
        Ok(match instruction.opcode() {
            // `opcode` gives `Nop` for a number that it does not know.
            Nop if instruction.code != Nop as u16 => {
                return Err(instruction.fail("SPIR-V has no such instruction"));
            }
            Nop | Line | NoLine | Source | SourceContinued | SourceExtension | ModuleProcessed
            | MemberName | LifetimeStart | LifetimeStop => Role::Ignored,
            Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId
            | Name | Decorate | DecorateString | MemberDecorate | MemberDecorateString
            | GroupDecorate | TypeForwardPointer | GraphEntryPointARM => Role::Header,
            String
            | DecorationGroup
            | ExtInstImport
            | TypeVoid
            | TypeBool
            | TypeInt
            | TypeFloat
            | TypeVector
            | TypeMatrix
            | TypeImage
            | TypeSampledImage
            | TypeArray
            | TypeRuntimeArray
            | TypeStruct
            | TypePointer
            | TypeFunction
            | TypeCooperativeMatrixKHR
            | TypeTensorARM
            | TypeGraphARM => Role::Declaration,
            ConstantTrue
            | ConstantFalse
            | Constant
            | ConstantComposite
            | ConstantNull
            | ConstantCompositeReplicateEXT
            | GraphConstantARM
            | SpecConstantOp => Role::Constant,
            SpecConstantTrue
            | SpecConstantFalse
            | SpecConstant
            | SpecConstantComposite
            | SpecConstantCompositeReplicateEXT => Role::SpecConstant,
            Undef | Function | FunctionParameter | FunctionCall | Phi | CopyObject
            | CopyLogical | GraphARM | GraphInputARM => Role::Value,
            Label => Role::Label,
            FunctionEnd | SelectionMerge | LoopMerge | Branch | BranchConditional | Switch
            | GraphSetOutputARM | GraphEndARM => Role::Statement,
            ExtInst | ExtInstWithForwardRefsKHR if self.is_debug_info(instruction) => Role::Ignored,
            _ => match self.op_info(instruction) {
                Ok(info) if info.has_result => Role::Value,
                Ok(_) => Role::Statement,
                Err(error) => self.as_call(instruction).map(|_| Role::Value).ok_or(error)?,
            },
        })
    }

    /// Whether an `OpExtInst` is of a set that has no effect, and so can be dropped.
    fn is_debug_info(&self, instruction: Instruction) -> bool {
        let set = instruction.words.get(2).and_then(|set| self.imports.get(set));
        // A printf may be dropped too, but a user would not expect that.
        set.is_some_and(|set| {
            set.contains("DebugInfo") || set.starts_with("NonSemantic.") && !set.ends_with("Printf")
        })
    }

    /// Returns the table entry of the regular op that stands for `instruction`.
    #[inline]
    pub fn op_info(&self, instruction: Instruction) -> ReadResult<&'static OpInfo> {
        let code = self.code(instruction)?;
        OpInfo::coded(code).ok_or_else(|| no_op_for(code, instruction))
    }

    /// Returns the code and the operands of `instruction`, if a call can stand for it.
    pub fn as_call<'i>(&self, instruction: Instruction<'i>) -> Option<(Code<'_>, &'i [u32])> {
        let code = self.code(instruction).ok().filter(|_| self.origin == Origin::Anywhere)?;
        let first = first_operand(code, operand_layout(code).has_result);
        instruction_name(code).and(instruction.words.get(first..)).map(|words| (code, words))
    }

    /// Returns the code under which the table of ops would list `instruction`.
    #[inline]
    fn code(&self, instruction: Instruction) -> ReadResult<Code<'_>> {
        Ok(match instruction.opcode() {
            Opcode::ExtInst => {
                let ([_, _, set, number], _) = instruction.leading()?;
                let set = self.imports.get(&set).ok_or_else(|| {
                    instruction.fail(format_args!("%{set} is no instruction set"))
                })?;
                Code::Extended(set, number)
            }
            // Each of these two only adds a guarantee to another instruction, whose op stands for
            // it.
            Opcode::InBoundsAccessChain => Code::Core(Opcode::AccessChain as u16),
            Opcode::TerminateInvocation => Code::Core(Opcode::Kill as u16),
            _ => Code::Core(instruction.code),
        })
    }

    /// Records the result id of `instruction`, if it has one.
    fn define(&mut self, instruction: Instruction, role: Role) -> ReadResult {
        let id = match role {
            Role::Ignored | Role::Header | Role::Statement => return Ok(()),
            Role::Declaration | Role::Label => instruction.leading::<1>()?.0[0],
            Role::Constant | Role::SpecConstant | Role::Value => instruction.leading::<2>()?.0[1],
        };
        if !(1..self.binary.bound).contains(&id) {
            return Err(instruction.fail(format_args!(
                "its id, {id}, is not from 1 up to the bound of {}",
                self.binary.bound
            )));
        }
        match self.definitions.insert(id, instruction.offset as u32) {
            Some(other) => {
                Err(instruction.fail(format_args!("%{id} is already defined at word {other}")))
            }
            None => Ok(()),
        }
    }

    /// Records an instruction that is outside the functions.
    fn record_global(&mut self, instruction: Instruction<'w>, role: Role) -> ReadResult {
        let mut operands = instruction.operands();
        let lacks = |what: String| {
            not_in_dialect(instruction, format_args!("MLIR's spirv dialect has no {what}"))
        };
        match instruction.opcode() {
            Opcode::Capability => {
                let number = operands.word()?;
                let official = || {
                    khronos::Capability::from_u32(number)
                        .map_or(number.to_string(), |it| format!("{it:?}"))
                };
                let name = grammar::CAPABILITY
                    .case(number)
                    .ok_or_else(|| lacks(format!("capability {}", official())))?;
                add_new(&mut self.capabilities, name);
            }
            Opcode::Extension => {
                let name = operands.string()?;
                let known = grammar::EXTENSION.cases.iter().find(|case| case.0 == name);
                add_new(
                    &mut self.extensions,
                    known.ok_or_else(|| lacks(format!("extension {name:?}")))?.0,
                );
            }
            Opcode::MemoryModel if instruction.offset != self.memory_model.offset => {
                return Err(instruction.fail("a module has only one"));
            }
            Opcode::ExtInstImport => _ = self.imports.insert(operands.word()?, operands.string()?),
            Opcode::Name => _ = self.names.entry(operands.word()?).or_insert(operands.string()?),
            Opcode::Decorate | Opcode::DecorateString => {
                let ([id], Operands { rest, .. }) = instruction.leading()?;
                if rest
                    == [khronos::Decoration::BuiltIn as u32, khronos::BuiltIn::WorkgroupSize as u32]
                {
                    self.workgroup_size = Some(id);
                }
                self.decorations.add(instruction)?;
            }
            Opcode::GroupDecorate => self.decorations.add(instruction)?,
            Opcode::MemberDecorate | Opcode::MemberDecorateString => {
                self.member_decorations.entry(operands.word()?).or_default().push(operands);
            }
            Opcode::EntryPoint | Opcode::GraphEntryPointARM => self.entry_points.push(instruction),
            Opcode::ExecutionMode | Opcode::ExecutionModeId => {
                self.execution_modes.push(instruction)
            }
            Opcode::Variable | Opcode::Line | Opcode::NoLine => self.globals.push(instruction),
            Opcode::Undef => {}
            _ if role == Role::SpecConstant => self.globals.push(instruction),
            _ if matches!(role, Role::Value | Role::Label | Role::Statement) => {
                return Err(instruction.fail("it must be in a function"));
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns the position of the instruction that defines `id`.
    #[inline]
    pub fn offset(&self, id: Id) -> Option<usize> {
        self.definitions.get(id).map(|offset| offset as usize)
    }

    /// Returns the instruction that defines `id`.
    #[inline]
    pub fn find(&self, id: Id) -> Option<Instruction<'w>> {
        Some(self.binary.at(self.offset(id)?))
    }

    /// Returns the instruction that defines `id`, or an error at `user` if none does.
    #[inline]
    pub fn definition(&self, id: Id, user: Instruction) -> ReadResult<Instruction<'w>> {
        self.find(id).ok_or_else(|| user.fail(format_args!("%{id} is not defined")))
    }

    /// Returns the instruction that defines `id`, or an error at `user` unless it has `opcode`.
    pub fn expect(&self, id: Id, opcode: Opcode, user: Instruction) -> ReadResult<Instruction<'w>> {
        let found = self.definition(id, user)?;
        (found.opcode() == opcode)
            .then_some(found)
            .ok_or_else(|| user.fail(format_args!("%{id} is no Op{opcode:?}")))
    }

    #[inline]
    pub fn decorations(&self, id: Id) -> &[Operands<'w>] {
        self.decorations.of(id)
    }

    pub fn member_decorations(&self, id: Id) -> &[Operands<'w>] {
        self.member_decorations.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Returns the value of the integer constant `id`, where the dialect needs a plain number.
    pub fn number(&self, id: Id, user: Instruction) -> ReadResult<u32> {
        let constant = self.definition(id, user)?;
        let is_integer =
            || self.find(constant.words[0]).is_some_and(|ty| ty.opcode() == Opcode::TypeInt);
        match (constant.opcode(), constant.words) {
            (Opcode::Constant, &[_, _, number] | &[_, _, number, 0]) if is_integer() => Ok(number),
            (Opcode::ConstantNull, _) if is_integer() => Ok(0),
            _ => Err(not_in_dialect(
                user,
                format_args!(
                    "MLIR's spirv dialect has no place here for %{id}, which is no plain 32-bit integer constant; \
                 `spirv-opt --freeze-spec-const --fold-spec-const-op-composite` fixes specialization constants"
                ),
            )),
        }
    }
}

/// Returns how many of an instruction's words come before its operands: the result type and id, and
/// the set and number of an extended instruction.
#[inline]
pub fn first_operand(code: Code, has_result: bool) -> usize {
    2 * (usize::from(has_result) + usize::from(matches!(code, Code::Extended(..))))
}

/// Whether each use of what `source` defines gets an op of its own, in the function whose words
/// are `extent`. That is so for everything from outside the function, and for `OpUndef`.
#[inline]
pub fn is_rematerialized(extent: &Range<usize>, source: Instruction) -> bool {
    !extent.contains(&source.offset) || source.code == Opcode::Undef as u16
}

fn add_new(list: &mut Vec<&'static str>, name: &'static str) {
    if !list.contains(&name) {
        list.push(name);
    }
}

#[cold]
fn no_op_for(code: Code, instruction: Instruction) -> ReadError {
    let what = match code {
        Code::Extended(set, number) => {
            let name = match set {
                GLSL => khronos::GlslStd450Op::from_u32(number).map(|it| format!("{it:?}")),
                "OpenCL.std" => {
                    khronos::OpenclStd100Op::from_u32(number).map(|it| format!("{it:?}"))
                }
                _ => None,
            };
            format!(
                "op for {} of {}",
                name.unwrap_or_else(|| format!("instruction {number}")),
                set.escape_debug()
            )
        }
        _ if instruction.to_string().starts_with("OpType") => "type for it".into(),
        _ => "op for it".into(),
    };
    not_in_dialect(instruction, format_args!("MLIR's spirv dialect has no {what}"))
}
