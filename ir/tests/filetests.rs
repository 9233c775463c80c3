//! Runs each `.jir` file under `filetests/`, and compares the result with the output recorded at
//! its end. `docs/optimizer.md` describes the files. To record their outputs again:
//!
//! ```text
//! UPDATE_EXPECT=1 cargo test -p joist-ir --test filetests
//! ```
//!
//! That the code also runs right is for the conformance suites to show.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, panic};

use joist_abi::profile::{Counts, Profile};
use joist_ir::optimize::{Pass, run_passes};
use joist_ir::pipeline::{Options, Plan, Tiers, Unit};
use joist_ir::ssa::{Function, Origin, Program};
use joist_ir::text::{Source, parse_program};
use joist_ir::{Level, WordSize, frame, verify};

const OUTPUT_MARKER: &str = "% output:\n";

#[test]
fn each_file_gives_its_recorded_output() {
    let mut failed = list(&root()).iter().flat_map(|folder| list(folder)).collect::<Vec<_>>();
    failed.retain(|path| panic::catch_unwind(|| check_file(path)).is_err());
    assert!(failed.is_empty(), "these files failed: {failed:#?}");
}

#[test]
fn each_pass_has_a_file_that_runs_it_alone() {
    for pass in Pass::ALL {
        let files = list(&root().join(pass.name()));
        assert!(files.iter().any(|path| command(&read(path)) == pass.name()), "{pass} has none");
    }
}

#[test]
fn a_library_unit_does_not_depend_on_the_program() {
    let fingerprint = |main: &str| {
        let text = format!(
            "jir 1
             module lists library
             function lists:fold/3(F, Sum, List) {{
                 branch is_cons(List) then more else done
             more:
                 Head = head(List)  Next = call_fun(Head, Sum, F)  Tail = tail(List)
                 tail_call lists:fold/3(F, Next, Tail)
             done: return Sum
             }}
             function demo:main/1(X) {{ {main} }}"
        );
        let program = parse("demo.jir", &text);
        let plan = Plan::new(&program, options(Level::O2, WordSize::Bits64));
        let unit = plan.units().iter().find(|unit| unit.origin == Origin::Library).unwrap();
        let mut hasher = DefaultHasher::new();
        plan.fingerprint(unit, &mut hasher);
        hasher.finish()
    };
    assert_eq!(fingerprint("tail_call lists:fold/3(X, 0, [])"), fingerprint("return other"));
}

fn check_file(path: &Path) {
    let text = read(path);
    let input = text.split(OUTPUT_MARKER).next().unwrap();
    let mut program = parse(path.file_name().unwrap().to_str().unwrap(), input);
    program.apply_profile(&profile(input, &program));

    // Whatever a file is about, the whole pipeline must turn it into valid code.
    compile(&program, Level::O0, WordSize::Bits32);
    compile(&program, Level::O2, WordSize::Bits32);
    compile(&program, Level::O0, WordSize::Bits64);
    let (optimized, lowered) = compile(&program, Level::O2, WordSize::Bits64);

    let output = match command(input) {
        "optimize" => print_functions(&optimized),
        "lower" => print_bodies(&lowered),
        names => {
            let passes: Vec<Pass> = names.split(' ').map(|name| name.parse().unwrap()).collect();
            print_functions(&run_passes(&program, &passes, WordSize::Bits64).unwrap())
        }
    };
    let mut expected = format!("{}\n\n{OUTPUT_MARKER}", input.trim_end());
    for line in output.lines() {
        expected += format!("% {line}").trim_end();
        expected += "\n";
    }
    expect_test::expect_file![path].assert_eq(&expected);
}

/// What follows `% run:`.
fn command(text: &str) -> &str {
    text.lines().find_map(|line| line.strip_prefix("% run: ")).expect("a `% run:` line")
}

/// Each line `% counts:` has a function and the runs of each of its blocks.
fn profile(text: &str, program: &Program) -> Profile {
    let mut profile = Profile::default();
    for line in text.lines().filter_map(|line| line.strip_prefix("% counts: ")) {
        let (name, counts) = line.split_once(' ').unwrap();
        let function = program.functions.iter().find(|it| it.name.to_string() == name).unwrap();
        let blocks: Vec<u64> = counts.split(' ').map(|count| count.parse().unwrap()).collect();
        let counts = Counts { calls: blocks[0], shape: function.shape(), blocks };
        assert!(function.has_shape_of(&counts), "{name} has {} blocks", function.blocks.len());
        profile.add(function.name.in_profile(), counts);
    }
    profile
}

/// Both forms of the input modules, verified.
fn compile(program: &Program, level: Level, word: WordSize) -> (Vec<Function>, frame::Module) {
    let plan = Plan::new(program, options(level, word));
    let units: Vec<&Unit> = plan.units().iter().filter(|it| it.origin == Origin::Input).collect();
    let functions: Vec<_> = units.iter().flat_map(|unit| plan.optimize(unit)).collect();
    functions.iter().for_each(|function| verify::function(function).unwrap());
    let module = plan.lower_frames(&units).unwrap();
    verify::module(&module).unwrap();
    verify::module(&plan.tables()).unwrap();
    (functions, module)
}

fn print_functions(functions: &[Function]) -> String {
    functions.iter().map(Function::to_string).collect::<Vec<_>>().join("\n")
}

/// The code alone, without the symbols and the static data around it.
fn print_bodies(module: &frame::Module) -> String {
    let text = module.to_string();
    text.split("\n\n").filter(|item| item.starts_with("body ")).collect::<Vec<_>>().join("\n\n")
}

/// Whatever the text does not define is taken for a native.
fn parse(name: &str, text: &str) -> Program {
    parse_program(&[Source { name, text }], None, &|_, _| true).unwrap()
}

fn options(level: Level, word: WordSize) -> Options {
    Options {
        word,
        level,
        tiers: Tiers::Native,
        debug_lines: false,
        trace: false,
        instrument: false,
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests")
}

fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}
