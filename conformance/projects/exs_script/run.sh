"$1" 12 -4 31; echo "status $?"
