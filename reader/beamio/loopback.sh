#!/bin/sh
# Runs a command in a network namespace that has only loopback, because Prism's job server listens on every interface.
# Usage: loopback.sh COMMAND [ARG...], or as the -exec of go run and go test, which build outside the namespace.
# Needs Linux, unshare and ip; unless run by root, also user namespaces.
set -eu
PATH=$PATH:/usr/sbin:/sbin
flags=-rn
[ "$(id -u)" -ne 0 ] || flags=-n
exec unshare "$flags" sh -c 'ip link set lo up && exec "$@"' sh "$@"
