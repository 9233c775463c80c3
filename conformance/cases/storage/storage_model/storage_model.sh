for seed in ${SEEDS:-1 2}; do
  mkdir $seed && cd $seed || exit
  "$1" exercise $seed
  rm -r mnesia
  for round in 1 2 3 4 5; do
    "$1" write $seed$round
    "$1" recover $seed
  done
  cd ..
done 2>&1 | grep -v Killed
