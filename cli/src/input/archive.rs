//! Unpacks the zip archive of an escript, trusting neither its sizes nor its names.

use std::io::Read;
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};

use crate::error::{Error, Result};
use crate::files::{self, MAX_FOLDER_DEPTH, MAX_INPUT_BYTES};

const MAX_MEMBERS: usize = 1 << 16;

type Fault = Box<dyn std::error::Error>;

pub(super) fn unpack(escript: &Path, archive: &[u8], into: &Path) -> Result<()> {
    write_members(archive, into).map_err(|fault| {
        let problem = format!("holds an archive that cannot be unpacked: {fault}");
        Error::in_file(escript, &problem, "make the escript again, or build from its project")
    })
}

fn write_members(archive: &[u8], into: &Path) -> Result<(), Fault> {
    let archive = ZipArchive::from_slice(archive)?;
    // Members may share their data, so what is read counts as well as what it inflates to.
    let mut room = MAX_INPUT_BYTES;
    for (number, member) in archive.entries().enumerate() {
        let member = member?;
        if number == MAX_MEMBERS {
            return Err(format!("it is over the limit of {MAX_MEMBERS} files").into());
        } else if member.is_dir() {
            continue;
        }
        // The normal form of a name cannot lead out of the folder.
        let name = member.file_path().try_normalize()?;
        let name = name.as_str();
        if name.matches('/').count() > MAX_FOLDER_DEPTH {
            return Err(format!("{name} lies more than {MAX_FOLDER_DEPTH} folders deep").into());
        }
        let entry = archive.get_entry(member.wayfinder())?;
        let contents: Box<dyn Read> = match member.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => return Err(format!("{name} is neither stored nor deflated").into()),
        };
        let mut bytes = Vec::new();
        entry.verifying_reader(contents).take(room + 1).read_to_end(&mut bytes)?;
        room = (room.checked_sub(bytes.len().max(entry.data().len()) as u64))
            .ok_or_else(|| format!("it is over the limit of {} MiB", MAX_INPUT_BYTES >> 20))?;
        files::write(&into.join(name), bytes)?;
    }
    Ok(())
}
