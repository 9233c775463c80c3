"$1" 'sleep 6; wc -c' none | cat
mkfifo go
for options in timeout no_flush; do
  "$1" 'cat go' $options
  echo "$options: status $?"
  : >go
done
