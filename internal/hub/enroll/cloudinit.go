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
  - path: /run/pinch-enroll.sh
    permissions: "0700"
    encoding: b64
    content: %s
runcmd:
  - [sh, -c, "trap 'rm -f /run/pinch-enroll.sh' EXIT; sh /run/pinch-enroll.sh"]
`

// CloudInit writes user data, small enough for any cloud, that downloads the agent from a hub and enrols the host.
func CloudInit(w io.Writer, enrolment dial.Enrolment) error {
	var script bytes.Buffer
	if err := Script(&script, enrolment, nil); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, cloudConfig, base64.StdEncoding.EncodeToString(script.Bytes()))
	return err
}

// MetaDataPrefix starts all that MetaData returns.
const MetaDataPrefix = "instance-id: pinch-"

// MetaData returns cloud-init's meta-data. Each token is a new instance, since cloud-init runs user data once for each.
func MetaData(enrolment dial.Enrolment) string {
	return fmt.Sprintf("%s%.8x\n", MetaDataPrefix, sha256.Sum256([]byte(enrolment.ID+enrolment.Token)))
}
