//! The types through which pieces are loaded and stored. A *row* is a number or a vector that spans
//! several of an array's cells.
//!
//! A buffer gets a further variable on its binding for each size of row, and a device address is
//! cast. Workgroup memory cannot alias, so its one variable becomes an array of rows, and a cell
//! that is still accessed alone is a lane of one.

use rustc_hash::FxHashMap;

use super::Optimizer;
use super::accesses::{Access, Array, Kind};
use super::runs::Run;
use crate::mlir::{Attribute, AttributeExt, NewOp, Place, Value, ops};
use crate::passes::emitter::constant_value;
use crate::passes::symbols::Symbols;
use crate::spirv::facts::WIDEST;
use crate::spirv::facts::merge::Coverage;
use crate::spirv::{self, Scalar, StorageClass};

#[derive(Clone, Copy, PartialEq)]
pub struct Row {
    pub lane: Scalar,
    pub bytes: u32,
}

impl Row {
    pub fn lanes(self) -> usize {
        (self.bytes / self.lane.bytes()) as usize
    }

    pub fn ty(self) -> spirv::Type {
        match self.lanes() {
            1 => self.lane.into(),
            lanes => spirv::Type::Vector(self.lane, lanes as u8),
        }
    }

    /// Of the array's cells if they are 32-bit numbers, and otherwise of words.
    fn for_array(array: &Array, bytes: u32) -> Self {
        match array.cell {
            spirv::Type::Scalar(lane) if array.cell_bytes == 4 => Self { lane, bytes },
            _ => Self { lane: Scalar::I32, bytes },
        }
    }
}

#[derive(Default)]
pub struct Rows {
    /// Of each workgroup array that has them.
    pub shared: FxHashMap<usize, Row>,
    /// The array that has rows of so many bytes, by the number of the buffer's own.
    twins: FxHashMap<(usize, u32), usize>,
    symbols: Option<Symbols>,
}

/// How a workgroup array is accessed.
struct Use {
    widest_piece: u32,
    /// The least piece, or the cell if one is accessed alone.
    narrowest: u32,
    /// The most bytes that a row may have, for the sake of matrices.
    limit: u32,
}

impl<'c> Optimizer<'_, 'c> {
    /// Gives rows to the workgroup arrays that have pieces.
    pub(super) fn choose_rows(&mut self, runs: &[Run<'c>]) {
        let mut uses = FxHashMap::default();
        for run in runs {
            for (&access, piece) in run.accesses.iter().zip(run.plan.piece_of_each()) {
                let Array { class, cell_bytes, .. } = self.memory.arrays[access.array];
                if class != StorageClass::Workgroup {
                    continue;
                }
                let it = uses.entry(access.array).or_insert(Use {
                    widest_piece: 0,
                    narrowest: WIDEST,
                    limit: WIDEST,
                });
                let bytes = piece
                    .filter(|it| it.coverage == Coverage::Whole)
                    .map_or(cell_bytes, |it| it.bytes);
                match stride_operand(access) {
                    Some(stride) => it.limit = it.limit.min(self.matrix_alignment(access, stride)),
                    None => {
                        (it.widest_piece, it.narrowest) =
                            (it.widest_piece.max(bytes), it.narrowest.min(bytes))
                    }
                }
            }
        }
        for (number, Use { widest_piece, narrowest, limit }) in uses {
            let array = &self.memory.arrays[number];
            let (spirv::Type::Scalar(cell), bytes) = (&array.cell, widest_piece.min(limit)) else {
                continue;
            };
            let row = match narrowest.min(bytes) {
                4.. => Row::for_array(array, bytes),
                _ => Row { lane: *cell, bytes: bytes.min(4 * array.cell_bytes) },
            };
            if let Some(size) = array.size.filter(|_| row.bytes > array.cell_bytes) {
                let rows = row.ty().array(Some((size / u64::from(row.bytes)) as u32), 0);
                let ty = self.context.mlir_type(&rows.pointer(array.class));
                array.global.set_attribute("type", Attribute::of_type(ty));
                self.memory.rows.shared.insert(number, row);
            }
        }
    }

    /// What the start of each of a matrix's rows is a multiple of, in bytes.
    fn matrix_alignment(&mut self, access: Access<'c>, stride: usize) -> u32 {
        let zeros = [access.index(), access.op.operand(stride)]
            .map(|it| self.facts.of(it).map_or(0, |it| it.low_zeros()));
        self.memory.arrays[access.array].cell_bytes << zeros[0].min(zeros[1]).min(WIDEST.ilog2())
    }

    /// What a piece of so many bytes is moved in. None if that is the array's own cells.
    pub(super) fn row_for(&self, number: usize, bytes: u32) -> Option<Row> {
        let array = &self.memory.arrays[number];
        match self.memory.rows.shared.get(&number) {
            Some(&row) if row.bytes <= bytes => Some(row),
            // Its lanes are words, though its cells were narrower.
            Some(row) if row.lane.bytes() > array.cell_bytes => Some(Row { bytes: 4, ..*row }),
            _ if array.class == StorageClass::Workgroup || bytes <= array.cell_bytes => None,
            _ => Some(Row::for_array(array, bytes)),
        }
    }

    /// The variable that has the rows of an array which has a binding or is in workgroup memory.
    pub(super) fn address_of_rows(&mut self, mut number: usize, row: Row) -> Value<'c> {
        if self.memory.arrays[number].class == StorageClass::StorageBuffer {
            number = self.twin(number, row);
        }
        let global = self.memory.arrays[number].global;
        let name =
            [("variable", self.context.symbol_ref(&global.string("sym_name").unwrap_or_default()))];
        let ty = global.type_attribute("type").expect("a variable has a type");
        self.emit
            .insert(NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&name).result(ty))
            .result()
    }

    fn twin(&mut self, number: usize, row: Row) -> usize {
        if let Some(&known) = self.memory.rows.twins.get(&(number, row.bytes)) {
            return known;
        }
        let array = self.memory.arrays[number].clone();
        let symbols = self.memory.rows.symbols.get_or_insert_with(|| Symbols::of(&[self.module]));
        let name = symbols.fresh(&format!(
            "{}_by_{}",
            array.global.string("sym_name").unwrap_or_default(),
            row.bytes
        ));
        let block = row.ty().array(None, row.bytes).wrapped(Some(0));
        let global = array.global.clone_to(Place::After(array.global));
        global.set_attribute("sym_name", self.context.string(&name));
        global.set_attribute(
            "type",
            Attribute::of_type(self.context.mlir_type(&block.pointer(array.class))),
        );
        let twin = Array { global, cell: row.ty(), cell_bytes: row.bytes, ..array };
        let twin = self.memory.add(self.context.symbol_ref(&name), None, twin);
        *self.memory.rows.twins.entry((number, row.bytes)).or_insert(twin)
    }

    /// Makes a matrix op count its stride in rows.
    pub(super) fn restride(&mut self, access: Access<'c>, row: Row) {
        let Some(number) = stride_operand(access) else { return };
        let cells =
            constant_value(access.op.operand(number)).expect("a matrix has a constant stride");
        let rows =
            cells * i64::from(self.memory.arrays[access.array].cell_bytes) / i64::from(row.bytes);
        access.op.set_operand(number, self.emit.value(self.emit.word.known(rows)));
    }
}

/// Which operand is the stride, if it is an access of a matrix.
pub fn stride_operand(access: Access) -> Option<usize> {
    match access.kind {
        Kind::LoadMatrix => Some(1),
        Kind::StoreMatrix => Some(2),
        _ => None,
    }
}
