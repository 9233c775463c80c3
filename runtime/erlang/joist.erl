%% Declares, for readers and for Dialyzer, the natives that only joist's own Erlang calls.
%% The runtime supplies each of them, except `if_reached/4`, which the compiler resolves.
-module(joist).

-export([if_reached/4, program_data/0, halt/2, program_name/0, executable/0,
         serve_host/0, catch_signals/0, deliver_signals/0, prepare_launcher/0,
         open_launcher_port/0, is_special_file/1, unpack/1]).
-export([report_left_out/1, begin_purge/2, finish_purge/1, cancel_purge/1, accept_pending_code/1,
         runs_old_code/2, is_unused/1]).
-export([load_nif/5]).
-export([options/0, set_schedulers/1, forbid_busy_wait/0, set_max_processes/1,
         set_process_default/2, set_time_warp/1, set_printable_range/1]).
-export([locale_encoding/0, reread_locale/0, write_output/2, await_input/0, read_input/1]).
-export([is_terminal/1, terminal_size/1, set_raw_mode/1, is_raw_mode/0,
         has_terminfo/0, terminfo/1, expand_terminfo/2]).
-export([socket_open/3, socket_bind/2, socket_listen/2, socket_accept/2, socket_connect/3,
         socket_send/3, socket_send_to/4, socket_drain/2, socket_shutdown/2, socket_receive/3,
         socket_unreceive/2, socket_cancel/2, socket_set/2, socket_get/2, socket_takes/2,
         socket_name/2, socket_info/1]).
-export([endpoint_open/2, endpoint_bind/2, endpoint_listen/2, endpoint_accept/2, endpoint_connect/3,
         endpoint_send/6, endpoint_send_file/5, endpoint_receive/5, endpoint_shutdown/2,
         endpoint_close/1, endpoint_cancel/3, endpoint_name/2, endpoint_option/4,
         endpoint_set_option/4, endpoint_request/3, endpoint_setting/2, endpoint_set/3,
         endpoint_info/1, network_constants/0, errno_name/1, split_controls/1]).
-export([set_name_encoding/2, set_warning_level/1, set_flush_timeout/1, restart/0,
         restore_environment/0]).
-export([dist_write/2, dist_buffer/0, dist_read/3, set_dist_buffer_limit/1, unpredictable_word/0]).
-export([resolve_name/2, resolve_address/1, host_name/0, interfaces/0, stored_certificates/0]).

-export_type([program/0, argument/0, stream/0, socket_info/0, resolved/0, interface/0]).

-compile({no_auto_import, [halt/2]}).

-define(NATIVE, erlang:nif_error(undefined)).

-type program() :: #{main := {module(), atom(), 0..1} | none,
                     arguments := strings | binaries,
                     applications := [{application, atom(), [{atom(), term()}]}],
                     start := [atom()],
                     config := [{atom(), [{atom(), term()}]}],
                     added_config := [{atom(), [{atom(), term()}]}],
                     presets_config => boolean(),
                     release => joist_release:release(),
                     on_load => [module() | {module(), fun(() -> term())}],
                     library => boolean(),
                     bare_arguments => boolean(),
                     prelude => fun(() -> term()),
                     launcher => fun((program(), [argument()]) -> program()),
                     loaded => [{Ebin :: binary(), [module()]}],
                     atom() => term()}.
-type argument() :: string() | {error | incomplete, string(), binary()}.
-type stream() :: output | error.
-type error() :: {error, atom()}.
-type counter() :: {Bytes :: integer(), Packets :: integer(), Largest :: integer()}.
-type socket_info() :: #{phase := open | bound | listen | accepting | connecting | connected
                                | closed,
                         family := inet | inet6 | local,
                         type := stream | dgram,
                         fd := integer(),
                         received := counter(),
                         deviation := integer(),
                         sent := counter(),
                         pending := integer()}.
-type resolved() :: {ok, Name :: string(), [inet:ip_address()]} | error().
-type interface() :: {string(), Flags :: [atom()], Addresses :: [tuple()], Index :: integer(),
                      FlagBits :: integer()}.
%% What `prim_socket` expects of a NIF. With the handle `zero`, an operation does not wait.
-type outcome() :: atom() | tuple().
-type handle() :: reference() | zero.
-type control() :: {Level :: integer(), Type :: integer(), binary()}.

%% Calls the fun, and keeps its code, only if the program reaches that function otherwise.
%% An open program reaches every function.
%% All arguments must be written out at the call; `'_'` stands for any name or arity.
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

%% Those of `JOIST_FLAGS` that have a value, in their order.
-spec options() -> [{Name :: string(), Value :: string()}].
options() -> ?NATIVE.

%% This and the next take effect only once.
-spec set_schedulers(1..1024) -> ok.
set_schedulers(_) -> ?NATIVE.

-spec forbid_busy_wait() -> ok.
forbid_busy_wait() -> ?NATIVE.

-spec set_max_processes(pos_integer()) -> ok.
set_max_processes(_) -> ?NATIVE.

%% Takes any setting that `spawn_opt` does.
-spec set_process_default(atom(), term()) -> ok.
set_process_default(_, _) -> ?NATIVE.

-spec set_time_warp(atom()) -> ok.
set_time_warp(_) -> ?NATIVE.

-spec set_printable_range(atom()) -> ok.
set_printable_range(_) -> ?NATIVE.

%% Says on standard error that the build left the module out, if it did.
-spec report_left_out(module()) -> ok.
report_left_out(_) -> ?NATIVE.

%% Whether the module is loaded only because the build compiled it, and can be replaced.
-spec is_unused(module()) -> boolean().
is_unused(_) -> ?NATIVE.

%% Keeps processes from entering that version of the module. Only one purge of it runs at a time.
-spec begin_purge(module(), old | pending) -> boolean() | busy.
begin_purge(_, _) -> ?NATIVE.

%% Gives the processes that are in the code, and frees the code if there are none.
-spec finish_purge(module()) -> [pid()].
finish_purge(_) -> ?NATIVE.

-spec cancel_purge(module()) -> ok.
cancel_purge(_) -> ?NATIVE.

%% Makes current the code that waits for its `on_load` function.
-spec accept_pending_code(module()) -> boolean().
accept_pending_code(_) -> ?NATIVE.

-spec runs_old_code(pid(), module()) -> boolean().
runs_old_code(_, _) -> ?NATIVE.

%% Tells the host of a library that it may start calling.
-spec serve_host() -> ok.
serve_host() -> ?NATIVE.

%% Holds SIGTERM back until `deliver_signals/0`.
-spec catch_signals() -> ok.
catch_signals() -> ?NATIVE.

%% From now on the caller gets `{signal, Name}` for each signal that is caught.
-spec deliver_signals() -> ok.
deliver_signals() -> ?NATIVE.

%% Starts the thread that starts subprocesses, which is otherwise done for the first of them.
-spec prepare_launcher() -> boolean().
prepare_launcher() -> ?NATIVE.

%% Opens the port that stands for that thread in `erlang:ports/0`.
-spec open_launcher_port() -> boolean().
open_launcher_port() -> ?NATIVE.

%% Whether the name leads to a pipe, a device or a socket.
-spec is_special_file(term()) -> boolean().
is_special_file(_) -> ?NATIVE.

%% Unpacks each embedded application that a path in the text leads into, and makes the path lead to
%% the copy. Any other text, and any term that is no text, comes back as it is.
-spec unpack(Text) -> {ok, Text | string()} | {error, Why :: string()}.
unpack(_) -> ?NATIVE.

-spec locale_encoding() -> unicode | latin1.
locale_encoding() -> ?NATIVE.

%% Takes the locale from the variables as they now are.
-spec reread_locale() -> ok.
reread_locale() -> ?NATIVE.

%% Returns when the system has the bytes. Only in a library does the program outlive a failure.
-spec write_output(stream(), iodata()) -> ok | error().
write_output(_, _) -> ?NATIVE.

%% Waits until standard input may have something to read.
-spec await_input() -> ok.
await_input() -> ?NATIVE.

%% Gives the bytes of standard input that are there now, which may be none.
-spec read_input(Limit :: pos_integer()) -> binary() | eof | error().
read_input(_) -> ?NATIVE.

-spec is_terminal(stream() | input) -> boolean().
is_terminal(_) -> ?NATIVE.

-spec terminal_size(stream()) -> {Columns :: pos_integer(), Rows :: pos_integer()} | error.
terminal_size(_) -> ?NATIVE.

%% The runtime leaves raw mode by itself when the program ends or is stopped.
-spec set_raw_mode(boolean()) -> ok | error().
set_raw_mode(_) -> ?NATIVE.

-spec is_raw_mode() -> boolean().
is_raw_mode() -> ?NATIVE.

%% Whether the system's terminfo database describes the terminal that `TERM` names.
-spec has_terminfo() -> boolean().
has_terminfo() -> ?NATIVE.

%% A capability of that terminal, or `false` if it has none of the name.
-spec terminfo(iodata()) -> binary() | integer() | boolean().
terminfo(_) -> ?NATIVE.

%% Puts parameters into a string capability.
-spec expand_terminfo(iodata(), [integer()]) -> binary().
expand_terminfo(_, _) -> ?NATIVE.

%% Opens a new socket, or one on a copy of the descriptor with that number.
-spec socket_open(inet | inet6 | local, stream | dgram, new | integer()) -> {ok, port()} | error().
socket_open(_, _, _) -> ?NATIVE.

-spec socket_bind(port(), Address :: term()) -> {ok, inet:port_number()} | error().
socket_bind(_, _) -> ?NATIVE.

-spec socket_listen(port(), Backlog :: integer()) -> ok | error().
socket_listen(_, _) -> ?NATIVE.

%% After `wait`, here and below, the result comes as `{inet_async, Socket, Tag, Result}`.
-spec socket_accept(port(), Tag :: term()) -> {ok, port()} | wait | error().
socket_accept(_, _) -> ?NATIVE.

-spec socket_connect(port(), Address :: term(), Tag :: term()) -> ok | wait | error().
socket_connect(_, _, _) -> ?NATIVE.

-spec socket_send(port(), iodata(), Tag :: term()) -> ok | {wait, timeout()} | error().
socket_send(_, _, _) -> ?NATIVE.

-spec socket_send_to(port(), Address :: term(), Ancillary :: list(), iodata()) -> ok | error().
socket_send_to(_, _, _, _) -> ?NATIVE.

%% Waits until nothing is queued for sending.
-spec socket_drain(port(), Tag :: term()) -> ok | wait | error().
socket_drain(_, _) -> ?NATIVE.

-spec socket_shutdown(port(), read | write | read_write) -> ok | error().
socket_shutdown(_, _) -> ?NATIVE.

-spec socket_receive(port(), Length :: integer(), Tag :: term()) -> {ok, term()} | wait | error().
socket_receive(_, _, _) -> ?NATIVE.

-spec socket_unreceive(port(), iodata()) -> ok | error().
socket_unreceive(_, _) -> ?NATIVE.

%% Ends a wait with `{error, timeout}`, unless its result has been sent.
-spec socket_cancel(port(), Tag :: term()) -> ok | error().
socket_cancel(_, _) -> ?NATIVE.

-spec socket_set(port(), [term()]) -> ok | error().
socket_set(_, _) -> ?NATIVE.

-spec socket_get(port(), [term()]) -> {ok, [tuple()]} | error().
socket_get(_, _) -> ?NATIVE.

-spec socket_takes(Option :: atom(), Value :: term()) -> boolean().
socket_takes(_, _) -> ?NATIVE.

-spec socket_name(port(), local | peer) -> {ok, term()} | error().
socket_name(_, _) -> ?NATIVE.

-spec socket_info(port()) -> {ok, socket_info()} | error().
socket_info(_) -> ?NATIVE.

-spec resolve_name(string(), inet | inet6) -> resolved().
resolve_name(_, _) -> ?NATIVE.

-spec resolve_address(inet:ip_address()) -> resolved().
resolve_address(_) -> ?NATIVE.

-spec host_name() -> string().
host_name() -> ?NATIVE.

-spec stored_certificates() -> {ok, [Der :: binary()]} | error().
stored_certificates() -> ?NATIVE.

-spec interfaces() -> {ok, [interface()]} | error().
interfaces() -> ?NATIVE.

-spec endpoint_open({Family :: integer(), Type :: integer(), Protocol :: integer()} | integer(),
                    Settings :: [{atom(), term()}]) -> {ok, reference()} | error().
endpoint_open(_, _) -> ?NATIVE.

-spec endpoint_bind(reference(), Address :: term()) -> outcome().
endpoint_bind(_, _) -> ?NATIVE.

-spec endpoint_listen(reference(), Backlog :: integer()) -> outcome().
endpoint_listen(_, _) -> ?NATIVE.

-spec endpoint_accept(reference(), handle()) -> outcome().
endpoint_accept(_, _) -> ?NATIVE.

-spec endpoint_connect(reference(), Address :: term(), handle()) -> outcome().
endpoint_connect(_, _, _) -> ?NATIVE.

-spec endpoint_send(reference(), term(), Address :: term(), [control()], Flags :: integer(),
                    handle()) -> outcome().
endpoint_send(_, _, _, _, _, _) -> ?NATIVE.

-spec endpoint_send_file(reference(), reference() | same, Offset :: integer(), Count :: integer(),
                         handle()) -> outcome().
endpoint_send_file(_, _, _, _, _) -> ?NATIVE.

-spec endpoint_receive(reference(), Length :: integer(), ControlBytes :: integer() | none,
                       Flags :: integer(), handle()) -> outcome().
endpoint_receive(_, _, _, _, _) -> ?NATIVE.

-spec endpoint_shutdown(reference(), atom()) -> outcome().
endpoint_shutdown(_, _) -> ?NATIVE.

-spec endpoint_close(reference()) -> outcome().
endpoint_close(_) -> ?NATIVE.

-spec endpoint_cancel(reference(), Lane :: atom(), handle()) -> outcome().
endpoint_cancel(_, _, _) -> ?NATIVE.

-spec endpoint_name(reference(), local | peer) -> {ok, term()} | error().
endpoint_name(_, _) -> ?NATIVE.

-spec endpoint_option(reference(), Level :: integer(), Number :: integer(), Room :: binary()) ->
          {ok, binary()} | error().
endpoint_option(_, _, _, _) -> ?NATIVE.

-spec endpoint_set_option(reference(), Level :: integer(), Number :: integer(), binary()) ->
          ok | error().
endpoint_set_option(_, _, _, _) -> ?NATIVE.

-spec endpoint_request(reference(), integer() | atmark, binary()) ->
          {ok, binary() | boolean()} | error().
endpoint_request(_, _, _) -> ?NATIVE.

-spec endpoint_setting(reference(), atom()) -> {ok, term()} | error().
endpoint_setting(_, _) -> ?NATIVE.

-spec endpoint_set(reference(), atom(), term()) -> outcome().
endpoint_set(_, _, _) -> ?NATIVE.

-spec endpoint_info(reference()) ->
          {Owner :: pid() | undefined, History :: [atom()], [{atom(), term()}], Lanes :: tuple()}.
endpoint_info(_) -> ?NATIVE.

-spec network_constants() -> [{binary(), integer()}].
network_constants() -> ?NATIVE.

-spec errno_name(integer()) -> atom().
errno_name(_) -> ?NATIVE.

-spec split_controls(binary()) -> [control()].
split_controls(_) -> ?NATIVE.

%% The second argument says what a listing does with a name that is not valid UTF-8.
-spec set_name_encoding(utf8 | latin1 | locale, warning | ignore | error) -> ok.
set_name_encoding(_, _) -> ?NATIVE.

-spec set_warning_level(warning | info | error) -> ok.
set_warning_level(_) -> ?NATIVE.

%% Flushes the ports as a halt does, and runs the executable again in this process of the system.
-spec restart() -> no_return().
restart() -> ?NATIVE.

%% Changes the environment as the program had before its restart, and notes later changes.
-spec restore_environment() -> ok.
restore_environment() -> ?NATIVE.

%% The milliseconds that a halt waits for ports' output, unless its options say otherwise.
-spec set_flush_timeout(non_neg_integer()) -> ok.
set_flush_timeout(_) -> ?NATIVE.

%% Loads the library in a file on disk. `joist_nif:load/5` explains the other arguments.
-spec load_nif(module(), non_neg_integer(), [{atom(), arity(), boolean()}], file:name_all(),
               term()) -> ok | {error, {atom(), string()}}.
load_nif(_, _, _, _, _) -> ?NATIVE.

%% Writes what waits on a connection. Unless that has closed, a message says when to call again.
-spec dist_write(erlang:dist_handle(), port()) -> ok | wait | closed.
dist_write(_, _) -> ?NATIVE.

%% Room for what `dist_read/3` has read of a packet.
-spec dist_buffer() -> reference().
dist_buffer() -> ?NATIVE.

%% Reads once and delivers the signals. After `wait`, a message says when to call again.
-spec dist_read(erlang:dist_handle(), port(), reference()) -> ok | wait | closed.
dist_read(_, _, _) -> ?NATIVE.

-spec set_dist_buffer_limit(Bytes :: pos_integer()) -> ok.
set_dist_buffer_limit(_) -> ?NATIVE.

-spec unpredictable_word() -> 0..16#FFFFFFFF.
unpredictable_word() -> ?NATIVE.
