package winsystem

import (
	"fmt"
	"testing"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

func TestShutdownCommand(t *testing.T) {
	for want, given := range map[string]*value.Dict{
		"[shutdown.exe /s /t 300 /f]":         nil,
		"[shutdown.exe /r /t 0 /f]":           value.NewDict("reboot", true, "at_time", 0),
		"[shutdown.exe /s /t 7 /f /c Go now]": value.NewDict("timeout", 7, "in_seconds", true, "message", "Go now"),
		"[shutdown.exe /s /t 0]":              value.NewDict("timeout", 0, "force_close", false),
		"[]":                                  value.NewDict("force_close", false),
	} {
		args, err := bind.Fields[shutdownArgs](given)
		if words, _ := args.command(); err != nil || fmt.Sprint(words) != want {
			t.Errorf("%s gave %v, %v; want %s", value.Repr(given), words, err, want)
		}
	}
}
