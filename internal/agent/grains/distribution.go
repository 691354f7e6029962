package grains

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// distribution adds the grains that name a Linux distribution, with the values that Salt derives.
func (c collector) distribution() {
	release := assignments(cmp.Or(c.read("etc/os-release"), c.read("usr/lib/os-release")))
	lsb := assignments(c.read("etc/lsb-release"))
	for _, field := range []string{"ID", "RELEASE", "CODENAME", "DESCRIPTION"} {
		if text := lsb["DISTRIB_"+field]; text != "" {
			c.Set("lsb_distrib_"+strings.ToLower(field), text)
		}
	}
	fullName := cmp.Or(release["NAME"], lsb["DISTRIB_ID"], "Linux")
	name := osName(fullName)
	if lsb["DISTRIB_ID"] == "" {
		c.lsbFromRelease(release, name)
		if strings.Contains(release["CPE_NAME"], "suse:") {
			name = "SUSE"
			fullName = strings.Replace(fullName, "openSUSE Leap", "Leap", 1)
		}
	}
	codename := c.Text("lsb_distrib_codename")
	if strings.Contains(codename, "Red Hat") {
		codename = inBrackets(release["VERSION"])
	}
	c.Set("os", name)
	c.Set("os_family", osFamily(name, release["ID_LIKE"]))
	c.Set("osfullname", fullName)
	c.Set("oscodename", codename)
	c.Set("osrelease", cmp.Or(c.Text("lsb_distrib_release"), c.preciseVersion(release)))
}

// lsbFromRelease fills in the lsb_* grains of a host without /etc/lsb-release.
func (c collector) lsbFromRelease(release map[string]string, name string) {
	codename, ok := release["VERSION_CODENAME"]
	if !ok {
		codename = release["PRETTY_NAME"]
	}
	if name == "Rocky" || name == "AlmaLinux" {
		codename = cmp.Or(inBrackets(codename), codename)
	}
	c.Set("lsb_distrib_id", release["NAME"])
	c.Set("lsb_distrib_codename", codename)
	// CentOS Linux keeps its minor version out of os-release.
	if version := release["VERSION_ID"]; version != "" && !strings.HasPrefix(codename, "CentOS Linux") {
		c.Set("lsb_distrib_release", version)
	}
}

func (c collector) preciseVersion(release map[string]string) string {
	_, after, _ := strings.Cut(c.read("etc/centos-release"), " release ")
	version, _, _ := strings.Cut(after, " ")
	return cmp.Or(version, release["VERSION_ID"], c.read("etc/debian_version"))
}

// releaseParts adds the grains that follow from osrelease.
func (c collector) releaseParts() {
	release := c.Text("osrelease")
	if release == "" {
		return
	}
	var parts value.Tuple
	for part := range strings.SplitSeq(release, ".") {
		if number, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts = append(parts, number)
		} else {
			parts = append(parts, part)
		}
	}
	c.Set("osrelease_info", parts)
	if major, ok := parts[0].(int64); ok {
		c.Set("osmajorrelease", major)
	}
	name, version := c.Text("osfullname"), value.Str(parts[0])
	switch system := c.Text("os"); system {
	case "Debian", "Raspbian", "FreeBSD", "OpenBSD", "NetBSD":
		name = system
	case "Ubuntu", "Pop":
		version = release
	}
	c.Set("osfinger", name+"-"+version)
}

// assignments reads the NAME=value lines of os-release and its kin.
func assignments(text string) map[string]string {
	fields := map[string]string{}
	unescape := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`", `\'`, `'`)
	for line := range strings.Lines(text) {
		name, quoted, ok := strings.Cut(strings.TrimSpace(line), "=")
		if last := len(quoted) - 1; last > 0 && quoted[0] == quoted[last] && strings.ContainsAny(quoted[:1], `"'`) {
			quoted = quoted[1:last]
		}
		if ok {
			fields[name] = strings.TrimSpace(unescape.Replace(quoted))
		}
	}
	return fields
}

func inBrackets(text string) string {
	_, after, _ := strings.Cut(text, "(")
	inside, _, _ := strings.Cut(after, ")")
	return inside
}

// osName shortens a distribution's full name to the `os` grain.
func osName(fullName string) string {
	name := strings.TrimSpace(regexp.MustCompile(`(?i)\W(gnu/)?linux`).ReplaceAllString(fullName, ""))
	key := strings.ToLower(strings.ReplaceAll(name, " ", ""))
	known := map[string]string{
		"redhatente": "RedHat", "fedoraremi": "Fedora", "amazonami": "Amazon", "oracleserv": "OEL", "enterprise": "OEL",
		"cloudlinux": "CloudLinux", "cloudserve": "CloudLinux", "scientific": "ScientificLinux", "alibabaclo": "Alinux",
		"linuxmint": "Mint", "pop!_os": "Pop", "neon": "KDE neon", "univention": "Univention", "alt": "ALT",
		"sles": "SUSE", "slesexpand": "RES", "archarm": "Arch ARM", "manjarolin": "Manjaro", "gentoobase": "Gentoo", "void": "Void",
	}
	return cmp.Or(known[key[:min(len(key), 10)]], name)
}

// osFamily groups distributions. One that Salt does not know follows its ID_LIKE.
func osFamily(name, like string) string {
	families := []struct{ name, ids, members string }{
		{"Debian", "debian ubuntu", "Ubuntu,Mint,Pop,Raspbian,Devuan,Kali,KDE neon,Univention,Trisquel,elementary OS,Cumulus"},
		{"RedHat", "rhel fedora centos", "Fedora,CentOS,CentOS Stream,Rocky,AlmaLinux,Amazon,OEL,CloudLinux,ScientificLinux," +
			"Alinux,ALT,RES,XCP-ng,XenServer,VMware Photon OS"},
		{"Suse", "suse opensuse", "SUSE,SLED,SLES_SAP,openSUSE,openSUSE Leap,openSUSE Tumbleweed"},
		{"Arch", "arch", "Arch ARM,Manjaro,EndeavourOS"},
		{"Alpine", "alpine", "postmarketOS"},
		{"Gentoo", "gentoo", "Funtoo"},
	}
	for _, family := range families {
		if name == family.name || slices.Contains(strings.Split(family.members, ","), name) {
			return family.name
		}
	}
	for id := range strings.FieldsSeq(like) {
		for _, family := range families {
			if slices.Contains(strings.Fields(family.ids), id) {
				return family.name
			}
		}
	}
	return name
}
