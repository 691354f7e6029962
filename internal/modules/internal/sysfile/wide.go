package sysfile

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/pinch/pinch/internal/host"
)

// Form is how a file holds its text. The zero value is the text's own bytes.
type Form struct{ wide encoding.Encoding }

// FormOf knows UTF-16 by its byte order mark, and only on Windows, where PowerShell and regedit save text so.
func FormOf(content string) Form {
	switch {
	case host.Windows && strings.HasPrefix(content, "\xff\xfe"):
		return Form{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}
	case host.Windows && strings.HasPrefix(content, "\xfe\xff"):
		return Form{unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}
	}
	return Form{}
}

// Wide reports whether the form is UTF-16.
func (f Form) Wide() bool { return f.wide != nil }

// Decode returns the text of a file's content, and the form to save it in again.
func Decode(path, content string) (string, Form, error) {
	form := FormOf(content)
	if !form.Wide() {
		return content, form, nil
	}
	text, err := form.wide.NewDecoder().String(content)
	if err != nil || text != "" && form.Encode(text) != content {
		return "", form, fmt.Errorf("%s starts as UTF-16 does, but is not all in that encoding", path)
	}
	return text, form, nil
}

// Encode returns the content of a file that holds some text.
func (f Form) Encode(text string) string {
	if f.Wide() {
		text, _ = f.wide.NewEncoder().String(text) // it replaces what is not UTF-8, and cannot fail
	}
	return text
}
