//! Emits each planned piece in place of its accesses.
//!
//! ```text
//! %x = spirv.Load @a[%i]              %row = spirv.Load @a_by_8[%i >> 1]
//! %y = spirv.Load @a[%i + 1]          %x, %y = the lanes of %row
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Optimizer;
use super::accesses::{Access, Array, Kind};
use super::rows::{Row, stride_operand};
use super::runs::Run;
use crate::kernel::memory::alignment_attributes;
use crate::mlir::{Attribute, NewOp, Type, Value, ops};
use crate::passes::emitter::{Binary, Int, constant_value};
use crate::spirv::facts::Place;
use crate::spirv::facts::merge::Coverage;
use crate::spirv::{self, StorageClass};

/// The accesses that become one instruction: a piece, or a part of one if its array has shorter rows.
struct Unit<'c> {
    /// Each with how many bytes into the unit it is, and the bits that it touches of its first word.
    members: SmallVec<[(Access<'c>, u32, u32); 4]>,
    /// None if it is one cell.
    row: Option<Row>,
    coverage: Coverage,
}

/// By a base, the size of a row and a place within one: an access that is there, by its offset and
/// its row's number. Others are a constant number of rows from it, which a driver can fold.
type Anchors<'c> = FxHashMap<(usize, u32, i64), (i64, Int<'c>)>;

impl<'c> Optimizer<'_, 'c> {
    pub(super) fn widen(&mut self, runs: &[Run<'c>]) {
        self.restart_emitter();
        let mut replaced = Vec::new();
        for run in runs {
            let (units, mut anchors) = (self.units(run), Anchors::default());
            let members = units.values().flat_map(|unit| &unit.members);
            let merged = FxHashSet::from_iter(members.map(|(access, ..)| access.op));
            for (number, (&access, planned)) in
                run.accesses.iter().zip(&run.plan.accesses).enumerate()
            {
                self.emit.move_before(access.op);
                let (unit, place) = (units.get(&number), planned.place);
                if unit.map_or(!merged.contains(&access.op), |unit| unit.row.is_none()) {
                    self.point_into_rows(access, place, &mut anchors);
                }
                let Some(unit) = unit else { continue };
                let pointer = match unit.row {
                    Some(row) => self.row_pointer(access, place, row, &mut anchors),
                    None => access.op.operand(0),
                };
                match access.kind {
                    Kind::Load => self.load_unit(unit, pointer),
                    _ => self.store_unit(unit, pointer),
                }
                replaced.extend(unit.members.iter().flat_map(|(member, ..)| member.ops()));
            }
        }
        self.context.builder.erase_all(&replaced);
    }

    /// By the number of the access at which each is emitted.
    fn units(&self, run: &Run<'c>) -> FxHashMap<usize, Unit<'c>> {
        let mut units = FxHashMap::default();
        for piece in &run.plan.pieces {
            let first = run.accesses[piece.members[0]];
            let row = self.row_for(first.array, piece.bytes);
            let bytes = row.map_or(self.memory.arrays[first.array].cell_bytes, |row| row.bytes);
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
                let members =
                    numbers.map(|it| (run.accesses[it], offset(it) % bytes, bits(it))).collect();
                units.extend(
                    site.map(|site| (site, Unit { members, row, coverage: piece.coverage })),
                );
            }
        }
        units
    }

    /// The number of the row that `access` is in.
    fn row_number(
        &mut self,
        access: Access<'c>,
        place: Place,
        bytes: u32,
        anchors: &mut Anchors<'c>,
    ) -> Int<'c> {
        let (index, row_bytes) = (self.index_of(access), i64::from(bytes));
        let shift = index.like((bytes / self.memory.arrays[access.array].cell_bytes).ilog2());
        let key = (place.base, bytes, place.offset.rem_euclid(row_bytes));
        // The shift is signed, as a load that is before the buffer's start may still be an anchor.
        let operator = if index.known() >= Some(0) {
            Binary::ShiftRightLogical
        } else {
            Binary::ShiftRightArithmetic
        };
        let (offset, row) = *anchors
            .entry(key)
            .or_insert_with(|| (place.offset, self.emit.binary(operator, index, shift)));
        self.emit.binary(Binary::IAdd, row, row.like((place.offset - offset) / row_bytes))
    }

    fn index_of(&self, access: Access<'c>) -> Int<'c> {
        let (word, index) = (self.emit.word, access.index());
        constant_value(index).map_or(word.of(index), |number| word.known(number))
    }

    /// Keeps an access that is not merged right, if its workgroup array has been given rows.
    fn point_into_rows(&mut self, access: Access<'c>, place: Place, anchors: &mut Anchors<'c>) {
        let Some(&row) = self.memory.rows.shared.get(&access.array) else { return };
        let pointee = if stride_operand(access).is_some() {
            row
        } else {
            Row { bytes: row.lane.bytes(), ..row }
        };
        let pointer = self.row_pointer(access, place, pointee, anchors);
        access.ops().for_each(|op| op.set_operand(0, pointer));
        self.restride(access, row);
    }

    /// A pointer to the `row` that `access` is in. In workgroup memory it may be one lane of the array's.
    fn row_pointer(
        &mut self,
        access: Access<'c>,
        place: Place,
        row: Row,
        anchors: &mut Anchors<'c>,
    ) -> Value<'c> {
        let (Array { class, cell_bytes, .. }, index) =
            (self.memory.arrays[access.array].clone(), self.index_of(access));
        let ty = self.context.mlir_type(&row.ty().pointer(class));
        if class == StorageClass::PhysicalStorageBuffer {
            let first = self.emit.binary(
                Binary::IAdd,
                index,
                index.like(-i64::from(place.phase % row.bytes / cell_bytes)),
            );
            let chain = access.chain();
            let operands = [chain.operand(0), chain.operand(1), self.emit.value(first)];
            let cell = self.emit.op(ops::spirv::ACCESS_CHAIN, &operands, chain.result().ty());
            return self.emit.op(ops::spirv::BITCAST, &[cell], ty);
        }
        let whole = self.memory.rows.shared.get(&access.array).copied().unwrap_or(row);
        let mut path =
            Vec::from_iter((class == StorageClass::StorageBuffer).then(|| index.like(0)));
        path.push(self.row_number(access, place, whole.bytes, anchors));
        if whole != row && place.window >= whole.bytes {
            path.push(index.like(place.phase % whole.bytes / row.bytes));
        } else if whole != row {
            let lane = self.emit.binary(
                Binary::ShiftRightLogical,
                index,
                index.like((row.bytes / cell_bytes).ilog2()),
            );
            path.push(self.emit.binary(
                Binary::BitwiseAnd,
                lane,
                lane.like(whole.lanes() as i64 - 1),
            ));
        }
        let mut operands = vec![self.address_of_rows(access.array, whole)];
        operands.extend(path.into_iter().map(|index| self.emit.value(index)));
        self.emit.op(ops::spirv::ACCESS_CHAIN, &operands, ty)
    }

    fn load_unit(&mut self, unit: &Unit<'c>, pointer: Value<'c>) {
        let array = self.memory.arrays[unit.members[0].0.array].clone();
        let ty = unit.row.map_or(array.cell.clone(), Row::ty);
        let (operands, aligned) = ([pointer], self.alignment(&array, unit));
        let load = NewOp::new(ops::spirv::LOAD, &operands)
            .attributes(&aligned)
            .result(self.context.mlir_type(&ty));
        let loaded = self.emit.insert(load).result();
        let cells = match unit.row {
            Some(row) => {
                let lanes = self.emit.split(
                    self.context,
                    loaded,
                    row.lanes(),
                    self.context.mlir_type(&row.lane.into()),
                );
                self.recast(lanes, &row.lane.into(), &array.cell)
            }
            None => vec![loaded],
        };
        for &(member, offset, _) in &unit.members {
            member.op.result().replace_with(cells[(offset / array.cell_bytes) as usize]);
        }
    }

    fn store_unit(&mut self, unit: &Unit<'c>, pointer: Value<'c>) {
        let (last, word) = (unit.members[unit.members.len() - 1].0, self.emit.word);
        let array = self.memory.arrays[last.array].clone();
        let mut cells = vec![None; unit.row.map_or(1, |row| row.bytes / array.cell_bytes) as usize];
        // The bits of each cell that earlier members have stored.
        let mut filled = vec![0; cells.len()];
        for &(member, offset, bits) in &unit.members {
            let (at, new) = ((offset / array.cell_bytes) as usize, member.last_op().operand(1));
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
            (Vec::from_iter(cells.into_iter().flatten()), self.alignment(&array, unit));
        let value = match (unit.coverage, unit.row) {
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
            (Coverage::Whole, Some(row)) => {
                let lanes = self.recast(cells, &array.cell, &row.lane.into());
                self.emit.join(&lanes, self.context.mlir_type(&row.ty()))
            }
            (Coverage::Whole, None) => cells[0],
        };
        self.emit.insert(NewOp::new(ops::spirv::STORE, &[pointer, value]).attributes(&aligned));
    }

    /// `old & kept | new`, of words.
    fn overlay(&mut self, old: Value<'c>, kept: i64, new: Value<'c>) -> Value<'c> {
        let (word, mut old) = (self.emit.word, self.emit.word.of(old));
        if kept != -1 {
            old = self.emit.binary(Binary::BitwiseAnd, old, word.known(kept));
        }
        let both = self.emit.binary(Binary::BitwiseOr, old, word.of(new));
        self.emit.value(both)
    }

    fn alignment(&self, array: &Array<'c>, unit: &Unit<'c>) -> Vec<(&'static str, Attribute<'c>)> {
        let bytes = unit.row.map_or(array.cell_bytes, |row| row.bytes);
        alignment_attributes(self.context, array.class, "memory_access", bytes)
    }

    /// Lanes that are only moved are never taken out of their words.
    pub(super) fn bitcast(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let cast = value.defining_op().filter(|op| op.name() == ops::spirv::BITCAST);
        let source = cast.map(|cast| cast.operand(0)).filter(|source| source.ty() == ty);
        source.unwrap_or_else(|| {
            if value.ty() == ty { value } else { self.emit.op(ops::spirv::BITCAST, &[value], ty) }
        })
    }

    /// The same bytes as values of the type `to`. One of the two types is a word, unless they are the same.
    fn recast(
        &self,
        values: Vec<Value<'c>>,
        from: &spirv::Type,
        to: &spirv::Type,
    ) -> Vec<Value<'c>> {
        let bytes = |ty: &spirv::Type| match *ty {
            spirv::Type::Vector(lane, lanes) => lane.bytes() * u32::from(lanes),
            spirv::Type::Scalar(scalar) => scalar.bytes(),
            _ => unreachable!("a cell is a number or a vector"),
        };
        // So many of a number, as one value.
        let several = |ty: &spirv::Type, count: u32| match *ty {
            spirv::Type::Scalar(lane) => Row { lane, bytes: count * lane.bytes() }.ty(),
            _ => ty.clone(),
        };
        let chunk = bytes(from).max(bytes(to));
        let (taken, given) = (chunk / bytes(from), chunk / bytes(to));
        let convert = |values: &[Value<'c>]| {
            let (source, target) = (several(from, taken), several(to, given));
            let whole = self.emit.join(values, self.context.mlir_type(&source));
            let whole = self.bitcast(whole, self.context.mlir_type(&target));
            self.emit.split(self.context, whole, given as usize, self.context.mlir_type(to))
        };
        values.chunks(taken as usize).flat_map(convert).collect()
    }
}
