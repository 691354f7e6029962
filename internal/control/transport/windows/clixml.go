package windows

import (
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

var (
	clixml       = lazy.Regexp(`(?s)<Objs .*?</Objs>`)
	clixmlEscape = lazy.Regexp(`_x[[:xdigit:]]{4}_`)
)

// plainText replaces the XML in which PowerShell writes to a redirected standard error with the messages in it.
func plainText(output string) string {
	// As an alternative in the pattern, headers after an unclosed document would take quadratic time.
	output = strings.NewReplacer("#< CLIXML\r\n", "", "#< CLIXML\n", "").Replace(output)
	return clixml().ReplaceAllStringFunc(output, func(document string) string {
		var objects struct {
			Lines []string `xml:"S"`
		}
		// The console's code page is unknown here. What can be read of a broken document is still of use.
		_ = xml.Unmarshal([]byte(strings.ToValidUTF8(document, "?")), &objects)
		return clixmlEscape().ReplaceAllStringFunc(strings.Join(objects.Lines, ""), func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
	})
}
