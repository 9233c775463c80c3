//! The rules of reachability that are specific to named modules and functions of OTP and Elixir.

use joist_ir::FunctionName;

/// The module of overrides: its export `'Module:Function'/Arity` replaces that function, even a
/// private or a native one.
pub(super) const OVERRIDES: &str = "joist_overrides";

/// The applications whose modules any dynamic call may reach.
pub(super) const CORE_APPLICATIONS: [&str; 3] = ["erts", "kernel", "stdlib"];

/// The modules that are kept whole in a program that evaluates source text.
pub(super) const EVALUATOR_MODULES: [&str; 8] =
    ["binary", "erlang", "io", "io_lib", "lists", "maps", "math", "string"];

/// Applications that are built on NIFs. A call of any of their functions fails by name.
pub(super) fn is_unsupported_application(application: &str) -> bool {
    matches!(application, "crypto" | "ssl")
}

/// Erlang functions that only wrap a missing native. Listing them here gives a warning at build
/// time.
pub(super) fn is_unsupported_wrapper(name: &FunctionName) -> bool {
    matches!(
        name.parts(),
        ("erlang", "trace" | "trace_pattern" | "trace_info" | "load_module" | "purge_module", _)
            | ("trace", "session_create", _)
    )
}

/// Modules of the shell and of the VM's boot. Their names are common atoms and their code reaches
/// most of OTP, so they are kept only for a call that names them.
pub(super) fn is_never_guessed(module: &str) -> bool {
    matches!(
        module,
        "auth"
            | "c"
            | "erl_init"
            | "erts_debug"
            | "escript"
            | "group"
            | "heart"
            | "kernel"
            | "net"
            | "peer"
            | "pool"
            | "shell"
            | "shell_default"
            | "slave"
            | "standard_error"
            | "user_drv"
    )
}

/// Elixir's compiler and tools, which share applications with its library. The library mentions
/// their names everywhere, so guessing them as callees would keep them in every program.
pub(super) fn is_elixir_tool(module: &str) -> bool {
    let Some(name) = module.strip_prefix("Elixir.") else {
        let is_started = matches!(module, "elixir_sup" | "elixir_config" | "elixir_code_server");
        return module.starts_with("elixir_") && !is_started;
    };
    let family = name.split('.').next().unwrap_or(name);
    let is_of_tool = matches!(family, "Code" | "ExUnit" | "IEx" | "Macro" | "Mix" | "Module");
    (is_of_tool || name.starts_with("Kernel.")) && !name.ends_with("Error")
}

pub(super) fn evaluates_elixir(name: &FunctionName) -> bool {
    let (module, name, _) = name.parts();
    matches!(module, "Elixir.Code" | "Elixir.EEx") && name.starts_with("eval_")
}

/// Applications that are in scope only if the program calls them, not because another declares them
/// as a dependency.
pub(super) fn is_in_scope_only_if_called(application: &str) -> bool {
    application == "compiler"
}

/// Calls that are not followed, and whose callee is pruned. Otherwise the evaluator would keep all
/// of `qlc`, and Elixir's application its shell and command line. Elixir's launcher would keep the
/// formatter, only to print source clauses that an executable does not have.
pub(super) fn is_cut(caller: &FunctionName, callee: &FunctionName) -> bool {
    matches!(
        (caller.module.as_str(), callee.module.as_str()),
        ("erl_eval", "qlc")
            | ("elixir", "iex" | "Elixir.Kernel.CLI")
            | ("Elixir.Kernel.CLI", "Elixir.Macro")
    )
}

/// Calls that would keep a whole compiler, and whose callers recover from `undef`: `qlc` then
/// checks a query with the linter, and Elixir reports an error without the clauses that were tried.
pub(super) fn is_dispensable(caller: &FunctionName, callee: &FunctionName) -> bool {
    matches!(
        (caller.module.as_str(), callee.parts()),
        ("qlc_pt", ("compile", _, _)) | ("Elixir.Exception", ("Elixir.Exception", "blame_mfa", 4))
    )
}

/// The module whose errors the function formats. It is kept only if that module is, since it would
/// otherwise bring the module's natives into every program.
pub(super) fn explained_module(name: &FunctionName) -> Option<&'static str> {
    match name.parts() {
        ("erl_stdlib_errors", "format_re_error", _) => Some("re"),
        ("erl_stdlib_errors", "format_ets_error", _) => Some("ets"),
        _ => None,
    }
}

/// When a core application calls `Module:Function(...)`, the function's name either came to it with
/// the module's, or is a callback's name such as these.
pub(super) fn is_callback_that_the_core_passes_on(name: &str) -> bool {
    name.starts_with("handle_") || name.starts_with("format_")
}

/// The runtime supplies these atoms as classes of exceptions, and code re-raises by calling
/// `erlang:Class(Reason)`.
pub(super) fn is_class(name: &str) -> bool {
    matches!(name, "error" | "exit" | "throw")
}

/// Whether the module is an interpreter, which calls functions that other code names.
pub(super) fn evaluates(module: &str) -> bool {
    module == "erl_eval"
}

/// Modules that core applications mention, but never call through a variable.
pub(super) fn is_never_a_core_callback(module: &str) -> bool {
    matches!(module, "io" | "erlang" | "file" | "string" | "unicode" | "binary" | "compile")
}

pub(super) fn starts_a_server(name: &FunctionName) -> bool {
    let (module, name, _) = name.parts();
    matches!(module, "gen_server" | "gen_statem" | "gen_fsm" | "supervisor" | "supervisor_bridge")
        && matches!(name, "start" | "start_link" | "start_monitor" | "enter_loop")
}

/// The callbacks of servers. In an OTP module they are kept only if a module that starts servers
/// names it, or it names itself. So a mere atom such as `timer` does not keep the timer server.
pub(super) fn is_server_callback(name: &str, arity: u8) -> bool {
    matches!(
        (name, arity),
        ("init", 1)
            | ("handle_call", 3)
            | ("handle_cast" | "handle_info" | "handle_continue" | "terminate", 2)
            | ("handle_event", 4)
            | ("callback_mode", 0)
            | ("code_change", 3 | 4)
            | ("format_status", 1 | 2)
            | ("system_continue", 3)
            | ("system_terminate" | "system_code_change", 4)
    )
}

/// For a function such as `apply/3`, the position of the module among its arguments. The callee's
/// name follows it, and then the callee's arguments or arity.
pub(super) fn applied_module_position(name: &FunctionName) -> Option<usize> {
    match name.parts() {
        ("erlang" | "proc_lib", "spawn" | "spawn_link" | "spawn_monitor", 4)
        | ("erlang" | "proc_lib", "spawn_opt", 5)
        | ("rpc" | "erpc", "call" | "cast" | "block_call" | "async_call" | "send_request", 4 | 5)
        | ("timer", "apply_after" | "apply_interval" | "apply_repeatedly", 4) => Some(1),
        ("erlang" | "proc_lib", "spawn" | "spawn_link" | "spawn_monitor" | "hibernate", 3)
        | ("erlang" | "proc_lib", "spawn_opt", 4)
        | ("erlang", "apply" | "make_fun", 3)
        | ("erlang", "spawn_request", 3 | 4)
        | ("proc_lib", "start" | "start_link" | "start_monitor", 3..=5)
        | ("timer", "tc", 3 | 4) => Some(0),
        _ => None,
    }
}

/// After a call of one of these, a program may hold atoms that its code does not.
pub(super) fn makes_atoms(name: &FunctionName) -> bool {
    matches!(
        name.parts(),
        ("erlang", "list_to_atom" | "list_to_existing_atom" | "binary_to_atom", _)
            | ("erlang", "binary_to_existing_atom" | "binary_to_term", _)
            | ("erl_scan", "string" | "tokens", _)
            | ("file", "consult", _)
            | ("io", "read" | "fread", _)
    )
}

pub(super) fn evaluates_source(name: &FunctionName) -> bool {
    matches!(
        name.parts(),
        ("erl_eval", "expr" | "exprs" | "expr_list" | "eval_str", _)
            | ("file", "eval" | "script" | "path_eval" | "path_script", _)
            | ("qlc", "string_to_handle", _)
    )
}

/// A function that only compares names, but whose callers then call the functions that it accepts.
pub(super) fn approves_calls(name: &FunctionName) -> bool {
    name.parts() == ("erl_bifs", "is_pure", 3)
}
