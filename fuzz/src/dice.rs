//! Turns the fuzzer's bytes into the choices that the generators make.
//!
//! The same bytes always give the same choices. Once the bytes run out, each choice takes its first
//! alternative, so generators put the simplest one first, and always come to an end.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hasher};

use libfuzzer_sys::arbitrary::Unstructured;

/// A source of choices and of fresh names, for one input.
pub struct Dice<'a> {
    bytes: Unstructured<'a>,
    /// A hash of all the input's bytes. It makes names that no other input uses in the same
    /// context.
    pub fingerprint: u64,
    /// How many names have been made.
    names: usize,
}

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Self { bytes: Unstructured::new(bytes), fingerprint: hasher.finish(), names: 0 }
    }

    /// Returns a number less than `limit`, or 0 if `limit` is 0 or the bytes have run out.
    pub fn below(&mut self, limit: usize) -> usize {
        self.bytes.choose_index(limit).unwrap_or(0)
    }

    /// Returns true about once in `count` calls. For a `count` above 1, it is false once the bytes
    /// have run out.
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Returns one of the whitespace-separated `words`. A word that is repeated is more likely.
    pub fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split_whitespace()))
    }

    /// Returns one of the `common` words, or one time in 16 one of the `rare` ones.
    pub fn word_or_rarely(&mut self, common: &'static str, rare: &'static str) -> &'static str {
        let words = if self.one_in(16) { rare } else { common };
        self.word(words)
    }

    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Returns a `spirv.target_env` attribute with the `base` capabilities, and with none, some or
    /// all of the optional capabilities and extensions.
    pub fn target(&mut self, base: &str) -> String {
        const CAPABILITIES: &str = "Int8 Int16 Int64 Float16 Float64 BFloat16TypeKHR Int64Atomics
            StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8
            StorageBuffer16BitAccess StorageUniform16 StoragePushConstant16 AtomicFloat32AddEXT
            AtomicFloat16AddEXT PhysicalStorageBufferAddresses Sampled1D Vector16
            StorageImageExtendedFormats";
        const EXTENSIONS: &str = "SPV_KHR_storage_buffer_storage_class SPV_KHR_16bit_storage
            SPV_KHR_8bit_storage SPV_KHR_physical_storage_buffer SPV_KHR_bfloat16
            SPV_EXT_shader_atomic_float_add";
        // A `share` of 0 lists none of them, 1 lists about half, and 2 lists all.
        let (minor, share) = (self.word_or_rarely("3 5 6", "0"), self.below(3));
        let mut is_listed = |name: &&str| {
            // Vector16 implies Kernel.
            (*name != "Vector16" || base.contains("Kernel"))
                && (share == 2 || share == 1 && self.one_in(2))
        };
        let optional = CAPABILITIES.split_whitespace().filter(&mut is_listed);
        let capabilities = list([base].into_iter().chain(optional));
        let extensions = list(EXTENSIONS.split_whitespace().filter(is_listed));
        format!(
            "spirv.target_env = #spirv.target_env<\
             #spirv.vce<v1.{minor}, [{capabilities}], [{extensions}]>, #spirv.resource_limits<>>"
        )
    }
}

/// Joins the items with commas.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
