//! Makes typed SPIR-V, and notes the capabilities and version that it needs. Nothing here knows LLVM.

use std::collections::BTreeSet;
use std::rc::Rc;

use khronos::{Capability, Decoration, StorageClass};
use rspirv::dr::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::extensions::Extensions;
use super::{Result, refusal};
use crate::spirv::Version;
use crate::spirv::assembly::InlineTypes;
use crate::spirv::words::{Id, ModuleBuilder, Opcode, Section, string_words};

/// A value, with its type.
#[derive(Clone, Copy, PartialEq)]
pub struct Typed {
    pub id: Id,
    pub ty: Id,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Id, u32),
    Array(Id, u64),
    Struct(Rc<[Id]>),
    Pointer(StorageClass, Id),
    /// Any other type: its instruction, and that instruction's operands.
    Other(Opcode, Rc<[u32]>),
}

/// Whose habits the module has.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Those of Khronos's translator. The version is the least that will do.
    Translator,
    /// Those of `llc`, for OpenCL.
    Kernel,
    /// Those of `llc`, within what Vulkan allows.
    Shader,
}

pub struct Emitter {
    pub module: ModuleBuilder,
    pub dialect: Dialect,
    /// Those that may be used where there is a way without.
    pub permitted: Extensions,
    extensions: BTreeSet<&'static str>,
    pub inline_types: InlineTypes,
    /// By their `SpecId`s and types.
    specialized: FxHashMap<(u32, Id), Typed>,
    /// The instructions of the function that is being made.
    pub code: Section,
    /// While it is set, each op is made as a specialization constant.
    pub is_outside_functions: bool,
    last_library_call: Id,
    /// The module's variables that the function, or the initializer, has used so far.
    pub used_variables: Vec<Typed>,
    /// All of the module's.
    pub variables: FxHashSet<Id>,
    /// In the order that they were first needed.
    capabilities: Vec<Capability>,
    pub version: Version,
    max_version: Version,
    pub pointer_bits: u32,
    types: FxHashMap<Kind, Id>,
    kinds: FxHashMap<Id, Kind>,
    /// The bits of each scalar constant.
    numbers: FxHashMap<Id, u64>,
    opcodes: FxHashSet<Opcode>,
}

impl Emitter {
    pub fn new(dialect: Dialect, max_version: Version, pointer_bits: u32) -> Self {
        Self {
            module: ModuleBuilder::default(),
            dialect,
            permitted: Extensions::default(),
            extensions: BTreeSet::new(),
            inline_types: InlineTypes::default(),
            specialized: FxHashMap::default(),
            code: Section::default(),
            is_outside_functions: false,
            last_library_call: 0,
            used_variables: Vec::new(),
            variables: FxHashSet::default(),
            capabilities: Vec::new(),
            version: if dialect == Dialect::Translator { Version(0) } else { max_version },
            max_version,
            pointer_bits,
            types: FxHashMap::default(),
            kinds: FxHashMap::default(),
            numbers: FxHashMap::default(),
            opcodes: FxHashSet::default(),
        }
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        if self.dialect == Dialect::Translator {
            self.capabilities.sort();
        }
        for &capability in &self.capabilities {
            self.module.capabilities.push(Opcode::Capability, &[capability as u32])?;
        }
        for name in &self.extensions {
            self.module.extensions.push(Opcode::Extension, &string_words(name.as_bytes())?)?;
        }
        Ok(self.module.finish(self.version))
    }

    fn is_core(&self, extension: &str) -> bool {
        extension.parse().is_ok_and(|wanted| self.version.core_extensions().any(|it| it == wanted))
    }

    pub fn permits(&self, extension: &str) -> bool {
        self.dialect != Dialect::Translator
            && (self.is_core(extension) || self.permitted.permits(extension))
    }

    pub fn need_extension(&mut self, name: &'static str) {
        if !self.is_core(name) {
            self.extensions.insert(name);
        }
    }

    /// Raises the version to 1.`minor`, if that is allowed.
    pub fn may_use(&mut self, minor: u8) -> bool {
        let is_allowed = Version(minor) <= self.max_version;
        if is_allowed {
            self.version = self.version.max(Version(minor));
        }
        is_allowed
    }

    pub fn need_version(&mut self, minor: u8) -> Result {
        if self.dialect != Dialect::Translator && !self.may_use(minor) {
            return Err(refusal!(
                "it needs SPIR-V 1.{minor}; give that version in the target triple"
            ));
        }
        let (most, word) = (self.max_version.0, |minor| u32::from_be_bytes([0, 1, minor, 0]));
        // Upstream's tests pin this text.
        self.may_use(minor).then_some(()).ok_or_else(|| {
            refusal!(
                "RequiresVersion: Cannot fulfill SPIR-V version restriction:\nSPIR-V version was \
                 restricted to at most 1.{most} ({}) but a construct from the input requires SPIR-V \
                 version 1.{minor} ({}) or above",
                word(most),
                word(minor)
            )
        })
    }

    /// Declares it, and for a kernel all that it implies.
    pub fn need(&mut self, capability: Capability) -> Result {
        use Capability::*;
        if self.capabilities.contains(&capability) {
            return Ok(());
        }
        self.capabilities.push(capability);
        match capability as u32 {
            _ if matches!(capability, SubgroupDispatch | NamedBarrier | PipeStorage) => {
                self.need_version(1)?
            }
            61..=68 => self.need_version(3)?,
            _ if self.dialect == Dialect::Shader && matches!(capability, Kernel | Addresses) => {
                return Err(refusal!("it needs the capability {capability:?}, which Vulkan lacks"));
            }
            72.. if self.dialect != Dialect::Translator => {
                let choices = Operand::Capability(capability).required_extensions();
                choices.first().into_iter().for_each(|name| self.need_extension(name));
            }
            72.. => {
                return Err(refusal!(
                    "it needs {capability:?}, from an extension that spirvane lacks"
                ));
            }
            _ => {}
        }
        let implied = Operand::Capability(capability).required_capabilities();
        if self.dialect == Dialect::Shader {
            return Ok(());
        }
        implied.into_iter().try_for_each(|other| self.need(other))
    }

    /// Declares the first of `choices`, unless one of them is declared already.
    pub fn need_any(&mut self, choices: &[Capability]) -> Result {
        match choices.iter().any(|one| self.capabilities.contains(one)) {
            true => Ok(()),
            false => choices.first().map_or(Ok(()), |&first| self.need(first)),
        }
    }

    fn note(&mut self, opcode: Opcode) -> Result {
        if !self.opcodes.insert(opcode) {
            return Ok(());
        }
        match opcode {
            Opcode::SizeOf => self.need_version(1)?,
            Opcode::PtrEqual | Opcode::PtrNotEqual | Opcode::PtrDiff => self.need_version(4)?,
            _ => {}
        }
        self.need_any(rspirv::grammar::INSTRUCTION_TABLE.get(opcode).capabilities)
    }

    pub fn ty(&mut self, kind: Kind) -> Result<Id> {
        if let Some(&known) = self.types.get(&kind) {
            return Ok(known);
        }
        let (opcode, operands) = match kind {
            Kind::Vector(lane, lanes @ (1 | 5..)) if self.dialect == Dialect::Shader => {
                return self.ty(Kind::Array(lane, lanes.into()));
            }
            Kind::Void => (Opcode::TypeVoid, vec![]),
            Kind::Bool => (Opcode::TypeBool, vec![]),
            Kind::Int(bits @ (8 | 16 | 32 | 64)) => (Opcode::TypeInt, vec![bits, 0]),
            Kind::Int(bits) => {
                return Err(refusal!("SPIR-V has no i{bits}; use 1, 8, 16, 32 or 64 bits"));
            }
            Kind::Float(bits) => (Opcode::TypeFloat, vec![bits]),
            Kind::Vector(lane, lanes @ (2..=4 | 8 | 16))
                if matches!(self.kind(lane), Kind::Bool | Kind::Int(_) | Kind::Float(_)) =>
            {
                (Opcode::TypeVector, vec![lane, lanes])
            }
            Kind::Vector(..) => {
                return Err(refusal!("a vector in SPIR-V has 2, 3, 4, 8 or 16 numbers"));
            }
            Kind::Array(element, length) => {
                let size = self.size_type()?;
                (Opcode::TypeArray, vec![element, self.number(size, length)?.id])
            }
            Kind::Struct(ref members) => (Opcode::TypeStruct, members.to_vec()),
            Kind::Pointer(class, pointee) => (Opcode::TypePointer, vec![class as u32, pointee]),
            Kind::Other(opcode, ref operands) => (opcode, operands.to_vec()),
        };
        let capability = match kind {
            Kind::Int(8) => Some(Capability::Int8),
            Kind::Int(16) => Some(Capability::Int16),
            Kind::Int(64) => Some(Capability::Int64),
            Kind::Float(16) if self.dialect == Dialect::Shader => Some(Capability::Float16),
            Kind::Float(16) => Some(Capability::Float16Buffer),
            Kind::Float(64) => Some(Capability::Float64),
            Kind::Vector(_, 8..) => Some(Capability::Vector16),
            Kind::Pointer(StorageClass::Generic, _) => Some(Capability::GenericPointer),
            _ => None,
        };
        self.need_any(capability.as_slice())?;
        if matches!(kind, Kind::Pointer(StorageClass::StorageBuffer, _)) {
            self.need_extension("SPV_KHR_storage_buffer_storage_class");
        }
        self.note(opcode)?;
        let id = self.module.declare_type(opcode, &operands)?;
        self.types.insert(kind.clone(), id);
        // An inline type may spell one that has a kind of its own.
        if !(matches!(kind, Kind::Other(..)) && self.kinds.contains_key(&id)) {
            self.kinds.insert(id, kind);
        }
        Ok(id)
    }

    /// A struct that is distinct from any other with these members.
    pub fn distinct_struct(&mut self, members: Vec<Id>) -> Result<Id> {
        let id = self.module.new_id();
        self.module.globals.push_parts(Opcode::TypeStruct as u16, &[&[id], &members])?;
        self.kinds.insert(id, Kind::Struct(members.into()));
        Ok(id)
    }

    /// With no length, it is a runtime array.
    pub fn strided_array(&mut self, element: Id, length: Option<u64>, stride: u32) -> Result<Id> {
        let count = length.map(|length| self.word(length as u32)).transpose()?;
        let opcode = if count.is_some() { Opcode::TypeArray } else { Opcode::TypeRuntimeArray };
        let operands = [&[element], &ids(count.as_slice())[..]].concat();
        let (id, is_new) = self.module.declare_decorated_type(opcode, &operands, &[stride])?;
        if is_new {
            self.decorate(id, Decoration::ArrayStride, &[stride])?;
            self.kinds.insert(id, Kind::Array(element, length.unwrap_or(0)));
        }
        Ok(id)
    }

    pub fn kind(&self, ty: Id) -> Kind {
        self.kinds.get(&ty).cloned().unwrap_or(Kind::Void)
    }

    pub fn word_type(&mut self) -> Result<Id> {
        self.ty(Kind::Int(32))
    }

    pub fn size_type(&mut self) -> Result<Id> {
        self.ty(Kind::Int(self.pointer_bits))
    }

    /// A vector's lane and how many it has; anything else is its own one lane.
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        if let Kind::Vector(lane, lanes) = self.kind(ty) { (lane, lanes) } else { (ty, 1) }
    }

    pub fn lane_kind(&self, ty: Id) -> Kind {
        self.kind(self.lanes(ty).0)
    }

    /// Of each lane.
    pub fn bits(&self, ty: Id) -> u32 {
        if let Kind::Int(bits) | Kind::Float(bits) = self.lane_kind(ty) { bits } else { 1 }
    }

    /// Whether it is an image, a sampler or the like.
    pub fn is_object(&self, ty: Id) -> bool {
        matches!(self.kind(ty), Kind::Other(opcode, _) if opcode != Opcode::TypeOpaque)
    }

    pub fn is_float(&self, ty: Id) -> bool {
        matches!(self.lane_kind(ty), Kind::Float(_))
    }

    /// As many lanes as `ty` has, of another kind.
    pub fn with_lanes_of(&mut self, ty: Id, lane: Kind) -> Result<Id> {
        let lane = self.ty(lane)?;
        match self.lanes(ty).1 {
            1 => Ok(lane),
            lanes => self.ty(Kind::Vector(lane, lanes)),
        }
    }

    /// A pointer's storage class and pointee.
    pub fn pointer(&self, ty: Id) -> Result<(StorageClass, Id)> {
        match self.kind(ty) {
            Kind::Pointer(class, pointee) => Ok((class, pointee)),
            _ => Err(refusal!("it needs a pointer where it is given something else")),
        }
    }

    pub fn constant(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        self.note(opcode)?;
        Ok(Typed { id: self.module.constant(opcode, ty, operands)?, ty })
    }

    /// The number with these low bits, in every lane of `ty`.
    pub fn number(&mut self, ty: Id, bits: u64) -> Result<Typed> {
        let bits = bits & u64::MAX >> (64 - self.bits(ty));
        let constant = match self.kind(ty) {
            Kind::Vector(..) if bits == 0 && self.dialect != Dialect::Shader => {
                return self.constant(Opcode::ConstantNull, ty, &[]);
            }
            Kind::Int(_) | Kind::Float(_) if bits == 0 && self.dialect == Dialect::Kernel => {
                self.constant(Opcode::ConstantNull, ty, &[])
            }
            Kind::Vector(lane, lanes) => {
                let parts = vec![self.number(lane, bits)?.id; lanes as usize];
                return self.constant(Opcode::ConstantComposite, ty, &parts);
            }
            Kind::Bool if bits == 0 => self.constant(Opcode::ConstantFalse, ty, &[]),
            Kind::Bool => self.constant(Opcode::ConstantTrue, ty, &[]),
            Kind::Int(_) | Kind::Float(_) => {
                self.constant(Opcode::Constant, ty, &self.literal(ty, bits))
            }
            _ => Err(refusal!("it needs a number where it is given something else")),
        }?;
        self.numbers.insert(constant.id, bits);
        Ok(constant)
    }

    pub fn literal(&self, ty: Id, bits: u64) -> SmallVec<[u32; 2]> {
        [bits as u32, (bits >> 32) as u32][..self.bits(ty).div_ceil(32) as usize].into()
    }

    pub fn word(&mut self, word: u32) -> Result<Typed> {
        let ty = self.word_type()?;
        self.number(ty, word.into())
    }

    /// The nearest float in every lane of `ty`, for a value that is zero, normal or too large.
    pub fn float(&mut self, ty: Id, value: f64) -> Result<Typed> {
        let single = (value as f32).to_bits();
        let half =
            (((single & 0x7fff_ffff) + 0x1000) >> 13).saturating_sub((127 - 15) << 10).min(0x7c00);
        let bits = match self.bits(ty) {
            16 => (single >> 16 & 0x8000 | half).into(),
            32 => single.into(),
            _ => value.to_bits(),
        };
        self.number(ty, bits)
    }

    pub fn specialization_constant(
        &mut self,
        ty: Id,
        number: Typed,
        default: Typed,
    ) -> Result<Typed> {
        let (number, bits) = self.known(number).zip(self.known(default)).ok_or_else(|| {
            refusal!("a specialization constant's id and default must be constant numbers")
        })?;
        let number = number as u32;
        if let Some(&known) =
            self.specialized.get(&(number, ty)).filter(|_| self.dialect == Dialect::Shader)
        {
            return Ok(known);
        }
        let (opcode, words) = match self.kind(ty) {
            Kind::Bool if bits == 0 => (Opcode::SpecConstantFalse, SmallVec::new()),
            Kind::Bool => (Opcode::SpecConstantTrue, SmallVec::new()),
            _ => (Opcode::SpecConstant, self.literal(ty, bits)),
        };
        let made = Typed { id: self.module.new_id(), ty };
        self.module.globals.push_parts(opcode as u16, &[&[ty, made.id], &words])?;
        self.specialized.insert((number, ty), made);
        self.decorate(made.id, Decoration::SpecId, &[number]).map(|()| made)
    }

    /// The bits of a scalar constant.
    pub fn known(&self, value: Typed) -> Option<u64> {
        self.numbers.get(&value.id).copied()
    }

    pub fn global(
        &mut self,
        class: StorageClass,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        let (ty, id) = (self.ty(Kind::Pointer(class, content))?, self.module.new_id());
        let operands = [&[ty, id, class as u32], &ids(initializer.as_slice())[..]];
        self.module.globals.push_parts(Opcode::Variable as u16, &operands)?;
        self.variables.insert(id);
        Ok(Typed { id, ty })
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, arguments: &[u32]) -> Result {
        Ok(self.module.decorate(id, decoration as u32, arguments)?)
    }

    /// An instruction with no result.
    pub fn statement(&mut self, opcode: Opcode, operands: &[u32]) -> Result {
        self.note(opcode)?;
        Ok(self.code.push(opcode, operands)?)
    }

    pub fn op(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        self.note(opcode)?;
        if self.is_outside_functions {
            return self.constant(
                Opcode::SpecConstantOp,
                ty,
                &[&[opcode as u32], operands].concat(),
            );
        }
        let id = self.module.new_id();
        self.code.push_parts(opcode as u16, &[&[ty, id], operands])?;
        if opcode == Opcode::ExtInst {
            self.last_library_call = id;
        }
        Ok(Typed { id, ty })
    }

    pub fn is_last_library_call(&self, value: Typed) -> bool {
        self.last_library_call == value.id
    }

    pub fn need_atomics_on(&mut self, ty: Id) -> Result {
        match self.kind(ty) {
            Kind::Int(64) | Kind::Float(64) => self.need(Capability::Int64Atomics),
            Kind::Int(_) | Kind::Float(_) => Ok(()),
            _ => Err(refusal!("SPIR-V's atomics take only numbers")),
        }
    }

    pub fn load(&mut self, pointer: Typed) -> Result<Typed> {
        self.op(Opcode::Load, self.pointer(pointer.ty)?.1, &[pointer.id])
    }

    /// An integer, with so many bits in each lane.
    pub fn resize(&mut self, value: Typed, bits: u32, is_signed: bool) -> Result<Typed> {
        let ty = self.with_lanes_of(value.ty, Kind::Int(bits))?;
        let opcode = if is_signed { Opcode::SConvert } else { Opcode::UConvert };
        if ty == value.ty { Ok(value) } else { self.op(opcode, ty, &[value.id]) }
    }

    /// An atomic op that gives the old value.
    pub fn atomic(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Result<Typed> {
        self.need_atomics_on(ty)?;
        self.op(opcode, ty, operands)
    }

    /// The result has the type of `left`.
    pub fn binary(&mut self, opcode: Opcode, left: Typed, right: Typed) -> Result<Typed> {
        // Vulkan leaves it undefined for negative operands.
        if opcode == Opcode::SRem && self.dialect == Dialect::Shader {
            let quotient = self.binary(Opcode::SDiv, left, right)?;
            let whole = self.binary(Opcode::IMul, quotient, right)?;
            return self.binary(Opcode::ISub, left, whole);
        }
        self.op(opcode, left.ty, &[left.id, right.id])
    }

    pub fn with_number(&mut self, opcode: Opcode, left: Typed, right: u64) -> Result<Typed> {
        let right = self.number(left.ty, right)?;
        self.binary(opcode, left, right)
    }

    /// An op that gives a bool for each lane of its operands.
    pub fn test(&mut self, opcode: Opcode, operands: &[Typed]) -> Result<Typed> {
        let ty = self.with_lanes_of(operands[0].ty, Kind::Bool)?;
        if matches!(opcode, Opcode::Ordered | Opcode::Unordered) && self.dialect == Dialect::Shader
        {
            let nans = [
                self.test(Opcode::IsNan, &operands[..1])?,
                self.test(Opcode::IsNan, &operands[1..])?,
            ];
            let either = self.test(Opcode::LogicalOr, &nans)?;
            return if opcode == Opcode::Unordered {
                Ok(either)
            } else {
                self.test(Opcode::LogicalNot, &[either])
            };
        }
        self.op(opcode, ty, &ids(operands))
    }

    pub fn test_number(&mut self, opcode: Opcode, left: Typed, right: u64) -> Result<Typed> {
        let right = self.number(left.ty, right)?;
        self.test(opcode, &[left, right])
    }

    pub fn select(&mut self, condition: Typed, then: Typed, otherwise: Typed) -> Result<Typed> {
        let is_uneven = self.lanes(condition.ty).1 != self.lanes(then.ty).1;
        let condition = match self.kind(then.ty) {
            Kind::Struct(_) | Kind::Array(..) => self.need_version(4).map(|()| condition)?,
            _ if is_uneven && !self.may_use(4) => self.splat(condition, then.ty)?,
            _ => condition,
        };
        self.op(Opcode::Select, then.ty, &[condition.id, then.id, otherwise.id])
    }

    /// `truth` where `condition` holds, and zero elsewhere.
    pub fn bool_to_number(&mut self, condition: Typed, ty: Id, truth: u64) -> Result<Typed> {
        let (zero, truth) = (self.number(ty, 0)?, self.number(ty, truth)?);
        self.select(condition, truth, zero)
    }

    /// `value` in as many lanes as `like` has.
    pub fn splat(&mut self, value: Typed, like: Id) -> Result<Typed> {
        let (own, wanted) = (self.lanes(value.ty).1, self.lanes(like).1);
        if own == wanted || own > 1 {
            return Ok(value);
        }
        let ty = self.ty(Kind::Vector(value.ty, wanted))?;
        self.op(Opcode::CompositeConstruct, ty, &vec![value.id; wanted as usize])
    }

    /// A vector's lane, or a struct's or array's part.
    pub fn extract(&mut self, whole: Typed, path: &[u32]) -> Result<Typed> {
        let ty = self.part_type(whole.ty, path)?;
        self.op(Opcode::CompositeExtract, ty, &[&[whole.id], path].concat())
    }

    pub fn part_type(&self, whole: Id, path: &[u32]) -> Result<Id> {
        let step = |whole, &index: &u32| match self.kind(whole) {
            Kind::Vector(part, _) | Kind::Array(part, _) => Some(part),
            Kind::Struct(members) => members.get(index as usize).copied(),
            _ => None,
        };
        path.iter()
            .try_fold(whole, step)
            .ok_or_else(|| refusal!("it takes a part of what has none"))
    }

    /// Puts a struct together one member at a time.
    pub fn build_struct(&mut self, ty: Id, members: &[Typed]) -> Result<Typed> {
        let mut whole = self.constant(Opcode::Undef, ty, &[])?;
        for (member, number) in members.iter().zip(0..) {
            whole = self.op(Opcode::CompositeInsert, ty, &[member.id, whole.id, number])?;
        }
        Ok(whole)
    }

    /// The same bits as `ty`.
    pub fn cast(&mut self, value: Typed, ty: Id) -> Result<Typed> {
        match value.ty == ty {
            true => Ok(value),
            false if self.is_object(ty) || self.is_object(value.ty) => {
                Err(refusal!("it takes an image, a sampler or the like for something else"))
            }
            false if self.is_outside_functions && self.decays(value.ty, ty) => {
                let zero = self.word(0)?.id;
                self.op(Opcode::InBoundsPtrAccessChain, ty, &[value.id, zero, zero])
            }
            false => self.op(Opcode::Bitcast, ty, &[value.id]),
        }
    }

    /// As an integer. A bool is a byte.
    pub fn bits_of(&mut self, value: Typed) -> Result<Typed> {
        let ty = self.ty(Kind::Int(self.bits(value.ty).max(8)))?;
        match self.kind(value.ty) {
            Kind::Bool => self.bool_to_number(value, ty, 1),
            _ => self.cast(value, ty),
        }
    }

    pub fn low_bits_as(&mut self, bits: Typed, ty: Id) -> Result<Typed> {
        let bits = self.resize(bits, self.bits(ty).max(8), false)?;
        match self.kind(ty) {
            Kind::Bool => self.test_number(Opcode::INotEqual, bits, 0),
            _ => self.cast(bits, ty),
        }
    }

    /// As [`Self::cast`], but either may be a bool.
    pub fn reinterpret(&mut self, value: Typed, ty: Id) -> Result<Typed> {
        match (self.kind(value.ty), self.kind(ty)) {
            (Kind::Bool, Kind::Int(_)) => self.bool_to_number(value, ty, 1),
            (Kind::Bool, _) | (_, Kind::Bool) => {
                self.bits_of(value).and_then(|bits| self.low_bits_as(bits, ty))
            }
            _ => self.cast(value, ty),
        }
    }

    /// Whether `from` points at an array of what `to` points at.
    fn decays(&self, from: Id, to: Id) -> bool {
        matches!((self.kind(from), self.kind(to)), (Kind::Pointer(_, whole), Kind::Pointer(_, part))
            if matches!(self.kind(whole), Kind::Array(element, _) if element == part))
    }

    /// The same address, with another pointee.
    pub fn point_at(&mut self, pointer: Typed, pointee: Id) -> Result<Typed> {
        let ty = self.ty(Kind::Pointer(self.pointer(pointer.ty)?.0, pointee))?;
        self.cast(pointer, ty)
    }
}

pub fn ids(values: &[Typed]) -> SmallVec<[Id; 8]> {
    values.iter().map(|value| value.id).collect()
}
