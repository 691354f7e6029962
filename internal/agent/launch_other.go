//go:build !unix

package agent

import "os"

func takeStandardStreams() (duplex, error) {
	return duplex{os.Stdin, os.Stdout}, nil
}
