//! Runs a suite's code where it can reach nothing: in namespaces of its own, with only loopback, no
//! privileges, a read-only machine and a cap on memory.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::shell::Result;

const HOST: &str = "suites";
const USER: &str = "1000";
const MAX_BYTES: u64 = 6 << 30;
/// The parts of the machine that are there. Homes and the sockets of its services are not.
const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys"];

pub struct Sandbox(Command);

impl Sandbox {
    /// `scratch` becomes its `/tmp`.
    pub fn new(scratch: &Path, path: &[&Path]) -> Result<Self> {
        let mut bwrap = Command::new("bwrap");
        bwrap.args(["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]);
        bwrap.args(["--uid", USER, "--gid", USER, "--hostname", HOST, "--clearenv"]);
        for folder in SYSTEM {
            bwrap.args(["--ro-bind-try", folder, folder]);
        }
        bwrap.args(["--proc", "/proc", "--dev", "/dev", "--bind"]).arg(scratch).arg("/tmp");

        let hosts = scratch.join("hosts");
        fs::create_dir_all(scratch.join("home"))?;
        fs::write(&hosts, format!("127.0.0.1 localhost\n127.0.1.1 {HOST}\n::1 localhost\n"))?;
        bwrap.arg("--ro-bind").arg(hosts).arg("/etc/hosts");

        let system = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(Path::new);
        let path = std::env::join_paths(path.iter().chain(&system))?;
        let sandbox = Self(bwrap).env("PATH", path).env("HOME", "/tmp/home");
        Ok(sandbox.env("LANG", "C.UTF-8").env("TERM", "xterm").env("USER", "tester"))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.args(["--setenv", name]).arg(value);
        self
    }

    pub fn read_only(self, path: &Path) -> Self {
        self.mount("--ro-bind", path)
    }

    pub fn writable(self, path: &Path) -> Self {
        self.mount("--bind", path)
    }

    /// What is written there is gone afterwards, so that no run sees what another has left.
    pub fn disposable(mut self, folder: &Path) -> Self {
        self.0.arg("--overlay-src").arg(folder).arg("--tmp-overlay").arg(folder);
        self
    }

    fn mount(mut self, option: &str, path: &Path) -> Self {
        self.0.arg(option).arg(path).arg(path);
        self
    }

    pub fn command(mut self, folder: &Path, program: &str) -> Command {
        self.0.arg("--chdir").arg(folder);
        self.0.args(["prlimit", "--core=0", &format!("--data={MAX_BYTES}"), program]);
        self.0
    }
}
