package enroll

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/wire/dial"
)

//go:embed seed.sh
var seedUserData []byte

// ISO writes a disc with Script's installer, as install.sh. It is also a NoCloud seed, whose user data runs that.
func ISO(w io.Writer, enrolment dial.Enrolment, carried []agents.Binary) error {
	var script bytes.Buffer
	if err := Script(&script, enrolment, carried); err != nil {
		return err
	}
	return writeDisc(w, map[string][]byte{"install.sh": script.Bytes(), "user-data": seedUserData, "meta-data": []byte(MetaData(enrolment))})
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
	_, err = io.Copy(w, image)
	return err
}
