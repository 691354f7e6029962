package render

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

// hostFilter is a filter that looks at the host, which it does through Salt's functions.
type hostFilter struct {
	signature string
	run       func(*template, py.Params) any
}

var hostFilters = map[string]hostFilter{
	"which":        sameAs("cmd.which"),
	"file_hashsum": sameAs("file.get_hash"),
	"http_query":   sameAs("http.query"),
	"list_files":   {"directory", listFiles},
	"dns_check":    {"addr port safe=False ipv6=None", dnsCheck},
	"is_text_file": {"path blocksize=512", isTextFile},
	"is_bin_file":  {"path", isBinaryFile},
	"is_empty": {"filename", func(t *template, p py.Params) any {
		return t.isFile(p[0]) && !value.Truth(py.Mapping(t.call("file.stats", p[0])).Get("size"))
	}},
	"get_uid": {"user", func(t *template, p py.Params) any {
		return py.Mapping(t.call("user.info", p[0])).Get("uid")
	}},
}

func sameAs(function string) hostFilter {
	return hostFilter{"* **", func(t *template, p py.Params) any { return t.function(function)(p.Rest(0)) }}
}

func (t *template) call(function string, args ...any) any {
	return t.function(function)(value.NewArgs(args...))
}

func (t *template) isFile(path any) bool { return value.Truth(t.call("file.file_exists", path)) }

// head returns the first bytes of a file.
func (t *template) head(path any, size int) []byte {
	return []byte(value.Raw(t.call("file.seek_read", path, size, 0)))
}

func isTextFile(t *template, p py.Params) any {
	if !t.isFile(p[0]) {
		return false
	}
	head := t.head(p[0], p.Int(1))
	return bytes.IndexByte(head, 0) < 0 && (utf8.Valid(head) || !mostlyUnprintable(head))
}

func isBinaryFile(t *template, p py.Params) any {
	if !t.isFile(p[0]) {
		return false
	}
	head := t.head(p[0], 2048)
	return bytes.IndexByte(head, 0) >= 0 || !utf8.Valid(head) || mostlyUnprintable(bytes.Map(asciiOnly, head))
}

// asciiOnly has any other character count as printable.
func asciiOnly(r rune) rune {
	if r >= utf8.RuneSelf {
		return '?'
	}
	return r
}

// mostlyUnprintable is Salt's threshold: over 30% of the bytes are not ASCII text.
func mostlyUnprintable(data []byte) bool {
	odd := 0
	for _, b := range data {
		if (b < ' ' || b > '~') && strings.IndexByte("\n\r\t\f\b", b) < 0 {
			odd++
		}
	}
	return odd*10 > len(data)*3
}

func listFiles(t *template, p py.Params) any {
	paths := value.NewSet(p.Text(0))
	for path := range py.Iter(t.call("file.find", p[0])).All() {
		paths.Add(path)
	}
	return py.NewList(paths.Items())
}

// dnsCheck resolves a name, and prefers an address at which the port answers.
func dnsCheck(t *template, p py.Params) any {
	var addresses []any
	resolve := func(function string) {
		found, _ := value.Items(t.call(function, p[0]))
		addresses = append(addresses, found...)
	}
	if p.Bool(3) {
		resolve("dnsutil.AAAA")
	}
	if resolve("dnsutil.A"); p[3] == nil {
		resolve("dnsutil.AAAA")
	}
	if len(addresses) == 0 {
		py.Raise("dns_check: the name %s has no address", value.Repr(p[0]))
	}
	best := value.Str(addresses[0])
	for _, address := range addresses {
		if len(addresses) > 1 && value.Truth(py.Mapping(t.call("network.connect", address, p[1])).Get("result")) {
			best = value.Str(address)
			break
		}
	}
	if strings.Contains(best, ":") {
		return "[" + best + "]"
	}
	return best
}
