//! Emits one wide access in place of each planned set of narrow ones.
//!
//! Loads merge at the first of them, and stores at the last. The wide access goes through a type
//! that [`wide_cells`](super::wide_cells) has chosen:
//!
//! ```text
//! %x = spirv.Load @a[%i]              %both = spirv.Load @a_by_8[%i >> 1]
//! %y = spirv.Load @a[%i + 1]    =>    %x, %y = the lanes of %both
//! ```
//!
//! Stores to parts of one word, which took two atomics each, are combined too. If together they
//! cover the word, they become one plain store.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accesses::{Access, Array, Arrays, Kind};
use super::casts::recast;
use super::runs::Run;
use super::wide_cells::{WideCell, WideCells};
use crate::kernel::memory::alignment_attributes;
use crate::mlir::{Attribute, Context, NewOp, Op, Value, ops};
use crate::passes::emitter::{Binary, Emitter, Int, constant_value};
use crate::spirv::StorageClass;
use crate::spirv::facts::Place;
use crate::spirv::facts::merge::Coverage;

/// The accesses that become one instruction. They are a piece of the plan, or a part of one if
/// their array's wide cells are shorter.
struct Merged<'c> {
    /// The accesses, in the order of the run.
    members: SmallVec<[Member<'c>; 4]>,
    /// The type that the instruction moves, or None if that is one of the array's own cells.
    wide: Option<WideCell>,
    coverage: Coverage,
}

/// One of the accesses that are merged.
#[derive(Clone, Copy)]
struct Member<'c> {
    access: Access<'c>,
    /// How many bytes into the merged access it is.
    offset: u32,
    /// The bits that it touches of its first word.
    bits: u32,
}

/// The indices of wide cells that a run has computed, each with the byte offset of its access. The
/// key is the base of the address, the size of a wide cell, and the offset modulo that size. A
/// later access with the same key adds a constant to that index, its *anchor*, instead of computing
/// its own. A driver can fold the constant into the instruction.
type Anchors<'c> = FxHashMap<(usize, u32, i64), (i64, Int<'c>)>;

/// Carries out the plans of `runs`, and erases the accesses that have been merged.
pub fn widen<'s, 'c>(
    context: &'s Context<'c>,
    module: Op<'c>,
    arrays: &mut Arrays<'c>,
    wide_cells: &mut WideCells<'s, 'c>,
    runs: &[Run<'c>],
) {
    Widener { context, emit: Emitter::new(context, module), arrays, wide_cells }.emit_runs(runs);
}

/// Emits the wide accesses of a group of functions.
struct Widener<'a, 's, 'c> {
    context: &'s Context<'c>,
    emit: Emitter<'c>,
    arrays: &'a mut Arrays<'c>,
    wide_cells: &'a mut WideCells<'s, 'c>,
}

impl<'c> Widener<'_, '_, 'c> {
    fn emit_runs(&mut self, runs: &[Run<'c>]) {
        let mut replaced = Vec::new();
        for run in runs {
            let (merged_accesses, mut anchors) = (self.merged_accesses(run), Anchors::default());
            let members = merged_accesses.values().flat_map(|merged| &merged.members);
            let member_ops = FxHashSet::from_iter(members.map(|member| member.access.op));
            for (number, (&access, planned)) in
                run.accesses.iter().zip(&run.plan.accesses).enumerate()
            {
                self.emit.move_before(access.op);
                let (merged, place) = (merged_accesses.get(&number), planned.place);
                // An access keeps its own pointer unless it merges into a wide cell.
                if merged.map_or(!member_ops.contains(&access.op), |merged| merged.wide.is_none()) {
                    self.redirect(access, place, &mut anchors);
                }
                let Some(merged) = merged else { continue };
                let pointer = match merged.wide {
                    Some(wide) => self.wide_pointer(access, place, wide, &mut anchors),
                    None => access.op.operand(0),
                };
                match access.kind {
                    Kind::Load => self.emit_load(merged, pointer),
                    _ => self.emit_store(merged, pointer),
                }
                replaced.extend(merged.members.iter().flat_map(|member| member.access.ops()));
            }
        }
        self.context.builder.erase_all(&replaced);
    }

    /// Returns the instructions to emit for `run`. The key is the position in the run at which each
    /// is emitted: that of its first load, or of its last store.
    fn merged_accesses(&self, run: &Run<'c>) -> FxHashMap<usize, Merged<'c>> {
        let mut merged_accesses = FxHashMap::default();
        for piece in &run.plan.pieces {
            let first = run.accesses[piece.members[0]];
            let wide = self.wide_cells.for_piece(self.arrays, first.array, piece.bytes);
            let bytes = wide.map_or(self.arrays[first.array].cell_bytes, |wide| wide.bytes);
            let offset =
                |number: usize| (run.plan.accesses[number].place.offset - piece.offset) as u32;
            for part in 0..piece.bytes / bytes {
                let numbers =
                    piece.members.iter().copied().filter(|&it| offset(it) / bytes == part);
                let site = if first.kind == Kind::Load {
                    numbers.clone().min()
                } else {
                    numbers.clone().max()
                };
                let bits = |number: usize| run.plan.accesses[number].place.bits as u32;
                let member = |number: usize| Member {
                    access: run.accesses[number],
                    offset: offset(number) % bytes,
                    bits: bits(number),
                };
                let members = numbers.map(member).collect();
                merged_accesses.extend(
                    site.map(|site| (site, Merged { members, wide, coverage: piece.coverage })),
                );
            }
        }
        merged_accesses
    }

    /// Emits the index of the wide cell of `bytes` that `access` is in.
    fn wide_index(
        &mut self,
        access: Access<'c>,
        place: Place,
        bytes: u32,
        anchors: &mut Anchors<'c>,
    ) -> Int<'c> {
        let (index, wide_bytes) = (self.index_of(access), i64::from(bytes));
        let shift = index.like((bytes / self.arrays[access.array].cell_bytes).ilog2());
        let key = (place.base, bytes, place.offset.rem_euclid(wide_bytes));
        // The shift is arithmetic, because an index before the buffer's start is negative and may
        // still be the anchor of later ones. A constant that is not negative gets a logical shift,
        // which the emitter can fold.
        let operator = if index.known() >= Some(0) {
            Binary::ShiftRightLogical
        } else {
            Binary::ShiftRightArithmetic
        };
        let (offset, anchor) = *anchors
            .entry(key)
            .or_insert_with(|| (place.offset, self.emit.binary(operator, index, shift)));
        self.emit.binary(Binary::IAdd, anchor, anchor.like((place.offset - offset) / wide_bytes))
    }

    fn index_of(&self, access: Access<'c>) -> Int<'c> {
        let (word, index) = (self.emit.word, access.index());
        constant_value(index).map_or(word.of(index), |number| word.known(number))
    }

    /// Updates the pointer of an access that is not widened, if its workgroup array has been
    /// retyped.
    fn redirect(&mut self, access: Access<'c>, place: Place, anchors: &mut Anchors<'c>) {
        let Some(wide) = self.wide_cells.of_workgroup_array(access.array) else { return };
        let pointee = if access.stride_operand().is_some() {
            wide
        } else {
            WideCell { bytes: wide.lane.bytes(), ..wide }
        };
        let pointer = self.wide_pointer(access, place, pointee, anchors);
        access.ops().for_each(|op| op.set_operand(0, pointer));
        self.rescale_stride(access, wide);
    }

    /// Emits a pointer to the `wide` cell that `access` is in. In workgroup memory that may be one
    /// lane of the array's own wide cell.
    fn wide_pointer(
        &mut self,
        access: Access<'c>,
        place: Place,
        wide: WideCell,
        anchors: &mut Anchors<'c>,
    ) -> Value<'c> {
        let (Array { class, cell_bytes, .. }, index) =
            (self.arrays[access.array].clone(), self.index_of(access));
        let ty = self.context.mlir_type(&wide.ty().pointer(class));
        // A device address can be cast, so point at the first cell of the wide cell and cast that.
        if class == StorageClass::PhysicalStorageBuffer {
            let first = self.emit.binary(
                Binary::IAdd,
                index,
                index.like(-i64::from(place.phase % wide.bytes / cell_bytes)),
            );
            let chain = access.chain();
            let operands = [chain.operand(0), chain.operand(1), self.emit.value(first)];
            let cell = self.emit.op(ops::spirv::ACCESS_CHAIN, &operands, chain.result().ty());
            return self.emit.op(ops::spirv::BITCAST, &[cell], ty);
        }
        let whole = self.wide_cells.of_workgroup_array(access.array).unwrap_or(wide);
        let mut path =
            Vec::from_iter((class == StorageClass::StorageBuffer).then(|| index.like(0)));
        path.push(self.wide_index(access, place, whole.bytes, anchors));
        // The number of a lane is a constant if the address is known modulo the size of the wide
        // cell. Otherwise it is computed from the index.
        if whole != wide && place.window >= whole.bytes {
            path.push(index.like(place.phase % whole.bytes / wide.bytes));
        } else if whole != wide {
            let lane = self.emit.binary(
                Binary::ShiftRightLogical,
                index,
                index.like((wide.bytes / cell_bytes).ilog2()),
            );
            path.push(self.emit.binary(
                Binary::BitwiseAnd,
                lane,
                lane.like(whole.lanes() as i64 - 1),
            ));
        }
        let mut operands = vec![self.wide_variable(access.array, whole)];
        operands.extend(path.into_iter().map(|index| self.emit.value(index)));
        self.emit.op(ops::spirv::ACCESS_CHAIN, &operands, ty)
    }

    /// Emits the address of the variable that holds an array as cells of `wide`.
    fn wide_variable(&mut self, mut number: usize, wide: WideCell) -> Value<'c> {
        if self.arrays[number].class == StorageClass::StorageBuffer {
            number = self.wide_cells.alias(self.arrays, number, wide);
        }
        let global = self.arrays[number].global;
        let name =
            [("variable", self.context.symbol_ref(&global.symbol_name().unwrap_or_default()))];
        let ty = global.type_attribute("type").expect("a variable has a type");
        self.emit
            .insert(NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&name).result(ty))
            .result()
    }

    /// Makes a matrix access count its stride in cells of `wide`.
    fn rescale_stride(&mut self, access: Access<'c>, wide: WideCell) {
        let Some(number) = access.stride_operand() else { return };
        let cells =
            constant_value(access.op.operand(number)).expect("a matrix has a constant stride");
        let stride =
            cells * i64::from(self.arrays[access.array].cell_bytes) / i64::from(wide.bytes);
        access.op.set_operand(number, self.emit.value(self.emit.word.known(stride)));
    }

    fn emit_load(&mut self, merged: &Merged<'c>, pointer: Value<'c>) {
        let array = self.arrays[merged.members[0].access.array].clone();
        let ty = merged.wide.map_or(array.cell.clone(), WideCell::ty);
        let (operands, aligned) = ([pointer], self.alignment(&array, merged));
        let load = NewOp::new(ops::spirv::LOAD, &operands)
            .attributes(&aligned)
            .result(self.context.mlir_type(&ty));
        let loaded = self.emit.insert(load).result();
        let cells = match merged.wide {
            Some(wide) => {
                let lanes = self.emit.split(
                    self.context,
                    loaded,
                    wide.lanes(),
                    self.context.mlir_type(&wide.lane.into()),
                );
                recast(self.context, &self.emit, lanes, &wide.lane.into(), &array.cell)
            }
            None => vec![loaded],
        };
        for &Member { access: member, offset, .. } in &merged.members {
            member.op.result().replace_with(cells[(offset / array.cell_bytes) as usize]);
        }
    }

    /// Emits one store of all the members' values. If they leave bits of a word uncovered, it keeps
    /// those: by atomics if other invocations may write them, and otherwise by loading the word.
    fn emit_store(&mut self, merged: &Merged<'c>, pointer: Value<'c>) {
        let (last, word) = (merged.members[merged.members.len() - 1].access, self.emit.word);
        let array = self.arrays[last.array].clone();
        let mut cells =
            vec![None; merged.wide.map_or(1, |wide| wide.bytes / array.cell_bytes) as usize];
        // The bits of each cell that earlier members have stored.
        let mut filled = vec![0; cells.len()];
        for &Member { access: member, offset, bits } in &merged.members {
            let (at, new) = ((offset / array.cell_bytes) as usize, member.last_op().operand(1));
            // These are the bits of the cell that this member leaves alone. It overwrites the rest,
            // which must first be cleared if an earlier member has stored any of them.
            let others = if member.kind == Kind::StoreBits { i64::from(!bits as i32) } else { 0 };
            cells[at] = Some(match cells[at].filter(|_| others != 0) {
                Some(old) => {
                    self.overlay(old, if filled[at] & !others == 0 { -1 } else { others }, new)
                }
                None => new,
            });
            filled[at] |= !others;
        }
        let (cells, aligned) =
            (Vec::from_iter(cells.into_iter().flatten()), self.alignment(&array, merged));
        let value = match (merged.coverage, merged.wide) {
            (Coverage::Shared(bits), _) => {
                let operands = [self.emit.value(word.known(!bits)), cells[0]];
                let place = self.emit.place();
                return last
                    .ops()
                    .zip(operands)
                    .for_each(|(op, operand)| op.clone_to(place).set_operand(1, operand));
            }
            (Coverage::Owned(bits), _) => {
                let old = self.emit.insert(
                    NewOp::new(ops::spirv::LOAD, &[pointer]).attributes(&aligned).result(word.ty),
                );
                self.overlay(old.result(), (!bits as i32).into(), cells[0])
            }
            (Coverage::Whole, Some(wide)) => {
                let lanes = recast(self.context, &self.emit, cells, &array.cell, &wide.lane.into());
                self.emit.join(&lanes, self.context.mlir_type(&wide.ty()))
            }
            (Coverage::Whole, None) => cells[0],
        };
        self.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, value]).attributes(&aligned));
    }

    /// Emits `old & kept | new` on words. If `kept` is -1, no mask is emitted.
    fn overlay(&mut self, old: Value<'c>, kept: i64, new: Value<'c>) -> Value<'c> {
        let (word, mut old) = (self.emit.word, self.emit.word.of(old));
        if kept != -1 {
            old = self.emit.binary(Binary::BitwiseAnd, old, word.known(kept));
        }
        let both = self.emit.binary(Binary::BitwiseOr, old, word.of(new));
        self.emit.value(both)
    }

    fn alignment(
        &self,
        array: &Array<'c>,
        merged: &Merged<'c>,
    ) -> Vec<(&'static str, Attribute<'c>)> {
        let bytes = merged.wide.map_or(array.cell_bytes, |wide| wide.bytes);
        alignment_attributes(self.context, array.class, "memory_access", bytes)
    }
}
