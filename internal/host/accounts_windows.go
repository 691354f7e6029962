package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/pinch/pinch/internal/host/acl"
)

// windowsAccount looks up a user or a group, by a name such as DOMAIN\name or by its SID, which need have no account.
func windowsAccount(name string) (User, error) {
	sid, err := lookUpSID(name)
	if errors.Is(err, windows.ERROR_NONE_MAPPED) {
		return User{}, ErrNoAccount
	} else if err != nil {
		return User{}, fmt.Errorf("could not be looked up: %w", err)
	}
	user := User{SID: acl.SID(sid.String())}
	user.Name = AccountName(user.SID)
	user.Home = machineSetting(`SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList\`+string(user.SID), "ProfileImagePath")
	return user, nil
}

func lookUpSID(name string) (*windows.SID, error) {
	if strings.HasPrefix(name, "S-1-") {
		return windows.StringToSid(name)
	}
	name, local := strings.CutPrefix(name, `.\`)
	if name == "" {
		return nil, windows.ERROR_NONE_MAPPED
	}
	sid, domain, kind, err := windows.LookupSID("", name)
	if err == nil && kind == windows.SidTypeDomain { // a user may have the machine's name
		sid, domain, _, err = windows.LookupSID("", name+`\`+name)
	}
	// A bare name finds a domain's account too. Built-in ones have shorter SIDs.
	if machine, _ := windows.ComputerName(); local && err == nil && strings.HasPrefix(sid.String(), "S-1-5-21-") && !strings.EqualFold(domain, machine) {
		return nil, windows.ERROR_NONE_MAPPED
	}
	// These have other names in other languages.
	english := map[string]acl.SID{"system": acl.System, "administrators": acl.Administrators, "everyone": acl.Everyone, "users": "S-1-5-32-545"}
	if known, ok := english[strings.ToLower(name)]; ok && err != nil {
		return windows.StringToSid(string(known))
	}
	return sid, err
}

// machineSetting returns a text from HKEY_LOCAL_MACHINE with its variables expanded, or "".
func machineSetting(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	text, _, _ := key.GetStringValue(name)
	text, _ = registry.ExpandString(text)
	return text
}

func windowsSaltRoot() string {
	if root := machineSetting(`SOFTWARE\Salt Project\salt`, "root_dir"); root != "" {
		return root
	}
	// Older minions lived here. Any user can make that folder, too.
	old := filepath.VolumeName(SystemRoot()) + `\salt`
	if _, err := os.Stat(old + `\conf`); err == nil {
		if has, err := AccessOf(old, false); err == nil && has.Owner.Privileged() {
			return old
		}
	}
	return filepath.Join(ProgramData(), "Salt Project", "Salt")
}

// OwnSID returns the account that this process runs as.
func OwnSID() acl.SID {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return ""
	}
	return acl.SID(user.User.Sid.String())
}

// CanGiveAway reports whether this process may make another account a file's owner.
func CanGiveAway() bool { return windows.GetCurrentProcessToken().IsElevated() }

func namesOf(text acl.SID) (name, domain string, err error) {
	sid, err := windows.StringToSid(string(text))
	if err == nil {
		name, domain, _, err = sid.LookupAccount("")
	}
	return name, domain, err
}

// AccountName returns the name of an account, without its domain, or the SID if it has none.
func AccountName(sid acl.SID) string {
	name, _, err := namesOf(sid)
	if err != nil {
		return string(sid)
	} else if strings.HasPrefix(string(sid), "S-1-5-80-") {
		return `NT Service\` + name // it cannot be looked up without
	}
	return name
}

// IsAdministrator reports whether a user is in the machine's group of administrators, if only through a group of a domain's.
func IsAdministrator(user User) (bool, error) {
	name, domain, err := namesOf(user.SID)
	if err != nil {
		return false, err
	}
	if machine, _ := windows.ComputerName(); !strings.EqualFold(domain, machine) {
		name = domain + `\` + name
	}
	const includeIndirect, anyLength = 1, 0xffffffff
	var groups **uint16
	var count, total uint32
	status, _, _ := windows.NewLazySystemDLL("netapi32.dll").NewProc("NetUserGetLocalGroups").Call(
		0, uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(name))), 0, includeIndirect,
		uintptr(unsafe.Pointer(&groups)), anyLength, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&total)))
	if status != 0 {
		return false, fmt.Errorf("listing the groups of '%s': %w", name, windows.Errno(status))
	}
	defer windows.NetApiBufferFree((*byte)(unsafe.Pointer(groups))) //nolint:errcheck // it was allocated there
	administrators := AccountName(acl.Administrators)
	for _, group := range unsafe.Slice(groups, count) {
		if strings.EqualFold(windows.UTF16PtrToString(group), administrators) {
			return true, nil
		}
	}
	return false, nil
}

// CreateProfile makes the profile that a user would get at the first login, and returns its folder.
func CreateProfile(user User) (string, error) {
	home := make([]uint16, windows.MAX_PATH)
	result, _, _ := windows.NewLazySystemDLL("userenv.dll").NewProc("CreateProfile").Call(
		uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(string(user.SID)))), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(user.Name))),
		uintptr(unsafe.Pointer(&home[0])), uintptr(len(home)))
	if int32(result) < 0 {
		return "", fmt.Errorf("creating the profile of '%s': %w", user.Name, windows.Errno(uint32(result)))
	}
	return windows.UTF16ToString(home), nil
}
