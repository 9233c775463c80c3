mkfifo go
for way in io port; do
  "$1" $way 2>errors | { read -r <go; wc -c; }
  cat errors
done
