//! The instructions in a block. Most are described by the grammar's table.

use smallvec::SmallVec;

use super::index::{Index, Role, first_operand};
use super::{Read, Reader};
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Type, TypeExt, TypeLike, Value, ops};
use crate::spirv::grammar::{Encoding, OpInfo, Operand};
use crate::spirv::words::{Id, Instruction, Opcode, Operands};
use crate::spirv::{self, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, TypeLimit};

fn own_operands<'w>(info: &OpInfo, instruction: Instruction<'w>) -> Operands<'w> {
    Operands { instruction, rest: &instruction.words[first_operand(info.code, info.has_result)..] }
}

/// The values that an instruction uses, if it is no phi or terminator.
pub fn used_ids<'w>(
    index: &Index,
    instruction: Instruction<'w>,
) -> impl Iterator<Item = &'w Id> + use<'w> {
    const ALL: &[Operand] = &[Operand::Values];
    let (layout, words) = match instruction.opcode() {
        Opcode::FunctionCall => (ALL, instruction.words.get(3..).unwrap_or_default()),
        Opcode::CopyObject | Opcode::CopyLogical => (ALL, &instruction.words[2..]),
        _ => match index.op_info(instruction) {
            Ok(info) => (info.operands, own_operands(info, instruction).rest),
            Err(_) => (ALL, index.as_call(instruction).map_or(&[][..], |(_, ids)| ids)),
        },
    };
    // Each attribute that a value follows is one word.
    let kinds = layout.iter().chain(
        std::iter::repeat(&ALL[0])
            .take_while(move |_| matches!(layout.last(), Some(Operand::Values))),
    );
    words
        .iter()
        .zip(kinds)
        .filter(|(_, kind)| !matches!(kind, Operand::Attribute { .. }))
        .map(|(id, _)| id)
}

impl<'c> Reader<'_, 'c> {
    pub(super) fn instruction(&mut self, source: Instruction) -> Read {
        match source.opcode() {
            Opcode::Line | Opcode::NoLine => self.set_line(Some(source)),
            Opcode::Phi | Opcode::Undef => Ok(()),
            Opcode::FunctionCall => self.call(source),
            Opcode::Variable => self.local_variable(source),
            Opcode::CopyObject | Opcode::CopyLogical | Opcode::Bitcast => self.copy(source),
            Opcode::CompositeConstruct if self.is_specialized_array(source.words[0], source)? => {
                self.called(source)
            }
            Opcode::Load
            | Opcode::Store
            | Opcode::CooperativeMatrixLoadKHR
            | Opcode::CooperativeMatrixStoreKHR
                if self.has_scoped_access(source) =>
            {
                self.called(source)
            }
            _ => match self.index.op_info(source) {
                Ok(info) => self.regular(info, source),
                Err(_) if self.index.role(source)? == Role::Remark => Ok(()),
                Err(_) => self.called(source),
            },
        }
    }

    fn regular(&mut self, info: &OpInfo, source: Instruction) -> Read {
        let mut operands = own_operands(info, source);
        match (source.opcode(), operands.rest) {
            // Its storage class is in its type.
            (Opcode::GenericCastToPtrExplicit, [_, _]) => operands.rest = &operands.rest[..1],
            (Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain, &[base, ..]) => {
                self.check_pointer_stride(self.index.definition(base, source)?.words[0], source)?;
            }
            _ => {}
        }
        if matches!(info.name, ops::spirv::GL_FIND_S_MSB | ops::spirv::GL_FIND_U_MSB) {
            return self.signless(info, operands);
        }
        let ty = info.has_result.then(|| self.ty(source.words[0], source)).transpose()?;
        let op =
            self.regular_op(info, operands, ty, |this: &mut Self, id| this.value(id, source))?;
        match source.opcode() {
            // MLIR prints these two without their attributes.
            Opcode::CompositeExtract | Opcode::CompositeInsert => {
                self.define_undecorated(source.words[1], op.result(), source)
            }
            _ if info.has_result => self.define(source.words[1], op),
            _ => Ok(()),
        }
    }

    /// For an op that the dialect has only for signless integers.
    fn signless(&mut self, info: &OpInfo, operands: Operands) -> Read {
        let source = operands.instruction;
        let signless = match self.open_type(source.words[0], source)? {
            spirv::Type::Vector(_, lanes) => spirv::Type::Vector(spirv::Scalar::I32, lanes),
            _ => spirv::Scalar::I32.into(),
        };
        let (ty, signless) =
            (self.ty(source.words[0], source)?, self.make_type(&signless, source)?);
        let op = self.regular_op(info, operands, Some(signless), |this: &mut Self, id| {
            this.value(id, source)
        })?;
        let result = self.with_signedness(op.result(), ty, source);
        self.cursor.values.insert(source.words[1], result);
        self.decorate(op, source.words[1])
    }

    #[inline]
    pub(super) fn define(&mut self, id: Id, op: Op<'c>) -> Read {
        self.cursor.values.insert(id, op.result());
        self.decorate(op, id)
    }

    pub(super) fn regular_op(
        &mut self,
        info: &OpInfo,
        mut words: Operands,
        ty: Option<Type<'c>>,
        mut value: impl FnMut(&mut Self, Id) -> Read<Value<'c>>,
    ) -> Read<Op<'c>> {
        let source = words.instruction;
        let mut operands = SmallVec::<[Value; 4]>::new();
        let mut attributes = SmallVec::<[_; 4]>::new();
        let mut tied_type = ty.filter(|_| info.is_result_tied);
        let mut is_aligned = false;
        for (number, operand) in info.operands.iter().enumerate() {
            match *operand {
                Operand::Value => {
                    let mut operand = value(self, words.word()?)?;
                    if info.tied_operands >> number & 1 == 1 {
                        operand = self.with_signedness(
                            operand,
                            *tied_type.get_or_insert(operand.ty()),
                            source,
                        );
                    }
                    operands.push(operand);
                }
                Operand::Values => {
                    for &id in words.remaining() {
                        operands.push(value(self, id)?);
                    }
                }
                Operand::Attribute { encoding: Encoding::Alignment, .. }
                    if !std::mem::take(&mut is_aligned) => {}
                Operand::Attribute { is_optional: true, encoding: Encoding::Enum(_), .. }
                    if words.rest.is_empty() => {}
                Operand::Attribute { name, encoding: Encoding::Enum(family), .. }
                    if std::ptr::eq(family, &spirv::grammar::IMAGE_OPERANDS) =>
                {
                    let flags = self.image_operands(words.word()?, source)?;
                    if flags != 0 {
                        attributes.push((name, self.enum_case(family, flags, source)?));
                    }
                }
                Operand::Attribute { name, encoding, .. } => {
                    is_aligned = matches!((encoding, words.rest), (Encoding::Enum(family), &[flags, ..]) if family.is_aligned(flags));
                    attributes.push((name, self.attribute(encoding, &mut words)?));
                }
            }
        }
        words.finish()?;
        Ok(self.insert(
            NewOp::new(info.name, &operands).attributes(&attributes).results(ty.as_slice()),
            source,
        ))
    }

    fn attribute(&mut self, encoding: Encoding, words: &mut Operands) -> Read<Attribute<'c>> {
        let source = words.instruction;
        match encoding {
            Encoding::Enum(family) => match words.word()? {
                flags if flags & family.flags_with_lost_operands() == 0 => {
                    self.enum_case(family, flags, source)
                }
                _ => Err(source.fail(
                    "MLIR's spirv dialect has no place for the ids that its memory access takes",
                )),
            },
            Encoding::EnumId(family) => {
                self.enum_case(family, self.index.number(words.word()?, source)?, source)
            }
            Encoding::Alignment => Ok(self.word_attribute(words.word()?)),
            Encoding::Literals => Ok(self.word_list(words.remaining())),
            Encoding::Type => Ok(Attribute::of_type(self.ty(words.word()?, source)?)),
        }
    }

    /// Those of the flags that the dialect needs. Its verifier asserts that there are none of the rest.
    fn image_operands(&mut self, flags: u32, source: Instruction) -> Read<u32> {
        use khronos::ImageOperands as Flags;
        let mut flags = Flags::from_bits_retain(flags);
        let extension = flags & (Flags::SIGN_EXTEND | Flags::ZERO_EXTEND);
        if !extension.is_empty() && self.texel_extension(source)? == Some(extension) {
            flags -= extension;
        }
        let lost = flags - (Flags::BIAS | Flags::LOD | Flags::GRAD | Flags::SAMPLE);
        match spirv::grammar::IMAGE_OPERANDS.spelling(lost.bits()) {
            _ if lost.is_empty() => Ok(flags.bits()),
            names => Err(source.fail(format!(
                "MLIR's spirv dialect does not support the image operand {}",
                names.unwrap_or_else(|| format!("{:#x}", lost.bits()))
            ))),
        }
    }

    /// How an image instruction extends its texel if no operand says: as the texel's type does.
    fn texel_extension(&mut self, source: Instruction) -> Read<Option<khronos::ImageOperands>> {
        let ty = match (source.opcode(), source.words) {
            (Opcode::ImageWrite, &[_, _, texel, ..]) => {
                self.index.definition(texel, source)?.words[0]
            }
            (_, words) => words[0],
        };
        let texel = self.open_type(ty, source)?;
        Ok(match texel.part(None).unwrap_or(texel) {
            spirv::Type::Scalar(spirv::Scalar::Int(_, spirv::Signedness::Signed)) => {
                Some(khronos::ImageOperands::SIGN_EXTEND)
            }
            spirv::Type::Scalar(spirv::Scalar::Int(..)) => {
                Some(khronos::ImageOperands::ZERO_EXTEND)
            }
            _ => None,
        })
    }

    /// SPIR-V lets an op's integers differ in signedness, where the dialect wants one type.
    #[inline]
    fn with_signedness(&self, value: Value<'c>, ty: Type<'c>, source: Instruction) -> Value<'c> {
        let shape = |ty: Type<'c>| {
            let (lane, lanes) = ty.lanes().unwrap_or((ty, Vec::new()));
            lane.is_integer().then(|| (lane.bit_width(), lanes))
        };
        match value.ty() != ty && shape(ty).is_some() && shape(ty) == shape(value.ty()) {
            true => {
                self.insert(NewOp::new(ops::spirv::BITCAST, &[value]).result(ty), source).result()
            }
            false => value,
        }
    }

    fn call(&mut self, source: Instruction) -> Read {
        let ([ty, id, callee], arguments) = source.leading()?;
        self.index.expect(callee, Opcode::Function, source)?;
        let (ty, callee) =
            (self.result_type(ty, source)?, [("callee", self.symbol(callee, "fn").1)]);
        let arguments: Vec<_> =
            arguments.rest.iter().map(|&id| self.value(id, source)).collect::<Read<_>>()?;
        let op = self.insert(
            NewOp::new(ops::spirv::FUNCTION_CALL, &arguments)
                .attributes(&callee)
                .results(ty.as_slice()),
            source,
        );
        if ty.is_some() { self.define(id, op) } else { Ok(()) }
    }

    /// An initializer that takes several ops to make is stored instead.
    fn local_variable(&mut self, source: Instruction) -> Read {
        let ([ty, id, class], mut rest) = source.leading()?;
        let mut initializer = rest.optional().map(|id| self.value(id, source)).transpose()?;
        rest.finish()?;
        let stored = initializer.take_if(|value| {
            let name = value.defining_op().map(Op::name);
            !matches!(
                name,
                Some(
                    ops::spirv::CONSTANT
                        | ops::spirv::MLIR_REFERENCEOF
                        | ops::spirv::MLIR_ADDRESSOF
                )
            )
        });
        let class =
            [("storage_class", self.enum_case(&spirv::grammar::STORAGE_CLASS, class, source)?)];
        let ty = self.ty(ty, source)?;
        let op = self.insert(
            NewOp::new(ops::spirv::VARIABLE, initializer.as_slice()).attributes(&class).result(ty),
            source,
        );
        if let Some(value) = stored {
            self.insert(NewOp::new(ops::spirv::STORE, &[op.result(), value]), source);
        }
        self.define(id, op)
    }

    /// Two of a binary's types may be one of MLIR's, and then nothing is left to do.
    fn copy(&mut self, source: Instruction) -> Read {
        let [type_id, id, operand] = source.exactly()?;
        let (ty, mut value) = (self.ty(type_id, source)?, self.value(operand, source)?);
        match source.opcode() {
            _ if value.ty() == ty => {}
            Opcode::Bitcast => {
                return self.define(
                    id,
                    self.insert(NewOp::new(ops::spirv::BITCAST, &[value]).result(ty), source),
                );
            }
            Opcode::CopyLogical => {
                let from =
                    self.open_type(self.index.definition(operand, source)?.words[0], source)?;
                let to = self.open_type(type_id, source)?;
                value = self.copy_members(value, (&from, &to), source, &mut 0, 0)?;
            }
            _ => return Err(source.fail("its operand is not of its type")),
        }
        self.define_undecorated(id, value, source)
    }

    fn copy_members(
        &mut self,
        value: Value<'c>,
        (from, to): (&spirv::Type, &spirv::Type),
        source: Instruction,
        size: &mut usize,
        depth: usize,
    ) -> Read<Value<'c>> {
        let ty = self.make_type(to, source)?;
        if value.ty() == ty {
            return Ok(value);
        }
        if self.sizes.is_specialized(to) {
            return Ok(self.call_opcode(Opcode::CopyLogical, &[value], ty, source)?.result());
        }
        let count = self.part_count(to, source)?;
        *size += count;
        if *size > MAX_TYPE_PARTS || depth == MAX_TYPE_DEPTH {
            return Err(source.fail(TypeLimit::Parts));
        }
        let mut members = Vec::new();
        for number in 0..count {
            let [from, to] =
                [from, to].map(|whole| self.types.definitions.resolve(whole).part(Some(number)));
            let (from, to) = from
                .zip(to)
                .ok_or_else(|| source.fail("its operand has not the shape of its type"))?;
            let indices = [("indices", self.word_list(&[number as u32]))];
            let member = NewOp::new(ops::spirv::COMPOSITE_EXTRACT, std::slice::from_ref(&value))
                .attributes(&indices);
            let member =
                self.insert(member.result(self.make_type(&from, source)?), source).result();
            members.push(self.copy_members(member, (&from, &to), source, size, depth + 1)?);
        }
        Ok(self
            .insert(NewOp::new(ops::spirv::COMPOSITE_CONSTRUCT, &members).result(ty), source)
            .result())
    }
}
