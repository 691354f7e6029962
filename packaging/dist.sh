#!/bin/sh
# The end of `make dist`: has GoReleaser pack what is staged, and lays the release out in the folder given.
set -eu
dist=$1 stage=bin/release

echo "$VERSION" | grep -Eqx '[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?' ||
  { echo "VERSION must be like 1.2.3, not '$VERSION'" >&2; exit 1; }

doc=$stage/share/doc/pinch
mkdir -p "$doc/hub"
cp -R LICENSE README.md docs "$doc"
cp packaging/master packaging/sysusers.conf "$doc/hub"
sed s,/usr/bin/,/usr/local/bin/, packaging/pinch-hub.service >"$doc/hub/pinch-hub.service"
chmod -R u=rwX,go=rX "$stage"

sha256=$(command -v sha256sum || echo shasum -a 256)
AGENT_INDEX=$($sha256 <"$stage/share/pinch/agents/index.json" | cut -c1-64)
export AGENT_INDEX
# GoReleaser takes no list of targets from outside. As a snapshot, a release needs no tag or remote, and is sent nowhere.
sed "s/&targets .*/\\&targets [$(echo "$TARGETS" | tr ' ' ,)]/" .goreleaser.yaml >"$stage/goreleaser.yaml"
goreleaser release --snapshot --timeout 4h --config "$stage/goreleaser.yaml"

mkdir -p "$dist/agent-repo"
mv "$stage/agent-repo" "$dist/agent-repo/v$VERSION"
cd "$stage/out"
# shellcheck disable=SC2046 # the names have no spaces
mv $(cut -c67- SHA256SUMS) SHA256SUMS "$OLDPWD/$dist"
cd "$OLDPWD/$dist"
for registry in $REGISTRIES; do
  mkdir -p "mirror/$registry/pinch/salt"
  ln terraform-provider-salt_*.zip "mirror/$registry/pinch/salt"
done
