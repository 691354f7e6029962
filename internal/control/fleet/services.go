package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
)

// Ask serves a call of one of the controller's services, by a host or by its pillar.
func (j *job) Ask(ctx context.Context, service string, args value.Args) (any, error) {
	switch service {
	case "tops":
		names, err := j.fleet.tops.For(ctx, j.host.ID)
		if err != nil {
			// The program's output may describe other hosts.
			j.log.Error("master_tops: " + err.Error())
			return nil, errors.New("a program failed; the controller's log says why")
		}
		return names, nil
	case custom.ExtraService:
		if j.fleet.extras != nil {
			return j.fleet.extras()
		}
	case "mine.get":
		return serve(args, j.mineGet)
	case "mine.send":
		return serve(args, j.mineSend)
	case "publish":
		return serve(args, j.publish)
	case "event.send":
		return serve(args, j.sendEvent)
	}
	return nil, fmt.Errorf("the controller has no service '%s'", service)
}

func serve[Request, Answer any](args value.Args, service func(Request) (Answer, error)) (any, error) {
	request, err := bind.Call[Request](args)
	if err != nil {
		return nil, err
	}
	return service(request)
}
