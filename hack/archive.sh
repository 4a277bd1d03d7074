#!/bin/sh
# Builds one platform's archive, for `make dist`.
# Usage: archive.sh DIST VERSION OS-ARCH CONTROLPLANE, the last being that platform's program.
set -eu
dist="$1" version="$2" platform="$3" controlplane="$4"
name="pabal-$version-$platform"
staging="$(mktemp -d)"
trap 'rm -rf "$staging"' EXIT
top="$staging/$name"

mkdir -p "$top/controlplane" "$dist"
GOOS="${platform%-*}" GOARCH="${platform#*-}" go build -o "$top/pabal" \
	-ldflags "-s -w -X github.com/pabal-dev/pabal/internal/version.stamp=$version" ./cmd/pabal
cp "$controlplane" "$top/controlplane/controlplane"
cp README.md "$top"
# Each program acts as what it is called.
ln -s pabal "$top/kubectl-pabal"
ln -s pabal "$top/kubectl_complete-pabal"
ln -s controlplane "$top/controlplane/etcd"
ln -s controlplane "$top/controlplane/kube-apiserver"
tar -czf "$dist/$name.tar.gz" -C "$staging" "$name"
echo "Wrote $dist/$name.tar.gz"
