//! `--emit lib`: a static library for a host program, and its C header.
//!
//! Each export of the input modules becomes a C function that passes its arguments to the runtime's
//! `joist_call`. They are written as C, which leaves the target's calling convention to its compiler.

use std::collections::BTreeMap;
use std::process::Command;

use joist_ir::FunctionName;
use joist_ir::ssa::{Origin, Program};

use crate::build::Build;
use crate::codegen::Object;
use crate::error::{Error, Result};
use crate::{files, link, tool};

const RUNTIME_HEADER: &str = include_str!(env!("JOIST_HEADER"));

/// The exports of the input modules, by their names in C.
pub(crate) struct Interface(BTreeMap<String, FunctionName>);

impl Interface {
    pub fn of(program: &Program) -> Result<Self> {
        let mut functions = BTreeMap::new();
        for module in program.modules.iter().filter(|module| module.origin == Origin::Input) {
            for (name, arity) in module.exports.iter().filter(|it| it.0.as_str() != "module_info") {
                let function = FunctionName::new(module.name.clone(), name.clone(), *arity);
                if let Some(other) = functions.insert(c_name(&function), function.clone()) {
                    let problem = format!("{other} and {function} have the same name in C");
                    return Err(Error::fault(problem, "rename one of them"));
                }
            }
        }
        Ok(Self(functions))
    }

    /// The runtime's header, and then this library's functions.
    pub fn header(&self) -> String {
        let prototypes = self.0.iter().map(|(name, function)| signature(name, function) + ";\n");
        format!(
            "{RUNTIME_HEADER}\n/* The exported functions, each as by joist_call. */\n\
             #ifdef __cplusplus\nextern \"C\" {{\n#endif\n{}#ifdef __cplusplus\n}}\n#endif\n",
            prototypes.collect::<String>()
        )
    }

    fn source(&self) -> String {
        let mut source = RUNTIME_HEADER.to_owned();
        for (c_name, function) in &self.0 {
            let (module, name, arity) = function.parts();
            let arguments: String = (1..=arity).map(|number| format!("a{number}, ")).collect();
            source += &format!(
                "{} {{\n  joist_term arguments[] = {{{arguments}JOIST_NONE}};\n  \
                 return joist_call(env, {}, {}, {arity}, arguments, result);\n}}\n",
                signature(c_name, function),
                c_string(module),
                c_string(name),
            );
        }
        source
    }
}

/// `MODULE__FUNCTION_ARITY`, with `_XX` for each byte that C does not allow there.
fn c_name(function: &FunctionName) -> String {
    let (module, name, arity) = function.parts();
    let spell = |(at, byte): (usize, u8)| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => char::from(byte).to_string(),
        b'0'..=b'9' if at > 0 => char::from(byte).to_string(),
        _ => format!("_{byte:02X}"),
    };
    format!("{module}__{name}_{arity}").bytes().enumerate().map(spell).collect()
}

fn signature(c_name: &str, function: &FunctionName) -> String {
    let parameters: String = (1..=function.arity).map(|it| format!("joist_term a{it}, ")).collect();
    format!("joist_status {c_name}(joist_env *env, {parameters}joist_term *result)")
}

fn c_string(text: &str) -> String {
    format!("\"{}\"", text.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}

impl Build {
    /// The runtime library with the program's objects and its interface added.
    pub(crate) fn archive(&self, interface: &Interface, objects: &[Object]) -> Result<Vec<u8>> {
        let scratch = files::scratch()?;
        let folder = scratch.path();
        files::write(&folder.join("exports.c"), interface.source())?;
        let mut compiler = self.c_compiler()?;
        compiler.current_dir(folder).args(["-c", "-O", "-fPIC", "exports.c", "-o", "exports.o"]);
        tool::run(&mut compiler, "the C compiler", link::NO_LINKER)?;

        let (runtime, archive) = (self.runtime.file(folder)?, folder.join("library.a"));
        files::write(&archive, std::fs::read(&runtime).map_err(Error::io("read", &runtime))?)?;
        let mut archiver = Command::new(std::env::var_os("AR").unwrap_or("ar".into()));
        // Each of these leaves the times out, so that the same input gives the same bytes.
        archiver.env("ZERO_AR_DATE", "1").arg(if cfg!(target_os = "macos") { "qs" } else { "qsD" });
        archiver.current_dir(folder).arg(&archive).arg("exports.o");
        archiver.args(link::write_objects(objects, folder)?);
        tool::run(&mut archiver, "the archiver", "install binutils, or name an archiver with AR")?;
        std::fs::read(&archive).map_err(Error::io("read", &archive))
    }
}
