for signal in TERM KILL; do
  "$1" $signal | cat >piped
  echo "$signal lost $(($(cat last) > $(grep -cE '^[0-9]+$' piped)))"
  "$1" $signal >out
  echo "$signal lost $(($(cat last) > $(grep -cE '^[0-9]+$' out)))"
done
