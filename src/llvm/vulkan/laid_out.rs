//! A type together with its layout in memory.
//!
//! LLVM addresses memory by the byte and SPIR-V by the member. A [`LaidOutType`] has both views:
//! the SPIR-V type, and the byte at which LLVM has each of its parts. [`super::layouter`] makes
//! them, and [`super::locate`] walks them to turn a byte offset into indices.

use std::rc::Rc;

use khronos::StorageClass;

use super::divisors::gcd;
use crate::llvm::Result;
use crate::llvm::ir::Type;
use crate::spirv::layout::{Layout, Rules};
use crate::spirv::words::Id;
use crate::spirv::{self, Definitions};

/// The size that stands for that of a runtime array, and of anything that ends in one.
pub const UNBOUNDED: u64 = u32::MAX as u64;

/// The kind of memory that a type is laid out for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placement {
    /// A value, or a variable that the application does not see. Its type has no offsets or
    /// strides.
    Plain,
    /// A storage buffer or push constants. Its type has explicit offsets and strides
    /// (VUID-StandaloneSpirv-None-10684), and no members for padding.
    Buffer,
    /// A constant buffer. It is like `Buffer`, but is packed by the rules in
    /// [`super::constant_buffers`].
    ConstantBuffer,
}

impl Placement {
    pub fn of(class: StorageClass) -> Self {
        match class {
            StorageClass::Uniform => Self::ConstantBuffer,
            StorageClass::StorageBuffer | StorageClass::PushConstant => Self::Buffer,
            _ => Self::Plain,
        }
    }
}

/// A SPIR-V type with the layout of its parts. Sizes and offsets are in bytes, and are LLVM's
/// unless they are said to be the application's.
pub struct LaidOutType<'m> {
    /// The LLVM type that it stands for. The block around a buffer's content has none.
    pub source: Option<Type<'m>>,
    pub id: Id,
    /// Its size, without the unused fourth lane of a vector of three.
    pub size: u64,
    /// A number that divides the size and the offset of every scalar in it.
    pub granularity: u64,
    /// The size of its widest scalar.
    pub widest: u64,
    pub parts: Parts<'m>,
    /// Whether it has the same parts as the same LLVM type has in [`Placement::Plain`], so that a
    /// value can be copied between them.
    pub mirrors_plain: bool,
    /// Whether it is a lane of a vector in a buffer.
    pub is_lane_in_buffer: bool,
    /// Whether it is made of integers that LLVM sees as bools.
    pub stands_for_bools: bool,
    /// The application's size for it, if it is in a [`Placement::Buffer`] and has a vector of
    /// three. Such a vector has no fourth lane there, so what follows it is not where LLVM has it.
    pub app_size: Option<u64>,
    /// In a constant buffer, how much larger clang takes it to be than the application does.
    pub excess: u64,
    /// How many parts it has at all levels, counting an array's element once.
    pub part_count: usize,
    /// The type with the application's offsets and strides, in the form that [`Layout`] checks. It
    /// is None if the type cannot be in a buffer.
    pub app_type: Option<spirv::Type>,
}

/// What an access chain can select in a type.
pub enum Parts<'m> {
    /// It is a scalar, or is otherwise accessed only as a whole.
    None,
    /// It is an array or a vector. A runtime array has no length.
    Elements {
        element: Rc<LaidOutType<'m>>,
        length: Option<u64>,
        stride: u64,
    },
    Members(Vec<Member<'m>>),
}

/// A member of a SPIR-V struct.
#[derive(Clone)]
pub struct Member<'m> {
    /// Its number in LLVM's struct, which also counts padding.
    pub number: u32,
    pub offset: u64,
    pub layout: Rc<LaidOutType<'m>>,
}

impl<'m> LaidOutType<'m> {
    /// Makes a type with no `source`. Its `granularity`, `widest`, `part_count` and `mirrors_plain`
    /// are computed from its parts.
    pub fn new(id: Id, size: u64, parts: Parts<'m>, app_type: Option<spirv::Type>) -> Self {
        let (granularity, widest, part_count, mirrors_plain) = match &parts {
            Parts::None => (size.max(1), size.max(1), 1, true),
            Parts::Elements { element, stride, length } => (
                gcd(element.granularity, *stride),
                element.widest,
                element.part_count + 1,
                element.mirrors_plain && length.is_some(),
            ),
            Parts::Members(members) => (
                members.iter().fold(8, |all, it| gcd(gcd(all, it.offset), it.layout.granularity)),
                members.iter().fold(1, |all, it| it.layout.widest.max(all)),
                members.iter().map(|it| it.layout.part_count).sum::<usize>() + 1,
                members.iter().all(|it| it.layout.mirrors_plain),
            ),
        };
        Self {
            source: None,
            id,
            size,
            granularity,
            widest,
            parts,
            mirrors_plain,
            is_lane_in_buffer: false,
            stands_for_bools: false,
            app_size: None,
            excess: 0,
            part_count,
            app_type,
        }
    }

    /// Makes a type of `size` bytes that is accessed only as a whole, and cannot be in a buffer.
    pub fn indivisible(source: Type<'m>, id: Id, size: u64) -> Self {
        Self { source: Some(source), ..Self::new(id, size, Parts::None, None) }
    }

    /// Makes the integer type `id` stand for `source`, which is a bool or a vector of them.
    pub fn words_for_bools(source: Type<'m>, id: Id, size: u64) -> Self {
        Self { stands_for_bools: true, mirrors_plain: false, ..Self::indivisible(source, id, size) }
    }

    /// Returns `app_type`, or an error if the type cannot be in a buffer.
    pub fn require_app_type(&self) -> Result<spirv::Type> {
        let name = || self.source.map(|ty| ty.to_string()).unwrap_or_default();
        self.app_type.clone().ok_or_else(|| unsupported!("{} has no size in a buffer", name()))
    }

    /// Checks the offsets and strides against the loosest rules that Vulkan has, those of scalar
    /// block layout.
    pub fn check_as_buffer(&self) -> Result {
        let layout = Layout::of(&self.require_app_type()?, Rules::Scalar, &Definitions::default());
        layout.map(drop).map_err(|error| unsupported!("a buffer cannot be laid out: {error}"))
    }
}
