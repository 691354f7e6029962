package shell

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// QuotePowerShell returns text as a PowerShell string in which nothing is expanded.
func QuotePowerShell(text string) string {
	// PowerShell takes typographic quotes for plain ones.
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}

// EncodePowerShell returns a script in the form that -EncodedCommand takes.
func EncodePowerShell(script string) string {
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(script))) // numbers always encode
	return base64.StdEncoding.EncodeToString(wide)
}
