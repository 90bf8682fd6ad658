//! Changes a module, mostly by running LLVM's own passes on it.
//!
//! The back ends use this to remove what SPIR-V cannot express before they select instructions. Each
//! method borrows the module mutably, so no handle outlives a change. For the same reason, functions
//! are chosen by their position or by a callback, and never by a handle.

use std::ffi::CStr;
use std::ptr;

use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::transforms::pass_builder::*;

use super::handles::Function;
use super::module::Module;
use super::strings::attribute_kind;

/// The index of the attributes that belong to a function itself.
const OF_FUNCTION: u32 = llvm_sys::LLVMAttributeFunctionIndex;

/// How one function is to be inlined.
#[derive(Clone, Copy)]
pub struct Inlining {
    /// The round in which it is inlined. The lowest comes first.
    pub round: u32,
    /// Whether other modules still need it afterwards.
    pub is_kept: bool,
}

impl Module {
    /// Removes the debug information, and returns whether there was any.
    pub fn strip_debug_info(&mut self) -> bool {
        // SAFETY: the module is alive.
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw) != 0 }
    }

    /// If the module has no data layout, gives it that of LLVM's SPIR-V target for pointers of 32
    /// or 64 bits.
    pub fn set_default_layout(&mut self, pointer_bits: u32) {
        let layout = match pointer_bits {
            32 => c"e-p:32:32-i64:64-v24:32-v48:64-v96:128-v192:256",
            _ => c"e-i64:64-v24:32-v48:64-v96:128-v192:256",
        };
        // SAFETY: the module has a C string for its layout, and copies the new one, which is well formed.
        unsafe {
            if CStr::from_ptr(LLVMGetDataLayoutStr(self.raw)).is_empty() {
                LLVMSetDataLayout(self.raw, layout.as_ptr());
            }
        }
    }

    /// Replaces each use of an alias with what the alias stands for.
    pub fn resolve_aliases(&mut self) {
        // SAFETY: the list ends in null, and an alias has the type of its aliasee.
        unsafe {
            let mut alias = LLVMGetFirstGlobalAlias(self.raw);
            while !alias.is_null() {
                LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
                alias = LLVMGetNextGlobalAlias(alias);
            }
        }
    }

    /// Inlines every call to the functions that are chosen by their position, whatever the source
    /// has asked for.
    pub fn inline(&mut self, is_chosen: impl Fn(usize) -> bool) {
        let [always, never, unoptimized] =
            ["alwaysinline", "noinline", "optnone"].map(attribute_kind);
        for (_, function) in self.functions().enumerate().filter(|&(at, _)| is_chosen(at)) {
            let calls = function.value().users().filter(|it| it.callee() == Some(function));
            // SAFETY: it is a function, and those are calls.
            unsafe {
                calls.for_each(|call| LLVMRemoveCallSiteEnumAttribute(call.0, OF_FUNCTION, never));
                LLVMRemoveEnumAttributeAtIndex(function.0, OF_FUNCTION, never);
                LLVMRemoveEnumAttributeAtIndex(function.0, OF_FUNCTION, unoptimized);
                let attribute = LLVMCreateEnumAttribute(self.context, always, 0);
                LLVMAddAttributeAtIndex(function.0, OF_FUNCTION, attribute);
            }
        }
        // SAFETY: the module is valid, and the pass needs no target machine.
        with_options(|options| unsafe {
            LLVMRunPasses(self.raw, c"always-inline".as_ptr(), ptr::null_mut(), options)
        });
    }

    /// Inlines by a plan that has an entry for each function. Each round removes the functions that
    /// it leaves unused.
    pub fn inline_in_rounds(&mut self, plan: &[Option<Inlining>]) {
        let mut rounds = rustc_hash::FxHashMap::default();
        for (function, step) in
            self.functions().zip(plan).filter_map(|(it, step)| Some((it, (*step)?)))
        {
            rounds.insert(function.0, step.round);
            // SAFETY: it is a function.
            unsafe {
                LLVMRemoveEnumAttributeAtIndex(
                    function.0,
                    OF_FUNCTION,
                    attribute_kind("alwaysinline"),
                );
                // A declaration with internal linkage would be invalid IR, which no pass may see.
                if !step.is_kept && function.has_body() {
                    LLVMSetLinkage(function.0, llvm_sys::LLVMLinkage::LLVMInternalLinkage);
                }
            }
        }
        for round in 0..rounds.values().max().map_or(0, |last| last + 1) {
            let is_due =
                Vec::from_iter(self.functions().map(|it| rounds.get(&it.0) == Some(&round)));
            self.inline(|number| is_due[number]);
        }
    }

    /// Runs a pipeline of function passes on each function that has a body and `needs_them`, even
    /// if it is `optnone`. It returns whether there was such a function.
    pub fn simplify(&mut self, passes: &CStr, needs_them: impl Fn(Function) -> bool) -> bool {
        let chosen = Vec::from_iter(self.functions().filter(|&it| it.has_body() && needs_them(it)));
        for function in &chosen {
            // SAFETY: it is a valid function, and no function pass removes another.
            with_options(|options| unsafe {
                LLVMRemoveEnumAttributeAtIndex(function.0, OF_FUNCTION, attribute_kind("optnone"));
                LLVMRunPassesOnFunction(function.0, passes.as_ptr(), ptr::null_mut(), options)
            });
        }
        !chosen.is_empty()
    }
}

/// Runs passes with the default options, and drops any error. The only possible error is that this
/// LLVM lacks a pass. Whatever that pass would have removed then stays, and is refused later.
fn with_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> llvm_sys::error::LLVMErrorRef) {
    // SAFETY: the options and the error are ours to free.
    unsafe {
        let options = LLVMCreatePassBuilderOptions();
        let error = run(options);
        LLVMDisposePassBuilderOptions(options);
        if !error.is_null() {
            LLVMConsumeError(error);
        }
    }
}
