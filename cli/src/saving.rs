//! Names the cause when a file has failed because of the way that an editor saved it. OTP's own
//! messages do not.

use std::path::Path;

use crate::files;

const MOST_BYTES: u64 = 16 << 20;

/// What to do about a text that could not be used, if the fault is of this kind.
pub(crate) fn advice(text: &[u8]) -> Option<&'static str> {
    let declares_latin1 = || {
        let start: Vec<_> = text.split(|&byte| byte == b'\n').take(2).flatten().copied().collect();
        String::from_utf8_lossy(&start).to_lowercase().contains("latin-1")
    };
    match text {
        [0xEF, 0xBB, 0xBF, ..] => Some("starts with a byte-order mark: save it without one"),
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=127, 0, 1..=127, 0, ..]
        | [0, 1..=127, 0, 1..=127, ..] => Some("is in UTF-16: save it as UTF-8"),
        _ if text.contains(&0) => None,
        _ if text.contains(&b'\r') && !text.contains(&b'\n') => {
            Some("has lines that end with carriage returns alone: save it with line feeds")
        }
        _ if str::from_utf8(text).is_err() && !declares_latin1() => {
            Some("is in another encoding than UTF-8: save it as UTF-8")
        }
        _ => None,
    }
}

/// The same as a sentence about a file.
pub(crate) fn advice_on(file: &Path) -> Option<String> {
    let advice = advice(&files::read_at_most(file, MOST_BYTES).ok()?)?;
    Some(format!("{} {advice}", file.display()))
}

/// What to do about a file that is passed over only because its extension is in capitals.
pub(crate) fn advice_on_name(file: &Path, is_input: impl Fn(&Path) -> bool) -> Option<String> {
    let (stem, extension) = files::name(file).split_once('.')?;
    let proper = file.with_file_name(format!("{stem}.{}", extension.to_lowercase()));
    let sentence = format!(
        "{} has its extension in capitals: rename it to {}",
        file.display(),
        files::name(&proper)
    );
    (proper != file && is_input(&proper)).then_some(sentence)
}
