package api

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
)

// writeTimeout is how long a reader of events may keep one waiting.
const writeTimeout = time.Minute

func describeJob(job hubclient.Job) *value.Dict {
	return value.NewDict(
		"Function", job.Function, "Arguments", job.Arguments.Any, "Target", job.Target, "Target-type", job.TargetType, "User", job.User,
		"StartTime", job.Started.UTC().Format("2006, Jan 02 15:04:05.000000"),
	)
}

func listJobs(jobs []hubclient.Job) *value.Dict {
	listed := value.NewDict()
	for _, job := range jobs {
		listed.Set(job.ID, describeJob(job))
	}
	return listed
}

func returnsOf(job hubclient.Job) *value.Dict {
	returns := value.NewDict()
	for _, host := range slices.Sorted(maps.Keys(job.Returns)) {
		returns.Set(host, job.Returns[host].Value.Any)
	}
	return returns
}

func wholeJob(job hubclient.Job) *value.Dict {
	results := value.NewDict()
	for host, returned := range returnsOf(job).All() {
		code := job.Returns[value.Str(host)].Code
		results.Set(host, value.NewDict("return", returned, "retcode", code, "success", code == 0))
	}
	whole := describeJob(job)
	whole.Update(value.NewDict("jid", job.ID, "Minions", job.Hosts, "Result", results))
	return whole
}

func getJobs(c *call, hub scoped) error {
	jobs, err := hub.Jobs(c.request.Context())
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, "return", value.NewList(listJobs(jobs)))
}

func getJob(c *call, hub scoped) error {
	job, err := hub.Job(c.request.Context(), c.request.PathValue("id"))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, "info", value.NewList(wholeJob(job)), "return", value.NewList(returnsOf(job)))
}

// getHosts tells what the hub knows of each host, and reaches none.
func getHosts(c *call, hub scoped) error {
	hosts, err := hub.Hosts(c.request.Context())
	if err != nil {
		return err
	}
	listed := value.NewList()
	for _, host := range hosts {
		entry := value.NewDict("id", host.ID, "enrolled", host.Enrolled, "presence", nil, "last", nil)
		if p := host.Presence; p != nil {
			entry.Set("presence", value.NewDict("hub", p.HubName, "since", p.Since.Format(time.RFC3339), "address", p.Address, "platform", p.Platform))
		}
		if last := host.Last; last != nil {
			entry.Set("last", value.NewDict("jid", last.Job, "fun", last.Function, "retcode", last.Code, "time", last.Time.Format(time.RFC3339)))
		}
		listed.Append(entry)
	}
	return c.reply(http.StatusOK, "return", listed)
}

// streamEvents sends server-sent events, as salt-api does.
func streamEvents(c *call, hub scoped) error {
	events, err := hub.Events(c.request.Context())
	if err != nil {
		return err
	}
	control := http.NewResponseController(c)
	send := func(format string, args ...any) error {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // Flush fails too if these do
		fmt.Fprintf(c, format, args...)
		return control.Flush()
	}
	c.Header().Set("Content-Type", "text/event-stream")
	c.Header().Set("Connection", "close") // which the deadline would otherwise outlast
	if err := send("retry: 400\n"); err != nil {
		return err
	}
	for event, err := range events {
		if err != nil {
			return err
		}
		data := event.Data.Dict().Clone()
		data.Set("_stamp", event.Time.UTC().Format("2006-01-02T15:04:05.000000"))
		text, err := value.JSON(value.NewDict("tag", event.Tag, "data", data), value.JSONStyle{FiniteOnly: true, ASCII: true})
		if err != nil {
			return err
		}
		// A host chooses its events' tags, and a line break in one would forge another event.
		if err := send("tag: %s\ndata: %s\n\n", strings.Join(strings.Fields(event.Tag), " "), text); err != nil {
			return err
		}
	}
	return nil
}
