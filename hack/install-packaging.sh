#!/bin/sh
# Installs the pinned Helm and Kustomize: conda-forge's builds, or without micromamba from source, which takes minutes.
# Usage: install-packaging.sh PREFIX. They go into PREFIX/bin.
set -eu
prefix="${1:?give the folder}"
helm=4.2.0
kustomize=5.8.1

rm -rf "$prefix"
if command -v micromamba >/dev/null; then
	echo "Installing conda-forge's Helm and Kustomize into $prefix."
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "kubernetes-helm=$helm" "kustomize=$kustomize"
else
	echo "Building Helm and Kustomize into $prefix. With micromamba in PATH they would be downloaded instead."
	GOBIN="$prefix/bin" go install "helm.sh/helm/v4/cmd/helm@v$helm"
	GOBIN="$prefix/bin" go install "sigs.k8s.io/kustomize/kustomize/v5@v$kustomize"
fi
touch "$prefix/bin/helm" "$prefix/bin/kustomize"
