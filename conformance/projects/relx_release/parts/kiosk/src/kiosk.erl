-module(kiosk).
-export([start/2, stop/1, opened/1]).

start(_, _) -> {ok, spawn_link(timer, sleep, [infinity])}.

stop(_) -> show(stopped).

opened(Words) ->
    ok = io:setopts([{encoding, unicode}]),
    Names = fun(Applications) -> lists:sort([Name || {Name, _, _} <- Applications]) end,
    show({Words, node(), erlang:get_cookie(), init:script_id()}),
    show(lists:sort(application:get_all_env(kiosk))),
    show({started, Names(application:which_applications())}),
    show({loaded, Names(application:loaded_applications()), application:get_env(manual, pages)}),
    show({application:load(spare), code:which(unlisted)}),
    show({erlang:system_info(schedulers), erlang:system_info(process_limit),
          os:getenv("KIOSK_SHELF")}),
    ok = file:write_file(os:getenv("HOME") ++ "/started", "").

show(Term) -> io:format("kiosk: ~0tp~n", [Term]).
