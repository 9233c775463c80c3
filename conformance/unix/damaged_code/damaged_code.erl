%% Damaged code is refused, or else runs without harm to the program. OTP has no such promise.
%%
%%     damaged_code faults                    one module for each known kind of fault
%%     damaged_code mutants FIRST LAST [FILE] the mutants with these seeds, of the module `specimen`
%%
%% With VERBOSE set, it prints each seed before it is tried, and the counts.
%%
%% A rare mutant does what valid code can do too: it builds a term whose shared parts make it
%% astronomically large, and hashes, compares or sends it. That never ends, here or on OTP.
-module(damaged_code).
-compile(nowarn_deprecated_catch).
-export([main/1]).

main(Arguments) ->
    logger:set_primary_config(level, none),
    Before = answers(specimen),
    case Arguments of
        ["faults"] ->
            lists:foreach(fun fault/1, faults:all());
        ["mutants", First, Last | Path] ->
            mutants(lists:seq(list_to_integer(First), list_to_integer(Last)), Path, Before)
    end,
    io:format("sound: ~w~n", [answers(specimen) =:= Before]).

fault({Name, File, Milliseconds}) ->
    Outcome = with_loaded(File, fun() -> run(fun a_mutant:main/0, Milliseconds) end),
    io:format("~w: ~w~n", [Name, Outcome]).

mutants(Seeds, Path, Expected) ->
    %% The names are of one length, so the file stays whole.
    Whole = binary:replace(beam_file:inflate(specimen(Path)), <<"specimen">>, <<"a_mutant">>,
                           [global]),
    io:format("undamaged: ~w~n", [with_loaded(Whole, fun() -> answers(a_mutant) end) =:= Expected]),
    Parsed = beam_file:parse(Whole),
    Processes = length(processes()),
    Try = fun(Seed) ->
        note("~w~n", [Seed]),
        rand:seed(exsss, Seed),
        with_loaded(mutation:mutant(Parsed), fun() ->
            [run(fun a_mutant:Name/0, 20) || Name <- entries()]
        end) =:= refused
    end,
    {Refused, Accepted} = lists:partition(Try, Seeds),
    note("~w refused, ~w accepted~n", [length(Refused), length(Accepted)]),
    Fewer = min(length(Refused), length(Accepted)),
    io:format("both are common: ~w~n", [Fewer > length(Seeds) / 8]),
    io:format("processes left: ~w~n", [max(0, length(processes()) - Processes)]).

specimen([]) -> element(2, code:get_object_code(specimen));
specimen([Path]) -> element(2, {ok, _} = file:read_file(Path)).

note(Format, Values) ->
    os:getenv("VERBOSE") =:= false orelse io:format(standard_error, Format, Values).

entries() ->
    [Name || {Name, 0} <- specimen:module_info(exports), Name =/= module_info].

answers(Module) ->
    [{returned, _} = run(fun Module:Name/0, infinity) || Name <- entries()].

with_loaded(File, Action) ->
    case code:load_binary(a_mutant, "a_mutant.beam", File) of
        {module, a_mutant} ->
            Result = Action(),
            catch a_mutant:module_info(),
            true = code:delete(a_mutant),
            code:purge(a_mutant),
            Result;
        {error, badfile} ->
            refused
    end.

%% A process that never yields cannot be killed, and then this never returns.
run(Fun, Milliseconds) ->
    Limit = #{size => 1 bsl 20, kill => true, error_logger => false,
              include_shared_binaries => true},
    Options = [monitor, {max_heap_size, Limit}],
    {Pid, Monitor} = spawn_opt(fun() -> exit(use(call(Fun))) end, Options),
    receive
        {'DOWN', Monitor, process, Pid, Outcome} -> Outcome
    after Milliseconds ->
        exit(Pid, kill),
        receive {'DOWN', Monitor, process, Pid, Outcome} -> Outcome end
    end.

call(Fun) ->
    try Fun() of
        Value -> {returned, Value}
    catch
        Class:Reason:Trace ->
            use(Trace),
            {Class, Reason}
    end.

%% Hands a term to the collector, to natives and to compiled code.
use(Term) ->
    garbage_collect(),
    catch binary_to_term(term_to_binary(Term)),
    catch io_lib:write(Term, 12),
    erlang:phash2(Term),
    Term.
