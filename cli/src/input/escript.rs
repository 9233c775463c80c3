//! Escripts as inputs. After its header, one holds source, a `.beam` file or a zip archive.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use joist_ir::Atom;

use super::{Inputs, Module, Surroundings, archive};
use crate::error::{Error, Result};
use crate::files;

/// OTP skips the first line of a script, so it runs one that has a byte-order mark.
pub(super) fn has_shebang(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).starts_with(b"#!")
}

impl Inputs {
    pub(super) fn add_escript(
        &mut self,
        file: PathBuf,
        bytes: &[u8],
        surroundings: &Surroundings,
    ) -> Result<()> {
        let (header, body) = split_header(bytes);
        let header = String::from_utf8_lossy(header);
        let flags = header.lines().find_map(|line| line.strip_prefix("%%!")).unwrap_or_default();
        self.conventions.name = Some(files::stem(&file).into());
        self.conventions.escript = Some(file.clone());
        if body.starts_with(b"PK") {
            let main = main_in_flags(flags).unwrap_or_else(|| files::stem(&file).into());
            return self.add_archive(&file, body, main, surroundings);
        }
        self.libraries.extend(code_path_in_flags(flags).filter(|folder| folder.is_dir()));
        if body.starts_with(b"FOR1") || body.starts_with(b"\x1f\x8b") {
            self.modules.push(Module::Beam { file, bytes: body.into() });
        } else {
            let text = bytes.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
            if text.is_empty() {
                let problem = "has nothing after its first line, which escript skips";
                return Err(Error::in_file(&file, problem, "end each line with a line feed"));
            }
            self.modules.push(Module::Script { text: text.into(), file });
        }
        Ok(())
    }

    fn add_archive(
        &mut self,
        file: &Path,
        archive: &[u8],
        main: Atom,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let into = surroundings.scratch.join(files::name(file));
        archive::unpack(file, archive, &into)?;
        let members = files::walk(&into)?;
        let modules = members.iter().filter(|member| files::extension(member) == "beam");
        let folders: BTreeSet<_> = modules.map(|module| files::folder_of(module)).collect();
        let holds = |folder: &Path, module: &str| folder.join(format!("{module}.beam")).exists();
        if !folders.iter().any(|folder| holds(folder, main.as_str())) {
            let problem = format!("holds an archive without its main module, {main}");
            return Err(Error::in_file(file, &problem, "name it with `%%! -escript main MODULE`"));
        }
        for folder in folders {
            // Mix may pack all of Elixir into one folder with the program.
            if holds(folder, main.as_str()) && !holds(folder, "elixir") {
                self.add_ebin(folder)?;
            } else {
                self.libraries.push(folder.into());
            }
            if files::name(folder) == "ebin" {
                self.note_priv(files::folder_of(folder), &files::list(folder)?);
            }
        }
        self.conventions.main = Some(main);
        Ok(())
    }
}

/// The header is the `#!` line and up to two comments.
fn split_header(bytes: &[u8]) -> (&[u8], &[u8]) {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(3);
    let header = lines.take_while(|line| has_shebang(line) || line.starts_with(b"%"));
    bytes.split_at(header.map(<[u8]>::len).sum())
}

/// The module in `-escript main MODULE`.
pub(super) fn main_in_flags(flags: &str) -> Option<Atom> {
    let words: Vec<_> = flags.trim_start_matches("%%!").split_whitespace().collect();
    words.windows(3).find(|three| three[..2] == ["-escript", "main"]).map(|three| three[2].into())
}

/// The folders after each `-pa` and `-pz`.
fn code_path_in_flags(flags: &str) -> impl Iterator<Item = PathBuf> {
    let mut flag = "";
    flags.split_whitespace().filter_map(move |word| {
        if word.starts_with(['-', '+']) {
            flag = word;
        }
        (word != flag && matches!(flag, "-pa" | "-pz")).then(|| word.into())
    })
}
