//! One build: its settings, checked against each other, and the way to an executable.

use std::path::Path;
use std::sync::Once;
use std::time::SystemTime;

use joist_ir::pipeline::{self, Plan, Tiers};
use joist_ir::{Backend, CodegenOptions, Transfer, WordSize, frame, verify};

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::files;
use crate::load::Loaded;
use crate::options::{BackendName, Options, TransferName};
use crate::report::Reporter;
use crate::runtime::Library;
use crate::target::HOST;

/// Walks over constants recurse, and so do the code generators.
pub(crate) const STACK_BYTES: usize = 256 << 20;

pub struct Build {
    pub(crate) options: Options,
    pub(crate) started: SystemTime,
    pub(crate) reporter: Reporter,
    pub(crate) cache: Cache,
    /// The one that was given, or this machine's. Every target's has the same natives.
    pub(crate) runtime: Library,
    pub(crate) backend: &'static dyn Backend,
    pub(crate) backend_version: String,
    pub codegen: CodegenOptions,
    pub pipeline: pipeline::Options,
    /// For tests that inject faults: it changes each module on its way to the backend. Nothing is
    /// cached then.
    pub tamper: Option<fn(&mut frame::Module)>,
    /// For tests that mix backends: it compiles the library units in this build's place.
    pub library_build: Option<Box<Build>>,
}

impl Build {
    pub fn new(options: Options) -> Result<Self> {
        start_threads();
        let transfer = match (options.backend, options.transfer) {
            (BackendName::Cranelift | BackendName::Bytecode, Some(TransferName::Musttail)) => {
                return Err(Error::Usage("--transfer musttail needs --backend llvm".into()));
            }
            (BackendName::Llvm, None | Some(TransferName::Musttail)) => Transfer::MustTail,
            _ => Transfer::Trampoline,
        };
        let target = options.target.clone().unwrap_or(HOST.clone());
        let word = joist_ir::word_size(&target).ok_or_else(|| {
            Error::Usage(format!("{target} has neither 32-bit nor 64-bit pointers"))
        })?;
        // Bytecode is only data, which any backend for the target can put into an object.
        let (tiers, writer) = match (options.backend, word) {
            (BackendName::Bytecode, WordSize::Bits32) => (Tiers::Bytecode, BackendName::Llvm),
            (BackendName::Bytecode, _) => (Tiers::Bytecode, BackendName::Cranelift),
            (native, _) => (Tiers::Both, native),
        };
        let (backend, backend_version) = backend(writer)?;
        let Options { level, debug_lines, trace_frames: trace, instrument, .. } = options;
        Ok(Self {
            started: SystemTime::now(),
            reporter: Reporter { quiet: options.quiet, verbose: options.verbose },
            cache: Cache::open(),
            runtime: Library::new(options.runtime.as_deref()),
            backend,
            backend_version,
            codegen: CodegenOptions { target, level, transfer, debug_lines },
            pipeline: pipeline::Options { word, level, tiers, debug_lines, trace, instrument },
            tamper: None,
            library_build: None,
            options,
        })
    }

    pub fn plan<'p>(&self, loaded: &'p Loaded) -> Result<Plan<'p>> {
        self.plan_with(loaded, self.pipeline)
    }

    /// For output that shows all of a module's code, cold or not.
    pub(crate) fn plan_in_one_tier<'p>(&self, loaded: &'p Loaded) -> Result<Plan<'p>> {
        let tiers =
            if self.pipeline.tiers == Tiers::Both { Tiers::Native } else { Tiers::Bytecode };
        self.plan_with(loaded, pipeline::Options { tiers, ..self.pipeline })
    }

    fn plan_with<'p>(&self, loaded: &'p Loaded, options: pipeline::Options) -> Result<Plan<'p>> {
        if self.options.verify {
            self.reporter.stage("verify", || verify::program(&loaded.program))?;
        }
        Ok(self.reporter.stage("plan", || Plan::new(&loaded.program, options)))
    }

    /// Compiles and links a program, which another build with the same inputs may have loaded.
    pub fn write_executable(&self, loaded: &Loaded, output: &Path) -> Result<()> {
        let objects = self.compile_program(&self.plan(loaded)?)?;
        let executable = self.link(&loaded.program, &objects)?;
        files::replace(output, &executable, true).map_err(Error::io("write", output))
    }
}

pub(crate) fn backend(name: BackendName) -> Result<(&'static dyn Backend, String)> {
    use joist_backend_cranelift::Cranelift;
    match name {
        BackendName::Cranelift | BackendName::Bytecode => Ok((&Cranelift, Cranelift::version())),
        #[cfg(feature = "llvm")]
        BackendName::Llvm => Ok((&joist_backend_llvm::Llvm, joist_backend_llvm::Llvm::version())),
        #[cfg(not(feature = "llvm"))]
        BackendName::Llvm => Err(Error::fault(
            "this joist was built without the LLVM backend",
            "install LLVM 22 (llvm-22-dev on Debian), then run \
             `cargo install --path cli --features llvm`",
        )),
    }
}

fn start_threads() {
    static STARTED: Once = Once::new();
    // If the threads cannot be had, rayon tries again with its own defaults.
    STARTED
        .call_once(|| drop(rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()));
}
