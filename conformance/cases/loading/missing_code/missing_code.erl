%% Calls to code that is not there go to the process's error handler, which may supply it.
-module(missing_code).
-export([main/1, id/1, undefined_function/3, undefined_lambda/3]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    ?SHOW(top_frame(fun() -> absent:greet(1, two) end)),
    ?SHOW(top_frame(fun() -> (id(fun absent:greet/1))(1) end)),
    ?SHOW(top_frame(fun() -> (id(butler)):hidden() end)),
    ?SHOW({butler:known(), butler:fetch(tea, 2), apply(id(butler), polish, id([]))}),
    ?SHOW((fun butler:fetch/1)(scone)),
    Stranger = foreign_fun(),

    ?SHOW(process_flag(error_handler, ?MODULE)),
    Results = [absent:greet(1, two), (id(absent)):greet(), (id(fun absent:greet/1))(3),
               lists:no_such_function(4), butler:fetch(tea), porter:known()],
    Lambda = try Stranger(5) catch error:Reason -> Reason end,
    Handler = process_info(self(), error_handler),
    process_flag(error_handler, error_handler),
    ?SHOW({Handler, Results}),
    ?SHOW(Lambda),
    ?SHOW(top_frame(fun() -> absent:greet() end)),

    %% A call that has failed succeeds once the module is there.
    ?SHOW(code:load_binary(absent, "absent", renamed(butler, absent))),
    ?SHOW(absent:greet(1, two)),
    ?SHOW({code:delete(absent), top_frame(fun() -> absent:known() end)}).

id(Term) -> Term.

undefined_function(porter, Function, Arguments) ->
    process_flag(error_handler, error_handler),
    {module, porter} = code:load_binary(porter, "porter", renamed(butler, porter)),
    process_flag(error_handler, ?MODULE),
    apply(porter, Function, Arguments);
undefined_function(Module, Function, Arguments) ->
    {handled, Module, Function, Arguments}.

undefined_lambda(Module, Fun, Arguments) ->
    {handled_fun, Module, is_function(Fun, 1), Arguments}.

%% A fun of a module that was never loaded.
foreign_fun() ->
    binary_to_term(binary:replace(term_to_binary(butler:bell()), <<"butler">>, <<"farmer">>)).

top_frame(Fun) ->
    try Fun() catch error:Reason:Stack -> {Reason, hd(Stack)} end.

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
