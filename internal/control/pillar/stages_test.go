package pillar_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// keys are a fresh key of one format: the options that name it, and how to encrypt to it.
type keys struct {
	options string
	encrypt func(plain string) string
}

func gpgKeys(t *testing.T) keys {
	t.Helper()
	if _, err := exec.LookPath("gpg"); err != nil && os.Getenv("CI") == "" {
		t.Skip("gpg is not installed")
	}
	home := must(os.MkdirTemp("", "gpg")) // t.TempDir is too long for the agent's socket
	t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run()
		_ = os.RemoveAll(home)
	})
	gpg := func(input string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), "gpg", append([]string{"--homedir", home, "--batch"}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		return string(must(cmd.Output()))
	}
	gpg("", "--passphrase", "", "--quick-generate-key", "pillar@example.test", "future-default")
	return keys{"gpg_keydir: " + home + "\n", func(plain string) string { return gpg(plain, "--armor", "--encrypt", "-r", "pillar@example.test") }}
}

func ageKeys(t *testing.T) keys {
	t.Helper()
	identity := must(age.GenerateX25519Identity())
	dir := writeFiles(t, map[string]string{"key": "# a comment\r\n" + identity.String() + "\r\n"})
	return keys{"age_identity_file: " + filepath.Join(dir, "key") + "\n", func(plain string) string {
		var text strings.Builder
		armoured := armor.NewWriter(&text)
		writer := must(age.Encrypt(armoured, identity.Recipient()))
		must(io.WriteString(writer, plain))
		must(0, writer.Close())
		must(0, armoured.Close())
		return text.String()
	}}
}

func block(key, message string) string {
	return key + ": |\n" + strings.ReplaceAll("\n"+strings.TrimSpace(message), "\n", "\n  ")[1:] + "\n"
}

func TestDecryption(t *testing.T) {
	for name, newKeys := range map[string]func(*testing.T) keys{"gpg": gpgKeys, "age": ageKeys} {
		t.Run(name, func(t *testing.T) {
			k := newKeys(t)
			message := k.encrypt("hunter2\n")
			values := map[string]string{"main.sls": "#!yaml|" + name + "\nplain: hunter\n" + block("word", message) + block("blob", k.encrypt("\xff\n"))}

			result := compile(t, newJob(k.options, values))
			expect(t, result, `{'plain': 'hunter', 'word': 'hunter2', 'blob': b'\xff\n'}`)
			if want := []string{"hunter2\n", "\xff\n"}; !slices.Equal(result.Secrets, want) {
				t.Errorf("the secrets are %q", result.Secrets)
			}

			result = compile(t, newJob(k.options, map[string]string{"main.sls": "#!" + name + "|yaml\nplain: open\n" + k.encrypt("db: {password: \"a\\tword\"}\n")}))
			expect(t, result, `{'plain': 'open', 'db': {'password': 'a\tword'}}`)
			if !slices.Contains(result.Secrets, "a\tword") || slices.Contains(result.Secrets, "open") {
				t.Errorf("the secrets of a whole file are %q", result.Secrets)
			}

			result = compile(t, newJob(k.options+"decrypt_pillar: [{word: "+name+"}, absent]", map[string]string{"main.sls": block("word", message)}))
			expect(t, result, "{'word': 'hunter2'}")

			result = compile(t, newJob(newKeys(t).options, values))
			expect(t, result, `{'_errors': ["The pillar SLS 'main' failed to render"]}`)
			if detail := fmt.Sprint(result.Faults); !strings.Contains(detail, "'word'") || !strings.Contains(detail, "could not decrypt") {
				t.Errorf("with the wrong key, the operator was told %s", detail)
			}

			testInline(t, newJob(k.options, nil), name, message, k.encrypt(`a\n`))
		})
	}
}

func testInline(t *testing.T, job *engine.Job, renderer, message, withBackslash string) {
	t.Helper()
	oneLine := strings.NewReplacer("\n", `\n`).Replace
	request := engine.PillarRequest{Encoding: renderer, Override: value.NewDict(
		"word", oneLine(strings.TrimSpace(message)),
		"ended", oneLine(message), // as awk leaves it
		"nested", value.NewDict("lines", oneLine("first\n"+message+"last")),
		"backslash", oneLine(withBackslash),
		"plain", `C:\new`,
	)}
	if _, err := pillar.Compile(t.Context(), job, request); err == nil {
		t.Error("a message that the operator did not give was decrypted")
	}
	job.Opts.Set("pinch_operator_pillar", request.Override)
	expect(t, must(pillar.Compile(t.Context(), job, request)),
		`{'word': 'hunter2', 'ended': 'hunter2', 'nested': {'lines': 'first\nhunter2\n\nlast'}, 'backslash': 'a\\n', 'plain': 'C:\\new'}`)
}

func TestEachMessageIsDecryptedOnceForAllHosts(t *testing.T) {
	k := gpgKeys(t)
	files := map[string]string{"main.sls": "#!yaml|gpg\n" + block("word", k.encrypt("hunter2"))}
	dir := writeFiles(t, map[string]string{"gpg": "#!/bin/sh\nprintf x >>\"$0.count\"\nexec " + must(exec.LookPath("gpg")) + " \"$@\"\n"})
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	stages := newJob(k.options, nil).Stages
	var hosts sync.WaitGroup
	for range 10 {
		job := newJob(k.options, files)
		job.Stages = stages
		hosts.Go(func() {
			if result := compile(t, job); !slices.Equal(result.Secrets, []string{"hunter2"}) {
				t.Errorf("the secrets are %q, and the faults %v", result.Secrets, result.Faults)
			}
		})
	}
	hosts.Wait()
	if count := must(os.ReadFile(filepath.Join(dir, "gpg.count"))); len(count) != 1 {
		t.Errorf("gpg ran %d times", len(count))
	}
}
