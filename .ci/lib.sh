# shellcheck shell=bash
# Helpers for the CI scripts, to be sourced. Tools are installed once, under $ci_cache.

ci_cache=${XDG_CACHE_HOME:-$HOME/.cache}/zarrq-ci

# die MESSAGE
die() {
  echo "error: $*" >&2
  exit 1
}

# conda_env NAME PACKAGE=VERSION... installs packages from conda-forge and prints the folder that holds their bin/.
# Assign the result before using it, as in `env=$(conda_env ...)`, so that a failure stops the script.
conda_env() {
  local dir=$ci_cache/$1
  shift
  # The marker is written last, so a cut-off install and a changed pin both start afresh.
  if [[ ! -f $dir/.packages || $(<"$dir/.packages") != "$*" ]]; then
    command -v micromamba >/dev/null ||
      die "micromamba is needed to install $*, and is not on PATH: see https://mamba.readthedocs.io"
    echo "installing $*" >&2
    rm -rf "$dir"
    mkdir -p "$ci_cache"
    micromamba create --yes --prefix "$dir" --channel conda-forge "$@" >"$dir.log" 2>&1 || {
      tail -n 30 "$dir.log" >&2
      die "could not install $*"
    }
    echo "$*" >"$dir/.packages"
  fi
  echo "$dir"
}

# apt_command COMMAND PACKAGE... installs Debian packages, unless COMMAND is already on PATH.
apt_command() {
  local name=$1 apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  shift
  command -v "$name" >/dev/null && return
  command -v apt-get >/dev/null || die "$name is needed, and there is no apt-get to install it with"
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  { "${apt[@]}" update && "${apt[@]}" install --yes --no-install-recommends "$@"; } >&2 || die "could not install $*"
}

# need_commit COMMIT fetches the rest of a shallow clone, if that lacks the commit.
need_commit() {
  git cat-file -e "$1^{commit}" 2>/dev/null && return
  [[ $(git rev-parse --is-shallow-repository) == false ]] || git fetch --quiet --unshallow || true
  git cat-file -e "$1^{commit}" 2>/dev/null || die "this clone does not have commit $1"
}

# nested_modules lists the folders of the modules that users import, other than the root. Run it in a checkout's root.
nested_modules() {
  find . -mindepth 2 -name go.mod -not -path './.*' -not -path '*/internal/*' -not -path '*/examples/*' -not -path '*/testdata/*' |
    sed 's,^\./,,; s,/go\.mod$,,' | sort
}

# in_module DIR COMMAND... runs a command in a module's folder, under the module's go.work if it has one.
in_module() (
  cd "$1"
  [[ ! -f go.work ]] || export GOWORK=$PWD/go.work
  "${@:2}"
)

# tidy_module DIR [-diff] runs go mod tidy. That ignores a go.work, so it gets a copy of go.mod with the same replace.
tidy_module() (
  cd "$1"
  [[ -f go.work ]] || exec go mod tidy "${@:2}"
  module=$(go -C .. list -m) copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp go.mod go.sum "$copy"
  go mod edit -replace "$module=.." "$copy/go.mod"
  go mod tidy -modfile "$copy/go.mod" "${@:2}"
  go mod edit -dropreplace "$module" "$copy/go.mod"
  (($# > 1)) || cp "$copy"/go.{mod,sum} .
)
