# The root has only the program, and then two files. The network is a new one, with only loopback.
mkdir root && cp "$EXECUTABLE" root/program
alone() { unshare --map-root-user --net --root=root /program "$@"; }
alone bare 'é→'
mkdir root/etc
echo '127.0.0.9 listed.test' >root/etc/hosts
echo 'nameserver 127.0.0.1' >root/etc/resolv.conf
alone names
