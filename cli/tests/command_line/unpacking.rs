//! The folder that a program unpacks its `priv` files in, for a subprocess to open.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::sandbox::{Ended, Sandbox, finish, printing};

/// The program runs a script, which prints the path of the file beside it and then its text.
static BUILT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let body = r#"list_to_atom(os:cmd(filename:join(code:priv_dir(tool), "show")))"#;
    let sandbox = Sandbox::with(&[
        ("tool/src/tool.erl", &printing("tool", "", body)),
        ("tool/priv/data", "whole"),
    ]);
    sandbox.write_script("tool/priv/show", r#"printf '%s ' "${0%/*}/data"; cat "${0%/*}/data""#);
    sandbox.joist("build tool -o program").success();
    sandbox.read("program")
});

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("image", &*BUILT);
    // A file that this process wrote could still be open in another thread's fork, and not run.
    finish(sandbox.program("install").args(["image", "program"])).success();
    sandbox
}

fn program(sandbox: &Sandbox, folder: &str) -> Command {
    let mut command = sandbox.program(sandbox.path("program"));
    command.env("JOIST_UNPACK_DIR", sandbox.path(folder));
    command
}

/// Checks that the data was whole, and returns its path.
#[track_caller]
fn data(ended: Ended) -> PathBuf {
    let output = ended.success();
    output.trim_matches('\'').strip_suffix(" whole").unwrap_or_else(|| panic!("{output}")).into()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn programs_that_start_at_once_share_one_copy() {
    let sandbox = sandbox();
    let start = |_| program(&sandbox, "out").stdout(Stdio::piped()).spawn().unwrap();
    for child in (0..8).map(start).collect::<Vec<_>>() {
        assert!(child.wait_with_output().unwrap().stdout.ends_with(b" whole'"));
    }
    let [own] = &entries(&sandbox.path("out"))[..] else { panic!("not one folder") };
    assert_eq!(own.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(entries(own).len(), 1);
}

#[test]
fn a_damaged_copy_is_mended() {
    let sandbox = sandbox();
    let file = data(finish(&mut program(&sandbox, "out")));
    let damages: [&dyn Fn(); 4] = [
        &|| fs::remove_file(&file).unwrap(),
        &|| fs::write(&file, "wrong").unwrap(),
        &|| set_mode(&file.with_file_name("show"), 0o644),
        &|| fs::remove_dir_all(file.parent().unwrap()).unwrap(),
    ];
    for damage in damages {
        damage();
        assert_eq!(data(finish(&mut program(&sandbox, "out"))), file);
    }
}

#[test]
fn a_folder_that_others_could_write_is_refused() {
    let sandbox = sandbox();
    let refused = |why| {
        finish(&mut program(&sandbox, "out")).says(127, &["joist_cannot_unpack", why]);
    };
    data(finish(&mut program(&sandbox, "out")));
    let own = entries(&sandbox.path("out")).remove(0);
    set_mode(&sandbox.path("out"), 0o777);
    refused("another user can replace");
    set_mode(&sandbox.path("out"), 0o1777);
    set_mode(&own, 0o770);
    refused("is open to other users");
    set_mode(&own, 0o700);
    // Only root can give a folder away.
    if chown(&own, Some(4242), None).is_ok() {
        refused("belongs to another user");
    }
    fs::rename(&own, sandbox.path("elsewhere")).unwrap();
    symlink(sandbox.path("elsewhere"), &own).unwrap();
    refused("is a link");
}

#[test]
fn the_cache_serves_if_the_temporary_folder_cannot() {
    let sandbox = sandbox();
    let mut command = program(&sandbox, "");
    command.env_remove("JOIST_UNPACK_DIR").env("XDG_CACHE_HOME", sandbox.path("cache"));
    for (temporary, used) in [("tmp", "tmp"), ("a;b", "cache")] {
        let file = data(finish(command.env("TMPDIR", sandbox.path(temporary))));
        assert!(file.starts_with(sandbox.path(used).canonicalize().unwrap()), "{file:?}");
    }
}

#[test]
fn a_read_only_or_noexec_folder_is_named() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("out")).unwrap();
    let mounted = |option: &str, then: &str| {
        let script = format!("mount -t tmpfs -o mode=700,{option} none out && {then}");
        let mut command = sandbox.program("unshare");
        finish(command.args(["-rm", "sh", "-c", &script]).env("JOIST_UNPACK_DIR", "out"))
    };
    if mounted("rw", "true").status != 0 {
        return eprintln!("skipped: this user cannot have a mount namespace");
    }
    mounted("ro", "./program").says(127, &["Read-only file system", "JOIST_UNPACK_DIR"]);
    mounted("noexec", "./program").says(127, &["mounted noexec", "JOIST_UNPACK_DIR"]);
}

#[test]
fn priv_files_keep_their_times_up_to_the_date_of_the_sources() {
    let body = r#"[element(6, Info) || Name <- ["old", "new"], {ok, Info} <-
        [file:read_file_info(filename:join(code:priv_dir(tool), Name), [{time, posix}])]]"#;
    let sandbox = Sandbox::with(&[("tool/src/tool.erl", &printing("tool", "", body))]);
    for (name, seconds) in [("tool/priv/old", 1_000_000_000), ("tool/priv/new", 1_600_000_000)] {
        sandbox.write(name, "");
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
        fs::File::open(sandbox.path(name)).unwrap().set_modified(time).unwrap();
    }
    finish(sandbox.command("build tool -o program").env("SOURCE_DATE_EPOCH", "1500000000"))
        .success();
    assert_eq!(sandbox.run("program").trim(), "[1000000000,1500000000]");
}
