#!/usr/bin/env bash
# Runs each fuzz target whose name matches FUZZ for FUZZTIME. Arguments go to every run, as -test.parallel=1 does.
# An input that fails is saved under the package's testdata/fuzz, where `make test` finds it.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD failed=0

for package in $(git grep --untracked -lE "^func Fuzz.*${FUZZ:-}" -- '*_test.go' | xargs -n1 dirname | sort -u); do
  program=$root/bin/fuzz/${package//\//-}
  # `go test -fuzz` would compile all of Kubernetes again to count its branches. This counts Pabal's alone.
  go test -c -vet=off -gcflags="$(go list -m)/...=-d=libfuzzer" -o "$program" "./$package"
  for target in $("$program" -test.list "^Fuzz.*${FUZZ:-}"); do
    echo "== $package $target"
    (cd "$package" && "$program" -test.run "^$target\$" -test.fuzz "^$target\$" -test.fuzztime "${FUZZTIME:-30s}" \
      -test.fuzzminimizetime 100x -test.fuzzcachedir "$program.corpus" "$@") 2>&1 | tee "$program.log" ||
      # On a busy machine, Go's fuzzer may report the end of its own time as a failure.
      grep -qx '    context deadline exceeded' "$program.log" || failed=1
  done
done
exit $failed
