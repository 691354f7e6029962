//go:build !packed

package agents

import "embed"

var embedded embed.FS
