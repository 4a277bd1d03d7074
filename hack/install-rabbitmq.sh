#!/bin/sh
# Installs a RabbitMQ server for the tests, unless there is one where they look. It starts no service.
# Usage: install-rabbitmq.sh BIN, the checkout's bin folder.
set -eu
prefix="${1:?give the bin folder}/rabbitmq"

installed() {
	[ -x /usr/lib/rabbitmq/bin/rabbitmq-server ] || [ -x "$prefix/lib/rabbitmq/sbin/rabbitmq-server" ]
}

# Debian starts the services of a package that it installs, unless policy-rc.d says no.
from_debian() (
	command -v apt-get >/dev/null || return 1
	as_root=""
	[ "$(id -u)" = 0 ] || as_root="sudo -n"
	policy=/usr/sbin/policy-rc.d
	if [ ! -e $policy ]; then
		trap '$as_root rm -f $policy' EXIT
		printf '#!/bin/sh\nexit 101\n' | $as_root install /dev/stdin $policy || return 1
	fi
	echo "Installing Debian's RabbitMQ."
	$as_root apt-get update -qq &&
		$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends rabbitmq-server
)

from_conda_forge() {
	command -v micromamba >/dev/null || return 1
	echo "Installing conda-forge's RabbitMQ into $prefix."
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge rabbitmq-server
}

installed || from_debian || from_conda_forge || {
	echo "Could not install RabbitMQ. Install version 3.10 or later, so that there is a /usr/lib/rabbitmq/bin/rabbitmq-server." >&2
	exit 1
}
