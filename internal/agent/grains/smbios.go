package grains

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// firmwareGrains reads the structures of an SMBIOS table (DMTF DSP0134), from which WMI has these too.
func firmwareGrains(table []byte) *value.Dict {
	const bios, system, board = 0, 1, 2
	grains := value.NewDict("motherboard", value.NewDict("productname", nil, "serialnumber", nil))
	for len(table) >= 4 && table[1] >= 4 && int(table[1]) <= len(table) {
		fields := table[:table[1]]
		texts, _, ended := strings.Cut(string(table[len(fields):]), "\x00\x00")
		if !ended {
			break
		}
		text := func(offset int) any {
			if all := strings.Split(texts, "\x00"); offset < len(fields) && fields[offset] > 0 && int(fields[offset]) <= len(all) {
				return unlessFiller(all[fields[offset]-1])
			}
			return nil
		}
		switch fields[0] {
		case bios:
			grains.Set("biosversion", text(5))
		case system:
			grains.Update(value.NewDict("manufacturer", text(4), "productname", text(5), "serialnumber", text(7)))
			if len(fields) >= 24 {
				id, little := fields[8:24], binary.LittleEndian
				grains.Set("uuid", fmt.Sprintf("%08x-%04x-%04x-%x-%x", little.Uint32(id), little.Uint16(id[4:]), little.Uint16(id[6:]), id[8:10], id[10:]))
			}
		case board:
			grains.Set("motherboard", value.NewDict("productname", text(5), "serialnumber", text(7)))
		}
		table = table[len(fields)+len(texts)+2:]
	}
	return grains
}

// unlessFiller returns None for what makers put in a field that they have not filled.
func unlessFiller(text string) any {
	text = strings.TrimSpace(text)
	switch lower := strings.ToLower(text); {
	case strings.Trim(text, "0") == "", lower == "none", lower == "unknown", lower == "system manufacturer",
		strings.HasPrefix(lower, "not "), strings.HasPrefix(lower, "to be filled"):
		return nil
	}
	return text
}
