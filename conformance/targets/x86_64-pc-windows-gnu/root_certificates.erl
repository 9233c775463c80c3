%% The certificates that TLS trusts by default come from the system's store.
-module(root_certificates).
-export([main/1]).

main([]) ->
    [_ | _] = Certificates = public_key:cacerts_get(),
    true = lists:any(fun({cert, Der, _}) -> public_key:pkix_is_self_signed(Der) end, Certificates),
    io:format("found~n").
