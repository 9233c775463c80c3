//! `joist build`: each kind of output, and where it goes.

use std::path::{Path, PathBuf};
use std::time::Instant;

use joist_backend_bytecode::listing;
use joist_ir::bytecode::Settings;
use joist_ir::pipeline::{Plan, Tiers, Unit};
use joist_ir::ssa::Origin;
use joist_ir::{OutputKind, text};
use target_lexicon::{OperatingSystem, Triple};

use crate::build::Build;
use crate::embedding::Interface;
use crate::error::{Error, Result};
use crate::load::Loaded;
use crate::options::Emit;
use crate::target::HOST;
use crate::{files, input, report, size_report};

impl Build {
    /// Builds a library, and writes its header beside it.
    pub fn write_library(&self, output: &Path) -> Result<()> {
        self.emit(Emit::Lib, Some(output.into()), false)
    }

    pub(crate) fn emit(&self, kind: Emit, output: Option<PathBuf>, sizes: bool) -> Result<()> {
        let start = Instant::now();
        if sizes && kind != Emit::Exe {
            return Err(Error::Usage("--size-report needs --emit exe".into()));
        }
        match kind {
            Emit::Exe if self.codegen.target == *HOST => {}
            Emit::Exe => self.check_runtime().and_then(|()| self.linker().map(drop))?,
            Emit::Lib => self.check_library_target().and_then(|()| self.check_runtime())?,
            _ => {}
        }
        output.iter().try_for_each(|output| self.check_output(output))?;
        let loaded = self.load(kind == Emit::Exe)?;
        let default = || default_output(kind, &loaded.name, &self.codegen.target);
        let output = output.or_else(|| default().map(|it| self.beside_or_in(it)));
        output.iter().try_for_each(|output| self.check_output(output))?;

        let plan = match kind {
            Emit::Exe | Emit::Lib => self.plan(&loaded)?,
            _ => self.plan_in_one_tier(&loaded)?,
        };
        let mut size_table = String::new();
        let bytes = match kind {
            Emit::Exe => {
                let objects = self.compile_program(&plan)?;
                let executable = self.link(&loaded.program, &objects)?;
                if sizes {
                    size_table = size_report::table(&objects, &loaded.groups, executable.len());
                }
                executable
            }
            Emit::Lib => {
                self.warn_of_no_nifs("with --emit lib", &loaded.program, []);
                self.archive(&Interface::of(&loaded.program)?, &self.compile_program(&plan)?)?
            }
            _ => self.input_modules_as(kind, &loaded, &plan)?,
        };
        let Some(output) = output else { return files::print(bytes) };
        if kind == Emit::Lib {
            write_header(&loaded, &output)?;
        }
        files::replace(&output, &bytes, kind == Emit::Exe).map_err(Error::io("write", &output))?;
        let (size, seconds) = (report::size(bytes.len() as u64), start.elapsed().as_secs_f64());
        let world = match kind {
            Emit::Exe | Emit::Lib if loaded.program.open.is_some() => ", open",
            Emit::Exe | Emit::Lib => ", closed",
            _ => "",
        };
        let summary = format!("{} ({size}{world}) in {seconds:.2} s", output.display());
        self.reporter.status("Built", summary);
        files::print(size_table)
    }

    fn input_modules_as(&self, kind: Emit, loaded: &Loaded, plan: &Plan) -> Result<Vec<u8>> {
        let units: Vec<_> = plan.units().iter().filter(|it| it.origin == Origin::Input).collect();
        if kind == Emit::Ir {
            let functions: Vec<_> = units.iter().flat_map(|unit| plan.optimize(unit)).collect();
            return Ok(text::excerpt(&loaded.program, &functions).into());
        }
        if self.pipeline.tiers == Tiers::Bytecode {
            return self.bytecode_listing(kind, plan, &units);
        }
        let module = self.lower(plan, &units)?;
        match kind {
            Emit::Obj => self.compile(module, OutputKind::Object),
            Emit::Asm => self.compile(module, OutputKind::Assembly),
            Emit::NativeIr => self.compile(module, OutputKind::NativeIr),
            _ => Ok(module.to_string().into()),
        }
    }

    fn bytecode_listing(&self, kind: Emit, plan: &Plan, units: &[&Unit]) -> Result<Vec<u8>> {
        if kind != Emit::NativeIr {
            let problem =
                "--backend bytecode makes no machine code; --emit native-ir lists its code";
            return Err(Error::Usage(problem.into()));
        }
        let settings = Settings { word: self.pipeline.word, trace: self.pipeline.trace };
        let functions = units.iter().flat_map(|unit| plan.optimize(unit));
        let listings = functions.map(|function| listing(&function, settings));
        Ok(listings.collect::<Result<Vec<_>, _>>()?.join("\n").into())
    }

    /// `joist build tool/` cannot write `tool`, so it writes `tool/tool`.
    fn beside_or_in(&self, output: PathBuf) -> PathBuf {
        if output.is_dir() && self.is_input(&output) { output.join(&output) } else { output }
    }

    fn is_input(&self, path: &Path) -> bool {
        let mut inputs = self.options.inputs.iter().chain(&self.options.config);
        let real = path.canonicalize().ok();
        real.is_some() && inputs.any(|input| input.canonicalize().ok() == real)
    }

    /// Finds out before the long work that the output cannot be written, or should not be.
    fn check_output(&self, output: &Path) -> Result<()> {
        let remedy = "name another file with -o";
        let is_source = input::is_source(output) || files::extension(output) == "hrl";
        if output.is_dir() {
            Err(Error::fault(format!("the output {} is a folder", output.display()), remedy))
        } else if self.is_input(output) || (is_source && output.exists()) {
            Err(Error::in_file(output, "is a source, and the output would replace it", remedy))
        } else if !files::folder_of(output).is_dir() {
            let problem = format!("there is no folder {}", files::folder_of(output).display());
            Err(Error::fault(problem, "make it, or name another file with -o"))
        } else {
            Ok(())
        }
    }
}

/// The header of `libNAME.a` is `NAME.h`.
fn write_header(loaded: &Loaded, library: &Path) -> Result<()> {
    let name = files::stem(library);
    let name = name.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(name);
    let file = library.with_file_name(format!("{name}.h"));
    let header = Interface::of(&loaded.program)?.header();
    files::replace(&file, header.as_bytes(), false).map_err(Error::io("write", &file))
}

/// None for text, which goes to standard output.
fn default_output(kind: Emit, name: &str, target: &Triple) -> Option<PathBuf> {
    match kind {
        Emit::Exe if target.operating_system == OperatingSystem::Windows => {
            Some(format!("{name}.exe").into())
        }
        Emit::Exe => Some(name.into()),
        Emit::Lib => Some(format!("lib{name}.a").into()),
        Emit::Obj => Some(format!("{name}.o").into()),
        Emit::Asm | Emit::Ir | Emit::Frames | Emit::NativeIr => None,
    }
}
