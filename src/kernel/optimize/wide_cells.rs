//! Chooses the types through which merged accesses go. A *wide cell* is a number or a vector that
//! spans several of an array's own elements, its *cells*.
//!
//! Vulkan's logical pointers cannot be cast, so each kind of memory needs its own way:
//!
//! - A buffer gets a further variable on the same binding, an *alias*, for each size of wide cell.
//! - A device address is simply cast.
//! - Workgroup memory cannot alias, so its one variable is retyped. A cell that is still accessed
//!   alone becomes a lane of a wide one.
//!
//! ```text
//! @a : rtarray<f32>                   =>    @a, and @a_by_16 : rtarray<vector<4xf32>>
//! @tile : array<64 x f32>, Workgroup  =>    @tile : array<16 x vector<4xf32>>
//! ```

use rustc_hash::FxHashMap;

use super::accesses::{Access, Array, Arrays};
use super::runs::Run;
use crate::kernel::facts::Facts;
use crate::mlir::{Attribute, AttributeExt, Context, Op, Place, SYMBOL_NAME};
use crate::passes::symbols::Symbols;
use crate::spirv::facts::MAX_ACCESS_BYTES;
use crate::spirv::facts::merge::Coverage;
use crate::spirv::{self, Scalar, StorageClass};

/// A scalar, or a vector of `lane`s, that is `bytes` long.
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

    /// Returns a wide cell whose lanes are the array's cells if those have 32 bits, and otherwise
    /// words.
    fn for_array(array: &Array, bytes: u32) -> Self {
        match array.cell {
            spirv::Type::Scalar(lane) if array.cell_bytes == 4 => Self { lane, bytes },
            _ => Self { lane: Scalar::I32, bytes },
        }
    }
}

/// The wide cells that a module's arrays have been given.
pub struct WideCells<'s, 'c> {
    context: &'s Context<'c>,
    module: Op<'c>,
    /// The wide cell of each workgroup array that has been retyped.
    retyped: FxHashMap<usize, WideCell>,
    /// The number of each alias, by the number of its buffer's own array and the size of its cells.
    aliases: FxHashMap<(usize, u32), usize>,
    /// The module's symbols, which are listed only once an alias needs a name.
    symbols: Option<Symbols>,
}

/// How a workgroup array is accessed. All sizes are in bytes.
struct Usage {
    widest_piece: u32,
    /// The size of the smallest piece, or of a cell if one is accessed alone.
    narrowest: u32,
    /// The largest wide cell that the alignment of its matrix accesses allows.
    limit: u32,
}

impl<'s, 'c> WideCells<'s, 'c> {
    pub fn new(context: &'s Context<'c>, module: Op<'c>) -> Self {
        let (retyped, aliases) = Default::default();
        Self { context, module, retyped, aliases, symbols: None }
    }

    /// Returns the wide cell that a workgroup array has been retyped to, if it has been.
    pub fn of_workgroup_array(&self, number: usize) -> Option<WideCell> {
        self.retyped.get(&number).copied()
    }

    /// Retypes each workgroup array that has merged accesses. `runs` must have all of its accesses.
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
                    narrowest: MAX_ACCESS_BYTES,
                    limit: MAX_ACCESS_BYTES,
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
            // The lanes can be words only if every access moves at least a word. Otherwise they
            // must be the array's own cells, and a vector has at most four.
            let wide = match narrowest.min(bytes) {
                4.. => WideCell::for_array(array, bytes),
                _ => WideCell { lane: *cell, bytes: bytes.min(4 * array.cell_bytes) },
            };
            if let Some(size) = array.size.filter(|_| wide.bytes > array.cell_bytes) {
                let retyped = wide.ty().array(Some((size / u64::from(wide.bytes)) as u32), 0);
                let ty = self.context.mlir_type(&retyped.pointer(array.class));
                array.global.set_attribute("type", Attribute::of_type(ty));
                self.retyped.insert(number, wide);
            }
        }
    }

    /// Returns the wide cell through which to move `bytes` of the array `number`, or None if they
    /// must move as its own cells.
    pub fn for_piece(&self, arrays: &Arrays, number: usize, bytes: u32) -> Option<WideCell> {
        let array = &arrays[number];
        match self.retyped.get(&number) {
            Some(&wide) if wide.bytes <= bytes => Some(wide),
            // The piece is smaller than the array's wide cell, whose lanes are words. The narrower
            // cells no longer exist, so the piece moves a word at a time.
            Some(wide) if wide.lane.bytes() > array.cell_bytes => {
                Some(WideCell { bytes: 4, ..*wide })
            }
            _ if array.class == StorageClass::Workgroup || bytes <= array.cell_bytes => None,
            _ => Some(WideCell::for_array(array, bytes)),
        }
    }

    /// Returns the number of the array that views a buffer as cells of `wide`, and declares it if
    /// it is new.
    pub fn alias(&mut self, arrays: &mut Arrays<'c>, number: usize, wide: WideCell) -> usize {
        if let Some(&known) = self.aliases.get(&(number, wide.bytes)) {
            return known;
        }
        let array = arrays[number].clone();
        let symbols = self.symbols.get_or_insert_with(|| Symbols::of(&[self.module]));
        let name = symbols.fresh(&format!(
            "{}_by_{}",
            array.global.symbol_name().unwrap_or_default(),
            wide.bytes
        ));
        let block = wide.ty().array(None, wide.bytes).wrapped(Some(0));
        let global = array.global.clone_to(Place::After(array.global));
        global.set_attribute(SYMBOL_NAME, self.context.string(&name));
        global.set_attribute(
            "type",
            Attribute::of_type(self.context.mlir_type(&block.pointer(array.class))),
        );
        let alias = Array { global, cell: wide.ty(), cell_bytes: wide.bytes, ..array };
        let alias = arrays.add(self.context.symbol_ref(&name), None, alias);
        *self.aliases.entry((number, wide.bytes)).or_insert(alias)
    }
}

/// Returns the known alignment, in bytes, of the start of each row of the cooperative matrix that
/// `access` loads or stores. `stride` is the position of its stride operand.
fn matrix_alignment<'c>(
    facts: &mut Facts<'_, 'c>,
    cell_bytes: u32,
    access: Access<'c>,
    stride: usize,
) -> u32 {
    let zeros = [access.index(), access.op.operand(stride)]
        .map(|it| facts.of(it).map_or(0, |it| it.low_zeros()));
    cell_bytes << zeros[0].min(zeros[1]).min(MAX_ACCESS_BYTES.ilog2())
}
