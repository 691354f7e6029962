// Command manual writes pinch's man pages and shell completions into a share folder, for `make dist`.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manual FOLDER VERSION")
	}
	if err := generate(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func generate(share, version string) error {
	root := cli.Commands()
	files := map[string]func(io.Writer) error{
		"bash-completion/completions/pinch":    func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"fish/vendor_completions.d/pinch.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"zsh/site-functions/_pinch":            root.GenZshCompletion,
	}
	for _, cmd := range family(root) {
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		files["man/man1/"+pageName(cmd)+".1.gz"] = func(w io.Writer) error {
			packed := gzip.NewWriter(w)
			_, err := io.WriteString(packed, page(cmd, version))
			return errors.Join(err, packed.Close())
		}
	}
	for name, write := range files {
		var content bytes.Buffer
		path := filepath.Join(share, name)
		if err := errors.Join(write(&content), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
			return err
		}
		if err := os.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// family returns a command and all that are under it.
func family(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range children(cmd) {
		all = append(all, family(child)...)
	}
	return all
}

func children(cmd *cobra.Command) (shown []*cobra.Command) {
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			shown = append(shown, child)
		}
	}
	return shown
}
