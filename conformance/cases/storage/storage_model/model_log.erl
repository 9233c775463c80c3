-module(model_log).
-export([exercise/0, open/0, write/1, recover/1]).

exercise() ->
    [begin
         Options = [{name, Type}, {type, Type} | [{size, {8000, 3}} || Type =:= wrap]],
         {ok, Type} = disk_log:open(Options),
         lists:foldl(fun(_, Terms) -> step(Type, Options, Terms) end, [], lists:seq(1, 300)),
         {Type, disk_log:close(Type)}
     end || Type <- [halt, wrap]].

%% The log is named after its type.
step(Log, Options, Terms) ->
    New = [{model:key(), model:value()} || _ <- lists:seq(1, rand:uniform(3))],
    case rand:uniform(40) of
        1 -> ok = disk_log:truncate(Log), [];
        N when N < 6 ->
            ok = disk_log:close(Log), {ok, Log} = disk_log:open(Options), check(Log, Terms);
        N when N < 10 -> check(Log, Terms);
        N when N < 20 -> ok = disk_log:alog_terms(Log, New), Terms ++ New;
        _ -> ok = disk_log:log_terms(Log, New), Terms ++ New
    end.

check(halt, Terms) -> Terms = read(halt, start);
check(wrap, Terms) ->
    Kept = read(wrap, start),
    true = lists:suffix(Kept, Terms) andalso length(Kept) >= min(2, length(Terms)),
    Terms.

read(Log, From) ->
    case disk_log:chunk(Log, From) of eof -> []; {Next, Terms} -> Terms ++ read(Log, Next) end.

open() ->
    case disk_log:open([{name, killed}]) of {ok, _} -> ok; {repaired, _, _, _} -> ok end.

write(Step) -> ok = disk_log:log(killed, model:row(Step)), disk_log:sync(killed).

%% A step that was logged but not noted is logged again by the next run.
recover(Steps) ->
    Found = lists:uniq(read(killed, start)),
    UpTo = fun(Last) -> [model:row(Step) || Step <- lists:seq(1, Last)] end,
    lists:member(Found, [UpTo(Steps), UpTo(Steps + 1)]).
