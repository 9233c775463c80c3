%% A halt waits for a reader however long it pauses, unless it is told otherwise.
-module(halt_waits).
-export([main/1]).

main([Reader, Options]) ->
    Port = open_port({spawn_executable, "/bin/sh"}, [out, {args, ["-c", Reader]}]),
    port_command(Port, binary:copy(<<"x">>, 1000000)),
    port_close(Port),
    halt(3, case Options of
                "none" -> [];
                "timeout" -> [{flush_timeout, 50}];
                "no_flush" -> [{flush, false}]
            end).
