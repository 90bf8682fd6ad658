//! Choices made by the fuzzer's bytes. Once those run out, each choice is its first or simplest.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hasher};

use libfuzzer_sys::arbitrary::Unstructured;

pub struct Dice<'a> {
    bytes: Unstructured<'a>,
    /// Differs from input to input.
    pub fingerprint: u64,
    names: usize,
}

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Self { bytes: Unstructured::new(bytes), fingerprint: hasher.finish(), names: 0 }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bytes.choose_index(limit).unwrap_or(0)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the words, which spaces separate.
    pub fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split_whitespace()))
    }

    /// Most often a `common` word.
    pub fn word_or_rarely(&mut self, common: &'static str, rare: &'static str) -> &'static str {
        let words = if self.one_in(16) { rare } else { common };
        self.word(words)
    }

    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A `spirv.target_env` with the `base` capabilities, and none, some or all of the optional ones.
    pub fn target(&mut self, base: &str) -> String {
        const CAPABILITIES: &str = "Int8 Int16 Int64 Float16 Float64 BFloat16TypeKHR Int64Atomics
            StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8
            StorageBuffer16BitAccess StorageUniform16 StoragePushConstant16 AtomicFloat32AddEXT
            AtomicFloat16AddEXT PhysicalStorageBufferAddresses Sampled1D Vector16
            StorageImageExtendedFormats";
        const EXTENSIONS: &str = "SPV_KHR_storage_buffer_storage_class SPV_KHR_16bit_storage
            SPV_KHR_8bit_storage SPV_KHR_physical_storage_buffer SPV_KHR_bfloat16
            SPV_EXT_shader_atomic_float_add";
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

pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
