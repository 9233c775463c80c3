%% The two processes that move the bytes of a socket which carries the connection to another node.
%% They end with the socket, and it ends with either of them.
-module(joist_carrier).

-export([start/2]).

-spec start(erlang:dist_handle(), port()) -> ok.
start(Handle, Socket) ->
    start_linked(Socket, fun() -> write(Handle, Socket) end),
    start_linked(Socket, fun() -> read(Handle, Socket, joist:dist_buffer()) end).

-spec start_linked(port(), fun(() -> ok)) -> ok.
start_linked(Socket, Loop) ->
    _ = spawn(fun() -> process_flag(trap_exit, true), link(Socket), Loop() end),
    ok.

-spec write(erlang:dist_handle(), port()) -> ok.
write(Handle, Socket) ->
    case joist:dist_write(Handle, Socket) of
        closed -> ok;
        _ -> receive {'EXIT', Socket, _} -> ok; _ -> write(Handle, Socket) end
    end.

-spec read(erlang:dist_handle(), port(), reference()) -> ok.
read(Handle, Socket, Buffer) ->
    case joist:dist_read(Handle, Socket, Buffer) of
        ok -> read(Handle, Socket, Buffer);
        wait -> receive {'EXIT', Socket, _} -> ok; _ -> read(Handle, Socket, Buffer) end;
        closed -> ok
    end.
