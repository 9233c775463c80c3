%% Passes events as maps through processes that parse, enrich, filter, group and count them.
-module(event_pipeline).
-export([main/1]).

%% The most events that are under way, so that no mailbox grows without limit.
-define(WINDOW, 200).

-type event() :: #{atom() => term()}.
-type step(State) :: fun((event(), State) -> {event(), State}).

-spec main([string()]) -> ok.
main([Count, Seed]) ->
    _ = rand:seed(exsss, list_to_integer(Seed)),
    Users = maps:from_list([{Id, user(Id)} || Id <- lists:seq(1, 1000)]),
    Stages = [{fun parse/2, none}, {fun enrich/2, Users}, {fun redact/2, [token, email]},
              {fun track/2, #{}}, {fun grade/2, #{slow => 400, busy => 50}}],
    Start = fun({Step, State}, Next) -> spawn_link(fun() -> stage(Step, State, Next) end) end,
    Totals = feed(lists:foldr(Start, self(), Stages), list_to_integer(Count), 0, #{}),
    io:format("~b groups, ~b~n",
              [map_size(Totals), erlang:phash2(lists:sort(maps:to_list(Totals)))]).

-spec feed(pid(), non_neg_integer(), non_neg_integer(), map()) -> map().
feed(First, 0, 0, Totals) ->
    First ! stop,
    receive stop -> Totals end;
feed(First, Left, Pending, Totals) when Left > 0, Pending < ?WINDOW ->
    First ! {event, event(Left)},
    feed(First, Left - 1, Pending + 1, Totals);
feed(First, Left, Pending, Totals) ->
    receive {event, Event} -> feed(First, Left, Pending - 1, count(Event, Totals)) end.

-spec stage(step(State), State, pid()) -> stop.
stage(Step, State, Next) ->
    receive
        {event, Event} ->
            {Changed, NewState} = Step(Event, State),
            Next ! {event, Changed},
            stage(Step, NewState, Next);
        stop ->
            Next ! stop
    end.

-spec user(pos_integer()) -> map().
user(Id) ->
    #{plan => element(1 + Id rem 3, {free, team, business}),
      region => element(1 + Id rem 4, {north, south, east, west}),
      email => <<"user", (integer_to_binary(Id))/binary, "@example.org">>}.

-spec event(pos_integer()) -> event().
event(Id) ->
    Resource = element(1 + Id rem 3, {<<"orders">>, <<"carts">>, <<"invoices">>}),
    #{id => Id,
      path => <<"/users/", (integer_to_binary(rand:uniform(1000)))/binary, "/", Resource/binary>>,
      status => element(rand:uniform(6), {200, 200, 200, 201, 404, 500}),
      millis => rand:uniform(500),
      token => <<Id:128>>,
      headers => #{<<"accept">> => <<"application/json">>, <<"host">> => <<"example.org">>}}.

-spec parse(event(), none) -> {event(), none}.
parse(#{path := Path} = Event, none) ->
    [<<"users">>, User, Resource] = binary:split(Path, <<"/">>, [global, trim_all]),
    {Event#{user => binary_to_integer(User), resource => Resource}, none}.

-spec enrich(event(), map()) -> {event(), map()}.
enrich(#{user := User} = Event, Users) ->
    {maps:merge(Event, maps:get(User, Users)), Users}.

-spec redact(event(), [atom()]) -> {event(), [atom()]}.
redact(Event, Secrets) ->
    {maps:without(Secrets, Event), Secrets}.

-spec track(event(), map()) -> {event(), map()}.
track(#{user := User, id := Id} = Event, Sessions) ->
    #{hits := Hits} = Session = maps:get(User, Sessions, #{hits => 0, last => none}),
    {Event#{session => Session}, Sessions#{User => Session#{hits := Hits + 1, last := Id}}}.

-spec grade(event(), map()) -> {event(), map()}.
grade(Event, #{slow := Slow, busy := Busy} = Limits) ->
    Grade = case Event of
                #{status := Status} when Status >= 500 -> failed;
                #{millis := Millis} when Millis > Slow -> slow;
                #{plan := free, session := #{hits := Hits}} when Hits > Busy -> throttled;
                #{} -> fine
            end,
    {Event#{grade => Grade}, Limits}.

-spec count(event(), map()) -> map().
count(#{region := Region, resource := Resource, grade := Grade, millis := Millis}, Totals) ->
    Add = fun({Events, Sum}) -> {Events + 1, Sum + Millis} end,
    maps:update_with({Region, Resource, Grade}, Add, {1, Millis}, Totals).
