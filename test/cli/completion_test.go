package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// Each script prints what its shell offers for the line $LINE. Zsh completes only on a terminal.
var completers = map[string]string{
	"bash": `
		source /usr/share/bash-completion/bash_completion
		source <(pinch completion bash)
		COMP_LINE=$LINE COMP_POINT=${#LINE} COMP_TYPE=9
		read -ra COMP_WORDS <<<"$LINE"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		__start_pinch 2>/dev/null
		printf '%s\n' "${COMPREPLY[@]//\\/}"`,
	"fish": `pinch completion fish | source; complete --do-complete $LINE`,
	"zsh": `
		zmodload zsh/zpty
		zpty shell zsh -f -i
		zpty -w shell 'autoload -U compinit; compinit -u; source <(pinch completion zsh); echo RE""ADY'
		zpty -r shell seen '*READY*'
		zpty -w shell "$LINE"$'\t\C-aecho DO""NE \C-e E""ND'
		zpty -r shell seen '*DONE*END*'
		print -r -- "${seen##*DONE}"`,
}

func TestCompletionsInRealShells(t *testing.T) {
	f := newFolder(t, nil, `
-- etc/salt/roster --
webby1: {host: 127.0.0.1, port: 1}
'webby$(touch made)': {host: 127.0.0.1, port: 1}
-- srv/salt/nginx/config.sls --
-- srv/salt/_modules/shop.py --
def stock(): pass
`)
	bin := t.TempDir()
	if err := os.Symlink(testbed.Pinch(t), filepath.Join(bin, "pinch")); err != nil {
		t.Fatal(err)
	}
	for shell, script := range completers {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") == "" {
				t.Skip("it is not installed")
			}
			for line, want := range map[string]string{
				"pinch webb":                                "webby1",
				"pinch webby1 state.highs":                  "state.highstate",
				"pinch webby1 state.apply a,ngin":           "a,nginx.config",
				"pinch call pkg.install pkgs=a ref":         "refresh=",
				"pinch run jobs.look":                       "jobs.lookup_jid",
				"pinch doc file.manag":                      "file.managed",
				"pinch webby1 shop.st":                      "shop.stock",
				"pinch call saltcheck.run_state_tests ngin": "nginx.config",
				"pinch lint --out js":                       "json",
			} {
				cmd := exec.CommandContext(t.Context(), shell, "-c", script)
				cmd.Dir, cmd.Env = f.dir, []string{"HOME=" + f.dir, "PATH=" + bin + ":" + os.Getenv("PATH"), "TERM=dumb", "LINE=" + line}
				if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "touch") {
					t.Errorf("%s: %v; got %q, want %s", line, err, out, want)
				}
			}
		})
	}
}
