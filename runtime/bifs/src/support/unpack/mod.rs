//! Puts embedded files on disk, for whatever the system must open by path.
//!
//! A path under the executable means nothing to a subprocess or to the dynamic linker. So the
//! application that it leads into is unpacked, whole, since its files may refer to each other, and
//! the path is changed to lead to that copy.

mod copy;
mod location;

use std::io;
use std::ops::Range;
use std::path::{PathBuf, is_separator};

use joist_sys::os_string;

use super::embedded_files::{self, ROOT};
use crate::prelude::*;

/// What follows the executable's path in that of an application.
const APPLICATIONS: &[u8] = b"/lib/";

/// Why the files could not be unpacked, and what to do about it.
pub struct Error(String);

impl Error {
    fn new(application: &[u8], failures: &[(PathBuf, io::Error)]) -> Self {
        let application = String::from_utf8_lossy(application);
        let name = application.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let mut text = format!("cannot unpack the files of {name}");
        for (parent, error) in failures {
            text += &format!("; in {}: {error}", parent.display());
        }
        Self(format!("{text}; set {} to another folder", location::VARIABLE))
    }

    pub fn text<'p>(&self, heap: Heap<'p>) -> Term<'p> {
        heap.string(&self.0)
    }

    /// The reason of an exception.
    pub fn reason<'p>(&self, heap: Heap<'p>) -> Term<'p> {
        heap.tuple(&[atom!("joist_cannot_unpack"), self.text(heap)])
    }
}

/// Whether [`rewrite`] has anything to do.
pub fn is_needed(text: &[u8]) -> bool {
    mentions(&with_separator(text, b'/')).next().is_some()
}

/// Makes each path into an embedded application lead to its copy on disk. The text may be a path, a
/// list of paths, an option or a command line. It blocks.
pub fn rewrite(text: &mut Vec<u8>) -> Result<(), Error> {
    let (mut rewritten, mut done) = (Vec::new(), 0);
    for (root, application) in mentions(&with_separator(text, b'/')) {
        rewritten.extend(&text[done..root.start]);
        let copy = unpack(&application)?;
        rewritten.extend(with_separator(os_string::as_bytes(copy.as_os_str()), text[root.end]));
        done = root.end;
    }
    text.splice(..done, rewritten);
    Ok(())
}

/// Windows has two separators, and some of its commands take only one.
fn with_separator(text: &[u8], separator: u8) -> Vec<u8> {
    text.iter().map(|&byte| if is_separator(byte.into()) { separator } else { byte }).collect()
}

/// Returns the folder that takes the executable's place in the application's paths.
fn unpack(application: &[u8]) -> Result<PathBuf, Error> {
    let (files, mut failures) = (copy::Files::under(application), Vec::new());
    for parent in location::candidates() {
        match parent.prepare(files.has_machine_code()).and_then(|it| files.copy_into(&it)) {
            Ok(copy) => return Ok(copy),
            Err(error) => failures.push((parent.path, error)),
        }
    }
    Err(Error::new(application, &failures))
}

/// Where the executable's path leads on into an application, and the prefix of that one's files.
fn mentions(text: &[u8]) -> impl Iterator<Item = (Range<usize>, Vec<u8>)> {
    let root = os_string::as_bytes(ROOT.as_os_str());
    let is_at = move |&start: &usize| text[start..].starts_with(root);
    (0..text.len()).filter(is_at).filter_map(move |start| {
        let end = start + root.len();
        let rest = text[end..].strip_prefix(APPLICATIONS)?;
        let application = application_at(rest).filter(|_| can_precede_path(&text[..start]))?;
        Some((start..end, application))
    })
}

/// The prefix of the files of the application whose name starts the text. A name that ends the
/// path ends where a word does; before a slash it may hold anything, as a plain folder's may.
fn application_at(text: &[u8]) -> Option<Vec<u8>> {
    let part = text.split(|&byte| byte == b'/').next();
    let word = text.split(|&byte| !is_in_name(byte)).next();
    let mut prefixes =
        part.into_iter().chain(word).map(|name| [&APPLICATIONS[1..], name, b"/"].concat());
    prefixes.find(|prefix| embedded_files::under(prefix).next().is_some())
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+@~".contains(&byte) || !byte.is_ascii()
}

/// The executable's path may also be the end of a longer one, which names another file.
fn can_precede_path(before: &[u8]) -> bool {
    let word = before.rsplit(|&byte| !is_in_name(byte) && byte != b'/').next().unwrap_or_default();
    let is_option = word.starts_with(b"-") && !word.contains(&b'/');
    is_option || word == b"@" || word.iter().all(|&byte| byte == b'/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_a_word_or_follows_an_option() {
        for before in ["", "cat ", "cat \"", "--file=", "/bin:", "cc -I", "file://", "curl -d @"] {
            assert!(can_precede_path(before.as_bytes()), "{before}");
        }
        for before in ["/srv", ".", "cat ~", "cc -I/opt", "$HOME", "--file=backup"] {
            assert!(!can_precede_path(before.as_bytes()), "{before}");
        }
    }
}
