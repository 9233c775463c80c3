%% A halt waits for a reader however long it pauses, unless it is told otherwise.
-module(halt_waits).
-export([main/1]).

main([Reader, Options]) ->
    Port = open_port({spawn_executable, "/bin/sh"}, [out, {args, ["-c", Reader]}]),
    port_command(Port, binary:copy(<<"x">>, 1000000)),
    finish(Port, Options).

finish(Port, "none") -> port_close(Port), halt(3);
finish(Port, "timeout") -> port_close(Port), halt(3, [{flush_timeout, 50}]);
finish(Port, "no_flush") -> port_close(Port), halt(3, [{flush, false}]);
finish(Port, "killed") -> unlink(Port), exit(Port, kill), halt(3);
finish(_, "slogan") -> halt("stuck").
