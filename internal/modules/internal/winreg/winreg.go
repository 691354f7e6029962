// Package winreg reads and writes Windows' registry, for the modules that keep settings there.
// What is missing gives an error that matches fs.ErrNotExist.
package winreg

import (
	"fmt"
	"strings"
)

// Hive is the handle of one of the registry's roots.
type Hive uint32

// The hives, by the numbers that winreg.h gives them.
const (
	ClassesRoot   Hive = 0x80000000
	CurrentUser   Hive = 0x80000001
	LocalMachine  Hive = 0x80000002
	Users         Hive = 0x80000003
	CurrentConfig Hive = 0x80000005
)

// ParseHive reads a hive's long or short name, in any case, and with the colon that PowerShell adds.
func ParseHive(name string) (Hive, error) {
	switch strings.ToUpper(strings.TrimSuffix(name, ":")) {
	case "HKEY_CLASSES_ROOT", "HKCR":
		return ClassesRoot, nil
	case "HKEY_CURRENT_USER", "HKCU":
		return CurrentUser, nil
	case "HKEY_LOCAL_MACHINE", "HKLM":
		return LocalMachine, nil
	case "HKEY_USERS", "HKU":
		return Users, nil
	case "HKEY_CURRENT_CONFIG", "HKCC":
		return CurrentConfig, nil
	}
	return 0, fmt.Errorf(`'%s' is not a hive: a key starts with HKLM, HKCU, HKU, HKCR, HKCC or a long form such as HKEY_LOCAL_MACHINE, and then \`, name)
}

// Key names a key, which need not exist.
type Key struct {
	Hive   Hive
	Path   string
	View32 bool // what 32-bit programs see
}

// NewKey returns a hive's key. Backslashes that are doubled, or at either end, are dropped.
func NewKey(hive Hive, path string, view32 bool) Key {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '\\' })
	return Key{Hive: hive, Path: strings.Join(parts, `\`), View32: view32}
}

// Child returns a subkey.
func (k Key) Child(name string) Key { return NewKey(k.Hive, k.Path+`\`+name, k.View32) }

// Environment returns the key that holds the environment variables of the machine, or else of the current user.
func Environment(hive Hive) Key {
	if hive == LocalMachine {
		return Key{Hive: hive, Path: `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`}
	}
	return Key{Hive: hive, Path: "Environment"}
}
