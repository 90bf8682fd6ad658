//! The types through which pieces are loaded and stored. A *wide* is a number or a vector that spans
//! several of an array's cells.
//!
//! A buffer gets a further variable on its binding for each size of wide, and a device address is
//! cast. Workgroup memory cannot alias, so its one variable becomes an array of wide_cells, and a cell
//! that is still accessed alone is a lane of one.

use rustc_hash::FxHashMap;

use super::accesses::{Access, Array, Arrays};
use super::runs::Run;
use crate::kernel::facts::Facts;
use crate::mlir::{Attribute, AttributeExt, Context, Op, Place};
use crate::passes::symbols::Symbols;
use crate::spirv::facts::WIDEST;
use crate::spirv::facts::merge::Coverage;
use crate::spirv::{self, Scalar, StorageClass};

#[derive(Clone, Copy, PartialEq)]
pub struct WideCell {
    pub lane: Scalar,
    pub bytes: u32,
}

impl WideCell {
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

pub struct WideCells<'s, 'c> {
    context: &'s Context<'c>,
    module: Op<'c>,
    shared: FxHashMap<usize, WideCell>,
    aliases: FxHashMap<(usize, u32), usize>,
    symbols: Option<Symbols>,
}

/// How a workgroup array is accessed.
struct Usage {
    widest_piece: u32,
    /// The least piece, or the cell if one is accessed alone.
    narrowest: u32,
    /// The most bytes that a wide may have, for the sake of matrices.
    limit: u32,
}

impl<'s, 'c> WideCells<'s, 'c> {
    pub fn new(context: &'s Context<'c>, module: Op<'c>) -> Self {
        let (shared, aliases) = Default::default();
        Self { context, module, shared, aliases, symbols: None }
    }

    pub fn of_workgroup_array(&self, number: usize) -> Option<WideCell> {
        self.shared.get(&number).copied()
    }

    /// Gives wide_cells to the workgroup arrays that have pieces.
    pub fn retype_workgroup_arrays(
        &mut self,
        arrays: &Arrays<'c>,
        facts: &mut Facts<'_, 'c>,
        runs: &[Run<'c>],
    ) {
        let mut uses = FxHashMap::default();
        for run in runs {
            for (&access, piece) in run.accesses.iter().zip(run.plan.piece_of_each()) {
                let Array { class, cell_bytes, .. } = arrays[access.array];
                if class != StorageClass::Workgroup {
                    continue;
                }
                let usage = uses.entry(access.array).or_insert(Usage {
                    widest_piece: 0,
                    narrowest: WIDEST,
                    limit: WIDEST,
                });
                let bytes = piece
                    .filter(|it| it.coverage == Coverage::Whole)
                    .map_or(cell_bytes, |it| it.bytes);
                match access.stride_operand() {
                    Some(stride) => {
                        usage.limit =
                            usage.limit.min(matrix_alignment(facts, cell_bytes, access, stride))
                    }
                    None => {
                        (usage.widest_piece, usage.narrowest) =
                            (usage.widest_piece.max(bytes), usage.narrowest.min(bytes))
                    }
                }
            }
        }
        for (number, Usage { widest_piece, narrowest, limit }) in uses {
            let array = &arrays[number];
            let (spirv::Type::Scalar(cell), bytes) = (&array.cell, widest_piece.min(limit)) else {
                continue;
            };
            let wide = match narrowest.min(bytes) {
                4.. => WideCell::for_array(array, bytes),
                _ => WideCell { lane: *cell, bytes: bytes.min(4 * array.cell_bytes) },
            };
            if let Some(size) = array.size.filter(|_| wide.bytes > array.cell_bytes) {
                let retyped = wide.ty().array(Some((size / u64::from(wide.bytes)) as u32), 0);
                let ty = self.context.mlir_type(&retyped.pointer(array.class));
                array.global.set_attribute("type", Attribute::of_type(ty));
                self.shared.insert(number, wide);
            }
        }
    }

    /// What a piece of so many bytes is moved in. None if that is the array's own cells.
    pub fn for_piece(&self, arrays: &Arrays, number: usize, bytes: u32) -> Option<WideCell> {
        let array = &arrays[number];
        match self.shared.get(&number) {
            Some(&wide) if wide.bytes <= bytes => Some(wide),
            // Its lanes are words, though its cells were narrower.
            Some(wide) if wide.lane.bytes() > array.cell_bytes => {
                Some(WideCell { bytes: 4, ..*wide })
            }
            _ if array.class == StorageClass::Workgroup || bytes <= array.cell_bytes => None,
            _ => Some(WideCell::for_array(array, bytes)),
        }
    }

    pub fn alias(&mut self, arrays: &mut Arrays<'c>, number: usize, wide: WideCell) -> usize {
        if let Some(&known) = self.aliases.get(&(number, wide.bytes)) {
            return known;
        }
        let array = arrays[number].clone();
        let symbols = self.symbols.get_or_insert_with(|| Symbols::of(&[self.module]));
        let name = symbols.fresh(&format!(
            "{}_by_{}",
            array.global.string("sym_name").unwrap_or_default(),
            wide.bytes
        ));
        let block = wide.ty().array(None, wide.bytes).wrapped(Some(0));
        let global = array.global.clone_to(Place::After(array.global));
        global.set_attribute("sym_name", self.context.string(&name));
        global.set_attribute(
            "type",
            Attribute::of_type(self.context.mlir_type(&block.pointer(array.class))),
        );
        let alias = Array { global, cell: wide.ty(), cell_bytes: wide.bytes, ..array };
        let alias = arrays.add(self.context.symbol_ref(&name), None, alias);
        *self.aliases.entry((number, wide.bytes)).or_insert(alias)
    }
}

/// What the start of each of a matrix's wide_cells is a multiple of, in bytes.
fn matrix_alignment<'c>(
    facts: &mut Facts<'_, 'c>,
    cell_bytes: u32,
    access: Access<'c>,
    stride: usize,
) -> u32 {
    let zeros = [access.index(), access.op.operand(stride)]
        .map(|it| facts.of(it).map_or(0, |it| it.low_zeros()));
    cell_bytes << zeros[0].min(zeros[1]).min(WIDEST.ilog2())
}
