//! The rules of reachability that are specific to named modules and functions of OTP and Elixir.

use joist_ir::FunctionName;

/// The modules of overrides, by subject: an export `'Module:Function'/Arity` replaces that
/// function, even a private or a native one.
pub(super) const OVERRIDES: [&str; 6] = [
    "joist_overrides",
    "joist_net_overrides",
    "joist_node_overrides",
    "joist_release_overrides",
    "joist_socket_overrides",
    "joist_terminal_overrides",
];

/// The applications whose modules any dynamic call may reach.
pub(super) const CORE_APPLICATIONS: [&str; 3] = ["erts", "kernel", "stdlib"];

/// The modules that OTP refuses to replace. Calls to them need no export cell.
/// Their parse transforms serve only to compile, and so may be unloaded afterwards.
pub(super) fn is_fixed(application: &str, module: &str) -> bool {
    (CORE_APPLICATIONS.contains(&application) || application == "compiler")
        && !matches!(module, "ms_transform" | "qlc_pt")
}

/// OTP's modules whose NIFs are natives here. These are large, so an open program has them only if
/// it carries the module.
pub(super) const NIF_MODULES: [&str; 3] = ["asn1rt_nif", "crypto", "pubkey_os_cacerts"];

/// A module that is never handed to anyone as a set of callbacks. Its name is live all the same,
/// since it is its application's too, and keeping its exports would link every cipher and curve.
pub(super) fn has_no_callbacks(module: &str) -> bool {
    module == "crypto"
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

/// Modules of the debugger and of Dialyzer that are named as a type, a letter and an attribute are.
/// Such an atom alone does not bring their applications into a program.
pub(super) fn is_tool_with_common_name(module: &str) -> bool {
    matches!(module, "dialyzer" | "i" | "int")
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

/// Applications that are in scope only if the program calls them, not because another declares them
/// as a dependency.
pub(super) fn is_in_scope_only_if_called(application: &str) -> bool {
    application == "compiler"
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

/// Whether the call is made only for an option that has the name of the callee's module, as
/// `file:open/2`'s `{zstd, Parameters}` has. A closed program keeps it only if that atom is live.
pub(super) fn is_behind_option(caller: &FunctionName, callee: &FunctionName) -> bool {
    matches!(
        (caller.module.as_str(), callee.module.as_str()),
        ("raw_file_io_deflate" | "raw_file_io_inflate", "zstd")
    )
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
            | ("init_it", 6)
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

/// Whether the function tells if some code is there. Its first argument may be the module.
pub(super) fn is_probe(name: &FunctionName) -> bool {
    match name.parts() {
        ("erlang", "function_exported" | "module_loaded", _)
        | ("code", "ensure_loaded" | "is_loaded" | "which" | "load_file" | "lib_dir", _)
        | ("application", "load" | "get_key" | "loaded_applications" | "which_applications", _)
        | ("Elixir.Kernel", "function_exported?" | "macro_exported?", _)
        | ("Elixir.Version", "match?" | "compare", _)
        | ("Elixir.System", "otp_release" | "version", _) => true,
        (module, name, _) => {
            module == "Elixir.Code" && (name.starts_with("ensure_") || name == "loaded?")
        }
    }
}

/// Whether the function brings in code that the build has not seen, or a place to find some.
pub(super) fn adds_code(name: &FunctionName) -> bool {
    let (module, name, _) = name.parts();
    let prefixes: &[_] = match module {
        "code" => &["add_path", "set_path", "load_binary", "load_abs", "atomic_load"],
        "c" => &["c"],
        "Elixir.Code" => &["append_", "prepend_", "compile_", "eval_", "require_"],
        "Elixir.Mix" => &["install"],
        "Elixir.Module" => &["create"],
        "elixir_module" => &["compile"],
        _ => &[],
    };
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
