//! What tracing does where OTP has no answer to compare with.

use crate::sandbox::{Sandbox, printing};

const ATTEMPT: &str = "attempt(Fun) ->
    try Fun() catch error:{joist_unsupported, What} -> list_to_binary(What) end.";

#[test]
fn a_program_that_traces_is_open() {
    let body = "erlang:trace(self(), true, [send])";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    let why = sandbox.joist("why tool.erl").success();
    assert!(why.contains("tool:main/1 traces with erlang:trace/3"), "{why}");
}

#[test]
fn a_closed_program_traces_messages_and_names_what_it_cannot_do() {
    let body = "[attempt(Fun) || Fun <- [
        fun() ->
            Pid = spawn(timer, sleep, [infinity]),
            erlang:trace(Pid, true, ['receive']),
            Pid ! hello,
            receive {trace, Pid, 'receive', Message} -> Message end
        end,
        fun() -> erlang:trace_pattern({tool, main, 1}, true, []) end,
        fun() -> erlang:trace(all, true, [ports]) end,
        fun() -> open_port({spawn, \"trace_file_drv n log\"}, [eof]) end]]";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", ATTEMPT, body))]);
    let refusals = ["tracing calls in a build with --closed", "tracing ports", "trace ports"];
    let refusals = refusals.map(|what| format!(",<<\"{what}\">>")).concat();
    assert_eq!(sandbox.joist("run --closed tool.erl").success(), format!("[hello{refusals}]"));
}
