package acl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The sizes of the fixed parts of an ACL, an ACE and a SID.
const (
	listHeader  = 8
	entryHeader = 4
	sidHeader   = 8
)

var errDamaged = errors.New("the access control list is damaged")

// ParseList reads an access control list in the form that Windows holds it.
func ParseList(list []byte) ([]Entry, error) {
	if len(list) < listHeader {
		return nil, errDamaged
	}
	var entries []Entry
	rest := list[listHeader:]
	for range binary.LittleEndian.Uint16(list[4:]) {
		if len(rest) < entryHeader {
			return nil, errDamaged
		}
		size := int(binary.LittleEndian.Uint16(rest[2:]))
		if size < entryHeader || size > len(rest) {
			return nil, errDamaged
		}
		entry, body := Entry{Kind: Kind(rest[0]), Flags: Flags(rest[1])}, rest[entryHeader:size]
		switch {
		case entry.Kind > Deny:
			entry.opaque = string(body)
		case len(body) < 4+sidHeader || len(body) < 4+sidHeader+4*int(body[5]):
			return nil, errDamaged
		default:
			entry.Rights, entry.SID = Rights(binary.LittleEndian.Uint32(body)), parseSID(body[4:])
		}
		entries, rest = append(entries, entry), rest[size:]
	}
	return entries, nil
}

// FormatList is the reverse of ParseList.
func FormatList(entries []Entry) ([]byte, error) {
	const plainRevision, objectRevision = 2, 4
	list := make([]byte, listHeader)
	list[0] = plainRevision
	for _, e := range entries {
		body := []byte(e.opaque)
		if e.Kind > Deny {
			list[0] = objectRevision
		} else {
			var err error
			if body, err = appendSID(binary.LittleEndian.AppendUint32(nil, uint32(e.Rights)), e.SID); err != nil {
				return nil, err
			}
		}
		list = binary.LittleEndian.AppendUint16(append(list, byte(e.Kind), byte(e.Flags)), uint16(entryHeader+len(body)))
		list = append(list, body...)
	}
	if len(list) > math.MaxUint16 {
		return nil, errors.New("the access control list would be longer than Windows allows")
	}
	binary.LittleEndian.PutUint16(list[2:], uint16(len(list)))
	binary.LittleEndian.PutUint16(list[4:], uint16(len(entries)))
	return list, nil
}

func parseSID(raw []byte) SID {
	text := fmt.Sprintf("S-1-%d", binary.BigEndian.Uint64(raw)&(1<<48-1))
	for i := range int(raw[1]) {
		text += fmt.Sprintf("-%d", binary.LittleEndian.Uint32(raw[sidHeader+4*i:]))
	}
	return SID(text)
}

func appendSID(raw []byte, sid SID) ([]byte, error) {
	numbers, ok := strings.CutPrefix(string(sid), "S-1-")
	parts := strings.Split(numbers, "-")
	authority, err := strconv.ParseUint(parts[0], 0, 48)
	raw = binary.BigEndian.AppendUint64(raw, 1<<56|uint64(len(parts)-1)<<48|authority)
	for _, part := range parts[1:] {
		number, err := strconv.ParseUint(part, 10, 32)
		raw, ok = binary.LittleEndian.AppendUint32(raw, uint32(number)), ok && err == nil
	}
	if !ok || err != nil {
		return nil, fmt.Errorf("'%s' is not a SID", sid)
	}
	return raw, nil
}
