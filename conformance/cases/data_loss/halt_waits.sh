"$1" 'sleep 6; wc -c' none | cat
mkfifo go
for options in timeout no_flush killed slogan; do
  "$1" 'cat go' $options 2>/dev/null
  echo "$options: status $?"
  : >go
done
