//go:build !windows

package winaccount

// system is never called here: other platforms only describe these modules.
func system() database { return nil }
