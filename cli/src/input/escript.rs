//! Escripts as inputs. After its header, one holds source, a `.beam` file or a zip archive.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use joist_ir::Atom;

use super::{Inputs, Module, Surroundings};
use crate::error::Result;
use crate::files;
use crate::otp::Task;

impl Inputs {
    pub(super) fn add_escript(
        &mut self,
        file: PathBuf,
        bytes: &[u8],
        surroundings: &Surroundings,
    ) -> Result<()> {
        let (header, body) = split_header(bytes);
        let main = main_in_header(&String::from_utf8_lossy(header));
        self.conventions.name = Some(files::stem(&file).into());
        if body.starts_with(b"PK") {
            let main = main.unwrap_or_else(|| files::stem(&file).into());
            return self.add_archive(&file, body, main, surroundings);
        }
        self.conventions.main = main;
        if body.starts_with(b"FOR1") || body.starts_with(b"\x1f\x8b") {
            self.modules.push(Module::Beam { file, bytes: body.into() });
        } else {
            self.modules.push(Module::Script { text: as_module(bytes, files::stem(&file)), file });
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
        surroundings.vm.run_one(Task::Unpack { file: file.into(), archive, into: into.clone() })?;
        let members = files::walk(&into)?;
        let modules = members.iter().filter(|member| files::extension(member) == "beam");
        let folders: BTreeSet<_> = modules.map(|module| files::folder_of(module)).collect();
        for folder in folders {
            let holds = |module: &str| folder.join(format!("{module}.beam")).exists();
            // Mix may pack all of Elixir into one folder with the program.
            if holds(main.as_str()) && !holds("elixir") {
                self.add_ebin(folder)?;
            } else {
                self.libraries.push(folder.into());
            }
        }
        self.conventions.main = Some(main);
        Ok(())
    }
}

/// The header is the `#!` line and up to two comments.
fn split_header(bytes: &[u8]) -> (&[u8], &[u8]) {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(3);
    let header = lines.take_while(|line| line.starts_with(b"#!") || line.starts_with(b"%"));
    bytes.split_at(header.map(<[u8]>::len).sum())
}

fn main_in_header(header: &str) -> Option<Atom> {
    header.lines().find_map(|line| main_in_flags(line.strip_prefix("%%!")?))
}

/// The module in `-escript main MODULE`.
pub(super) fn main_in_flags(flags: &str) -> Option<Atom> {
    let words: Vec<_> = flags.trim_start_matches("%%!").split_whitespace().collect();
    words.windows(3).find(|three| three[..2] == ["-escript", "main"]).map(|three| three[2].into())
}

/// The script with a `-module` line in place of its first, if it needs one. Other lines keep their
/// numbers. The module's name is one that cannot hide a library's.
fn as_module(script: &[u8], name: &str) -> Vec<u8> {
    let is_declaration = |line: &[u8]| {
        let rest = line.trim_ascii_start().strip_prefix(b"-module");
        rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"("))
    };
    let declared = script.split(|&byte| byte == b'\n').any(is_declaration);
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let first = if declared { String::new() } else { format!("-module('{name}__escript'). ") };
    let skipped = match script.starts_with(b"#!") {
        true => script.iter().take_while(|&&byte| byte != b'\n').count(),
        false => 0,
    };
    [first.as_bytes(), &script[skipped..]].concat()
}
