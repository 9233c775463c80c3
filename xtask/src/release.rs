//! The release archive, and the check that joist works however it is installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::setup::{self, Workspace};
use crate::shell::{self, Result, TempDir, cargo, output, root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Without LLVM, so that the command needs only the C library.
pub fn dist(targets: &[String]) -> Result<()> {
    run(cargo().args(["build", "--release", "--locked", "--package", "joist"]))?;
    let joist = shell::target_folder().join("release/joist");
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("joist-{VERSION}-{}", host.trim());
    let scratch = TempDir::new("dist")?;
    let folder = scratch.0.join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(&joist, folder.join("joist"))?;
    for (shell, file) in [("bash", "joist.bash"), ("zsh", "_joist"), ("fish", "joist.fish")] {
        let script = output(Command::new(&joist).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    add_runtimes(&joist, targets, host.trim(), &folder.join("runtimes"))?;
    let documents = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
    run(Command::new("cp").current_dir(root()).arg("-R").args(documents).arg(&folder))?;

    let archive = shell::target_folder().join(format!("dist/{name}.tar.gz"));
    fs::create_dir_all(archive.with_file_name(""))?;
    run(Command::new("tar").current_dir(&scratch.0).arg("-czf").arg(&archive).arg(name))?;
    println!("{}", archive.display());
    Ok(())
}

/// Without `chosen`, those of all targets that joist lists. It carries the host's in itself.
fn add_runtimes(joist: &Path, chosen: &[String], host: &str, into: &Path) -> Result<()> {
    let list = output(Command::new(joist).arg("targets"))?;
    let listed = list.lines().filter_map(|line| line.split(' ').next()).filter(|it| !it.is_empty());
    let targets: Vec<_> = match chosen {
        [] => listed.collect(),
        _ => chosen.iter().map(String::as_str).collect(),
    };
    fs::create_dir(into)?;
    for target in targets.into_iter().filter(|target| *target != host) {
        let built = output(Command::new(joist).args(["targets", "--prepare", target]))?;
        run(Command::new("cp").args(["-R", built.trim_end()]).arg(into))?;
    }
    Ok(())
}

/// Installs the last commit from a path, from git and from packages. Each copy must then build and
/// run a program with the sources gone.
pub fn check_install() -> Result<()> {
    let scratch = TempDir::new("install")?;
    let at = |name: &str| scratch.0.join(name);
    let checkout = at("checkout");
    run(Command::new("git").args(["clone", "--quiet"]).arg(root()).arg(&checkout))?;
    let mut installed = Vec::new();
    let mut install = |name: &'static str, arguments: &[&str]| {
        installed.push(name);
        let mut command = cargo();
        command.current_dir(&scratch.0).env_remove("JOIST_RUNTIME_ARCHIVE");
        // One target folder for all, so that Cranelift is compiled once.
        command.args(["install", "--root", name, "--target-dir", "target"]);
        run(command.args(arguments))
    };

    install("path", &["--locked", "--path", "checkout/cli"])?;
    let url = format!("file://{}", checkout.display());
    install("git", &["--locked", "--git", &url, "joist"])?;
    if Workspace::find(false)?.has_llvm {
        install("llvm", &["--locked", "--git", &url, "joist", "--features", "llvm"])?;
    } else {
        println!("llvm: skipped, as LLVM is not installed");
    }
    let packages = unpack_packages(&checkout, &at("packages"))?;
    install("package", &packages.iter().map(String::as_str).collect::<Vec<_>>())?;

    fs::copy(checkout.join("examples/ring.erl"), at("ring.erl"))?;
    for sources in ["checkout", "packages", "target"] {
        fs::remove_dir_all(at(sources))?;
    }
    for name in installed {
        let joist = at(name).join("bin/joist");
        setup::ensure_otp(&joist)?;
        let backend = if name == "llvm" { "llvm" } else { "cranelift" };
        let mut command = Command::new(joist);
        command.current_dir(&scratch.0).args(["run", "ring.erl", "--backend", backend]);
        let printed = output(command.args(["--", "3", "4"]))?;
        if printed != "A message made 12 hops round a ring of 3 processes.\n" {
            return Err(format!("{name}: the example printed {printed:?}").into());
        }
        println!("{name}: ok");
    }
    Ok(())
}

/// Packages the workspace, and returns the arguments that install joist from those packages alone.
fn unpack_packages(checkout: &Path, into: &Path) -> Result<Vec<String>> {
    let mut package = cargo();
    package.current_dir(checkout).args(["package", "--workspace", "--no-verify"]);
    run(package.args(["--exclude=xtask", "--exclude=joist-conformance", "--target-dir=target"]))?;
    fs::create_dir(into)?;
    let mut arguments = Vec::new();
    for file in shell::list(&checkout.join("target/package"))? {
        let Some(name) = shell::name(&file).strip_suffix(&format!("-{VERSION}.crate")) else {
            continue;
        };
        run(Command::new("tar").current_dir(into).arg("-xzf").arg(&file))?;
        let folder = into.join(format!("{name}-{VERSION}"));
        arguments.push(match name {
            "joist" => format!("--path={}", folder.display()),
            _ => format!("--config=patch.crates-io.{name}.path={folder:?}"),
        });
    }
    Ok(arguments)
}
