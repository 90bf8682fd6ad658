//! Rewrites `gpu.printf` into the form that Vulkan's debug printf, or our own log, can print.
//!
//! Those take only numbers of 32 or 64 bits, and mark the wide ones with `l`. So each argument is
//! widened, and its conversion is rewritten to suit:
//!
//! ```text
//! gpu.printf "%hhd %lld", %a, %b : i8, i64    =>    %w = arith.extsi %a : i8 to i32
//!                                                   gpu.printf "%d %ld", %w, %b : i32, i64
//! ```

use khronos::Capability::{Float64, Int64};

use super::words::{bitcast, map_words, resize, resize_float};
use crate::kernel::expand::rewriter::{Rewriter, Values};
use crate::kernel::log::{LOG, is_under};
use crate::mlir::{NewOp, TypeExt, TypeLike, Value, ops};
use crate::spirv::{Extension, Scalar};

/// Replaces the source op. Printing changes no value, so it is dropped if the target cannot do it.
pub fn expand(rewriter: &mut Rewriter) {
    let op = rewriter.source;
    if rewriter.target.has_extension(Extension::SPV_KHR_non_semantic_info) || is_under(op, LOG) {
        let given = op.string("format").unwrap_or_default();
        let mut rest = given.split('\0').next().unwrap_or_default();
        let (mut format, mut printed, mut arguments) =
            (String::new(), Values::new(), op.operands());
        while let Some((text, after)) = rest.split_once('%') {
            format.push_str(text);
            let is_modifier = |c: char| c.is_ascii_digit() || "-+ #.*hlLjzt".contains(c);
            let tail = after.trim_start_matches(is_modifier);
            let modifiers = &after[..after.len() - tail.len()];
            let letter = tail.chars().next().filter(char::is_ascii_alphabetic);
            // A `*` takes a width or a precision from the arguments, which debug printf cannot do.
            // So that argument is skipped, and the conversion's modifiers are dropped.
            match letter
                .and_then(|letter| Some((letter, arguments.nth(modifiers.matches('*').count())?)))
            {
                Some((letter, argument)) => {
                    let modifiers = if modifiers.contains('*') { "" } else { modifiers };
                    let modifiers = modifiers.trim_end_matches(char::is_alphabetic);
                    format.push_str(&conversion(
                        rewriter,
                        modifiers,
                        letter,
                        argument,
                        &mut printed,
                    ));
                    rest = &tail[1..];
                }
                // This is `%%`, or has no letter or no argument, so it prints a percent sign.
                None => {
                    format.push_str("%%");
                    rest = after.strip_prefix('%').unwrap_or(after);
                }
            }
        }
        let format = [("format", rewriter.context.string(&(format + rest)))];
        rewriter.insert(NewOp::new(ops::gpu::PRINTF, &printed).attributes(&format));
    }
    rewriter.replace(&[]);
}

/// Adds `argument` to `printed` in a printable type, and returns the conversion that prints it. A
/// `letter` that does not suit the type becomes `f` for a float, and `u` for an integer.
fn conversion<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    modifiers: &str,
    letter: char,
    argument: Value<'c>,
    printed: &mut Values<'c>,
) -> String {
    let (ty, bits) = (argument.ty(), argument.ty().bit_width().unwrap_or(32));
    let is_wide = bits > 32;
    let integers = if is_under(rewriter.source, LOG) { "udioxXc" } else { "udioxX" };
    let letters = if ty.is_float() { "fFeEgGaA" } else { integers };
    let letter = if letters.contains(letter) { letter } else { letters.as_bytes()[0].into() };
    let text = format!("%{modifiers}{}{letter}", if is_wide { "l" } else { "" });
    let bits = if is_wide { 64 } else { 32 };
    let argument = if ty.is_float() {
        resize_float(rewriter, argument, rewriter.context.mlir_type(&Scalar::Float(bits).into()))
    } else if let Some(own) = ty.bit_width() {
        let is_signed = matches!(letter, 'd' | 'i') && own > 1;
        let signless = bitcast(rewriter, argument, rewriter.integer_type(own));
        resize(
            rewriter,
            signless,
            bits.into(),
            if is_signed { ops::arith::EXTSI } else { ops::arith::EXTUI },
        )
    } else {
        rewriter.op(ops::arith::INDEX_CAST, &[argument], rewriter.word)
    };
    // The target lacks the type. The log takes its two words, low first, and debug printf shows
    // them in hexadecimal, high first.
    if is_wide && !rewriter.target.has(if ty.is_float() { Float64 } else { Int64 }) {
        let (first, is_logged) = (printed.len(), is_under(rewriter.source, LOG));
        map_words(rewriter, argument, |_, word| {
            printed.insert(if is_logged { printed.len() } else { first }, word);
            word
        });
        return if is_logged { text } else { "0x%08x%08x".into() };
    }
    printed.push(argument);
    text
}
