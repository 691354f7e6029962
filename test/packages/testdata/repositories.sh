# Builds the repositories /srv/new (version 2.0) and /srv/old (1.0) for the package manager named by $1.
# needy depends on gamma, and postie provides mailer. Each package has one file, /opt/NAME.

apt_package() { # NAME VERSION DEPENDS PROVIDES
  mkdir "$root/DEBIAN"
  printf 'Package: %s\nVersion: %s-1\nArchitecture: all\nMaintainer: N <n@example.test>\nDescription: sample\nDepends: %s\nProvides: %s\n' "$@" |
    grep -v ': $' >"$root/DEBIAN/control"
  dpkg-deb -Znone -b "$root" "$1.pkg" >/dev/null
  cp "$1.pkg" "$1.deb"
}
apt_index() { apt-ftparchive packages . >Packages; }

rpm_package() {
  cat >"$root.spec" <<SPEC
Name: $1
Version: $2
Release: 1
Summary: sample
License: none
BuildArch: noarch
${3:+Requires: $3}
${4:+Provides: $4}
%description
sample
%files
/opt/$1
SPEC
  rpmbuild --quiet -bb --buildroot "$root" --define "_rpmdir $PWD" --define "_rpmfilename $1.rpm" "$root.spec" >/dev/null 2>&1
  cp "$1.rpm" "$1.pkg"
}
rpm_index() { createrepo_c --quiet .; }

pacman_package() {
  printf 'pkgname = %s\npkgver = %s-1\npkgdesc = sample\narch = any\nsize = 1\ndepend = %s\nprovides = %s\n' "$@" | grep -v '= $' >"$root/.PKGINFO"
  tar -C "$root" -cf "$1.pkg" .PKGINFO opt
  cp "$1.pkg" "$1-$2.pkg.tar"
  mkdir -p "index/$1-$2-1"
  printf '%%FILENAME%%\n%s\n\n%%NAME%%\n%s\n\n%%VERSION%%\n%s-1\n\n%%CSIZE%%\n%s\n\n%%DEPENDS%%\n%s\n\n%%PROVIDES%%\n%s\n\n' \
    "$1-$2.pkg.tar" "$1" "$2" "$(stat -c %s "$1.pkg")" "$3" "$4" >"index/$1-$2-1/desc"
}
pacman_index() { (cd index && tar -cf "../$repository.db" -- *); }

apk_package() {
  printf 'pkgname = %s\npkgver = %s-r1\n' "$1" "$2" >"$root/.PKGINFO"
  tar -C "$root" -czf "$1.pkg" .PKGINFO opt
  printf 'P:%s\nV:%s-r1\nT:sample\nD:%s\np:%s\nF:opt\nR:%s\n\n' "$@" "$1" >"$1.record"
}
apk_index() { :; }

for each in new:2.0 old:1.0; do
  repository=${each%:*}
  mkdir "/srv/$repository"
  cd "/srv/$repository"
  for package in alpha:: beta:: gamma:: needy:gamma: postie::mailer; do
    name=${package%%:*} rest=${package#*:} root=$(mktemp -d)
    mkdir "$root/opt"
    echo "${each#*:}" >"$root/opt/$name"
    chmod 755 "$root"
    "$1_package" "$name" "${each#*:}" "${rest%:*}" "${rest#*:}"
  done
  "$1_index"
done
