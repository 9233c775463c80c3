"$1" many 2>/dev/null | head -2
echo "-- under nohup, standard input is open for writing only"
"$1" hello 0>/dev/null; echo "status $?"
echo "-- closed standard input"
"$1" hello <&-; echo "status $?"
echo "-- closed standard output must not leak into a file"
"$1" save >&- 2>/dev/null; cat saved
echo "-- /dev/stdin"
printf 'a\nb\n' | "$1" whole
echo "-- nor must closed standard error"
"$1" save <&- >&- 2>&-; cat saved
