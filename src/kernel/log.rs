//! Makes each `gpu.printf` write a record to the [log](crate::reflection::Log), a storage buffer
//! that our runtime prints after the dispatch.
//!
//! Vulkan's own printing needs the validation layer, which few users have installed. A record holds
//! its *site*, which is the number of its `gpu.printf`, and then the words of its arguments. The
//! format of each site goes in the reflection.
//!
//! ```text
//! gpu.printf "%d", %x    =>    %at = atomic add log.count, 2
//!                              if %at + 2 <= length { log[%at] = site; log[%at + 1] = %x }
//! ```
//!
//! A failed check is a `gpu.printf` too, with the attribute [`FAULT`].

use crate::mlir::{
    Attribute, AttributeExt, Context, NewOp, Op, Place, Printed, SYMBOL_NAME, TypeExt, Value, ops,
    place_in_source,
};
use crate::passes::emitter::{Binary, Emitter, Int};
use crate::passes::symbols::Symbols;
use crate::reflection::{Area, FAULTS, Log, PRINTS, Site};
use crate::spirv::{self, Scalar, StorageClass};

/// Marks a `gpu.module` that is to print to a log. If the module prints anything, lowering sets the
/// attribute's value to a description of the log, in JSON.
pub const LOG: &str = "spirvane.log";
/// Marks such a module if its accesses are to be checked as it runs.
pub const CHECK: &str = "spirvane.check";
/// Marks a `gpu.printf` that reports a failed check. Those have their own area of the log.
pub const FAULT: &str = "spirvane.fault";

/// Returns whether `op` is in a `gpu.module` that has `attribute`.
pub fn is_under(op: Op, attribute: &str) -> bool {
    op.ancestors().any(|op| op.name() == ops::gpu::MODULE && op.attribute(attribute).is_some())
}

/// Declares the log on a new binding, and replaces each `gpu.printf` with a write to it. A module
/// that has no `gpu.printf` gets no log.
///
/// `module` has been through `memory`, so every argument is a number of 32 or 64 bits.
pub fn write_prints<'c>(context: &Context<'c>, module: Op<'c>) {
    let prints = Vec::from_iter(module.walk().filter(|op| op.name() == ops::gpu::PRINTF));
    let Some(first) = module.children().next().filter(|_| !prints.is_empty()) else { return };
    let binding =
        module.children().filter_map(|op| op.integer("binding")).max().map_or(0, |last| last + 1);
    let name = Symbols::of(&[module]).fresh("log");
    let (word, class) = (spirv::Type::from(Scalar::I32), StorageClass::StorageBuffer);
    let block = context.mlir_type(&word.clone().array(None, 4).wrapped(Some(0)).pointer(class));
    let number = |number| Attribute::integer(context.mlir_type(&word), number);
    let attributes = [
        (SYMBOL_NAME, context.string(&name)),
        ("type", Attribute::of_type(block)),
        ("descriptor_set", number(0)),
        ("binding", number(binding)),
    ];
    let global = NewOp::new(ops::spirv::GLOBAL_VARIABLE, &[]).attributes(&attributes);
    context.builder.insert(global, module.location(), Place::Before(first));

    let mut sites = Vec::new();
    for &op in &prints {
        let mut writer = RecordWriter { context, emit: Emitter::new(context, op) };
        let symbol = [("variable", context.symbol_ref(&name))];
        let log = writer
            .emit
            .insert(NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&symbol).result(block));
        let mut record = vec![writer.emit.value(writer.emit.word.known(sites.len() as i64))];
        record.extend(op.operands().flat_map(|value| writer.words(value)));
        writer.append(
            log.result(),
            if op.attribute(FAULT).is_some() { FAULTS } else { PRINTS },
            &record,
        );
        let format = op.string("format").unwrap_or_default().into();
        sites.push(Site {
            location: place_in_source(&op.location().text()),
            format,
            words: record.len() as u32 - 1,
        });
    }
    context.builder.erase_all(&prints);
    let json = serde_json::to_string(&Log { binding: binding as u32, sites })
        .expect("plain data serializes");
    module.set_attribute(LOG, context.string(&json));
}

/// Emits the code that takes the place of one `gpu.printf`.
struct RecordWriter<'s, 'c> {
    context: &'s Context<'c>,
    emit: Emitter<'c>,
}

impl<'c> RecordWriter<'_, 'c> {
    /// Splits a number into its one or two words.
    fn words(&self, value: Value<'c>) -> Vec<Value<'c>> {
        let (word, count) = (self.emit.word.ty, value.ty().bit_width().unwrap_or(32) as usize / 32);
        let ty = if count == 1 {
            word
        } else {
            self.context.mlir_type(&spirv::Type::Vector(Scalar::I32, 2))
        };
        let words =
            if value.ty() == ty { value } else { self.emit.op(ops::spirv::BITCAST, &[value], ty) };
        self.emit.split(self.context, words, count, word)
    }

    /// Returns a pointer to the log's word at `index`.
    fn pointer(&mut self, log: Value<'c>, index: Int<'c>) -> Value<'c> {
        let ty = spirv::Type::from(Scalar::I32).pointer(StorageClass::StorageBuffer);
        let operands = [log, self.emit.value(index.like(0)), self.emit.value(index)];
        self.emit.op(ops::spirv::ACCESS_CHAIN, &operands, self.context.mlir_type(&ty))
    }

    /// Reserves room in `area` with an atomic addition, and stores `record` there if it fits.
    fn append(&mut self, log: Value<'c>, area: Area, record: &[Value<'c>]) {
        let (word, length) = (self.emit.word, record.len() as i64);
        let operands =
            [self.pointer(log, word.known(area.count_at)), self.emit.value(word.known(length))];
        let relaxed = [
            ("memory_scope", self.context.enum_case("scope", "Device")),
            ("semantics", self.context.enum_case("memory_semantics", "None")),
        ];
        let at = self.emit.insert(
            NewOp::new(ops::spirv::ATOMIC_I_ADD, &operands).attributes(&relaxed).result(word.ty),
        );
        let (at, arm) = (word.of(at.result()), [self.emit.new_block(&[])]);
        let has_room = [self.emit.compare(
            ops::spirv::U_LESS_THAN,
            at,
            word.known(i64::from(area.length) - length + 1),
        )];
        self.emit.insert(NewOp::new(ops::scf::IF, &has_room).regions(&arm).empty_region());
        self.emit.move_to(Place::EndOf(arm[0]));
        for (&value, offset) in record.iter().zip(area.start..) {
            let index = self.emit.binary(Binary::IAdd, at, word.known(offset));
            let operands = [self.pointer(log, index), value];
            self.emit.insert(NewOp::new(ops::spirv::STORE, &operands));
        }
        self.emit.insert(NewOp::new(ops::scf::YIELD, &[]));
    }
}
