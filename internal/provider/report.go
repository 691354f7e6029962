package provider

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/pinch/pinch/internal/cli/output"
	"github.com/pinch/pinch/internal/control/mask"
	"github.com/pinch/pinch/internal/logline"
)

// maxLogLines bounds what a host can add to a diagnostic.
const maxLogLines = 50

// report is the only way from a run to Terraform's output. It hides sensitive values, which Terraform does not look
// for in a provider's messages, and keeps a host's text from acting on the terminal.
type report struct {
	host  string
	mask  *mask.Mask
	diags *diag.Diagnostics

	mutex  sync.Mutex
	logged []string
}

func newReport(o order, diags *diag.Diagnostics) *report {
	return &report{host: o.host.id, mask: mask.New(o.secrets()), diags: diags}
}

func (r *report) clean(text string) string { return output.Escape(r.mask.Text(text)) }

// logger sends every line to TF_LOG, and keeps the warnings and errors for finish.
func (r *report) logger(ctx context.Context) *slog.Logger {
	return logline.New(slog.LevelInfo, func(level slog.Level, line string) {
		tflog.Info(ctx, r.clean(line))
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if level >= slog.LevelWarn && len(r.logged) < maxLogLines && !slices.Contains(r.logged, line) {
			r.logged = append(r.logged, line)
		}
	})
}

// detail indents a text, since Terraform would otherwise wrap its lines.
func (r *report) detail(text string) string {
	text = strings.ReplaceAll(text, "run again with -i to record it", "give it as host_key or bastion_host_key, or set accept_new_host_keys in the provider block")
	return "  " + strings.ReplaceAll(r.clean(text), "\n", "\n  ")
}

func (r *report) warn(summary, text string) {
	r.diags.AddWarning(summary+" "+output.Escape(r.host), r.detail(text))
}

// finish reports the log, and the error if there is one. Call it once the session is closed.
func (r *report) finish(summary string, err error) {
	if len(r.logged) > 0 {
		r.warn("Messages about", strings.Join(r.logged, "\n"))
	}
	if err != nil {
		r.diags.AddError(summary+" "+output.Escape(r.host), r.detail(err.Error()))
	}
}

// list returns texts as the value of an attribute.
func (r *report) list(texts []string) tftypes.Value {
	items := make([]tftypes.Value, len(texts))
	for i, text := range texts {
		items[i] = terraformValue(r.clean(text))
	}
	return textList(items...)
}

func textList(items ...tftypes.Value) tftypes.Value {
	return tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, append([]tftypes.Value{}, items...))
}
