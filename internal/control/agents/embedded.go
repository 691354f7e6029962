//go:build packed

package agents

import "embed"

// The build tag keeps a plain `go build` from picking up stale agents that `make build` left here.
//
//go:embed packed/*.gz
var embedded embed.FS
