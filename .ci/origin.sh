# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the script that sources this
# Serves the last commit from a local git repository, to be sourced in the checkout's root.

module=$(GOWORK=off go list -m)
commit=$(git rev-parse HEAD)
cache=$(go env GOMODCACHE)
scratch=$(mktemp -d)
fetched=() # each PATH@VERSION of this project that a script puts in the module cache

# The usual caches are used, for speed. What is put there of this project is taken out again.
clean_up() {
  local entry version downloads info
  for entry in "${fetched[@]}"; do
    version=${entry#*@} downloads=$cache/cache/download/${entry%@*}/@v
    [[ ! -d $cache/$entry ]] || chmod -R u+w "$cache/$entry"
    rm -rf "${cache:?}/$entry" "$downloads/$version".*
    [[ ! -f $downloads/list ]] || sed -i "/^$version\$/d" "$downloads/list"
  done
  for info in "$cache"/cache/vcs/*.info; do
    [[ ! -f $info || $(<"$info") != *"https://$module" ]] || rm -rf "${info%.info}"{,.info,.lock}
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

git init --quiet --bare "$scratch/origin"
git -C "$scratch/origin" fetch --quiet --update-shallow "$PWD" HEAD:refs/heads/main
git -C "$scratch/origin" symbolic-ref HEAD refs/heads/main

# from_git COMMAND... runs a command for which that repository stands at the URL of the module.
from_git() {
  GONOPROXY=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$scratch/origin.insteadOf \
    GIT_CONFIG_VALUE_0=https://$module "$@"
}
