package enroll

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/pinch/pinch/internal/wire/dial"
)

// cloudConfig holds its script as base64, which no template that it is pasted into can misread.
const cloudConfig = `#cloud-config
write_files:
  - path: %[1]s
    permissions: "0700"
    encoding: b64
    content: %[2]s
runcmd:
  - [sh, -c, "trap 'rm -f %[1]s' EXIT; sh %[1]s"]
`

// CloudInit writes user data, small enough for any cloud, that downloads the agent from a hub and enrols the host.
// For Windows it is the PowerShell script itself, which cloudbase-init runs.
func (i Installer) CloudInit(w io.Writer) error {
	i.carried = nil
	if i.System == Windows {
		return i.Script(w)
	}
	var script bytes.Buffer
	if err := i.Script(&script); err != nil {
		return err
	}
	path := "/run/pinch-enroll.sh"
	if i.System != Linux {
		path = "/var" + path
	}
	_, err := fmt.Fprintf(w, cloudConfig, path, base64.StdEncoding.EncodeToString(script.Bytes()))
	return err
}

// MetaDataPrefix starts all that MetaData returns.
const MetaDataPrefix = "instance-id: pinch-"

// MetaData returns cloud-init's meta-data. Each token is a new instance, since cloud-init runs user data once for each.
func MetaData(enrolment dial.Enrolment) string {
	return fmt.Sprintf("%s%.8x\n", MetaDataPrefix, sha256.Sum256([]byte(enrolment.ID+enrolment.Token)))
}
