//! Links programs for macOS, and reads the executables. Nothing is run.

use std::fs;

use object::read::macho::MachOFile64;
use object::{Architecture, Endianness, Object, ObjectSegment, macho};
use sha2::{Digest, Sha256};

use crate::{
    Case, Check, Configuration, Context, Failure, Outcome, Tier, machine, repository_path,
};

/// Names a list of the system's symbols: the `libSystem.tbd` of an SDK, or of Zig.
const SYSTEM_SYMBOLS: &str = "JOIST_LIBSYSTEM_TBD";

const TARGETS: [(&str, Architecture); 2] = [
    ("aarch64-apple-darwin", Architecture::Aarch64),
    ("x86_64-apple-darwin", Architecture::X86_64),
];

/// The second is open, and so has all of the runtime.
const PROGRAMS: [(&str, Configuration); 3] = [
    ("examples/ring.erl", Configuration::CRANELIFT),
    ("examples/ring.erl", Configuration::LLVM),
    ("conformance/cases/open_world/as_erl.erl", Configuration::MIXED),
];

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let mut checks = Vec::new();
    for (triple, architecture) in TARGETS {
        for (path, configuration) in PROGRAMS {
            let (case, lacks_otp) = (Case::new(repository_path(path)), context.missing_otp(0));
            let name = case.name().to_owned();
            let check = move || {
                if let Some(reason) = lacks_otp.or(machine::missing_tool([], Some(triple))?) {
                    return Ok(Outcome::Skipped(reason));
                }
                let mut arguments = case.build_arguments();
                arguments.extend(["--target".into(), triple.into()]);
                let (build, folder) = (configuration.build(arguments)?, tempfile::tempdir()?);
                build.write_executable(&build.load(true)?, &folder.path().join("program"))?;
                check_executable(&fs::read(folder.path().join("program"))?, architecture)
            };
            let check = Check::new(&format!("link-{triple}"), &name, Some(configuration), check);
            checks.push(check.in_tier(Tier::Targets));
        }
    }
    checks
}

fn check_executable(bytes: &[u8], architecture: Architecture) -> Result<Outcome, Failure> {
    let file = MachOFile64::<Endianness>::parse(bytes)?;
    if (file.architecture(), file.kind()) != (architecture, object::ObjectKind::Executable) {
        return Err("it is not an executable for the target".into());
    }
    // The runtime knows a literal by its lying between the first of these and the end of the last.
    let segments = file.segments().map(|it| it.name().ok().flatten().map(str::to_owned));
    let segments = Vec::from_iter(segments.flatten()).join(" ");
    if !(segments.starts_with("__PAGEZERO __TEXT ") && segments.ends_with(" __DATA __LINKEDIT")) {
        return Err(format!("its segments are {segments}").into());
    }
    let commands = file.macho_load_commands()?.collect::<Result<Vec<_>, _>>()?;
    let signature = commands.iter().find(|command| command.cmd() == macho::LC_CODE_SIGNATURE);
    let place: &macho::LinkeditDataCommand<_> = signature.ok_or("it is not signed")?.data()?;
    let (code, signature) = bytes.split_at(place.dataoff.get(file.endian()) as usize);
    check_signature(code, signature).ok_or("its signature is not that of its contents")?;

    let Some(list) = std::env::var_os(SYSTEM_SYMBOLS) else {
        return Ok(Outcome::Skipped(format!("it is signed; its imports need {SYSTEM_SYMBOLS}")));
    };
    let list = fs::read_to_string(list)?;
    let known: Vec<_> = list.split([' ', ',', '\n', '\'']).map(str::as_bytes).collect();
    let imports = file.imports()?;
    match imports.iter().find(|import| !known.contains(&import.name())) {
        Some(import) => Err(format!("macOS has no {}", import.name().escape_ascii()).into()),
        None => Ok(Outcome::Counted(imports.len())),
    }
}

/// The first blob of a signature is its code directory, which has a hash of each page.
fn check_signature(code: &[u8], signature: &[u8]) -> Option<()> {
    let number = |bytes: &[u8], at| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let directory = signature.get(number(signature, 16)? as usize..)?;
    let (hashes_at, page_bits) = (number(directory, 16)? as usize, *directory.get(39)?);
    let hashes: Vec<u8> = code.chunks(1 << page_bits).flat_map(Sha256::digest).collect();
    directory.get(hashes_at..)?.starts_with(&hashes).then_some(())
}
