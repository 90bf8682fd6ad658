//! The description of one dispatch: a pipeline, its arguments and its counts of workgroups.
//!
//! A caller fills it in, a stream checks it against the device, and a batch records it.

use std::sync::Arc;

use super::buffer::Buffer;
use super::pipeline::Pipeline;

/// The range of a buffer that a descriptor refers to, in bytes.
pub struct Binding {
    pub buffer: Arc<Buffer>,
    pub offset: u64,
    pub length: u64,
}

/// One run of a compute pipeline.
pub struct Dispatch<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    /// One range for each of the pipeline's descriptors, in the same order.
    pub bindings: &'a [Binding],
    /// The buffers whose addresses are in the push constants, which must be kept alive.
    pub addressed: &'a [Arc<Buffer>],
    pub push_constants: &'a [u8],
    /// How many workgroups run along each axis.
    pub groups: [u32; 3],
    /// The name that its time is reported under.
    pub label: &'a Arc<str>,
}
