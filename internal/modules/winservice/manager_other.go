//go:build !windows

package winservice

// system is never called here: other platforms only describe this module.
func system() manager { return nil }
