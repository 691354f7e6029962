#!/bin/sh
# Prints the checkout's version: 1.2.3 at the tag v1.2.3, and 1.2.3+4.gabcdef0 four commits later.
# Before any tag, the commits are counted from the version in the argument. None of these forms is a prerelease, which
# OpenTofu would pass over.
set -eu

if described=$(git describe --tags --match 'v[0-9]*' 2>/dev/null); then
  version=$(echo "${described#v}" | sed -E 's/-([0-9]+)-(g[0-9a-f]+)$/+\1.\2/')
elif commit=$(git rev-parse --short HEAD 2>/dev/null); then
  version=$1+$(git rev-list --count HEAD).g$commit
else
  version=$1
fi
if [ -n "$(git status --porcelain 2>/dev/null)" ]; then
  case $version in
    *+*) version=$version.dirty ;;
    *) version=$version+dirty ;;
  esac
fi
echo "$version"
