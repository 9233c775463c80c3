%% Runs one suite under Common Test, on OTP or on joist, and is the hook that keeps its journal.
%%
%% A line of the journal is an event, a path and a detail, with tabs between. A case's path is
%% `/group/case`, a group's ends in a slash, and the suite's is `/`.
-module(otp_suites).

-export([main/1]).
-export([init/2, pre_init_per_suite/3, post_init_per_suite/4, pre_end_per_suite/3,
         pre_init_per_group/4, post_init_per_group/5, pre_end_per_group/4, post_end_per_group/5,
         pre_init_per_testcase/4, post_end_per_testcase/5, on_tc_fail/4, on_tc_skip/4]).

-include_lib("kernel/include/file.hrl").

-define(OVERDUE, 124).

-record(state, {
    journal :: file:filename(),
    %% The paths that this run passes over.
    omitted :: #{path() => []},
    %% Common Test reports failures and skips by name alone.
    groups = #{} :: #{atom() => path()},
    cases = #{} :: #{atom() => {path(), Started :: integer()}}
}).

-type path() :: binary().
-type state() :: #state{}.
-type config() :: [tuple()] | {skip | fail, term()}.
-type subject() :: atom() | {atom(), Group :: atom()}.

-spec main([string()]) -> no_return().
main([Folder, Suite, Logs, Journal, Plan, Limit]) ->
    _ = spawn_opt(fun() -> watch(Journal, list_to_integer(Limit)) end, [{priority, max}]),
    {ok, Paths} = file:read_file(Plan),
    Omitted = maps:from_keys(binary:split(Paths, <<"\n">>, [global, trim_all]), []),
    State = #state{journal = Journal, omitted = Omitted},
    Result = ct:run_test([{dir, Folder}, {suite, Suite}, {logdir, Logs}, {auto_compile, false},
                          {enable_builtin_hooks, false}, {logopts, [no_src]},
                          {ct_hooks, [{?MODULE, [State]}]}]),
    write(finished, <<"/">>, describe(Result), State),
    erlang:halt(0, [{flush, false}]).

%% Ends a run whose journal has stood still for this many seconds. If not even this process gets to
%% run, the VM itself hangs.
-spec watch(file:filename(), pos_integer()) -> no_return().
watch(Journal, Limit) ->
    {ok, Info} = prim_file:read_file_info(Journal, [{time, posix}]),
    case Info#file_info.mtime + Limit - os:system_time(second) of
        Left when Left < 0 -> erlang:halt(?OVERDUE, [{flush, false}]);
        Left -> receive after 1000 * (Left + 1) -> watch(Journal, Limit) end
    end.

-spec init(term(), [state()]) -> {ok, state()}.
init(_, [State]) -> {ok, State}.

-spec pre_init_per_suite(module(), config(), state()) -> {config(), state()}.
pre_init_per_suite(_, Config, State) -> begin_step(<<"/">>, Config, State).

-spec post_init_per_suite(module(), config(), Result, state()) -> {Result, state()}.
post_init_per_suite(_, _, Result, State) ->
    write(ready, <<"/">>, "", State),
    {Result, State}.

-spec pre_end_per_suite(module(), config(), state()) -> {config(), state()}.
pre_end_per_suite(_, Config, State) ->
    write(finished, <<"/">>, "", State),
    {Config, State}.

-spec pre_init_per_group(module(), atom(), config(), state()) -> {config(), state()}.
pre_init_per_group(_, Group, Config, #state{groups = Groups} = State) ->
    Path = <<(path(Group, Config))/binary, "/">>,
    begin_step(Path, Config, State#state{groups = Groups#{Group => Path}}).

-spec post_init_per_group(module(), atom(), config(), Result, state()) -> {Result, state()}.
post_init_per_group(_, Group, _, Result, #state{groups = Groups} = State) ->
    Path = map_get(Group, Groups),
    write(ready, Path, "", State),
    case is_list(Result) of
        true -> {[{?MODULE, Path} | lists:keydelete(?MODULE, 1, Result)], State};
        false -> {Result, State}
    end.

-spec pre_end_per_group(module(), atom(), config(), state()) -> {config(), state()}.
pre_end_per_group(_, _, Config, State) ->
    write(started, group_of(Config), "", State),
    {Config, State}.

-spec post_end_per_group(module(), atom(), config(), Result, state()) -> {Result, state()}.
post_end_per_group(_, _, Config, Result, State) ->
    write(finished, group_of(Config), "", State),
    {Result, State}.

-spec pre_init_per_testcase(module(), atom(), config(), state()) -> {config(), state()}.
pre_init_per_testcase(_, Case, Config, #state{cases = Cases} = State) ->
    Path = path(Case, Config),
    begin_step(Path, Config, State#state{cases = Cases#{Case => {Path, milliseconds()}}}).

%% If it has failed or was skipped, the next line says so.
-spec post_end_per_testcase(module(), atom(), config(), Result, state()) -> {Result, state()}.
post_end_per_testcase(_, Case, _, Result, #state{cases = Cases} = State) ->
    _ = [write(ended, Path, integer_to_list(milliseconds() - Started), State)
         || #{Case := {Path, Started}} <- [Cases]],
    {Result, State}.

-spec on_tc_fail(module(), subject(), term(), state()) -> state().
on_tc_fail(_, Subject, Reason, State) -> report(failed, Subject, Reason, State).

-spec on_tc_skip(module(), subject(), term(), state()) -> state().
on_tc_skip(_, _, {_, ?MODULE}, State) -> State;
on_tc_skip(_, Subject, Reason, State) -> report(skipped, Subject, Reason, State).

-spec begin_step(path(), config(), state()) -> {config(), state()}.
begin_step(Path, _, #state{omitted = Omitted} = State) when is_map_key(Path, Omitted) ->
    {{skip, ?MODULE}, State};
begin_step(Path, Config, State) ->
    write(started, Path, "", State),
    {Config, State}.

-spec report(failed | skipped, subject(), term(), state()) -> state().
report(Event, Subject, Reason, #state{omitted = Omitted} = State) ->
    _ = [write(Event, Path, describe(Reason), State)
         || Path <- paths_of(Subject, State), not is_map_key(Path, Omitted)],
    State.

-spec paths_of(subject(), state()) -> [path()].
paths_of(init_per_suite, _) ->
    [<<"/">>];
paths_of(end_per_suite, _) ->
    [];
paths_of({end_per_group, _}, _) ->
    [];
paths_of({init_per_group, Group}, #state{groups = Groups}) ->
    [Path || #{Group := Path} <- [Groups]];
paths_of({Case, Group}, #state{groups = Groups}) ->
    [join(Path, Case) || #{Group := Path} <- [Groups]];
paths_of(Case, _) ->
    [join(<<"/">>, Case)].

-spec path(atom(), config()) -> path().
path(Name, Config) -> join(group_of(Config), Name).

-spec group_of(config()) -> path().
group_of(Config) when is_list(Config) -> proplists:get_value(?MODULE, Config, <<"/">>);
group_of(_) -> <<"/">>.

-spec join(path(), atom()) -> path().
join(Group, Name) -> <<Group/binary, (atom_to_binary(Name))/binary>>.

-spec describe(term()) -> unicode:chardata().
describe(Term) -> io_lib:format("~0tp", [Term], [{chars_limit, 1200}]).

-spec milliseconds() -> integer().
milliseconds() -> erlang:monotonic_time(millisecond).

%% The file is not kept open, since some cases count descriptors or close them all.
-spec write(atom(), path(), unicode:chardata(), state()) -> ok.
write(Event, Path, Detail, #state{journal = Journal}) ->
    Line = [atom_to_binary(Event), $\t, Path, $\t, Detail, $\n],
    ok = file:write_file(Journal, unicode:characters_to_binary(Line), [append, raw]).
