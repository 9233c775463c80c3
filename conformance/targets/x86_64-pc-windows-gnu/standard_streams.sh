{ printf 'a\r\n\032\0\377\n'; seq 50000; } >bytes
cat bytes | "$1" copy | cmp - bytes && echo "a pipe is copied"
"$1" copy <bytes >copy; cmp copy bytes && echo "a file is copied"

await() { until [ -e go ]; do sleep 0.05; done; }
{ await; echo late; } | "$1" wait | { await; wc -c; }

"$1" endless | head -n 1
echo "status ${PIPESTATUS[0]}"
