# Wine makes a console of the terminal. It redraws as it likes, so only words are looked for.
export PROGRAM=$1 TERM=xterm SHELL=/bin/sh
mkfifo keys screen
trap 'kill $(jobs -p) 2>/dev/null' EXIT

# Wine would make the terminal raw only at the first read, after keys may have come.
start() {
  script -qec "stty cols 100 rows 30 raw -echo; \"\$PROGRAM\" $1" /dev/null <keys >screen &
  exec 3>keys 4<screen
}
# answer TEXT [KEYS]: reads the screen until it shows the text, and types.
answer() {
  local byte LC_ALL=C
  shown=
  until [[ $shown == *"$1"* ]]; do
    IFS= read -r -N 1 -t 50 byte <&4 || { printf 'no %q in %q\n' "$1" "$shown"; exit 1; }
    shown+=$byte
  done
  printf "${2-}" >&3
}
finish() {
  cat <&4 >/dev/null
  exec 3>&- 4<&-
  wait $!
  echo "status $?"
}

start
answer 'nämeβ:' 'Åsa α\r'
answer key: k
answer password: 'sesamé\r'
answer town: 'Lunf\177d\r'
[[ $shown == *sesam* ]] || echo "the password is hidden"
answer finished
finish

start end
answer more: '\032\r'
answer finished
finish

start shell
answer '1>' '6 * 1111.\r'
answer 6666 'halt(7).\r'
finish
