"$1" tea scone tea
