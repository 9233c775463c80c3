"$1" install && ERL_LIBS="$(pwd -P)/libs:$(pwd -P)/absent:$(pwd -P)/more" "$1" use
