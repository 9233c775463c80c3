# Each folder here holds what "stored write" wrote with a release of joist, and is named after its
# commit. A fun is stored by its module's checksum, so stored.erl must stay as it is.
for release in "$(dirname "$0")"/*/; do
  cp -r "$release" copy && (cd copy && "$1" read) && rm -r copy
done
