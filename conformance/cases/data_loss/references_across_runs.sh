for text in a b c d e; do "$1" $text; done
