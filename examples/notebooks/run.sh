#!/usr/bin/env bash
# Builds a gophernotes kernel that can import this checkout, and runs the notebooks with it.
set -euo pipefail

usage() {
  cat <<'EOF'
Usage: run.sh [--update] [NOTEBOOK...]   run the notebooks, by default all of them
       run.sh --install                  install the kernel for your own Jupyter

  --update   store the new outputs in the notebooks; without it no file of the checkout changes
EOF
}

here=$(cd "$(dirname "$0")" && pwd -P)
root=$(cd "$here/../.." && pwd -P)
# shellcheck source=.ci/lib.sh
source "$root/.ci/lib.sh"

mode=run
notebooks=()
for arg; do
  case $arg in
  --install | --update) mode=${arg#--} ;;
  -h | --help) usage && exit ;;
  -*) usage >&2 && exit 2 ;;
  *) notebooks+=("$arg") ;;
  esac
done

# The kernel and what it imports must be built alike, so nothing is inherited. The assembly
# of pierrec/lz4, which Arrow links, cannot be part of a plugin: hence noasm.
export GOWORK=off GOFLAGS='-buildvcs=false -tags=noasm' CGO_ENABLED=1
module=$(go -C "$root" list -m)
# An installed kernel points into this folder, so each checkout has its own.
build=${XDG_CACHE_HOME:-$HOME/.cache}/zarrq-notebooks/$(cksum <<<"$root" | cut -d ' ' -f 1)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# public_packages lists what a notebook may import. It leaves out zarr/cloud, whose SDKs
# would be built again for a plugin, and the modules reader/beamio and sql.
public_packages() {
  go -C "$root" list -find -f '{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}' ./... |
    grep -Ev "/internal(/|$)|^$module/(bench|docs|examples|zarr/cloud)(/|$)"
}

# pins prints a replace line for each module that the public packages link. Imports are
# loaded as Go plugins, which must agree with the kernel and each other on every version.
pins() {
  public_packages |
    xargs go -C "$root" list -deps -f '{{with .Module}}{{if not .Main}}replace {{.Path}} => {{.Path}} {{.Version}}{{end}}{{end}}' |
    sort -u
}

# build_kernel compiles a copy of gophernotes with one file added.
build_kernel() {
  local source copy=$build/source
  source=$(go -C "$here/kernel" list -find -f '{{.Dir}}' github.com/gopherdata/gophernotes)
  rm -rf "$copy"
  mkdir -p "$copy" "$build/kernels/zarrq"
  cp "$source"/*.go "$copy"
  grep -v '^//go:build' "$here/kernel/zz_proxies.go" >"$copy/zz_proxies.go"
  cat "$here/kernel/go.mod" "$scratch/pins" >"$copy/go.mod"
  sort -u "$here/kernel/go.sum" "$root/go.sum" >"$copy/go.sum"
  go -C "$copy" build -mod=mod -o "$build/gophernotes"
}

# write_module makes the module in which the kernel resolves imports, with no network.
write_module() {
  {
    echo "module gomacro.imports/nb"
    echo "go $(go -C "$root" list -m -f '{{.GoVersion}}')"
    echo "require $module v0.0.0"
    echo "replace $module => $(quote "$root")"
    cat "$scratch/pins"
    # Each import runs `go mod tidy`, which would drop the checksums that a later import needs.
    public_packages | sed 's/^/tool /'
  } >"$build/nb.mod"
  cp "$root/go.sum" "$build/nb.sum"
  # Tidying once now downloads all that the kernel will ask for.
  mkdir "$scratch/module"
  echo "module gomacro.imports/nb" >"$scratch/module/go.mod"
  go -C "$scratch/module" mod tidy -modfile "$build/nb.mod"
}

# quote TEXT prints a string for JSON or go.mod.
quote() {
  local text=${1//\\/\\\\}
  printf '"%s"' "${text//\"/\\\"}"
}

write_kernelspec() {
  cat >"$build/kernels/zarrq/kernel.json" <<EOF
{
  "display_name": "Go (zarrq)",
  "language": "go",
  "argv": [$(quote "$build/gophernotes"), "{connection_file}"],
  "env": {
    "PATH": $(quote "$(go env GOROOT)/bin:\${PATH}"),
    "CGO_ENABLED": "1",
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "GOWORK": "off",
    "GOFLAGS": $(quote "$GOFLAGS -mod=mod '-modfile=$build/nb.mod'")
  }
}
EOF
}

install_kernel() {
  local data=${XDG_DATA_HOME:-$HOME/.local/share}/jupyter
  [[ $(uname) != Darwin ]] || data=$HOME/Library/Jupyter
  data=${JUPYTER_DATA_DIR:-$data}
  mkdir -p "$data/kernels/zarrq"
  cp "$build/kernels/zarrq/kernel.json" "$data/kernels/zarrq/"
  echo "Installed the kernel \"Go (zarrq)\" in $data/kernels/zarrq"
}

# write_import_check FILE makes a notebook that imports the public packages, but for the
# two that export only functions and would build Parquet again.
write_import_check() {
  local imports
  imports=$(public_packages | grep -Ev '/(placefile|parquetrefs)$' | sed 's/.*/\\"&\\"\\n/' | tr -d '\n')
  cat >"$1" <<EOF
{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [
  {"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": "import (\\n$imports)"}
]}
EOF
}

# execute NOTEBOOK runs it in its own folder, and leaves the result in $scratch/result.ipynb.
# nbconvert would stop at a failed cell without showing this kernel's message, so the result is searched for it.
execute() {
  echo "running $(basename "$1")"
  if ! JUPYTER_PATH=$build "$jupyter" nbconvert --to notebook --execute --allow-errors \
    --ExecutePreprocessor.kernel_name=zarrq --ExecutePreprocessor.timeout=1200 \
    --ExecutePreprocessor.record_timing=False \
    --Exporter.preprocessors=nbconvert.preprocessors.CoalesceStreamsPreprocessor \
    --KernelManager.ip=127.0.0.1 --output-dir "$scratch" --output result "$1" >"$scratch/log" 2>&1 ||
    grep -m 1 '^ *"evalue":' "$scratch/result.ipynb" >>"$scratch/log"; then
    cat "$scratch/log" >&2
    die "$(basename "$1") failed"
  fi
}

[[ $(go env GOVERSION) == go1.26* ]] || die "the kernel needs Go 1.26, not $(go env GOVERSION): set GOTOOLCHAIN=go1.26.8"
command -v "$(go env CC)" >/dev/null || die "the kernel loads Go plugins, which need a C compiler"

echo "building the kernel"
pins >"$scratch/pins"
build_kernel
write_module
write_kernelspec
if [[ $mode == install ]]; then
  install_kernel
  exit
fi

jupyter=jupyter
if ! "$jupyter" nbconvert --version >/dev/null 2>&1; then
  env=$(conda_env nbconvert nbconvert-core=7.17.2)
  jupyter=$env/bin/jupyter
fi

if ((${#notebooks[@]} == 0)); then
  notebooks=("$here"/*.ipynb)
  write_import_check "$scratch/imports.ipynb"
  execute "$scratch/imports.ipynb"
fi
for notebook in "${notebooks[@]}"; do
  execute "$notebook"
  if [[ $mode == update ]]; then
    # A picture's base64 may hold any short path by chance.
    if grep -v '"image/png":' "$scratch/result.ipynb" | grep -F -e "$root/" -e "$HOME/" -e "$(dirname "$scratch")/" >&2; then
      die "the outputs of $notebook hold a local path"
    fi
    cp "$scratch/result.ipynb" "$notebook"
  fi
done
