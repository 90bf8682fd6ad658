//! The numbers that the table and the JSON show. The JSON is described in docs/layout.md.

use serde::Serialize;

use super::{Blocks, by_offset};
use crate::spirv::StorageClassExt;
use crate::spirv::Type;
use crate::spirv::layout::{Layout, Parts, Wrapping};

/// The JSON's version. A reader of one version can read every later file that has the same.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub kind: Kind,
    /// From the start of the struct or array that it is in.
    pub offset: u64,
    /// None if it ends in a runtime array.
    pub size: Option<u64>,
    /// The unused bytes after it.
    pub padding: u64,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    Scalar {
        scalar: String,
    },
    Vector {
        scalar: String,
        lanes: u8,
    },
    Matrix {
        scalar: String,
        columns: u8,
        rows: u8,
        stride: u32,
        row_major: bool,
    },
    /// With the number of the block that it points at, if that is a struct or an array.
    Address {
        block: Option<usize>,
    },
    Array {
        length: Option<u32>,
        stride: u32,
        element: Box<Node>,
    },
    Struct {
        name: Option<String>,
        members: Vec<Node>,
    },
}

impl Node {
    pub fn of_block(layout: &Layout, blocks: &Blocks) -> Self {
        Self::new(layout, 0, layout.size.unwrap_or(u64::MAX), blocks)
    }

    fn new(layout: &Layout, offset: u64, room: u64, blocks: &Blocks) -> Self {
        let size = layout.size.map(|size| size.min(room));
        let kind = match (&layout.ty, &layout.parts) {
            (
                &Type::Matrix { scalar, rows, columns },
                &Parts::Repeated { stride, is_row_major, .. },
            ) => Kind::Matrix {
                scalar: scalar.to_string(),
                columns,
                rows,
                stride,
                row_major: is_row_major,
            },
            (_, &Parts::Repeated { ref element, count, stride, .. }) => {
                let element = Self::new(element, 0, stride.into(), blocks).into();
                Kind::Array { length: count, stride, element }
            }
            (Type::Struct(body), _) => {
                let mut members = by_offset(layout, size);
                members.sort_by_key(|member| member.index);
                let members =
                    members.iter().map(|it| Self::new(it.layout, it.offset, it.room, blocks));
                Kind::Struct {
                    name: body.name.as_deref().map(String::from),
                    members: members.collect(),
                }
            }
            (Type::Pointer(pointee, _), _) => {
                Kind::Address { block: blocks.pointees.get(pointee).copied() }
            }
            (&Type::Vector(scalar, lanes), _) => Kind::Vector { scalar: scalar.to_string(), lanes },
            (scalar, _) => Kind::Scalar { scalar: scalar.to_string() },
        };
        Self { kind, offset, size, padding: size.map_or(0, |size| room - size) }
    }
}

#[derive(Serialize)]
struct Report<'b> {
    version: u32,
    blocks: Vec<Entry<'b>>,
}

#[derive(Serialize)]
struct Entry<'b> {
    name: &'b str,
    storage_class: String,
    set: Option<i64>,
    binding: Option<i64>,
    /// None if the host chooses.
    descriptors: Option<u32>,
    rules: String,
    alignment: u32,
    r#type: Node,
}

pub fn json(blocks: &Blocks) -> String {
    let entries = blocks.blocks.iter().map(|block| Entry {
        name: &block.name,
        storage_class: block.class.name(),
        set: block.set,
        binding: block.binding,
        descriptors: match block.buffer.wrapping {
            Wrapping::Descriptors(count) => count,
            _ => Some(block.class.has_descriptor().into()),
        },
        rules: block.buffer.rules.to_string(),
        alignment: block.buffer.layout.alignment,
        r#type: Node::of_block(&block.buffer.layout, blocks),
    });
    let report = Report { version: VERSION, blocks: entries.collect() };
    serde_json::to_string_pretty(&report).expect("the report has only text keys") + "\n"
}
