touch data
strace -f -o /dev/null -P "$PWD/data" -e trace=close -e inject=close:error=ENOSPC "$1" close
strace -f -o /dev/null -e trace=fallocate -e inject=fallocate:error=EOPNOTSUPP "$1" allocate
