%% Native records: local, external and anonymous, with their errors and the records module.
-module(native_records).
-export([main/1, id/1]).
-import_record(shapes, [circle]).

-record #point{x = 0, y, tags = [new]}.
-record #empty{}.

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    %% First, since OTP does not load a module for the sake of its records.
    Secret = shapes:secret(),
    Point = id(#point{y = id(2)}),
    Circle = id(#circle{radius = id(3)}),
    Forged = records:create(?MODULE, point, [{other, 1}], #{is_exported => false}),
    ?SHOW({Point, Point#point{x = 5, tags = []}, #empty{}, Circle, Secret}),
    ?SHOW({Point#point.y, Circle#circle.centre, Circle#_.radius, Secret#_.code}),
    ?SHOW({Circle#circle.style, Circle#_{radius = 9}, Circle#shapes:circle{centre = here}}),
    ?SHOW([classify(Term) || Term <- [Point, #point{x = 9, y = 1}, Circle, Secret, Forged, {}]]),
    ?SHOW([{is_record(Term), is_record(Term, point), is_record(Term, shapes, secret)}
           || Term <- id([Point, Secret, {point}])]),
    ?SHOW(shapes:reveal(Secret)),
    ?SHOW(Circle#point.x),
    ?SHOW(Secret#shapes:secret.code),
    ?SHOW(Secret#_{code = 1}),
    ?SHOW(Point#_.radius),
    ?SHOW(Forged#point{x = 1}),
    ?SHOW((id(1))#_.x),
    ?SHOW(#shapes:line{}),
    ?SHOW(#shapes:line{width = 1}),
    ?SHOW(#shapes:secret{}),
    ?SHOW(#nowhere:thing{}),
    ?SHOW({records:get(y, Point), records:get_module(Circle), records:get_name(Circle)}),
    ?SHOW({records:get_field_names(Point), records:is_exported(Point)}),
    ?SHOW({records:get_definition(shapes, line), records:get_definition(?MODULE, point)}),
    ?SHOW(records:update(Secret, shapes, secret, #{code => 8})),
    ?SHOW(records:update(Secret, shapes, secret, #{key => 8})),
    ?SHOW(records:update(Secret, shapes, circle, #{})),
    ?SHOW(records:update(Secret, shapes, secret, id([]))),
    ?SHOW(records:create(m, n, [{a, 1}, {a, 2}], #{is_exported => true})),
    ?SHOW(records:create(m, n, [{id(1), 1}], #{is_exported => true})),
    ?SHOW(records:create(m, n, [], id(#{}))),
    ?SHOW(records:get(z, Point)),
    ?SHOW(records:get_field_names(id({point}))),
    ?SHOW(records:get_definition(shapes, square)),
    ?SHOW(lists:sort([#{}, Secret, Point, Forged, #point{y = 1}, {}, #empty{}, Circle])),
    ?SHOW({Point == #point{y = 2.0}, Point =:= #point{y = 2.0}, Point =:= #point{y = 2}}),
    ?SHOW(maps:get(#point{y = 2}, maps:from_list([{#point{y = Y}, Y} || Y <- lists:seq(1, 40)]))),
    ?SHOW({term_to_binary(Secret), binary_to_term(term_to_binary(Point)) =:= Point}),
    ?SHOW([erlang:phash2(Point) =:= erlang:phash2(#point{y = Y}) || Y <- [2, 3]]),
    Parent = self(),
    spawn(fun() -> Parent ! Point#point{tags = lists:seq(1, 3)} end),
    ?SHOW(receive #point{tags = Tags} -> erlang:garbage_collect(), {Tags, Point} end).

id(Term) -> Term.

classify(Term) when Term#point.x > 5 -> far;
classify(#point{x = X, y = Y}) -> {point, X, Y};
classify(#_{radius = Radius}) -> {round, Radius};
classify(#shapes:secret{code = _}) -> leaked;
classify(#shapes:secret{}) -> secret;
classify(Term) when is_record(Term) -> record;
classify(_) -> other.

show(Text, Fun) ->
    Outcome = try Fun() catch error:Reason:Trace -> {error, Reason, element(1, hd(Trace))} end,
    io:format("~s~n    ~0p~n", [Text, Outcome]).
