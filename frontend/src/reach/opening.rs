//! What opens a program: code outside OTP's core that can name code which the build does not see.

use std::fmt;

use joist_ir::FunctionName;

use super::facts::Facts;
use crate::beam::traceable::starts_tracing;

/// It displays as a phrase that follows the function's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opening {
    MakesAtoms(FunctionName),
    Evaluates(FunctionName),
    AsksForCode(FunctionName),
    DealsWithNodes(FunctionName),
    Traces(FunctionName),
    CallsUnknownModule,
    RunsOnLoad,
    LoadsNifs,
}

impl fmt::Display for Opening {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MakesAtoms(callee) => write!(out, "makes atoms of data with {callee}"),
            Self::Evaluates(callee) => write!(out, "evaluates code with {callee}"),
            Self::AsksForCode(callee) => write!(out, "looks for code or loads it with {callee}"),
            Self::DealsWithNodes(callee) => write!(out, "may be a node, by its call of {callee}"),
            Self::Traces(callee) => write!(out, "traces with {callee}"),
            Self::CallsUnknownModule => out.write_str("calls a module that is a variable"),
            Self::LoadsNifs => out.write_str("loads NIFs, which may make any atom"),
            Self::RunsOnLoad => out.write_str("must run when its module is first used"),
        }
    }
}

impl Opening {
    pub(super) fn of(function: &FunctionName, facts: &Facts) -> Option<Self> {
        // The compilers give each module these, and they ask only about that module.
        if matches!(function.name.as_str(), "module_info" | "__info__") {
            return None;
        }
        let by_call = facts.references.iter().find_map(|reference| Self::of_call(&reference.name));
        by_call.or(facts.calls_unknown_module.then_some(Self::CallsUnknownModule))
    }

    fn of_call(callee: &FunctionName) -> Option<Self> {
        let (module, name, arity) = callee.parts();
        let opening = match (module, name) {
            ("code", "priv_dir") | ("escript", "script_name") => return None,
            ("joist_nif", "load") => return Some(Self::LoadsNifs),
            ("erlang", "list_to_atom" | "list_to_existing_atom" | "binary_to_term")
            | ("erlang", "binary_to_atom" | "binary_to_existing_atom")
            | ("erl_scan", "string" | "tokens")
            | ("file", "consult" | "path_consult")
            | ("io", "read" | "fread" | "scan_erl_exprs" | "scan_erl_form")
            | ("io", "parse_erl_exprs" | "parse_erl_form")
            | ("io_lib", "fread")
            | ("ets", "file2tab" | "from_dets")
            | ("argparse" | "dets" | "disk_log" | "epp" | "file_sorter" | "wrap_log_reader", _) => {
                Self::MakesAtoms
            }
            ("file", "eval" | "script" | "path_eval" | "path_script")
            | ("qlc", "string_to_handle")
            | ("erl_eval" | "escript" | "shell" | "c", _) => Self::Evaluates,
            ("application", "get_key" | "get_all_key" | "get_application")
            | ("erlang", "loaded" | "module_loaded" | "function_exported" | "get_module_info")
            | ("erlang", "load_module" | "prepare_loading" | "finish_loading" | "delete_module")
            | ("erlang", "purge_module" | "check_process_code" | "is_builtin")
            | (_, "module_info")
            | ("code" | "error_handler" | "erl_prim_loader", _) => Self::AsksForCode,
            ("erlang", "node") if arity == 0 => Self::DealsWithNodes,
            ("erlang", "spawn" | "spawn_link" | "spawn_monitor") if arity % 2 == 0 => {
                Self::DealsWithNodes
            }
            ("erlang", "nodes" | "is_alive" | "monitor_node" | "disconnect_node")
            | ("erlang", "get_cookie" | "set_cookie")
            | ("gen_server", "abcast" | "multi_call")
            | ("net_adm" | "net_kernel" | "erl_epmd" | "peer" | "rpc" | "erpc", _)
            | ("global" | "global_group" | "pg", _) => Self::DealsWithNodes,
            _ if starts_tracing(callee) => Self::Traces,
            _ => return None,
        };
        Some(opening(callee.clone()))
    }
}
