//! Guesses which calls are made too rarely to be worth native code.
//!
//! A function is hot if a chain of other calls leads to it from the program's own code. A wrong
//! guess costs only speed or size, and `--keep` overrides it.

use joist_ir::FunctionName;

use super::library::Role;
use super::policy;

/// A function, and how much is known of its module.
pub(super) type Party<'a> = (&'a FunctionName, Role);

/// Whether a call, which no error has to follow, is cold all the same.
pub(super) fn is_cold_call(caller: Option<Party>, (callee, role): Party) -> bool {
    let (module, name, _) = callee.parts();
    if matches!(name, "module_info" | "__info__") || name.starts_with("MACRO-") {
        return true;
    }
    if role == Role::Input {
        return module == "joist_mix";
    }
    let from = caller.map_or("", |caller| caller.0.module.as_str());
    let is_from_core = caller.is_some_and(|caller| caller.1 == Role::Core);
    // It names each behaviour's first function, but only to describe a process.
    let is_description = caller.is_some_and(|it| it.0.parts().1 == "trans_init") && module != from;
    is_cold_callback(name)
        || is_description
        || (module, name) == ("elixir_erl_pass", "no_parens_remote")
        || (from, module) == ("joist_stdio", "io_ansi")
        || is_rare_table(module, name)
        || is_rare_codec(module)
        || (role == Role::Core && is_for_endings(name))
        || (module != from && is_from_core && is_sideline_of_core(module))
        || (module != from && (is_housekeeping(module, name) || is_tool_for(from, module)))
}

/// Tables of hundreds of kilobytes, which only text with unusual characters consults.
fn is_rare_table(module: &str, name: &str) -> bool {
    (module, name) == ("unicode_util", "unicode_table")
        || module == "Elixir.String.Tokenizer.Security"
}

/// The ASN.1 codecs of `public_key` that neither TLS nor SSH uses. They are megabytes of code.
fn is_rare_codec(module: &str) -> bool {
    const FAMILIES: [&str; 7] = [
        "CryptographicMessageSyntax",
        "EnrollmentMessageSyntax",
        "OCSP-",
        "PKIX-X400Address",
        "PKIXAttributeCertificate",
        "PKIXCMP",
        "PKIXCRMF",
    ];
    FAMILIES.iter().any(|family| module.starts_with(family))
}

/// What the core does as a process ends or crashes.
fn is_for_endings(name: &str) -> bool {
    matches!(name, "terminate" | "crash_report" | "report_cb" | "error_info" | "report_terminate")
}

/// The core calls these only to report, or for a process that may be on another node.
fn is_sideline_of_core(module: &str) -> bool {
    matches!(module, "logger" | "error_logger" | "rpc" | "erpc" | "global")
}

/// What runs only to report, to debug or to upgrade.
fn is_cold_callback(name: &str) -> bool {
    let prefixes = ["format_error", "format_log", "format_report", "format_status", "system_"];
    matches!(name, "code_change" | "print_event" | "behaviour_info" | "blame")
        || (prefixes.iter().any(|prefix| name.starts_with(prefix))
            && !name.starts_with("system_time"))
}

/// The modules that start, configure, load and stop things, and those that word errors.
fn is_housekeeping(module: &str, name: &str) -> bool {
    match module {
        "application" | "application_controller" => !name.starts_with("get_"),
        "application_master" | "code" | "code_server" | "erl_prim_loader" | "error_handler"
        | "init" | "joist_boot" | "joist_code" | "joist_kernel" | "logger_server" | "sys"
        | "elixir" | "elixir_sup" | "Elixir.Kernel.CLI" | "Elixir.Logger.App" => true,
        "joist_applications" | "joist_commands" | "joist_erl" => true,
        "joist_release" | "joist_settings" | "joist_tuning" => true,
        // A shell waits for a person, and would make the evaluator and the compiler hot.
        "shell" => name == "start_interactive",
        "user_drv" => true,
        "dist_ac" | "net_kernel" | "net_adm" | "global_group" | "joist_node" | "peer" => true,
        // Every release starts it, and it would make the compiler hot.
        "release_handler" => true,
        // Its time goes to waiting, and it would make all of TLS hot.
        "httpc" => true,
        _ => words_errors(module),
    }
}

pub(super) fn words_errors(module: &str) -> bool {
    let is_exception = module.starts_with("Elixir.") && module.ends_with("Error");
    is_exception
        || matches!(
            module,
            "erl_error"
                | "erl_erts_errors"
                | "erl_kernel_errors"
                | "erl_stdlib_errors"
                | "error_logger"
                | "Elixir.Exception"
                | "Elixir.Logger.Translator"
        )
}

/// Whether the module is a compiler, an evaluator or `crypto`, which the caller's library needs
/// only now and then. It is hot where a program calls it itself.
pub(super) fn is_tool_for(caller: &str, module: &str) -> bool {
    let is_erlangs = matches!(module, "compile" | "erl_eval" | "erl_lint" | "erl_pp" | "qlc");
    let is_of_elixir = caller.starts_with("elixir") || policy::is_elixir_tool(caller);
    match caller {
        "erl_eval" => module == "qlc",
        "qlc_pt" => module == "compile",
        "beam_lib" | "compile" | "inet_db" | "inet_dns_tsig" | "net_kernel" => module == "crypto",
        "elixir" | "Elixir.Kernel.CLI" | "Elixir.Exception" => {
            is_erlangs || module == "iex" || policy::is_elixir_tool(module)
        }
        // `Macro.to_string/1` mostly serves messages.
        "Elixir.Macro" if module == "Elixir.Code" => true,
        _ => is_of_elixir && (is_erlangs || compiles_elixir_modules(module)),
    }
}

fn compiles_elixir_modules(module: &str) -> bool {
    matches!(
        module,
        "elixir_compiler"
            | "elixir_erl_compiler"
            | "elixir_module"
            | "Elixir.Kernel.ParallelCompiler"
            | "Elixir.Module.ParallelChecker"
    )
}

/// Whether a call prints or logs. One that `main` itself makes runs only a few times.
pub(super) fn is_output(callee: &FunctionName) -> bool {
    matches!(
        callee.parts(),
        ("io", "format" | "fwrite" | "put_chars" | "nl", _)
            | ("logger" | "error_logger", _, _)
            | ("Elixir.IO", "puts" | "write" | "inspect", _)
    )
}

/// The modules that do a module's work in other processes, or as its settings direct. No call
/// leads to them, but they are as hot as it is.
pub(super) fn workers(module: &str) -> &'static [&'static str] {
    match module {
        "io" => &["joist_stdio"],
        "joist_files" => &["joist_files"],
        "logger_backend" => &["logger_std_h", "logger_h_common", "logger_olp", "logger_formatter"],
        _ => &[],
    }
}

/// Whether the function is of a module that an open program uses as it starts, or to print.
pub(super) fn runs_at_start(function: &FunctionName) -> bool {
    const FAMILIES: [&str; 8] = [
        "application",
        "code",
        "erl_prim",
        "erts_",
        "gb_",
        "logger",
        "Elixir.Logger",
        "Elixir.Supervisor",
    ];
    const MODULES: &str = "binary erl_features erl_signal_handler erlang error_handler \
        error_logger ets filename gen gen_event gen_server inet_db inet_parse io io_lib \
        io_lib_format io_lib_pretty lists maps os prim_file proc_lib proplists queue re rpc \
        string supervisor sys unicode elixir elixir_code_server elixir_config elixir_sup \
        Elixir.Access Elixir.Application Elixir.Enum Elixir.IO Elixir.Kernel.CLI Elixir.Keyword \
        Elixir.List Elixir.Map Elixir.Regex Elixir.System";
    let (module, name, _) = function.parts();
    FAMILIES.iter().any(|family| module.starts_with(family))
        || MODULES.split(' ').any(|listed| listed == module)
        || policy::is_probe(function)
        || matches!(
            (module, name),
            ("beam_lib", "module_info")
                | ("epp", "default_encoding")
                | ("net_kernel", "monitor_nodes")
                | ("unicode_util", "cp" | "gc")
        )
}
