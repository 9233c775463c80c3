%% Replaces OTP's controller of distributed applications in a closed program, since `application`
%% mentions it.
-module(dist_ac).

-export([load_application/2, takeover_application/2, permit_application/2,
         permit_only_loaded_application/2]).

-spec load_application(atom(), term()) -> no_return().
load_application(_, _) -> erlang:nif_error(unsupported).

-spec takeover_application(atom(), term()) -> no_return().
takeover_application(_, _) -> erlang:nif_error(unsupported).

-spec permit_application(atom(), boolean()) -> no_return().
permit_application(_, _) -> erlang:nif_error(unsupported).

-spec permit_only_loaded_application(atom(), boolean()) -> no_return().
permit_only_loaded_application(_, _) -> erlang:nif_error(unsupported).
