WHO=runner "$1"
