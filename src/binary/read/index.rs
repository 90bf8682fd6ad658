//! The first pass: where each id is defined, what is said of it, and whether the dialect can hold it all.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Origin, Read};
use crate::binary::notation::{GLSL, form, instruction_name};
use crate::spirv::grammar::{self, Code, OpInfo};
use crate::spirv::words::{
    Binary, Decorations, Id, IdMap, Instruction, Opcode, Operands, ReadError,
};

pub struct Index<'w> {
    pub binary: &'w Binary,
    origin: Origin,
    /// The offset of the instruction that defines each id.
    definitions: IdMap<u32>,
    pub capabilities: Vec<&'static str>,
    pub extensions: Vec<&'static str>,
    pub memory_model: Instruction<'w>,
    pub imports: FxHashMap<Id, String>,
    pub names: FxHashMap<Id, String>,
    /// Each from the decoration's number on.
    decorations: Decorations<'w>,
    /// Each from the member's number on.
    member_decorations: FxHashMap<Id, Vec<Operands<'w>>>,
    /// The types that a forward pointer points at.
    pub forward_pointees: FxHashSet<Id>,
    /// Variables and specialization constants, with the lines among them.
    pub globals: Vec<Instruction<'w>>,
    pub entry_points: Vec<Instruction<'w>>,
    pub execution_modes: Vec<Instruction<'w>>,
    /// The constant whose value overrides every entry point's workgroup size.
    pub workgroup_size: Option<Id>,
    pub functions: Vec<Range<usize>>,
    pub graphs: Vec<Range<usize>>,
}

/// Where an instruction may be, and what it defines.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It means nothing to a device, or the dialect, and may be anywhere.
    Remark,
    /// Outside the functions, with no result.
    Header,
    /// Outside the functions, with a result but no result type.
    Declaration,
    Constant,
    SpecConstant,
    /// It has a type and a result, and may be anywhere.
    Value,
    Label,
    /// In a function, with no result.
    Statement,
}

impl<'w> Index<'w> {
    pub(super) fn of(binary: &'w Binary, origin: Origin) -> Read<Self> {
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
                        Role::Remark | Role::Value | Role::Label | Role::Statement
                    ) => {}
                (Some(_), _) => return Err(instruction.fail("it cannot be in a function")),
                (None, Opcode::TypeForwardPointer) => forward.push(instruction),
                (None, _) => index.note(instruction, role)?,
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

    /// How many ids to keep in arrays. A module cannot define more than it has words.
    pub fn dense_ids(binary: &Binary) -> usize {
        binary.extent().end.min(binary.bound as usize)
    }

    /// Fails for an instruction that the dialect has no op or type for.
    pub fn role(&self, instruction: Instruction) -> Read<Role> {
        use Opcode::*;
        Ok(match instruction.opcode() {
            Nop if instruction.code != Nop as u16 => {
                return Err(instruction.fail("SPIR-V has no such instruction"));
            }
            Nop | Line | NoLine | Source | SourceContinued | SourceExtension | ModuleProcessed
            | MemberName | LifetimeStart | LifetimeStop => Role::Remark,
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
            ExtInst | ExtInstWithForwardRefsKHR if self.is_debug_info(instruction) => Role::Remark,
            _ => match self.op_info(instruction) {
                Ok(info) if info.has_result => Role::Value,
                Ok(_) => Role::Statement,
                Err(error) => self.as_call(instruction).map(|_| Role::Value).ok_or(error)?,
            },
        })
    }

    fn is_debug_info(&self, instruction: Instruction) -> bool {
        let set = instruction.words.get(2).and_then(|set| self.imports.get(set));
        // Dropping a printf is allowed, but would surprise.
        set.is_some_and(|set| {
            set.contains("DebugInfo") || set.starts_with("NonSemantic.") && !set.ends_with("Printf")
        })
    }

    /// For an instruction that one regular op stands for.
    #[inline]
    pub fn op_info(&self, instruction: Instruction) -> Read<&'static OpInfo> {
        let code = self.code(instruction)?;
        OpInfo::coded(code).ok_or_else(|| no_op_for(code, instruction))
    }

    /// The code and the operands of an instruction, if a call can stand for it.
    pub fn as_call<'i>(&self, instruction: Instruction<'i>) -> Option<(Code<'_>, &'i [u32])> {
        let code = self.code(instruction).ok().filter(|_| self.origin == Origin::Anywhere)?;
        let first = first_operand(code, form(code).has_result);
        instruction_name(code).and(instruction.words.get(first..)).map(|words| (code, words))
    }

    #[inline]
    fn code(&self, instruction: Instruction) -> Read<Code<'_>> {
        Ok(match instruction.opcode() {
            Opcode::ExtInst => {
                let ([_, _, set, number], _) = instruction.leading()?;
                let set = self.imports.get(&set).ok_or_else(|| {
                    instruction.fail(format_args!("%{set} is no instruction set"))
                })?;
                Code::Extended(set, number)
            }
            // These only promise more than the op does.
            Opcode::InBoundsAccessChain => Code::Core(Opcode::AccessChain as u16),
            Opcode::TerminateInvocation => Code::Core(Opcode::Kill as u16),
            _ => Code::Core(instruction.code),
        })
    }

    fn define(&mut self, instruction: Instruction, role: Role) -> Read {
        let id = match role {
            Role::Remark | Role::Header | Role::Statement => return Ok(()),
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

    /// An instruction outside the functions.
    fn note(&mut self, instruction: Instruction<'w>, role: Role) -> Read {
        let mut operands = instruction.operands();
        let lacks =
            |what: String| instruction.fail(format_args!("MLIR's spirv dialect has no {what}"));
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

    #[inline]
    pub fn offset(&self, id: Id) -> Option<usize> {
        self.definitions.get(id).map(|offset| offset as usize)
    }

    #[inline]
    pub fn find(&self, id: Id) -> Option<Instruction<'w>> {
        Some(self.binary.at(self.offset(id)?))
    }

    #[inline]
    pub fn definition(&self, id: Id, user: Instruction) -> Read<Instruction<'w>> {
        self.find(id).ok_or_else(|| user.fail(format_args!("%{id} is not defined")))
    }

    /// The definition of `id`, which must be by this opcode.
    pub fn expect(&self, id: Id, opcode: Opcode, user: Instruction) -> Read<Instruction<'w>> {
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

    /// The value of an integer constant that the dialect needs as a plain number.
    pub fn number(&self, id: Id, user: Instruction) -> Read<u32> {
        let constant = self.definition(id, user)?;
        let is_integer =
            || self.find(constant.words[0]).is_some_and(|ty| ty.opcode() == Opcode::TypeInt);
        match (constant.opcode(), constant.words) {
            (Opcode::Constant, &[_, _, number] | &[_, _, number, 0]) if is_integer() => Ok(number),
            (Opcode::ConstantNull, _) if is_integer() => Ok(0),
            _ => Err(user.fail(format_args!(
                "MLIR's spirv dialect has no place here for %{id}, which is no plain 32-bit integer constant; \
                 `spirv-opt --freeze-spec-const --fold-spec-const-op-composite` fixes specialization constants"
            ))),
        }
    }
}

/// Of an instruction's words, the first after its result, and its instruction set if it has one.
#[inline]
pub fn first_operand(code: Code, has_result: bool) -> usize {
    2 * (usize::from(has_result) + usize::from(matches!(code, Code::Extended(..))))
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
    instruction.fail(format_args!("MLIR's spirv dialect has no {what}"))
}
