// Package test holds Salt's test module: functions to probe a host with, and states that only pretend.
package test

import "github.com/pinch/pinch/internal/engine"

// Module returns the test states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "test",
		States: []engine.StateFunction{
			engine.State[Nop]("nop"),
			engine.State[SucceedWithoutChanges]("succeed_without_changes"),
			engine.State[SucceedWithChanges]("succeed_with_changes"),
			engine.State[FailWithoutChanges]("fail_without_changes"),
			engine.State[FailWithChanges]("fail_with_changes"),
			engine.State[ConfigurableTestState]("configurable_test_state"),
			engine.State[ShowNotification]("show_notification"),
			engine.State[CheckPillar]("check_pillar"),
			engine.State[ModWatch]("mod_watch"),
		},
		Functions: []engine.Function{
			engine.Pure("ping", ping),
			engine.Pure("true", ping),
			engine.Pure("false", alwaysFalse),
			engine.Pure("echo", echo),
			engine.Pure("outputter", outputter),
			engine.Pure("arg", arg),
			engine.Pure("arg_clean", arg),
			engine.Pure("arg_type", argType),
			engine.Pure("arg_repr", argRepr),
			engine.Pure("kwarg", kwarg),
			engine.Pure("version", version),
			engine.Pure("versions_report", versionsReport),
			engine.Pure("versions", versionsReport),
			engine.Pure("versions_information", versionsInformation),
			engine.Pure("get_opts", getOpts),
			engine.Pure("retcode", retcode),
			engine.Pure("exception", exception),
			engine.Pure("raise_exception", raiseException),
			engine.Pure("assertion", assertion),
			engine.Pure("fib", fib),
			engine.Func("sleep", sleep),
			engine.Func("rand_sleep", randSleep),
			engine.Func("random_hash", randomHash),
			engine.Func("rand_str", randomHash),
			engine.Func("conf_test", confTest),
			engine.Func("cross_test", crossTest),
			engine.Func("try", try),
			engine.Func("provider", provider),
		},
	}
}
