%% Declares, for readers and for Dialyzer, the natives that only joist's own Erlang calls.
%% The runtime supplies each of them, except `if_reached/4`, which the compiler resolves.
-module(joist).

-export([if_reached/4, program_data/0, halt/2, program_name/0, executable/0, embed_files/2,
         catch_signals/0, deliver_signals/0]).
-export([locale_encoding/0, buffer_output/2, flush_output/0, read_input/0, is_terminal/1,
         terminal_size/1]).

-export_type([program/0, stream/0]).

-compile({no_auto_import, [halt/2]}).

-define(NATIVE, erlang:nif_error(undefined)).

-type program() :: #{main := {module(), atom(), 0..1} | none,
                     name := string(),
                     arguments := strings | binaries,
                     modules := [module()],
                     applications := [{application, atom(), [{atom(), term()}]}],
                     start := [atom()],
                     config := [{atom(), [{atom(), term()}]}],
                     priv => [{atom(), [{binary(), binary()}]}],
                     atom() => term()}.
-type stream() :: output | error.

%% Calls the fun, and keeps its code, only if the program reaches that function otherwise.
%% All arguments must be written out at the call; `'_', '_'` stands for any function.
-spec if_reached(module(), atom(), arity() | '_', fun(() -> Result)) -> Result | false.
if_reached(_, _, _, _) -> ?NATIVE.

-spec program_data() -> program().
program_data() -> ?NATIVE.

%% `erlang:halt/2` without the wait for logger.
-spec halt(non_neg_integer() | abort | string(), [term()]) -> no_return().
halt(_, _) -> ?NATIVE.

%% The name that the program was started by.
-spec program_name() -> string().
program_name() -> ?NATIVE.

-spec executable() -> string().
executable() -> ?NATIVE.

%% Makes files readable beneath a folder that does not exist on disk.
-spec embed_files(string(), [{Path :: binary(), Contents :: binary()}]) -> ok.
embed_files(_, _) -> ?NATIVE.

%% Holds SIGTERM back until `deliver_signals/0`.
-spec catch_signals() -> ok.
catch_signals() -> ?NATIVE.

%% From now on the caller gets `{signal, Name}` for each signal that is caught.
-spec deliver_signals() -> ok.
deliver_signals() -> ?NATIVE.

-spec locale_encoding() -> unicode | latin1.
locale_encoding() -> ?NATIVE.

%% Gives `due` if the buffer must be flushed now, and `first` if it must be flushed soon.
-spec buffer_output(stream(), iodata()) -> first | buffered | due.
buffer_output(_, _) -> ?NATIVE.

-spec flush_output() -> ok.
flush_output() -> ?NATIVE.

%% Flushes output, then waits for some bytes of standard input.
-spec read_input() -> binary() | eof | {error, atom()}.
read_input() -> ?NATIVE.

-spec is_terminal(stream() | input) -> boolean().
is_terminal(_) -> ?NATIVE.

-spec terminal_size(stream()) -> {Columns :: pos_integer(), Rows :: pos_integer()} | error.
terminal_size(_) -> ?NATIVE.
