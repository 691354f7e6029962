package windows

import (
	"os"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// lingers is a batch file that leaves its mark, and then runs until C:\NAME\stop exists.
func (m minion) lingers(name string) (path string) {
	dir := `C:\` + name
	m.put(dir+`\loop.bat`, "@echo off\r\n:again\r\necho x>"+dir+"\\alive\r\nping -n 2 127.0.0.1 >nul\r\nif not exist "+dir+"\\stop goto again\r\necho x>"+dir+"\\done\r\n")
	return dir + `\loop.bat`
}

func commandsRunInCmd(m minion) {
	m.put(`C:\work dir\tool.cmd`, "@echo tool %1\r\n")
	m.gives(`"a  b" \c`, "cmd.run", `echo "a  b" \c`)
	m.gives("é", "cmd.run", "echo é")
	m.gives(int64(3010), "cmd.retcode", "exit 3010")
	m.gives(`C:\work dir`, "cmd.run", "cd", `cwd=C:/work dir`)
	m.gives(`C:\work dir`, "cmd.run", "cd", `cwd=/work dir`)
	m.gives(`C:\only`, "cmd.run", "echo %PATH%", `env={path: 'C:\only'}`)
	m.gives("tool x", "cmd.run", "tool x", "python_shell=False", `prepend_path=C:\work dir`)
	m.gives("in", "cmd.run", "more", "stdin=in")
	m.gives(true, "cmd.has_exec", "CMD")
	contains(m, m.try("cmd.run", "echo a\necho b").Error, "first line break")
	m.converges(`
creates: {cmd.run: [name: 'echo x> "C:\work dir\made"', creates: 'c:/WORK DIR/made']}
unless: {cmd.run: [name: 'echo x> second', cwd: 'C:\work dir', unless: 'if not exist second exit 1']}
onlyif: {cmd.run: [name: 'echo x> third', cwd: 'C:\work dir', onlyif: 'if exist third exit 1']}
`)
	result := m.succeeds(`it: {cmd.run: [name: 'echo said& echo changed=yes comment=done', stateful: True]}`)[0]
	if result.Text("comment") != "done" || result.Dict("changes").Text("stdout") != "said" {
		m.Errorf("a stateful command gave %s", value.Repr(result))
	}
	m.refuses("cmd.run", "name: exit 2", "status 2")
}

func batchArgumentsStayText(m minion) {
	m.put(`C:\batch & co\show.bat`, "@echo [%1]\r\n")
	for _, text := range []string{`a&echo x>C:\injected`, `a|b`, `a b`, `(a)<b`} { // Wine reads a percent sign by rules of its own
		m.gives(`["`+text+`"]`, "cmd.run", `['C:\batch & co\show', '`+text+`']`, "python_shell=False")
	}
	contains(m, m.try("cmd.run", `['C:\batch & co\show', "a\nb"]`, "python_shell=False").Error, "line break")
}

func scriptsRunAndGo(m minion) {
	m.put(`C:\script dir\keep`, "")
	m.files["a.bat"], m.files["b.cmd"] = "@echo {{ grains.os }} %1\n", "@exit /b 7\r\n"
	result := m.succeeds(`it: {cmd.script: [source: 'salt://a.bat', template: jinja, args: '"x y"', cwd: 'C:\script dir']}`)[0]
	if stdout := result.Dict("changes").Text("stdout"); stdout != `Windows "x y"` {
		m.Errorf("the script printed %q", stdout)
	}
	m.refuses("cmd.script", `source: 'salt://b.cmd', cwd: 'C:\script dir'`, "status 7")
	m.lists(`C:\script dir`, "keep")
}

// runs reports whether a process under Wine has this in its command line.
func (m minion) runs(text string) bool {
	processes, err := os.ReadDir("/proc")
	must(m, err)
	for _, process := range processes {
		if line, _ := os.ReadFile("/proc/" + process.Name() + "/cmdline"); strings.Contains(string(line), text) {
			return true
		}
	}
	return false
}

func treesAreKilled(m minion) {
	timed := m.lingers("timed")
	contains(m, value.Str(m.call("cmd.run", "cmd /c "+timed, "timeout=3")), "Timed out after 3 seconds")
	m.awaits("the timeout to end the grandchild", func() bool { return !m.runs(timed) })

	killed := m.lingers("killed")
	stream, wait := m.start("cmd.run", "cmd /c "+killed)
	m.awaits("the grandchild to start", func() bool { return m.exists(`C:\killed\alive`) && m.runs(killed) })
	must(m, stream.Send(wire.Kill))
	wait()
	m.awaits("the signal to end the grandchild", func() bool { return !m.runs(killed) })
}

func backgroundOutlivesTheJob(m minion) {
	m.files["loop.bat"] = m.read(m.lingers("bg"))
	m.succeeds(`it: {cmd.script: [source: 'salt://loop.bat', bg: True, cwd: 'C:\bg']}`)
	m.put(`C:\bg\stop`, "")
	m.awaits("the script to finish and remove itself", func() bool {
		entries, _ := os.ReadDir(m.machine.Path(`C:\bg`))
		return m.exists(`C:\bg\done`) && !strings.HasPrefix(entries[0].Name(), ".pinch")
	})
}

func runAsNeedsAnAccount(m minion) {
	me := value.Str(m.call("grains.get", "username"))
	m.gives("same", "cmd.run", "echo same", "runas="+me)
	m.refuses("cmd.run", "name: echo, runas: nobody-here, password: secret", "the account 'nobody-here' does not exist")
	m.refuses("cmd.run", "name: echo, runas: SYSTEM", "takes that user's password")
	m.refuses("cmd.run", "name: echo, group: Users", "as a group")
}

func stateRunsTakeTurns(m minion) {
	_, wait := m.start("state.single", "cmd.run", m.lingers("lock"))
	m.awaits("the first run to start", func() bool { return m.exists(`C:\lock\alive`) })
	second := m.try("state.single", "test.nop", "second")
	contains(m, second.Error+value.Repr(second.Value.Any), "another state run is under way")
	m.put(`C:\lock\stop`, "")
	wait()
	m.succeeds("third: test.nop")
}
