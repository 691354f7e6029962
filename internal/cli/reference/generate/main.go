// Generate writes the reference, for `pinch doc` and under docs, from the registry and its Go comments.
// It is run at the root of the checkout.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/cli/reference"
)

const (
	pagesDir     = "docs/reference"
	embeddedFile = "internal/cli/reference/reference.json"
)

func main() {
	if err := write("."); err != nil {
		fmt.Fprintln(os.Stderr, "generating the reference:", err)
		os.Exit(1)
	}
}

func write(checkout string) error {
	files, err := generate(checkout)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(checkout, pagesDir)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(checkout, pagesDir), 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(checkout, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the text of each generated file, by its path in the checkout.
func generate(checkout string) (map[string]string, error) {
	modules, err := describeAll(checkout)
	if err != nil {
		return nil, err
	}
	files := map[string]string{pagesDir + "/README.md": indexPage(modules)}
	for _, module := range modules {
		files[pagesDir+"/"+module.Name+".md"] = modulePage(module)
	}
	files[embeddedFile], err = encode(modules)
	return files, err
}

// encode gives each entry a line, so that a change to one is a small diff.
func encode(modules reference.Reference) (string, error) {
	text, err := json.Marshal(modules)
	for _, module := range modules {
		text = bytes.ReplaceAll(text, []byte(`{"name":"`+module.Name+`.`), []byte("\n"+`{"name":"`+module.Name+`.`))
	}
	return string(text) + "\n", err
}
