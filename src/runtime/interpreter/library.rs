//! Runs `vector.print`, and the functions of `mlir-runner`'s libraries, such as `printMemrefF32`.
//!
//! Many existing programs and tests are written for that runner, so the text is the same as its
//! own:
//!
//! ```text
//! vector.print
//!   ( ( 1, 2 ), ( 3, 4 ) )
//! printMemrefI32
//!   Unranked Memref base@ = 0x... rank = 1 offset = 0 sizes = [2] strides = [1] data =
//!   [1,  2]
//! ```

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use smallvec::smallvec;

use super::value::{Value, Values};
use crate::program::code::Library;
use crate::program::element::{Element, Grouping, Lane};
use crate::runtime::printf::general;
use crate::runtime::{Array, Device, Result};

/// Runs a function of the library, and returns its results.
pub fn call(device: &Device, function: &Library, operands: &[Value]) -> Result<Values> {
    match *function {
        Library::PrintMemref { is_unranked, has_data } => {
            let array @ Array { offset, sizes, strides, .. } = operands[0].memref();
            let (kind, base) = (
                if is_unranked { "Unranked Memref" } else { "Memref" },
                Arc::as_ptr(&array.memory),
            );
            let mut text = format!(
                "{kind} base@ = {base:p} rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?}",
                sizes.len()
            );
            if has_data {
                text += &format!(" data = \n{}", memref_text(array)?);
            }
            device.print(&(text + "\n"))?;
        }
        Library::Clock => {
            // A program reads the clock to time its earlier launches, so they must be done first.
            device.finish()?;
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            return Ok(smallvec![Value::Number(now.as_secs_f64().to_bits())]);
        }
        Library::PrintFlops => {
            device.print(&format!("{:.6} GFLOPS\n", f64::from_bits(operands[0].number()) / 1e9))?
        }
    }
    Ok(Values::new())
}

/// Formats a number. The runner prints an index as unsigned.
fn number_text(lane: Lane, bits: u64) -> String {
    match lane {
        Lane::Index => bits.to_string(),
        _ if lane.is_common_float() => general(lane.to_float(bits)),
        _ => lane.to_integer(bits).to_string(),
    }
}

/// Puts each run of `items` in brackets, from the innermost size out. `separator` is given the
/// depth of the run.
fn nest(
    mut items: Vec<String>,
    sizes: &[usize],
    [open, close]: [&str; 2],
    separator: impl Fn(usize) -> String,
) -> String {
    for (depth, &size) in sizes.iter().enumerate().rev() {
        items = items
            .chunks(size.max(1))
            .map(|run| format!("{open}{}{close}", run.join(&separator(depth))))
            .collect();
    }
    items.pop().unwrap_or_else(|| format!("{open}{close}"))
}

/// Formats a memref's elements, with a line for each row.
fn memref_text(array: &Array) -> Result<String> {
    let (Element { lane, grouping }, mut sizes) = (array.element, array.shape());
    let element = |lanes: &[u64]| {
        let texts = Vec::from_iter(lanes.iter().map(|&bits| number_text(lane, bits)));
        match grouping {
            Grouping::Scalar => texts.concat(),
            Grouping::Complex => format!("({})", texts.join(",")),
            Grouping::Vector(_) => format!("({})", texts.join(", ")),
        }
    };
    let items = array.lanes()?.chunks(array.element.lanes() as usize).map(element).collect();
    sizes.resize(sizes.len().max(1), 1);
    let separator = |depth| {
        format!(", {}{}", if depth + 1 < sizes.len() { "\n" } else { "" }, " ".repeat(depth + 1))
    };
    Ok(nest(items, &sizes, ["[", "]"], separator))
}

/// Formats the operand of `vector.print`. `sizes` is empty for a number.
pub fn vector_text(element: Element, sizes: &[u32], value: &Value) -> String {
    let lane = element.lane;
    let lanes = (0..u64::from(element.lanes())).map(|number| match value {
        Value::Bytes(bytes) => lane.load(bytes, number * u64::from(lane.stored_bits())),
        _ => value.number(),
    });
    let sizes = Vec::from_iter(sizes.iter().map(|&size| size as usize));
    nest(lanes.map(|bits| number_text(lane, bits)).collect(), &sizes, ["( ", " )"], |_| ", ".into())
}
