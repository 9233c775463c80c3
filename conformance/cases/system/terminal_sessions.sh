export PROGRAM=$1 TERM=xterm SHELL=/bin/sh
mkfifo keys screen
trap 'kill $(jobs -p) 2>/dev/null' EXIT

# Runs a command on a terminal of 100 by 30, until `finish`.
start() {
  echo "== $1"
  script -qec "stty cols 100 rows 30; tty >device; $1" /dev/null <keys >screen &
  exec 3>keys 4<screen
  seen=
}
# Reads the screen until it shows this text.
await() {
  local shown= byte LC_ALL=C
  until [[ $shown == *"$1"* ]]; do
    IFS= read -r -N 1 -t 150 byte <&4 || { printf 'no %q in %q\n' "$1" "$shown"; exit 1; }
    shown+=$byte
  done
  seen+=$shown
}
press() { printf "$1" >&3; }
# How a line is redrawn depends on when its keys arrive, so with `quietly` only the status shows.
finish() {
  { printf %s "$seen"; cat <&4; } | if [ "${1-}" = quietly ]; then cat >/dev/null; else cat -v; fi
  exec 3>&- 4<&-
  wait $!
  echo "status $?"
}
# enter KEYS ANSWER [after KEYS TEXT]: types at the shell's next prompt, and waits for the answer.
enter() {
  await "$((++line))> "
  [ $# = 2 ] || { press "$4"; await "$5"; }
  press "$1\r"
  await "$2"$'\r\n'
  echo "${4-}$1 gives ${2#$'\n'}"
}

start '"$PROGRAM" size | cat'
finish

for name in xterm vt100 dumb; do
  start "TERM=$name \"\$PROGRAM\" terminfo"
  finish
done

start '"$PROGRAM" password'
await 'name: '; press 'Åsa\r'
await 'password: '; press 'sesam\177\177amé\r'
await 'key: '; press '\033[A'
await 'town: '; press 'Lunf\177d\r'
finish

start '"$PROGRAM" waiting'
await 'first: '; touch go
await 'raw: '; press k
finish

echo "== pipes"
{ echo first; yes ééééé | head -n 7000; } >lines
"$PROGRAM" pipe <lines
printf 'one\n{two,\n2}.\nthree' | "$PROGRAM" echo 2>&1 | cat -v
printf '6 * 7.\n' | "$PROGRAM" shell | grep -v Eshell

start '"$PROGRAM" parrot'
await 'say: '; press 'a \t'
await cracker; press '\rhush\r'
await heard; seen=heard
finish

start 'exec "$PROGRAM" shell'
line=0
enter '20 + 22.' 42
enter '\001 100 + ' 142 after '\033[A' '20 + 22.'
enter '[1, 2]).' '[2,1]' after 'lists:revers\t' '('
enter 'rd(point, {x = 1}), Double = fun(X) -> 2 * X end, list_to_atom("set").' set
enter 'Double((#point{x = 111})#point.x).' 222
enter 'length("日本語x\177").' $'\n3'
enter '{is_pid(shell:whereis()), io:columns()}.' '{true,{ok,100}}'
stty -F "$(cat device)" cols 60
enter 'io:columns().' '{ok,60}'
enter 'io:format(standard_error, "~w~n", [333 * 3]).' 999
enter 'binary_to_atom(zlib:gunzip(zlib:gzip([$o, $k]))).' ok
enter '{mm(), regs(), m(lists)}.' '{[],ok,ok}'
await "$((++line))> "; press 'io:format("~w~n", [2 * 444]), timer:sleep(infinity).\r'
await 888; press '\007'
await ' --> '; press 'i\r'
await ' --> '; press 'c\r'
await 'exception exit: killed'
await "$((++line))> "; press 'halt(Double(2)).\r'
finish quietly

# The service makes the cookie there, and runs until its input ends.
export HOME=$PWD XDG_CONFIG_HOME=$PWD
coproc "$PROGRAM" service
read -r -u "${COPROC[0]}" state && echo "$state"
start 'exec "$PROGRAM" client'
line=0
enter '{node(), node(group_leader())}.' '{service@localhost,client@localhost}'
enter '[3, 4]).' '[4,3]' after 'lists:revers\t' '('
enter 'rd(point, {x = 1}), Triple = fun(X) -> 3 * X end, list_to_atom("set").' set
enter '{Triple(#point.x), regs(), io:columns()}.' '{6,ok,{ok,100}}'
await "$((++line))> "; press '\007'
await ' --> '; press 'q\r'
finish quietly
