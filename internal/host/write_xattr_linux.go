package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	aclAttribute = "system.posix_acl_access"
	// maxAttribute is the kernel's limit on a value, and on the list of names.
	maxAttribute = 64 << 10
)

// copyAttributes gives a file another's extended attributes, which hold its ACL and its SELinux label.
func copyAttributes(to, from *os.File) error {
	source, target := int(from.Fd()), int(to.Fd())
	// The folder's default ACL must not open a file that did without it. Mostly there is none to remove.
	if _, err := unix.Fgetxattr(target, aclAttribute, nil); err == nil {
		if err := unix.Fremovexattr(target, aclAttribute); err != nil {
			return fmt.Errorf("dropping the folder's default ACL: %w", err)
		}
	}
	buffer := make([]byte, maxAttribute)
	size, err := unix.Flistxattr(source, buffer)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing its extended attributes: %w", err)
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // these vouch for the old content
			continue
		}
		size, err := unix.Fgetxattr(source, name, buffer)
		if err == nil {
			err = setAttribute(target, name, buffer[:size])
		}
		if err != nil {
			return fmt.Errorf("keeping its attribute %s: %w", name, err)
		}
	}
	return nil
}

func setAttribute(fd int, name string, data []byte) error {
	// A filesystem with one label for all files refuses even that label.
	current := make([]byte, len(data)+1)
	if size, err := unix.Fgetxattr(fd, name, current); err == nil && string(current[:size]) == string(data) {
		return nil
	}
	if name == aclAttribute {
		closeACL(data)
	}
	return unix.Fsetxattr(fd, name, data, 0)
}

// closeACL empties the entries that stand for the mode's group and other bits, since
// the old mode may be wider than the new one. The chmod that follows fills them in.
func closeACL(acl []byte) {
	const header, entrySize, maskTag, otherTag = 4, 8, 0x10, 0x20
	for at := header; at+entrySize <= len(acl); at += entrySize {
		if tag := binary.LittleEndian.Uint16(acl[at:]); tag == maskTag || tag == otherTag {
			binary.LittleEndian.PutUint16(acl[at+2:], 0)
		}
	}
}
