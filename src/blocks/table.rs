//! Prints each block as a table for people to read, which is the default report of `spirvane
//! layout`.
//!
//! There is a row for each member at any depth, with its offset from the start of the block. An
//! array shows only its first element, since the others follow from its stride.

use std::fmt::{self, Display, Formatter};

use super::block::Blocks;
use super::tree::{Kind, Node};

const HEADINGS: [&str; 6] = ["member", "type", "offset", "size", "stride", "padding"];

type Row = [String; HEADINGS.len()];

/// Displays the blocks, with one table for each.
pub struct Table<'b>(pub &'b Blocks);

impl Display for Table<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.blocks.is_empty() {
            return writeln!(f, "There are no buffers.");
        }
        for (number, block) in self.0.blocks.iter().enumerate() {
            let layout = &block.buffer.layout;
            let size =
                layout.size.map_or("sized at run time".into(), |size| format!("{size} bytes"));
            let gap = if number == 0 { "" } else { "\n" };
            writeln!(f, "{gap}{}, {size}, aligned to {}", block.title(), layout.alignment)?;

            let mut rows = vec![HEADINGS.map(String::from)];
            self.add_parts(&Node::of_block(block, self.0), "", 0, &mut rows);
            let [path_width, type_width, number_widths @ ..]: [usize; HEADINGS.len()] =
                std::array::from_fn(|column| {
                    rows.iter().map(|row| row[column].len()).max().unwrap_or(0)
                });
            for [path, ty, numbers @ ..] in &rows {
                write!(f, "  {path:path_width$}  {ty:type_width$}")?;
                for (number, width) in numbers.iter().zip(number_widths) {
                    write!(f, "  {number:>width$}")?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

impl Table<'_> {
    /// Adds a row for each part of `whole`, which is called `path` and is `start` bytes into its
    /// block.
    fn add_parts(&self, whole: &Node, path: &str, start: u64, rows: &mut Vec<Row>) {
        let parts = match &whole.kind {
            Kind::Array { element, .. } => vec![(format!("{path}[0]"), &**element)],
            Kind::Struct { members, .. } => {
                let dot = if path.is_empty() { "" } else { "." };
                let named = |(index, member)| (format!("{path}{dot}m{index}"), member);
                members.iter().enumerate().map(named).collect()
            }
            _ => Vec::new(),
        };
        for (path, part) in parts {
            let offset = start + part.offset;
            let stride = match part.kind {
                Kind::Array { stride, .. } | Kind::Matrix { stride, .. } => Some(stride.into()),
                _ => None,
            };
            let [offset_text, size, stride, padding] =
                [Some(offset), part.size, stride, Some(part.padding)]
                    .map(|number| number.map_or("-".into(), |number| number.to_string()));
            rows.push([
                path.clone(),
                self.describe(&part.kind),
                offset_text,
                size,
                stride,
                padding,
            ]);
            self.add_parts(part, &path, offset, rows);
        }
    }

    /// Returns the text of the type column.
    fn describe(&self, kind: &Kind) -> String {
        match kind {
            Kind::Scalar { scalar } => scalar.clone(),
            Kind::Vector { scalar, lanes } => format!("vector<{lanes}x{scalar}>"),
            Kind::Matrix { scalar, columns, rows, row_major: false, .. } => {
                format!("matrix, {columns} columns of vector<{rows}x{scalar}>")
            }
            Kind::Matrix { scalar, columns, rows, .. } => {
                format!("matrix, {rows} rows of vector<{columns}x{scalar}>")
            }
            Kind::Address { block: Some(block) } => {
                format!("address of \"{}\"", self.0.blocks[*block].name.escape_default())
            }
            Kind::Address { .. } => "address".into(),
            Kind::Array { length: Some(length), specialized: true, .. } => {
                format!("array of {length} (specialized)")
            }
            Kind::Array { length: Some(length), .. } => format!("array of {length}"),
            Kind::Array { .. } => "runtime array".into(),
            Kind::Struct { name: Some(name), .. } => format!("struct {name}"),
            Kind::Struct { .. } => "struct".into(),
        }
    }
}
