//! LLVM 21's `handlefrombinding` takes an `i1` that LLVM 22 has dropped, and 22 may abort on it.
//! So before a module is read, these functions are renamed out of `llvm.`, in both spellings.

use std::collections::BTreeSet;

use memchr::memmem;

const INTRINSIC: &[u8] = b"llvm.spv.resource.handlefrom";

/// It is as long as the name that it replaces, which keeps columns and bitcode's offsets.
const RENAMED: &str = "LLVM.spv.resource.handlefrom";

pub fn rename_intrinsics(mut input: Vec<u8>) -> Vec<u8> {
    let is_bitcode = input.starts_with(b"BC\xc0\xde") || input.starts_with(b"\xde\xc0\x17\x0b");
    let (mut used, mut declared) = (BTreeSet::new(), BTreeSet::new());
    for start in Vec::from_iter(memmem::find_iter(&input, INTRINSIC)) {
        let line = input[..start].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let name = (!is_bitcode).then(|| name_after(line, &input[start..])).flatten();
        let is_declaration = line.trim_ascii_start().starts_with(b"declare");
        if is_bitcode || name.is_some() {
            input[start..][..RENAMED.len()].copy_from_slice(RENAMED.as_bytes());
        }
        let name = name.map(|length| input[start..][..length].to_vec());
        if is_declaration { declared.extend(name) } else { used.extend(name) }
    }
    // Only an intrinsic may go undeclared. A call need not have its callee's type.
    for name in used.difference(&declared) {
        input.extend([b"\ndeclare void @\"", &name[..], b"\"()"].concat());
    }
    input
}

/// The length of the global's name that `rest` starts with. None inside a string or a comment.
fn name_after(line: &[u8], rest: &[u8]) -> Option<usize> {
    let is_quoted = line.ends_with(b"@\"");
    let before = if is_quoted { &line[..line.len() - 1] } else { line };
    let pieces = Vec::from_iter(before.split(|&byte| byte == b'"'));
    let is_code = pieces.len() % 2 == 1 && !pieces.iter().step_by(2).any(|it| it.contains(&b';'));
    let is_end = |byte: &u8| match is_quoted {
        true => *byte == b'"',
        false => !byte.is_ascii_alphanumeric() && !b"-$._".contains(byte),
    };
    rest.iter().position(is_end).filter(|_| is_code && before.ends_with(b"@"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_and_comments_stay() {
        let text =
            "c\"@llvm.spv.resource.handlefrombinding\" ; @llvm.spv.resource.handlefrombinding()";
        assert_eq!(super::rename_intrinsics(text.into()), text.as_bytes());
    }
}
