//! Generates the ops that take a memref: accesses, such as loads and atomics, and views.
//!
//! A view's result type is computed here as MLIR's verifier computes it, so that the op is valid.

use super::{Body, is_float, is_integer};
use crate::dice::list;
use crate::memref::{self, MemRef, product};

impl Body<'_, '_> {
    /// Writes an op that uses the memref `name`. Most often that is a load or a store.
    pub(super) fn access(&mut self, name: &str, memref: &MemRef) {
        let element = memref.element;
        let at = format!("{name}[{}]", self.operands(&vec![None; memref.sizes.len()]));
        let hint = self.dice.pick(&["", "", "{nontemporal = true}", "{alignment = 16}"]);
        let is_number = (is_integer(element) || is_float(element)) && element != "index";
        match self.dice.below(12) {
            0..=2 => {
                let value = self.value(element);
                self.line(format!("memref.store {value}, {at} {hint} : {memref}"));
            }
            3 | 4 if is_number => {
                let kind = self.dice.word(match is_float(element) {
                    true => "addf assign mulf maximumf minimumf maxnumf minnumf",
                    false => "addi assign muli maxs maxu mins minu andi ori xori",
                });
                let (value, types) = (self.value(element), format!("({element}, {memref})"));
                let op = format!("memref.atomic_rmw {kind} {value}, {at} : {types} -> {element}");
                self.define(element, op);
            }
            5 if is_number => {
                let (value, old) = (self.value(element), self.dice.new_name("%old"));
                let add = if is_float(element) { "addf" } else { "addi" };
                let op = format!(
                    "memref.generic_atomic_rmw {at} : {memref} {{\n^entry({old}: {element}):\n\
                     {old}_new = arith.{add} {old}, {value} : {element}\n\
                     memref.atomic_yield {old}_new : {element}\n}}"
                );
                self.define(element, op);
            }
            6 => {
                let (space, layout) = match self.dice.one_in(2) {
                    true => (self.dice.word(self.spaces), None),
                    false => (memref.space, memref.layout.clone()),
                };
                let other = MemRef { space, layout, ..memref.clone() };
                let copy = self.source(&other);
                self.line(format!("memref.copy {name}, {copy} : {memref} to {other}"));
            }
            7 if is_number && memref.has_dense_rows() => {
                let vector = format!("vector<{}x{element}>", self.dice.word("4 1 2 3 8"));
                self.define(&vector, format!("vector.load {at} : {memref}, {vector}"));
                let value = self.value(&vector);
                self.line(format!("vector.store {value}, {at} : {memref}, {vector}"));
            }
            8 if !memref.sizes.is_empty() => {
                let number = self.dice.below(memref.sizes.len());
                let number = self.define("index", format!("arith.constant {number} : index"));
                self.define("index", format!("memref.dim {name}, {number} : {memref}"));
            }
            9 if self.dice.one_in(4) => {
                let op = format!("memref.extract_aligned_pointer_as_index {name} : {memref}");
                self.define("index", op + " -> index");
            }
            9 if memref.is_allocated() => self.line(format!("memref.dealloc {name} : {memref}")),
            10 if element.starts_with("complex<f") => {
                let (op, value) = (self.dice.word("add mul"), self.value(element));
                self.define(element, format!("complex.{op} {value}, {value} : {element}"));
            }
            _ => _ = self.define(element, format!("memref.load {at} {hint} : {memref}")),
        }
    }

    /// Writes an op that makes a view, usually of the memref `name`, which must have no affine map.
    pub(super) fn view(&mut self, name: &str, memref: &MemRef) {
        let (mut strides, offset) = memref.strides_and_offset();
        let (mut view, rank) = (memref.clone(), memref.sizes.len());
        let is_dense = memref.layout.is_none();
        let op = match self.dice.below(12) {
            0..=2 => return self.subview(name, memref),
            3 | 4 => {
                view = MemRef {
                    element: memref.element,
                    map: None,
                    ..MemRef::new(self.dice, memref.space)
                };
                let (strides, offset) = view.strides_and_offset();
                let [offset, sizes, strides] =
                    [&vec![offset], &view.sizes, &strides].map(|part| self.operands(part));
                let numbers = format!("offset: [{offset}], sizes: [{sizes}], strides: [{strides}]");
                format!("reinterpret_cast {name} to {numbers} : {memref} to")
            }
            5 => {
                view.space = self.dice.word(self.spaces);
                format!("memory_space_cast {name} : {memref} to")
            }
            6 if rank == 2 => {
                view.sizes.reverse();
                strides.reverse();
                view.layout = Some((strides, offset));
                format!("transpose {name} (i, j) -> (j, i) : {memref} to")
            }
            7 if is_dense && rank > 1 => {
                view.sizes = vec![memref.sizes.iter().copied().fold(Some(1), product)];
                format!("collapse_shape {name} [[{}]] : {memref} into", list(0..rank))
            }
            7 if is_dense && rank == 1 => {
                let rows = if memref.sizes[0].is_none_or(|size| size % 2 == 0) { 2 } else { 1 };
                view.sizes = vec![Some(rows), memref.sizes[0].map(|size| size / rows)];
                let sizes = self.operands(&view.sizes);
                format!("expand_shape {name} [[0, 1]] output_shape [{sizes}] : {memref} into")
            }
            8 => {
                let sizes = vec![Some(256)];
                let bytes = MemRef { sizes, element: "i8", layout: None, ..memref.clone() };
                view = MemRef { layout: None, map: None, ..MemRef::new(self.dice, memref.space) };
                let (source, shift) = (self.source(&bytes), self.value("index"));
                let dynamic = Vec::from_iter(view.sizes.iter().copied().filter(Option::is_none));
                format!("view {source}[{shift}][{}] : {bytes} to", self.operands(&dynamic))
            }
            9 if self.dice.one_in(2) => format!("assume_alignment {name}, 16 :"),
            9 => {
                let base = MemRef { sizes: Vec::new(), layout: None, ..view };
                let first = self.bind_memref(&base);
                let numbers = list((0..=2 * rank).map(|_| self.bind("index", None).name));
                let types = format!("{memref} -> {base}{}", ", index".repeat(2 * rank + 1));
                let op = format!("memref.extract_strided_metadata {name} : {types}");
                return self.line(format!("{first}, {numbers} = {op}"));
            }
            10 if self.dice.one_in(4) => {
                let any = memref.unranked();
                let cast = self.define(&any, format!("memref.cast {name} : {memref} to {any}"));
                format!("cast {cast} : {any} to")
            }
            _ if self.dice.one_in(2) => {
                // Each static size becomes dynamic, and each dynamic size becomes 4.
                view.sizes.iter_mut().for_each(|size| *size = size.xor(Some(4)));
                format!("cast {name} : {memref} to")
            }
            _ => {
                view.layout = Some((vec![None; rank], None));
                format!("cast {name} : {memref} to")
            }
        };
        self.define_memref(&view, format!("memref.{op}"));
    }

    fn subview(&mut self, name: &str, memref: &MemRef) {
        let (old_strides, mut offset) = memref.strides_and_offset();
        let [mut starts, mut sizes, mut steps, mut strides] = [const { Vec::new() }; 4];
        for (&whole, stride) in memref.sizes.iter().zip(old_strides) {
            let [start, step] =
                [[0, 1], [1, 2]].map(|[a, b]| self.dice.pick(&[Some(a), Some(b), None]));
            let size = memref::extent(self.dice);
            let last = start.unwrap_or(0) + (size.unwrap_or(1) - 1) * step.unwrap_or(1);
            let fits = whole.is_none_or(|whole| last < whole);
            // The verifier refuses a static range that is out of bounds, so such a range gets a
            // dynamic start instead.
            let (start, size) = if fits { (start, size) } else { (None, whole) };
            offset = offset.zip(product(start, stride)).and_then(|(a, b)| a.checked_add(b));
            starts.push(start);
            sizes.push(size);
            steps.push(step);
            strides.push(product(stride, step));
        }
        let numbers = [&starts, &sizes, &steps].map(|part| self.operands(part)).join("] [");
        // A leading dimension of size 1 may be dropped, which reduces the rank.
        if sizes.first() == Some(&Some(1)) && self.dice.one_in(2) {
            sizes.remove(0);
            strides.remove(0);
        }
        let view = MemRef { sizes, layout: Some((strides, offset)), ..memref.clone() };
        self.define_memref(&view, format!("memref.subview {name}[{numbers}] : {memref} to"));
    }
}
