# On OTP, $1 is the release's own script, and ON_OTP is set.
export HOME=$PWD
"$1" version
TILL_ONCE=1 TILL_RATE=9 RELEASE_DISTRIBUTION=none "$1" start
"$1" eval 'IO.inspect({System.argv(), Application.get_env(:till, :greeting), Process.whereis(Till),
  :erlang.system_info(:schedulers_online), Code.ensure_loaded?(Ledger), Code.ensure_loaded?(IEx),
  Application.spec(:runtime_tools, :mod)}, width: 200)' a "b c"
"$1" eval 'raise "oops"' 2>&1 | head -n 1

# Mix's own release is a node from the start, with a cookie that the build has made up.
[ -n "$ON_OTP" ] || TILL_ONCE=1 "$1" | grep -q 'node: nonode@nohost' || echo "it is a node unasked"

until port=$((20000 + RANDOM % 10000)) && ! (: </dev/tcp/127.0.0.1/$port) 2>/dev/null; do :; done
export ERL_AFLAGS="-start_epmd false -erl_epmd_port $port" RELEASE_COOKIE=sesame TILL_HOST=127.0.0.1
"$1" start >log & service=$!
trap 'kill -KILL $service 2>/dev/null' EXIT
until [ -e started ]; do kill -0 $service || exit 1; sleep 0.05; done
"$1" rpc 'IO.inspect({node(), Node.get_cookie(), Node.list()})'
# There, the end of the input halts the service.
[ -n "$ON_OTP" ] || echo 'to_string(node())' | "$1" remote | grep -q '"till@127' || echo "no shell"
[ "$("$1" pid)" = $service ] && echo "the pid is right"
"$1" stop; wait $service; echo "status $?"; cat log
"$1" pid 2>/dev/null; echo "status $?"
