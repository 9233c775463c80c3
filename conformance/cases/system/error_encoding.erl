%% Standard error takes the encoding that is set for standard output, but not the other way round.
-module(error_encoding).
-export([main/1]).

main(_) ->
    [show(Device, Encoding) || Device <- [standard_io, standard_error],
                               Encoding <- [latin1, unicode, latin1, unicode]].

show(Device, Encoding) ->
    ok = io:setopts(Device, [{encoding, Encoding}]),
    io:format("~p~n", [[proplists:get_value(encoding, io:getopts(It))
                        || It <- [standard_io, standard_error]]]).
