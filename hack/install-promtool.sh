#!/bin/sh
# Puts promtool into the bin folder, unless there is one there or in PATH. It installs no service.
# Usage: install-promtool.sh BIN, the checkout's bin folder.
set -eu
bin="${1:?give the bin folder}"
[ -x "$bin/promtool" ] || command -v promtool >/dev/null && exit 0
mkdir -p "$bin"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

# Debian's package would start a Prometheus, so it is only unpacked. From Debian 13 on promtool has a package of its own.
from_debian() (
	command -v apt-get >/dev/null || return 1
	as_root=""
	[ "$(id -u)" = 0 ] || as_root="sudo -n"
	echo "Unpacking Debian's promtool into $bin."
	cd "$scratch"
	$as_root apt-get update -qq &&
		{ apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } &&
		dpkg -x ./*.deb debian && cp debian/usr/bin/promtool "$bin/promtool"
)

from_conda_forge() {
	command -v micromamba >/dev/null || return 1
	echo "Installing conda-forge's promtool into $bin."
	micromamba create --yes --quiet --prefix "$scratch/conda" --override-channels --channel conda-forge prometheus &&
		cp "$scratch/conda/bin/promtool" "$bin/promtool"
}

from_debian || from_conda_forge || {
	echo "Could not install promtool. It comes with Prometheus: put version 2.34 or later in PATH." >&2
	exit 1
}
