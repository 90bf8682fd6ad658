//! Sizes that the host specializes. The dialect's types and modes take only plain numbers, so each
//! such size gets a stand-in, and a function that says what it stands for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::{Read, Reader};
use crate::binary::notation::{SIZE, WORKGROUP_SIZE};
use crate::mlir::{Attribute, AttributeExt, NewOp, Place, ops};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, grammar};

/// Stand-ins are above this. A default size would not do: a pass or a person could give another
/// array the same length, and a tool that ignores the link would seem to work.
const STAND_IN_FLOOR: u32 = 1_000_000;

/// A size may be the length of a cooperative matrix, whose type has sizes of its own.
const MAX_NESTED_SIZES: usize = 4;

#[derive(Default)]
pub struct Sizes {
    /// Few modules need it, so it is made for the first stand-in.
    survey: Option<Survey>,
    stand_ins: FxHashMap<Id, u32>,
    given: FxHashSet<u32>,
    last: u32,
    depth: usize,
}

#[derive(Default)]
struct Survey {
    /// The module's own numbers that could be mistaken for stand-ins.
    taken: FxHashSet<u32>,
    /// For each `OpSpecConstantOp`, the first that computes the same. A front end may repeat an
    /// expression in two types that the dialect needs to be of one shape.
    first_equal: FxHashMap<Id, Id>,
}

impl Survey {
    fn of(index: &Index) -> Self {
        let (mut this, mut firsts) = (Self::default(), FxHashMap::default());
        for source in index.binary.instructions(index.binary.extent()) {
            match (source.opcode(), source.words) {
                (Opcode::Constant, &[_, _, number, ..]) if number > STAND_IN_FLOOR => {
                    this.taken.insert(number);
                }
                (Opcode::SpecConstantOp, &[ty, id, code, ref operands @ ..]) => {
                    let id_count = match Opcode::from_u32(code) {
                        Some(Opcode::CompositeExtract) => 1,
                        Some(Opcode::CompositeInsert | Opcode::VectorShuffle) => 2,
                        _ => operands.len(),
                    };
                    let mut operands = operands.to_vec();
                    operands.iter_mut().take(id_count).for_each(|id| *id = this.first(*id));
                    this.first_equal.insert(id, *firsts.entry((ty, code, operands)).or_insert(id));
                }
                _ => {}
            }
        }
        this
    }

    fn first(&self, id: Id) -> Id {
        self.first_equal.get(&id).copied().unwrap_or(id)
    }
}

impl Sizes {
    /// Whether `ty` is an array whose length is a stand-in, so that its elements cannot be listed.
    pub fn is_specialized(&self, ty: &spirv::Type) -> bool {
        matches!(ty, spirv::Type::Array { length: Some(length), .. } if self.given.contains(length))
    }
}

impl<'c> Reader<'_, 'c> {
    /// The value of an integer constant, or its stand-in if the host can change it.
    pub(super) fn size(&mut self, id: Id, user: Instruction) -> Read<u32> {
        let source = self.index.definition(id, user)?;
        if !matches!(source.opcode(), Opcode::SpecConstant | Opcode::SpecConstantOp) {
            return self.index.number(id, user);
        }
        self.index.expect(source.words[0], Opcode::TypeInt, source)?;
        let sizes = &mut self.sizes;
        let survey = sizes.survey.get_or_insert_with(|| Survey::of(self.index));
        let first = survey.first(id);
        if let Some(&known) = sizes.stand_ins.get(&first) {
            return Ok(known);
        }
        if sizes.depth == MAX_NESTED_SIZES {
            return Err(user.fail(format_args!(
                "its size comes from more than the limit of {MAX_NESTED_SIZES} types' sizes in a row"
            )));
        }
        let mut number = sizes.last.max(STAND_IN_FLOOR) + 1;
        while survey.taken.contains(&number) {
            number += 1;
        }
        sizes.last = number;
        sizes.stand_ins.insert(first, number);
        sizes.given.insert(number);
        sizes.depth += 1;
        let mark = (SIZE, self.word_attribute(number));
        self.constant_function(&format!("size_{number}"), mark, source)?;
        self.sizes.depth -= 1;
        Ok(number)
    }

    /// MLIR does not print a specialization constant's attributes, so a function has the mark.
    pub(super) fn specialized_workgroup_size(&mut self) -> Read {
        let source = self.index.workgroup_size.and_then(|id| self.index.find(id));
        source
            .filter(|it| !matches!(it.opcode(), Opcode::ConstantComposite | Opcode::Variable))
            .map_or(Ok(()), |source| {
                let mark = (WORKGROUP_SIZE, self.context.unit());
                self.constant_function("workgroup_size", mark, source)
            })
    }

    /// Declares a function that returns what `source` defines. It may interrupt another's body.
    fn constant_function(
        &mut self,
        name: &str,
        mark: (&'static str, Attribute<'c>),
        source: Instruction,
    ) -> Read {
        let ty = self.ty(source.words[0], source)?;
        let attributes = [
            ("function_type", Attribute::of_type(self.context.function_type(&[], &[ty]))),
            ("sym_name", self.new_symbol(name).0),
            ("function_control", self.enum_case(&grammar::FUNCTION_CONTROL, 0, source)?),
        ];
        let function = NewOp::new(ops::spirv::FUNC, &[]).attributes(&attributes).empty_region();
        let function = self.declare(function, source, self.unknown);
        function.set_attribute(mark.0, mark.1);
        let outer = (self.cursor.block, self.cursor.line);
        self.cursor.block = function.append_block(&[], self.unknown);
        self.cursor.line = self.unknown;
        let value = self.remake(source, source, &mut Default::default(), 0)?;
        self.insert(NewOp::new(ops::spirv::RETURN_VALUE, &[value]), source);
        (self.cursor.block, self.cursor.line) = outer;
        // The writer needs it after the sizes that it uses.
        function.move_to(Place::EndOf(self.top));
        Ok(())
    }
}
