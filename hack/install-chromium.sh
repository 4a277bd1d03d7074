#!/bin/sh
# Installs Chromium unless there is one where test/browser looks.
set -eu

installed() {
	command -v "${PABAL_CHROMIUM:-chromium}" >/dev/null
}

from_debian() {
	command -v apt-get >/dev/null || return 1
	as_root=""
	[ "$(id -u)" = 0 ] || as_root="sudo -n"
	echo "Installing Debian's Chromium."
	$as_root apt-get update -qq &&
		$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium
}

installed || { [ -z "${PABAL_CHROMIUM:-}" ] && from_debian; } || {
	echo "Found no Chromium. Put chromium in PATH, or set PABAL_CHROMIUM to the path of a Chromium or Chrome." >&2
	exit 1
}
