%% Four clients move money between accounts in mnesia's RAM tables, and read statements.
-module(mnesia_transactions).
-export([main/1]).

-define(ACCOUNTS, 2000).
-define(CLIENTS, 4).

-record(account, {id :: pos_integer(), owner :: binary(), balance = 0 :: integer()}).
-record(entry, {id :: {pos_integer(), pos_integer()},
                account :: pos_integer(),
                amount :: pos_integer()}).

-spec main([string()]) -> ok.
main([Count, Seed]) ->
    open(),
    Clients = [spawn_monitor(fun() -> client(N, list_to_integer(Count), list_to_integer(Seed)) end)
               || N <- lists:seq(1, ?CLIENTS)],
    Seen = [receive {'DOWN', Ref, process, _, Why} -> {seen, Sum} = Why, Sum end
            || {_, Ref} <- Clients],
    Weigh = fun(#account{id = Id, balance = Balance}, Sum) -> Sum + Id * Balance end,
    {atomic, Weighed} = mnesia:transaction(fun() -> mnesia:foldl(Weigh, 0, account) end),
    io:format("~b entries, ~b, ~w~n", [mnesia:table_info(entry, size), Weighed, Seen]).

-spec open() -> ok.
open() ->
    ok = application:set_env(mnesia, schema_location, ram),
    ok = mnesia:start(),
    {atomic, ok} = mnesia:create_table(account, [{attributes, record_info(fields, account)}]),
    {atomic, ok} = mnesia:create_table(entry, [{attributes, record_info(fields, entry)},
                                               {index, [account]}]),
    Add = fun(Id) -> mnesia:write(#account{id = Id, owner = integer_to_binary(Id, 36)}) end,
    {atomic, ok} = mnesia:transaction(fun() -> lists:foreach(Add, lists:seq(1, ?ACCOUNTS)) end),
    ok.

-spec client(pos_integer(), pos_integer(), integer()) -> no_return().
client(Client, Count, Seed) ->
    _ = rand:seed(exsss, {Seed, Client, 0}),
    Step = fun(N, Seen) when N rem 5 =:= 0 ->
                   Seen + statement(account(Client));
              (N, Seen) ->
                   transfer(#entry{id = {Client, N}, account = account(Client),
                                   amount = rand:uniform(500)}, account(Client)),
                   Seen
           end,
    exit({seen, lists:foldl(Step, 0, lists:seq(1, Count))}).

%% Clients share no account. After a conflict mnesia sleeps, and draws from the caller's rand.
-spec account(pos_integer()) -> pos_integer().
account(Client) ->
    (rand:uniform(?ACCOUNTS div ?CLIENTS) - 1) * ?CLIENTS + Client.

-spec transfer(#entry{}, pos_integer()) -> ok.
transfer(#entry{account = From, amount = Amount} = Entry, To) ->
    Move = fun() -> adjust(From, -Amount), adjust(To, Amount), mnesia:write(Entry) end,
    {atomic, ok} = mnesia:transaction(Move),
    ok.

-spec adjust(pos_integer(), integer()) -> ok.
adjust(Id, Amount) ->
    [#account{balance = Balance} = Account] = mnesia:read(account, Id, write),
    mnesia:write(Account#account{balance = Balance + Amount}).

%% A dirty read, since an index in a transaction locks the whole table.
-spec statement(pos_integer()) -> non_neg_integer().
statement(Account) ->
    Entries = mnesia:dirty_index_read(entry, Account, #entry.account),
    lists:sum([Amount || #entry{amount = Amount} <- Entries]).
