# The program drives an OTP node and then another run of itself, over TCP and over TLS.
# OTP's own epmd serves them, on a port of its own.
set -euo pipefail
export HOME=$PWD ERL_EPMD_ADDRESS=127.0.0.1
for attempt in 1 2 3 4 5 6 7 8; do
  export ERL_EPMD_PORT=$((20000 + RANDOM % 10000))
  "$OTP_BIN/epmd" -names >/dev/null 2>&1 || break
done
"$OTP_BIN/epmd" & epmd=$!
trap 'kill $epmd' EXIT
until "$OTP_BIN/epmd" -names >/dev/null 2>&1; do sleep 0.02; done

otp=("${PEER_BIN:-$OTP_BIN}/erl" -noshell -sname peer@localhost -start_epmd false
     -kernel logger_level none inet_dist_use_interface '{127,0,0,1}'
     -eval 'io:format("ready~n"), io:get_line(""), halt().')
await_end() { while "$OTP_BIN/epmd" -names | grep -q '^name'; do sleep 0.02; done; }

"$1" tcp "${otp[@]}" | tee with_otp
await_end
"$1" tcp "$1" peer | diff with_otp -
await_end

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 2 \
  -keyout key.pem -out certificate.pem 2>/dev/null
echo '[{server, [{certfile, "certificate.pem"}, {keyfile, "key.pem"}]},
       {client, [{verify, verify_none}]}].' >tls.conf
# OTP 25 finds the file only by its whole path.
echo "-proto_dist inet_tls -ssl_dist_optfile $PWD/tls.conf" >vm.args
export ERL_FLAGS="${ERL_FLAGS-} $(cat vm.args)" JOIST_FLAGS="${JOIST_FLAGS-} --vm-args vm.args"
"$1" tls "${otp[@]}"
