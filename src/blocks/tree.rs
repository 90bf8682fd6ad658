//! Describes a block as a tree of types, each with its offset, size and padding.
//!
//! The table prints this tree, and the JSON report is its serialization. The names of the fields
//! are therefore a documented interface, which `docs/layout.md` describes.

use serde::Serialize;

use super::block::{Block, Blocks, Scope, by_offset};
use crate::spirv::layout::{Layout, Parts, Wrapping};
use crate::spirv::{StorageClassExt, Type};

/// The version of the JSON. Fields may be added without changing it, but no existing field may
/// change.
const VERSION: u32 = 1;

/// A type at a place in a block.
#[derive(Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub kind: Kind,
    /// The offset from the start of the struct or array that it is in.
    pub offset: u64,
    /// The size in bytes, or `None` if it ends in a runtime array.
    pub size: Option<u64>,
    /// The number of unused bytes after it.
    pub padding: u64,
}

/// The type of a node, with its parts.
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
    /// A device address, with the index of the block that it points at if that is a struct or an
    /// array.
    Address {
        block: Option<usize>,
    },
    Array {
        length: Option<u32>,
        /// Whether a specialization constant sets the length, so that `length` is its default.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        specialized: bool,
        stride: u32,
        element: Box<Node>,
    },
    Struct {
        name: Option<String>,
        members: Vec<Node>,
    },
}

impl Node {
    /// Returns the root of the tree for one of `blocks`.
    pub fn of_block(block: &Block, blocks: &Blocks) -> Self {
        let layout = &block.buffer.layout;
        Self::new(layout, 0, layout.size.unwrap_or(u64::MAX), blocks, block.scope)
    }

    /// Returns the node for a type that has `room` bytes before whatever follows it.
    fn new(layout: &Layout, offset: u64, room: u64, blocks: &Blocks, scope: Scope) -> Self {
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
                let element = Self::new(element, 0, stride.into(), blocks, scope).into();
                let specialized = blocks.defaults(scope).is_specialized(&layout.ty);
                Kind::Array { length: count, specialized, stride, element }
            }
            (Type::Struct(body), _) => {
                let mut members = by_offset(layout, size);
                members.sort_by_key(|member| member.index);
                let members = members
                    .iter()
                    .map(|it| Self::new(it.layout, it.offset, it.room, blocks, scope));
                Kind::Struct {
                    name: body.name.as_deref().map(String::from),
                    members: members.collect(),
                }
            }
            (Type::Pointer(pointee, _), _) => Kind::Address {
                block: blocks.pointees.get(&(scope, Type::clone(pointee))).copied(),
            },
            (&Type::Vector(scalar, lanes), _) => Kind::Vector { scalar: scalar.to_string(), lanes },
            (scalar, _) => Kind::Scalar { scalar: scalar.to_string() },
        };
        Self { kind, offset, size, padding: size.map_or(0, |size| room - size) }
    }
}

/// The top level of the JSON.
#[derive(Serialize)]
struct Report<'b> {
    version: u32,
    blocks: Vec<Entry<'b>>,
}

/// One block in the JSON.
#[derive(Serialize)]
struct Entry<'b> {
    name: &'b str,
    storage_class: String,
    set: Option<i64>,
    binding: Option<i64>,
    /// The number of descriptors, or `None` for a runtime array of them. It is 0 for a block that
    /// no descriptor binds, such as push constants.
    descriptors: Option<u32>,
    /// Whether a specialization constant sets that number, so that `descriptors` is its default.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    descriptors_specialized: bool,
    rules: String,
    alignment: u32,
    r#type: Node,
}

/// Returns the JSON report.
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
        descriptors_specialized: block.has_specialized_descriptors,
        rules: block.buffer.rules.to_string(),
        alignment: block.buffer.layout.alignment,
        r#type: Node::of_block(block, blocks),
    });
    let report = Report { version: VERSION, blocks: entries.collect() };
    serde_json::to_string_pretty(&report).expect("the report has only text keys") + "\n"
}
