%% For each kind of damage that could harm a program, a file that has it.
-module(faults).
-export([all/0]).

-define(X0, {x, 0}).
-define(X1, {x, 1}).

%% Each with how many milliseconds it may run for.
all() ->
    [{Name, file(Body), 50} || {Name, Body} <- loops()]
        ++ [{Name, file(Body), infinity} || {Name, Body} <- terms() ++ literals()]
        ++ [{Name, File, infinity} || {Name, File} <- sizes()].

file(Body) -> beam_file:join(assemble(Body)).

assemble(Body) -> beam_file:assemble(a_mutant, lists:flatten([Body, {return, []}])).

label(Number) -> {label, [{u, Number}]}.
move(From, To) -> {move, [From, To]}.
call(Module, Name, Arity) -> {call_ext, [{u, Arity}, {import, {Module, Name, Arity}}]}.

loops() ->
    Send = [call(erlang, self, 0), move(hello, ?X1), {send, []}],
    Again = {loop_rec_end, [{f, 3}]},
    [{plain_loop, [label(3), {jump, [{f, 3}]}]},
     {skipping_for_ever, [label(3), Again]},
     {rewinding_for_ever, [Send, label(3), {timeout, []}, {loop_rec, [{f, 1}, ?X0]}, Again]},
     {timing_out_for_ever, [label(3), {wait_timeout, [{f, 3}, {i, 0}]}, {jump, [{f, 3}]}]},
     {trying_for_ever, [label(3), {'try', [{y, 0}, {f, 3}]}, Again]}].

terms() ->
    Start = [move({term, <<1, 2>>}, ?X0), {bs_start_match3, [{f, 1}, ?X0, {u, 1}, ?X1]}],
    Skip = {bs_skip_bits2, [{f, 1}, ?X1, {i, 8}, {u, 1}, {u, 0}]},
    Whole = fun(Kind) -> [Kind, {u, 1}, {u, 8}, {a, 0}, ?X0, all] end,
    Append = fun(Segment) ->
        {bs_create_bin, [{f, 0}, {u, 0}, {u, 1}, {u, 8}, ?X0,
                         {list, Whole(private_append) ++ Segment}]}
    end,
    [{removing_no_message, [{remove_message, []}, move(ok, ?X0)]},
     {head_of_an_atom, [{get_hd, [atom, ?X0]}]},
     {element_beyond_a_tuple, [{get_tuple_element, [{term, {1}}, {u, 1}, ?X0]}]},
     {atom_as_context, [{bs_get_tail, [atom, ?X0, {u, 0}]}]},
     {position_beyond_the_end, [Start, {bs_set_position, [?X1, {i, 1000}]}]},
     {context_in_a_term, [Start, {put_tuple2, [?X0, {list, [?X1]}]}, Skip]},
     {context_through_a_call,
      [Start, move(?X1, ?X0), move(?X1, {y, 0}), {call, [{u, 1}, {f, 4}]}, move({y, 0}, ?X1), Skip,
       {return, []}, label(3), {func_info, [a_mutant, wrap, {u, 1}]}, label(4),
       {put_list, [?X0, {a, 0}, ?X0]}]},
     {raw_trace_as_a_term,
      [{'try', [{y, 0}, {f, 3}]}, {if_end, []}, label(3), {try_case, [{y, 0}]},
       move({x, 2}, ?X0), call(erlang, hd, 1)]},
     {number_as_a_trace,
      [{'catch', [{y, 0}, {f, 3}]}, {raise, [{i, 7}, reason]}, label(3), {catch_end, [{y, 0}]}]},
     {appending_to_itself,
      [move({i, 0}, ?X0), {bs_init_writable, []},
       Append([integer, {u, 1}, {u, 1}, {a, 0}, {i, 7}, {i, 16}]), Append(Whole(binary))]},
     {record_without_values,
      [move({term, {{m, r, true, {field}}}}, ?X0), call(joist, record_make, 1),
       {get_record_field, [{f, 0}, ?X0, '_', field, ?X0]}]}].

literals() ->
    Nested = fun(Depth, Open, Close) ->
        <<(binary:copy(Open, Depth))/binary, 106, (binary:copy(Close, Depth))/binary>>
    end,
    Use = fun(Bytes) ->
        [move({external, <<131, Bytes/binary>>}, ?X0), call(erlang, is_atom, 1)]
    end,
    Keys = Nested(1999, <<116, 1:32>>, <<106>>),
    Deep = {external, <<131, Keys/binary>>},
    [{deep_tuple, Use(Nested(2000, <<104, 1>>, <<>>))},
     {too_deep_tuple, Use(Nested(2001, <<104, 1>>, <<>>))},
     {equal_deep_keys, Use(<<116, 2:32, Keys/binary, 106, Keys/binary, 106>>)},
     {equal_deep_cases, [{select_val, [?X0, {f, 1}, {list, [Deep, {f, 1}, Deep, {f, 1}]}]}]}].

sizes() ->
    List = fun(Count, Items) -> {external, <<131, 108, Count:32, Items/binary, 106>>} end,
    Nils = List(4 bsl 20, binary:copy(<<106>>, 4 bsl 20)),
    Atoms = << <<115, 3, Number:24>> || Number <- lists:seq(1, 600000) >>,
    Plain = assemble([]),
    {_, <<Start:29/binary, _/binary>>} = lists:keyfind(<<"Code">>, 1, Plain),
    Returns = {<<"Code">>, <<Start/binary, (binary:copy(<<19>>, 4 bsl 20))/binary, 3>>},
    Registers = [{y, Number} || Number <- lists:seq(0, 999)],
    Crowded = [[{bif0, [{import, {erlang, self, 0}}, Register]} || Register <- Registers],
               lists:duplicate(20000, {call, [{u, 0}, {f, 2}]}),
               {put_tuple2, [?X0, {list, Registers}]}],
    [{inflating_literal, zlib:gzip(file(move(Nils, ?X0)))},
     {inflating_code, zlib:gzip(beam_file:join([Returns | Plain]))},
     {too_many_atoms, file(move(List(600000, Atoms), ?X0))},
     {too_many_chunks, beam_file:join(Plain ++ lists:duplicate(1024, {<<"None">>, <<>>}))},
     {too_many_live_values, file(Crowded)}].
