package enroll

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
)

//go:embed seed.sh
var shellSeed string

// ISO writes a disc with Script's installers: install.ps1 with an install.cmd that runs it and, unless it is for Windows,
// install.sh. It is also a NoCloud seed, whose user data runs the one for its System.
func (i Installer) ISO(w io.Writer) error {
	files := map[string][]byte{
		"meta-data": []byte(MetaData(i.Enrolment)), "user-data": []byte(powerShellSeed),
		"install.cmd": []byte(strings.ReplaceAll(batchInstaller, "\n", "\r\n")),
	}
	scripts := map[string]System{"install.ps1": Windows}
	if i.System != Windows {
		scripts["install.sh"], files["user-data"] = i.System, []byte(shellSeed)
	}
	for name, system := range scripts {
		var script bytes.Buffer
		i.System = system
		if err := i.Script(&script); err != nil {
			return err
		}
		files[name] = script.Bytes()
	}
	return writeDisc(w, files)
}

// writeDisc goes through a private folder, since the library reads files from one and seeks in its image.
func writeDisc(w io.Writer, files map[string][]byte) error {
	work, err := os.MkdirTemp("", "pinch-iso-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	contents := filepath.Join(work, "contents")
	if err := os.Mkdir(contents, 0o700); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(contents, name), data, 0o600); err != nil {
			return err
		}
	}
	image, err := os.Create(filepath.Join(work, "image"))
	if err != nil {
		return err
	}
	defer image.Close()
	disc, err := iso9660.Create(file.New(image, false), 0, 0, 0, contents)
	if err == nil {
		err = disc.Finalize(iso9660.FinalizeOptions{RockRidge: true, Joliet: true, VolumeIdentifier: "CIDATA"})
	}
	if err != nil {
		return fmt.Errorf("making the ISO: %w", err)
	}
	if _, err := image.Seek(0, io.SeekStart); err != nil {
		return err
	}
	size, err := io.Copy(w, image)
	if err != nil {
		return err
	}
	// The library leaves the last sector short, and a drive reads only whole ones. That one has the Joliet path table.
	const sector = 2048
	_, err = w.Write(make([]byte, (sector-size%sector)%sector))
	return err
}
