//go:build !windows

package host

import (
	"errors"
	"os"

	"github.com/pinch/pinch/internal/host/acl"
)

// These are for code that has checked the constant Windows, and so is dropped from this build.

var errNotWindows = errors.New("that exists only on Windows")

// AccessOf returns a file's owner and access control list.
func AccessOf(string, bool) (acl.Descriptor, error) { return acl.Descriptor{}, errNotWindows }

// ChangeAccess changes a file's owner and access control list.
func ChangeAccess(string, bool, acl.Change) error { return errNotWindows }

// ChangeAccessIn is ChangeAccess within an open folder.
func ChangeAccessIn(*os.Root, string, acl.Change) error { return errNotWindows }

// FactsOf returns what Windows knows of a file beyond fs.FileInfo.
func FactsOf(string, bool) (Facts, error) { return Facts{}, errNotWindows }

// SetAttributes sets a file's attributes.
func SetAttributes(string, uint32) error { return errNotWindows }

// CanGiveAway reports whether this process may make another account a file's owner.
func CanGiveAway() bool { return false }

// OwnSID returns the account that this process runs as.
func OwnSID() acl.SID { return "" }

// AccountName returns the name of an account.
func AccountName(sid acl.SID) string { return string(sid) }

// IsAdministrator reports whether a user is in the group of administrators.
func IsAdministrator(User) (bool, error) { return false, errNotWindows }

// CreateProfile makes a user's profile.
func CreateProfile(User) (string, error) { return "", errNotWindows }

// ActAsRoot has nothing to turn on.
func ActAsRoot() {}

func windowsAccount(string) (User, error) { return User{}, errNotWindows }

func windowsSaltRoot() string { return "" }
