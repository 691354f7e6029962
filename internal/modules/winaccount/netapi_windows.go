package winaccount

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/pinch/pinch/internal/host"
)

// netapi is the machine's own account database. Passwords reach it in memory alone.
type netapi struct{}

func system() database { return netapi{} }

// userInfo4 is USER_INFO_4. Its fields up to script are USER_INFO_1.
type userInfo4 struct {
	name, password                                           *uint16
	passwordAge, privilege                                   uint32
	home, comment                                            *uint16
	flags                                                    uint32
	script                                                   *uint16
	authFlags                                                uint32
	fullName, userComment, parameters, workstations          *uint16
	lastLogon, lastLogoff, expires, maxStorage, unitsPerWeek uint32
	logonHours                                               *byte
	badPasswords, logons                                     uint32
	logonServer                                              *uint16
	country, codePage                                        uint32
	sid                                                      *windows.SID
	primaryGroup                                             uint32
	profile, homeDrive                                       *uint16
	passwordExpired                                          uint32
}

// memberInfo2 is LOCALGROUP_MEMBERS_INFO_2.
type memberInfo2 struct {
	sid   *windows.SID
	usage uint32
	name  *uint16
}

const allAtOnce = 1<<32 - 1 // MAX_PREFERRED_LENGTH

// net calls a function of netapi32 on this machine.
//
//go:uintptrescapes
func net(function string, args ...uintptr) error {
	status, _, _ := windows.NewLazySystemDLL("netapi32.dll").NewProc(function).Call(append([]uintptr{0}, args...)...)
	switch code := windows.Errno(uint32(status)); code {
	case 0:
		return nil
	case 2220, 2221, windows.ERROR_NO_SUCH_ALIAS, windows.ERROR_NO_SUCH_USER, windows.ERROR_NO_SUCH_MEMBER:
		return host.ErrNoAccount
	case 2202:
		return errors.New("the name is too long, or has a character that Windows forbids")
	case 2223, 2224:
		return errors.New("a user or group has that name already")
	case 2245:
		return errors.New("the password does not meet the policy on length, complexity and history")
	case 2452:
		return errors.New("it is the last administrator")
	default:
		return explained(code)
	}
}

// explained adds the text of a code from lmerr.h, which the system keeps apart from the others'.
func explained(code windows.Errno) error {
	library, err := windows.LoadLibraryEx("netmsg.dll", 0, windows.LOAD_LIBRARY_AS_DATAFILE|windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return code
	}
	defer windows.FreeLibrary(library) //nolint:errcheck // it was only read
	message := make([]uint16, 512)
	if _, err := windows.FormatMessage(windows.FORMAT_MESSAGE_FROM_HMODULE|windows.FORMAT_MESSAGE_IGNORE_INSERTS, uintptr(library), uint32(code), 0, message, nil); err != nil {
		return code
	}
	return fmt.Errorf("%s (%w)", strings.TrimSpace(windows.UTF16ToString(message)), code)
}

// wide makes text that holds a NUL invalid as a name, where Windows would cut it short and so mean another account.
func wide(text string) *uint16 {
	return &utf16.Encode([]rune(strings.ReplaceAll(text, "\x00", "*") + "\x00"))[0]
}

func text(wide *uint16) string { return windows.UTF16PtrToString(wide) }

func free[T any](buffer *T) {
	if buffer != nil {
		_ = windows.NetApiBufferFree((*byte)(unsafe.Pointer(buffer)))
	}
}

// names reads a list whose entries are just names.
func names(call func(first ***uint16, count, total *uint32) error) ([]string, error) {
	var first **uint16
	var count, total uint32
	if err := call(&first, &count, &total); err != nil || first == nil {
		return nil, err
	}
	defer free(first)
	var all []string
	for _, name := range unsafe.Slice(first, count) {
		all = append(all, text(name))
	}
	return all, nil
}

func (netapi) resolve(name string) (principal, error) {
	if isSID(name) {
		sid, err := windows.StringToSid(name)
		if err != nil {
			return principal{}, err
		}
		return principalOf(sid), nil
	}
	computer, err := windows.ComputerName()
	if err != nil {
		return principal{}, err
	}
	// Alone, the machine's name would mean the machine rather than a user of that name.
	if local, ok := strings.CutPrefix(name, `.\`); ok || strings.EqualFold(name, computer) {
		name = computer + `\` + local
	}
	sid, _, _, err := windows.LookupSID("", name)
	if errors.Is(err, windows.ERROR_NONE_MAPPED) || name == "" {
		return principal{}, host.ErrNoAccount
	} else if err != nil {
		return principal{}, err
	}
	return principalOf(sid), nil
}

func principalOf(sid *windows.SID) principal {
	name, domain, _, err := sid.LookupAccount("")
	if err != nil {
		return principal{sid.String(), sid.String()}
	}
	return principal{strings.TrimPrefix(domain+`\`+name, `\`), sid.String()}
}

func (netapi) users() ([]string, error) {
	const normalAccounts = 2
	return names(func(first ***uint16, count, total *uint32) error {
		return net("NetUserEnum", 0, normalAccounts, uintptr(unsafe.Pointer(first)), allAtOnce, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(total)), 0)
	})
}

func withUser(name string, use func(*userInfo4) error) error {
	var info *userInfo4
	if err := net("NetUserGetInfo", uintptr(unsafe.Pointer(wide(name))), 4, uintptr(unsafe.Pointer(&info))); err != nil {
		return err
	}
	defer free(info)
	return use(info)
}

func (netapi) user(name string) (u user, err error) {
	err = withUser(name, func(info *userInfo4) error {
		u = user{
			name: text(info.name), sid: info.sid.String(), fullName: text(info.fullName), description: text(info.comment),
			home: text(info.home), homeDrive: text(info.homeDrive), profile: text(info.profile), script: text(info.script),
			flags: info.flags, passwordAge: info.passwordAge, lastLogon: info.lastLogon, expires: info.expires,
			failedLogons: info.badPasswords, logons: info.logons, passwordExpired: info.passwordExpired != 0,
		}
		u.groups, err = names(func(first ***uint16, count, total *uint32) error {
			return net("NetUserGetLocalGroups", uintptr(unsafe.Pointer(wide(principalOf(info.sid).name))), 0, 0, uintptr(unsafe.Pointer(first)), allAtOnce,
				uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(total)))
		})
		return err
	})
	return u, err
}

func (netapi) addUser(name, password string) error {
	const ordinary = 1 // USER_PRIV_USER
	info := userInfo4{name: wide(name), privilege: ordinary, flags: flagScript | flagNormal}
	if password != "" {
		var err error
		if info.password, err = windows.UTF16PtrFromString(password); err != nil {
			return err
		}
	}
	return net("NetUserAdd", 1, uintptr(unsafe.Pointer(&info)), 0)
}

func (netapi) setText(name string, field textField, text string) error {
	content, err := windows.UTF16PtrFromString(text)
	if err != nil {
		return err
	}
	return net("NetUserSetInfo", uintptr(unsafe.Pointer(wide(name))), uintptr(field), uintptr(unsafe.Pointer(&content)), 0)
}

func (netapi) setNumber(name string, field numberField, number uint32) error {
	if field != fieldPasswordExpired {
		return net("NetUserSetInfo", uintptr(unsafe.Pointer(wide(name))), uintptr(field), uintptr(unsafe.Pointer(&number)), 0)
	}
	// This field has no level of its own.
	return withUser(name, func(info *userInfo4) error {
		info.password, info.passwordExpired = nil, number
		return net("NetUserSetInfo", uintptr(unsafe.Pointer(wide(name))), 4, uintptr(unsafe.Pointer(info)), 0)
	})
}

func (netapi) deleteUser(name string) error {
	return net("NetUserDel", uintptr(unsafe.Pointer(wide(name))))
}

func (netapi) groups() ([]string, error) {
	return names(func(first ***uint16, count, total *uint32) error {
		return net("NetLocalGroupEnum", 0, uintptr(unsafe.Pointer(first)), allAtOnce, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(total)), 0)
	})
}

func (netapi) group(name string) (group, error) {
	var info **uint16 // LOCALGROUP_INFO_1 starts with the name
	if err := net("NetLocalGroupGetInfo", uintptr(unsafe.Pointer(wide(name))), 1, uintptr(unsafe.Pointer(&info))); err != nil {
		return group{}, err
	}
	defer free(info)
	found := group{name: text(*info)}
	var first *memberInfo2
	var count, total uint32
	err := net("NetLocalGroupGetMembers", uintptr(unsafe.Pointer(wide(name))), 2, uintptr(unsafe.Pointer(&first)), allAtOnce,
		uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&total)), 0)
	if err != nil || first == nil {
		return found, err
	}
	defer free(first)
	for _, entry := range unsafe.Slice(first, count) {
		member := principal{strings.TrimPrefix(text(entry.name), `\`), entry.sid.String()}
		if entry.usage == windows.SidTypeDeletedAccount || entry.usage == windows.SidTypeUnknown {
			member.name = member.sid
		}
		found.members = append(found.members, member)
	}
	return found, nil
}

func (netapi) addGroup(name string) error {
	info := wide(name)
	return net("NetLocalGroupAdd", 0, uintptr(unsafe.Pointer(&info)), 0)
}

func (netapi) deleteGroup(name string) error {
	return net("NetLocalGroupDel", uintptr(unsafe.Pointer(wide(name))))
}

func (netapi) setMember(group, sidText string, member bool) error {
	sid, err := windows.StringToSid(sidText)
	if err != nil {
		return err
	}
	function := map[bool]string{true: "NetLocalGroupAddMembers", false: "NetLocalGroupDelMembers"}[member]
	err = net(function, uintptr(unsafe.Pointer(wide(group))), 0, uintptr(unsafe.Pointer(&sid)), 1)
	if errors.Is(err, windows.ERROR_MEMBER_IN_ALIAS) || errors.Is(err, windows.ERROR_MEMBER_NOT_IN_ALIAS) {
		return nil
	}
	return err
}
