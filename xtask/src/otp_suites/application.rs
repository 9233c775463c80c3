//! Finds an application's suites in OTP's source tree, and compiles a copy of them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::sandbox::Sandbox;
use super::variants::Variant;
use crate::shell::{self, Result};

/// Files that an application's `Makefile` takes from elsewhere in the tree.
const BORROWED: [(&str, &[&str]); 3] = [
    (
        "emulator",
        &[
            "lib/stdlib/test/error_info_lib.erl",
            "lib/kernel/examples/gen_tcp_dist/src/gen_tcp_dist.erl",
        ],
    ),
    (
        "kernel",
        &[
            "lib/sasl/test/otp_vsns.erl",
            "lib/stdlib/test/error_info_lib.erl",
            "lib/kernel/examples/gen_tcp_dist/src/gen_tcp_dist.erl",
        ],
    ),
    (
        "stdlib",
        &[
            "erts/emulator/test/erts_test_utils.erl",
            "lib/sasl/test/otp_vsns.erl",
            "lib/kernel/test/rtnode.erl",
            "lib/kernel/test/shell_test_lib.erl",
            "lib/kernel/test/shell_test_lib.hrl",
        ],
    ),
];

/// The hook that most suites name.
const HOOK: &str = "lib/common_test/test_server/ts_install_cth.erl";

/// Some cases are there because they crash an older compiler, so the tree's own compiles them. Even
/// that may be older than they are.
const COMPILE: &str = r#"
    [Compiler | Files] = init:get_plain_arguments(),
    Folders = [{kernel, "/include"}, {stdlib, "/include"}, {compiler, "/src"}],
    Includes = [{i, code:lib_dir(Name) ++ Folder} || {Name, Folder} <- Folders],
    code:add_patha(Compiler),
    Own = fun(File) -> case file:consult(File ++ ".options") of {ok, [It]} -> It; _ -> [] end end,
    Compile = fun(File, More) -> compile:file(File, [debug_info | More] ++ Own(File) ++ Includes) end,
    [Compile(File, []) =:= error andalso Compile(File, [no_ssa_opt, report_errors]) || File <- Files],
    halt()."#;

pub struct Application {
    pub name: String,
    tree: PathBuf,
    sources: PathBuf,
    /// The copy, under the name that OTP's own test runs give it.
    pub folder: PathBuf,
}

impl Application {
    pub fn new(name: &str, tree: &Path, work: &Path) -> Self {
        let parent = if name == "emulator" { "erts" } else { "lib" };
        Self {
            name: name.into(),
            tree: tree.into(),
            sources: tree.join(parent).join(name).join("test"),
            folder: work.join(format!("{name}_test")),
        }
    }

    /// Each suite's module, and the one that it is made from.
    pub fn suites(&self) -> Result<Vec<(String, String)>> {
        let files = files_with("erl", &self.sources)?;
        let written = files.iter().filter(|file| self.is_suite(file)).map(|file| stem(file));
        let made = self.variants().into_iter().map(|it| (it.module, it.original));
        Ok(written.map(|module| (module.into(), module.into())).chain(made).collect())
    }

    fn variants(&self) -> Vec<Variant> {
        Variant::all(&self.name, &self.sources)
    }

    /// mnesia's one suite is made of modules that can each run as one.
    fn is_suite(&self, source: &Path) -> bool {
        let lists_cases = || fs::read_to_string(source).is_ok_and(|it| it.contains("\nall()"));
        stem(source).ends_with("_SUITE") || self.name == "mnesia" && lists_cases()
    }

    /// The compiled modules that are not suites.
    pub fn helpers(&self) -> PathBuf {
        self.folder.with_extension("helpers")
    }

    /// A suite that does not compile is shown as having no cases.
    pub fn compile(&self, otp: &Path, scratch: &Path) -> Result<()> {
        if self.helpers().exists() {
            return Ok(());
        }
        eprintln!("compiling the suites of {}", self.name);
        self.copy()?;
        let log = File::create(self.folder.with_extension("log"))?;
        let run = |folder: &Path, program, arguments: &[&str]| -> Result<()> {
            let sandbox = Sandbox::new(scratch, &[&otp.join("bin")])?;
            let sandbox = sandbox.read_only(super::prefix_of(otp)).read_only(&self.tree);
            let sandbox = sandbox.writable(&self.folder);
            let mut command = sandbox.command(folder, program);
            command.args(arguments).stdout(log.try_clone()?).stderr(log.try_clone()?).status()?;
            Ok(())
        };
        let sources = files_with("erl", &self.folder)?;
        let compiler = self.tree.join("bootstrap/lib/compiler/ebin").display().to_string();
        let mut arguments = vec!["-noshell", "-eval", COMPILE, "-extra", &compiler];
        arguments.extend(sources.iter().map(|file| shell::name(file)));
        run(&self.folder, "erl", &arguments)?;

        for data in shell::list(&self.folder)? {
            if let Ok(template) = fs::read_to_string(data.join("Makefile.src")) {
                fs::write(data.join("Makefile"), configure(template, otp)?)?;
                run(&data, "make", &["--keep-going"])?;
            }
        }

        fs::create_dir(self.helpers())?;
        for source in sources.iter().filter(|source| !self.is_suite(source)) {
            let beam = source.with_extension("beam");
            if beam.exists() {
                fs::copy(&beam, self.helpers().join(shell::name(&beam)))?;
            }
        }
        Ok(())
    }

    fn copy(&self) -> Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        shell::run(Command::new("cp").arg("-R").arg(&self.sources).arg(&self.folder))?;
        let borrowed = BORROWED.iter().filter(|it| it.0 == self.name).flat_map(|it| it.1);
        for file in borrowed.chain([&HOOK]) {
            fs::copy(self.tree.join(file), self.folder.join(shell::name(Path::new(file))))?;
        }
        self.variants().iter().try_for_each(|variant| variant.write(&self.folder))
    }
}

/// Fills a data folder's `Makefile.src` in, as OTP's `configure` would on Linux.
fn configure(template: String, otp: &Path) -> Result<String> {
    let folder_of = |parent: &Path, prefix| {
        let found = shell::list(parent)?.into_iter().find(|it| shell::name(it).starts_with(prefix));
        Result::Ok(found.ok_or(format!("{} has no {prefix}*", parent.display()))?)
    };
    let erts = folder_of(otp, "erts-")?.display().to_string();
    let ei = folder_of(&otp.join("lib"), "erl_interface-")?.display().to_string();
    let shared_library = ".SUFFIXES: .so .c\n.c.so:\n\tcc -shared @SHLIB_CFLAGS@ $(SHLIB_EXTRA_CFLAGS) \
                          -I@erl_include@ @DEFS@ -o $@ $< $(SHLIB_EXTRA_LDFLAGS) $(SHLIB_EXTRA_LDLIBS)";
    let values = [
        ("SHLIB_RULES", shared_library),
        ("SHLIB_CFLAGS", "-fPIC @CFLAGS@"),
        ("EI_CFLAGS", "@CFLAGS@"),
        ("CFLAGS", "-O1 -w -std=gnu11 -fpermissive -pthread"),
        (
            "DEFS",
            "-D_GNU_SOURCE -DHAVE_POLL_H -DHAVE_UNISTD_H -DHAVE_SYS_UIO_H -DHAVE_LINUX_TCP_H \
             -DHAVE_STRERROR -DHAVE_ISFINITE -DHAVE_SANE_LINUX_TCP_H -DHAVE_VSNPRINTF",
        ),
        ("CC", "cc"),
        ("LD", "cc"),
        ("LIBS", "-lm -pthread"),
        ("ERTS_LIBS", "-lm -pthread"),
        ("CROSSLDFLAGS", ""),
        ("WSL", ""),
        ("EMULATOR", "beam"),
        ("dll", ".so"),
        ("obj", ".o"),
        ("exe", ""),
        ("erl_name", "erl"),
        ("erl_include", &format!("{erts}/include")),
        ("erts_lib_include_internal", &format!("{erts}/include/internal")),
        ("erts_lib_include_internal_generated", &format!("{erts}/include/internal")),
        ("erts_lib_make_ethread", &format!("{erts}/include/internal/ethread.mk")),
        ("erts_lib_make_internal", &format!("{erts}/include/internal/erts_internal.mk")),
        ("erl_interface_mk_include", "/dev/null"),
        ("erl_interface_include", &format!("{ei}/include")),
        ("erl_interface_eilib", &format!("{ei}/lib/libei.a")),
        ("erl_interface_sock_libs", ""),
        ("erl_interface_threadlib", "-pthread"),
    ];
    Ok(values
        .iter()
        .fold(template, |text, (name, value)| text.replace(&format!("@{name}@"), value)))
}

fn files_with(extension: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = shell::list(folder)?;
    files.retain(|file| file.extension().is_some_and(|it| it == extension));
    Ok(files)
}

fn stem(file: &Path) -> &str {
    file.file_stem().and_then(|it| it.to_str()).unwrap_or_default()
}
