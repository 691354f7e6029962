package posix

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/transport/remote"
)

// nearPiece is how much a nearby host gets at a time. Its gzip reads more slowly than the network
// delivers, and sshd takes quadratic time to grow its buffer for the difference.
const nearPiece = 512 << 10

// upload sends an agent to the stub.
type upload struct {
	session  *remote.Session
	progress func()
	// unsent is the rest of the compressed agent, and piece how much of it goes at a time.
	unsent []byte
	piece  int
}

// startUpload starts sending the agent that the stub asked for, with "gzip NAME" or "plain NAME".
func (r *stubRun) startUpload(s *remote.Session, request string, progress func()) (*upload, error) {
	format, name, _ := strings.Cut(request, " ")
	i := slices.IndexFunc(r.agent.Binaries, func(b agents.Binary) bool { return remote.CacheName(b) == name })
	if i < 0 {
		return nil, fmt.Errorf("the host asked for an unknown agent, %q", remote.Excerpt(name))
	}
	binary, u := r.agent.Binaries[i], &upload{session: s, progress: progress}
	r.Log.Debug("uploading the agent", "platform", binary.Platform)
	if format != "gzip" || r.Near && !binary.Packed {
		return u, u.sendPlain(binary)
	}
	data, err := binary.Gzip()
	if err != nil {
		return nil, err
	}
	if u.unsent, u.piece = data, len(data); r.Near {
		u.piece = nearPiece
	}
	u.sendPiece()
	return u, nil
}

func (u *upload) sendPlain(binary agents.Binary) error {
	program, err := binary.Open()
	if err != nil {
		return err
	}
	u.offer("plain", binary.Size)
	go func() {
		defer program.Close()
		u.session.Feed(io.LimitReader(program, binary.Size), u.progress)
	}()
	return nil
}

// sendPiece sends the next piece. The stub answers each but the last with "more".
func (u *upload) sendPiece() {
	piece, format := u.unsent[:min(u.piece, len(u.unsent))], "gzip"
	if u.unsent = u.unsent[len(piece):]; len(u.unsent) > 0 {
		format = "part"
	}
	u.offer(format, int64(len(piece)))
	go u.session.Feed(bytes.NewReader(piece), u.progress)
}

// offer announces what follows, in a line of the length that the stub's read_offer expects.
func (u *upload) offer(format string, size int64) {
	u.session.SendLine(fmt.Sprintf("%-5s %13d", format, size))
}
