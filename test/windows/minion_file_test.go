package windows

import (
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/pinch/pinch/internal/lang/value"
)

func newFilesGetCRLF(m minion) {
	m.files["plain.txt"], m.files["mixed.j2"] = "a\nb\r\n", "{{ grains.os }}\nb\r\nc\n"
	results := m.converges(`
C:\ends\contents.txt:
  file.managed: [contents: [one, twö], makedirs: True]
C:\ends\bare.txt:
  file.managed: [contents: "one\ntwo\n", contents_newline: False]
C:\ends\plain.txt:
  file.managed: [source: "salt://plain.txt"]
C:\ends\rendered.txt:
  file.managed: [source: "salt://mixed.j2", template: jinja]
C:\ends\local.txt:
  file.managed: [source: "file:///C:/ends/plain.txt"]
C:\ends\data.yaml:
  file.serialize: [dataset: {a: 1}]
C:\ends\appended.txt:
  file.append: [text: [one, two]]
C:\ends\new.ini:
  ini.options_present: [sections: {s: {a: b}}]
`)
	if changes := value.Repr(results[2].Get("changes")); changes != "{'diff': 'New file'}" {
		m.Errorf("a new file's changes are %s", changes)
	}
	m.call("file.write", `C:\ends\written.txt`, "one", "two")
	for name, want := range map[string]string{
		"contents.txt": "one\r\ntwö\r\n", "bare.txt": "one\r\ntwo", "plain.txt": "a\nb\r\n", "local.txt": "a\nb\r\n", "data.yaml": "a: 1\n",
		"rendered.txt": "Windows\r\nb\r\nc\r\n", "appended.txt": "one\r\ntwo\r\n", "written.txt": "one\r\ntwo\r\n",
		"new.ini": "[s]\r\na = b\r\n",
	} {
		m.holds(`C:\ends\`+name, want)
	}
}

func editsKeepLineEnds(m minion) {
	for _, end := range []string{"\r\n", "\n"} {
		m.put(`C:\edits\a.conf`, strings.ReplaceAll("Port 22\nMode old\nDebug\nKey=1\n", "\n", end))
		m.converges(`
replace: {file.replace: [name: 'C:\edits\a.conf', pattern: '^Port .*$', repl: Port 2222, backup: False]}
line: {file.line: [name: 'C:\edits\a.conf', mode: replace, match: Mode, content: Mode new]}
comment: {file.comment: [name: 'C:\edits\a.conf', regex: '^Debug$', backup: False]}
keyvalue: {file.keyvalue: [name: 'C:\edits\a.conf', key: Key, value: 2]}
append: {file.append: [name: 'C:\edits\a.conf', text: Last]}
block: {file.blockreplace: [name: 'C:\edits\a.conf', marker_start: '# [', marker_end: '# ]', content: "x\ny", append_if_not_found: True]}
`)
		m.call("file.append", `C:\edits\a.conf`, "Tail")
		m.holds(`C:\edits\a.conf`, strings.ReplaceAll("Port 2222\nMode new\n#Debug\nKey=2\nLast\n# [\nx\ny\n# ]\nTail\n", "\n", end))
		m.lists(`C:\edits`, "a.conf", "a.conf.bak")
	}
}

func editsKeepUTF16(m minion) {
	const path = `C:\wide\a.ini`
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			must(m, err)
			return encoded
		}
		m.put(path, wide("[s]\r\nk = 1\r\n"))
		m.converges(`
replace: {file.replace: [name: '` + path + `', pattern: '^k = 1$', repl: k = é, backup: False]}
ini: {ini.options_present: [name: '` + path + `', sections: {s: {n: 😀}}]}
block: {file.blockreplace: [name: '` + path + `', marker_start: '; [', marker_end: '; ]', content: '; x', append_if_not_found: True]}
`)
		m.call("file.append", path, "; end")
		m.holds(path, wide("[s]\r\nk = é\r\nn = 😀\r\n; [\r\n; x\r\n; ]\r\n; end\r\n"))
		m.gives(true, "file.contains", path, "k = é")
		m.put(path, wide("k = 1")+"x")
		m.refuses("file.append", "name: '"+path+"', text: x", "not all in that encoding")
		m.refuses("ini.options_present", "name: '"+path+"', sections: {s: {a: b}}", "not all in that encoding")
	}
}

func pathsOfWindows(m minion) {
	long := strings.Repeat("n", 200)
	m.converges(`
'C:/paths/forward/': {file.directory: [makedirs: True, mode: 755]}
'c:\PATHS/Forward\with space.txt': {file.managed: [contents: x]}
'\paths\rooted.txt': {file.managed: [contents: x]}
'\\?\C:\paths\verbatim.txt': {file.managed: [contents: x]}
'C:\paths\` + long + `\` + long + `': {file.managed: [contents: x, makedirs: True]}
`)
	m.lists(`C:\paths`, "forward", long, "rooted.txt", "verbatim.txt")
	m.holds(`C:\paths\forward\with space.txt`, "x\r\n")
	for name, reason := range map[string]string{
		`C:relative`: "not an absolute path", `C:\paths\NUL`: "device", `C:\paths\rooted.txt:stream`: "stream", `C:\paths\a.`: "dot or a space",
	} {
		m.refuses("file.managed", "name: '"+name+"', contents: x", reason)
	}
	m.refuses("file.managed", `name: 'C:\paths\m', mode: 644`, "use win_perms")
	m.refuses("file.recurse", `name: 'C:\paths\m', source: 'salt://m', dir_mode: 755`, "use win_perms")
	// A preview, so that a guard that failed would do no harm.
	for _, root := range []string{`C:\`, `c:/`, `\`, `C:\\`} {
		for _, state := range []string{"file.absent: []", "file.directory: [clean: True]", "file.tidied: []"} {
			contains(m, m.apply("'"+root+"': {"+state+"}", "test=True")[0].Text("comment"), "refusing")
		}
	}
}

func pathFunctions(m minion) {
	m.gives(`b.txt`, "file.basename", `C:\a\b.txt`)
	m.gives(`C:\a`, "file.dirname", `C:\a\b.txt`)
	m.gives(`C:\`, "file.dirname", `C:\a`)
	m.gives(`\\server\share\`, "file.dirname", `\\server\share\a`)
	m.gives(`C:\b`, "file.normpath", `C:/a/../b/`)
	m.gives(`C:\a\b`, "file.join", `C:\a`, "b")
	m.gives(`C:\b`, "file.join", `C:\a`, `\b`)
	m.gives(`D:\b`, "file.join", `C:\a`, `D:\b`)
	m.gives(`\\server\share\b`, "file.join", `\\server\share`, "b")
	m.put(`C:\names\One.TXT`, "12")
	m.put(`C:\names\two.txt`, "345")
	m.gives(true, "file.path_exists_glob", `C:\nam*\one.t?t`)
	m.gives(int64(5), "file.diskusage", `C:\names`)
	m.gives(nil, "file.get_mode", `C:\names\two.txt`)
}

func replacingKeepsAttributes(m minion) {
	m.put(`C:\kept\a.txt`, "old")
	m.call("file.set_attributes", `C:\kept\a.txt`, "hidden=True", "readonly=True")
	m.converges(`'C:\kept\a.txt': {file.managed: [contents: new, backup: minion]}`)
	m.holds(`C:\kept\a.txt`, "new\r\n")
	m.lists(`C:\kept`, "a.txt")
	attributes := m.call("file.get_attributes", `C:\kept\a.txt`).(*value.Dict)
	if attributes.Get("hidden") != true || attributes.Get("readonly") != true {
		m.Errorf("the attributes are now %s", value.Repr(attributes))
	}
	backup := m.call("file.list_backups", `C:\kept\a.txt`).(*value.Dict).Dict(int64(0)).Text("Location")
	contains(m, backup, `C:\ProgramData\Salt Project\Salt\var\cache\salt\minion\file_backup\C_\kept\a.txt_`)
	m.holds(backup, "old")
}

func removingTakesReadOnlyFiles(m minion) {
	for _, path := range []string{`C:\gone\tree\deep\a.txt`, `C:\gone\b.txt`, `C:\gone\logs\c.log`, `C:\gone\logs\d.txt`} {
		m.put(path, "x")
		m.call("file.set_attributes", path, "readonly=True")
	}
	m.converges(`
'C:\GONE\tree\': {file.absent: []}
'C:/gone/b.txt': {file.absent: []}
'C:\gone\logs': {file.tidied: [matches: ['.*\.log']]}
`)
	m.lists(`C:\gone`, "logs")
	m.lists(`C:\gone\logs`, "d.txt")
}

func cleanMindsNoCase(m minion) {
	m.files["site/index.html"], m.files["site/css/main.css"] = "page", "style"
	for _, name := range []string{`INDEX.HTML`, `Mine.txt`, `Spared.LOG`, `stray\x.txt`} {
		m.put(`C:\site\`+name, "page")
	}
	m.converges(`
'c:/SITE/mine.TXT': {file.managed: [contents: mine]}
'C:\site':
  file.recurse: [source: 'salt://site', clean: True, exclude_pat: '*.log', require: [file: 'c:/SITE/mine.TXT']]
`)
	m.lists(`C:\site`, "INDEX.HTML", "Mine.txt", "Spared.LOG", "css")
	m.holds(`C:\site\css\main.css`, "style")
	m.files["site/aux.txt"] = ""
	m.refuses("file.recurse", `name: 'C:\site', source: 'salt://site'`, "device")
}

// Wine keeps no access control lists, so this shows just that each call succeeds. The file module's tests check the lists.
func ownersAndPermissions(m minion) {
	m.put(`C:\owned\a.txt`, "x")
	me := value.Str(m.call("file.get_user", `C:\owned\a.txt`))
	m.gives(m.call("file.get_uid", `C:\owned\a.txt`), "file.user_to_uid", me)
	m.gives("S-1-5-32-544", "file.user_to_uid", "administrators")
	m.gives("SYSTEM", "file.uid_to_user", "S-1-5-18")
	m.converges(`'C:\owned\mine.txt': {file.managed: [contents: x, user: ` + me + `, group: ignored]}`)
	const perms = `win_owner: Administrators, win_perms: {Users: {perms: modify}}, win_deny_perms: {Guests: {perms: [delete]}}, win_inheritance: False`
	for _, result := range m.succeeds(`
'C:\owned\a.txt': {file.managed: [` + perms + `]}
'C:\owned\new.txt': {file.managed: [contents: x, ` + perms + `]}
'C:\owned': {file.directory: [recurse: [user], ` + perms + `]}
`) {
		contains(m, value.Repr(result.Get("changes")), "'owner': 'Administrators'", "'inheritance': False",
			"'grant_perms': {'Users': {'permissions': 'modify'}}", "'deny_perms': {'Guests': {'permissions': ['delete']}}")
	}
	m.refuses("file.managed", `name: 'C:\owned\b.txt', win_owner: nobody-here`, "the account 'nobody-here' does not exist")
	m.refuses("file.directory", `name: 'C:\owned\b', win_perms: {Users: {perms: all}}`, "'all' is none of full_control")
	m.lists(`C:\owned`, "a.txt", "mine.txt", "new.txt")
}

func copiesAndMoves(m minion) {
	m.put(`C:\moves\from\deep\a.txt`, "a")
	m.put(`C:\moves\b.txt`, "b")
	m.put(`C:\moves\old\c.txt`, "c")
	m.converges(`'C:\moves\copy': {file.copy: [source: 'C:\moves\from']}`)
	m.converges(`
'C:\moves\b2.txt': {file.copy: [source: 'C:/moves/b.txt', preserve: True]}
'C:\moves\old': {file.rename: [source: '%SystemDrive%\moves\from', force: True]}
'C:\moves\hard.txt': {file.hardlink: [target: 'C:\moves\b.txt']}
`)
	m.lists(`C:\moves`, "b.txt", "b2.txt", "copy", "hard.txt", "old")
	m.lists(`C:\moves\old`, "deep")
	m.holds(`C:\moves\copy\deep\a.txt`, "a")
	m.gives(true, "file.is_hardlink", `C:\moves\b.txt`)
	m.refuses("file.copy", `name: 'c:\MOVES\copy\deep\in', source: 'C:\moves\copy'`, "inside the other")
}

func checkCmdSeesTheDraft(m minion) {
	m.put(`C:\check tools\same.bat`, "@copy %1 C:\\checked\\seen.txt\r\n")
	m.put(`C:\checked\a.txt`, "old")
	m.refuses("file.managed", `name: 'C:\checked\a.txt', contents: bad, check_cmd: cmd /c exit 1 &rem`, "check_cmd refused")
	m.holds(`C:\checked\a.txt`, "old")
	m.converges(`'C:\checked\a.txt': {file.managed: [contents: good, check_cmd: '"C:\check tools\same.bat"']}`)
	m.holds(`C:\checked\seen.txt`, "good\r\n")
	m.lists(`C:\checked`, "a.txt", "seen.txt")
}

func shortcutsConverge(m minion) {
	m.put(`C:\links\app.exe`, "")
	const link = `'C:\links\menu\App.lnk': {file.shortcut: [target: 'c:/links/app.exe', makedirs: True, `
	m.converges(link + `arguments: '-a "b c"', working_dir: 'C:\links', description: Mine, icon_location: 'C:\links\app.exe']}
'C:\links\Site.url': {file.shortcut: [target: 'https://example.com/a']}`)
	m.holds(`C:\links\Site.url`, "[InternetShortcut]\r\nURL=https://example.com/a\r\n")
	m.converges(link + "arguments: other]}")
	contains(m, strings.ReplaceAll(m.read(`C:\links\menu\App.lnk`), "\x00", ""), "other", "Mine")
	m.refuses("file.shortcut", `name: 'C:\links\a.txt', target: 'C:\links'`, ".lnk or .url")
}
