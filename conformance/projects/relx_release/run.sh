# On OTP, $1 is the release's own script. To joist, `foreground` is a plain argument.
until port=$((20000 + RANDOM % 10000)) && ! (: </dev/tcp/127.0.0.1/$port) 2>/dev/null; do :; done
echo '[{kiosk, [{included, true}]}].' >site.config
export HOME=$PWD ERL_DIST_PORT=$port KIOSK_COOKIE=sesame KIOSK_SIGN='Café $1' KIOSK_FILE=$PWD/site
KIOSK_SCHEDULERS=3 "$1" foreground >log & service=$!
trap 'kill -KILL $service 2>/dev/null' EXIT
until [ -e started ]; do kill -0 $service || exit 1; sleep 0.05; done
[ "$("$1" pid)" = $service ] && echo "the pid is right"
"$1" rpc lists sum '[[1, 2, 3]]'
"$1" eval 'Port = application:get_env(kiosk, port, none), Port + 1.'
KIOSK_COOKIE=wrong "$1" pid >/dev/null 2>&1; echo "status $?"
"$1" stop; wait $service; echo "status $?"; grep ^kiosk: log
