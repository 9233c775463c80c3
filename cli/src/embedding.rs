//! `--emit lib`: a static library for a host program, and its C header.
//!
//! Each export of the input modules becomes a C function that passes its arguments to the runtime's
//! `joist_call`. They are written as C, which leaves calling conventions to the C compiler.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use joist_ir::FunctionName;
use joist_ir::ssa::{Origin, Program};
use target_lexicon::BinaryFormat;

use crate::build::Build;
use crate::codegen::Object;
use crate::error::{Error, Result};
use crate::target::System;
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

    /// Every function that the header declares.
    fn names(&self) -> impl Iterator<Item = &str> {
        let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let declared =
            RUNTIME_HEADER.split('(').filter_map(move |it| it.rsplit(is_separator).next());
        declared.filter(|name| name.starts_with("joist_")).chain(self.0.keys().map(String::as_str))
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
    pub(crate) fn check_library_target(&self) -> Result<()> {
        if System::of(&self.codegen.target)? == System::Windows {
            return Err(Error::Usage("there is no --emit lib for Windows".into()));
        }
        link::c_compiler(&self.codegen.target, self.options.linker.as_deref()).map(drop)
    }

    /// An archive of one object, in which the program and the runtime are already linked. Only the
    /// header's names stay global, so nothing clashes with a host that is itself written in Rust.
    pub(crate) fn archive(&self, interface: &Interface, objects: &[Object]) -> Result<Vec<u8>> {
        let scratch = files::scratch()?;
        let folder = scratch.path();
        let is_mach_o = self.codegen.target.binary_format == BinaryFormat::Macho;
        let prefix = if is_mach_o { "_" } else { "" };
        let public: Vec<_> = interface.names().map(|name| format!("{prefix}{name}")).collect();
        files::write(&folder.join("public"), public.join("\n"))?;
        files::write(&folder.join("exports.c"), interface.source())?;
        let mut inputs = link::write_objects(objects, folder)?;
        inputs.extend(public.iter().map(|name| format!("-Wl,-u,{name}")));
        files::write(&folder.join("inputs"), inputs.join("\n"))?;

        let runtime = self.runtime_to_link()?.file(folder)?;
        let given = self.options.linker.as_deref();
        let mut compiler = Command::new(link::c_compiler(&self.codegen.target, given)?);
        compiler.current_dir(folder).args(["-O", "-fPIC", "-fno-lto", "-r", "-nostdlib", "-Wl,-S"]);
        compiler.args(["-o", "library.o", "exports.c", "@inputs"]).arg(runtime);
        compiler.arg(match is_mach_o {
            true => "-Wl,-exported_symbols_list,public",
            false => "-Wl,--gc-sections,--force-group-allocation",
        });
        tool::run(&mut compiler, "the linker", link::NO_LINKER)?;
        if !is_mach_o {
            let hide = "--keep-global-symbols=public -R .llvmbc -R .llvmcmd library.o";
            binary_utility("objcopy", hide, folder)?;
        }
        let archiving =
            if is_mach_o { "rcs library.a library.o" } else { "rcsD library.a library.o" };
        binary_utility("ar", archiving, folder)?;
        let archive = folder.join("library.a");
        std::fs::read(&archive).map_err(Error::io("read", &archive))
    }
}

/// Runs `ar` or `objcopy`, or what `AR` or `OBJCOPY` names.
fn binary_utility(name: &str, arguments: &str, folder: &Path) -> Result<()> {
    let variable = name.to_uppercase();
    let mut command = Command::new(std::env::var_os(&variable).unwrap_or(name.into()));
    // With no times in it, the same input gives the same bytes.
    command.current_dir(folder).env("ZERO_AR_DATE", "1").args(arguments.split(' '));
    tool::run(&mut command, "the tool", &format!("install binutils, or set {variable}")).map(drop)
}
