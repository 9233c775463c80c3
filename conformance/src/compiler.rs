//! OTP's own compiler as a joist program. It must compile two of stdlib's modules to the same
//! code as `erlc` does, and that code must run on the real VM.

use std::fs;
use std::path::Path;

use joist::Otp;

use crate::runtime::Runtime;
use crate::stress::StressMarks;
use crate::{Check, Configuration, Context, Failure, Outcome, Run, repository_path};

const MODULES: [&str; 2] = ["lists", "maps"];

/// Prints whether each pair of files holds the same code, then loads and calls the new modules.
const COMPARE_AND_LOAD: &str = r#"
    [begin
         {ok, {Module, Digest}} = beam_lib:md5("ours/" ++ Name),
         io:format("~w ~w~n", [Module, beam_lib:md5(Name) =:= {ok, {Module, Digest}}]),
         true = code:unstick_mod(Module),
         {module, Module} = code:load_abs("ours/" ++ Name)
     end || Name <- init:get_plain_arguments()],
    io:format("~w~n", [maps:groups_from_list(fun(N) -> N rem 2 end, lists:sort([3, 2, 1]))]),
    halt()."#;

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let in_configuration = |configuration| {
        let (otp, example) = (context.otp.clone(), repository_path("examples/compile_erlang.erl"));
        let skip_reason = context.missing_otp(Otp::NEWEST_RELEASE);
        Check::new("compiler", "stdlib", Some(configuration), move || match (skip_reason, otp) {
            (None, Some(otp)) => check(&otp, &example, configuration),
            (reason, _) => Ok(Outcome::Skipped(reason.unwrap_or_default())),
        })
    };
    [Configuration::CRANELIFT, Configuration::MIXED].map(in_configuration).into()
}

fn check(otp: &Otp, example: &Path, configuration: Configuration) -> Result<Outcome, Failure> {
    let (_, ebin) = otp.applications().find(|(name, _)| *name == "stdlib").ok_or("no stdlib")?;
    let folder = ebin.with_file_name("src");
    let sources = MODULES.map(|module| folder.join(module).with_extension("erl"));
    if !sources.iter().all(|source| source.exists()) {
        return Ok(Outcome::Skipped("needs an OTP with its sources".into()));
    }
    let scratch = tempfile::tempdir()?;
    let (ours, executable) = (scratch.path().join("ours"), scratch.path().join("compile_erlang"));
    let build =
        configuration.build([vec![example.into()], Runtime::Checked.arguments()?].concat())?;
    build.write_executable(&build.load(true)?, &executable)?;

    let compile = |compiler: &Path, folder: &Path, stress: &str| {
        let mut run = Run::new(compiler);
        run.command.current_dir(folder).args(&sources).env("JOIST_STRESS", stress);
        run.finish()?.expect(0, b"")
    };
    compile(&otp.bin().join("erlc"), scratch.path(), "")?;
    // It makes too many calls to have a collection or a thread switch for each.
    StressMarks::gentle(&["collect", "yield"]).in_every_mode(|stress| {
        fs::create_dir(&ours)?;
        compile(&executable, &ours, stress)?;
        let mut erl = Run::new(otp.bin().join("erl"));
        erl.command.current_dir(scratch.path()).args(["-noshell", "-eval", COMPARE_AND_LOAD]);
        erl.command.arg("-extra").args(MODULES);
        erl.finish()?.expect(0, b"lists true\nmaps true\n#{0 => [2],1 => [1,3]}\n")?;
        Ok(fs::remove_dir_all(&ours)?)
    })?;
    Ok(Outcome::Passed)
}
