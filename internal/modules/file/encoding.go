package file

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Encoding holds the arguments that turn text into a file's bytes.
type Encoding struct {
	// Charset is the encoding of inline content: utf-8, utf-8-sig, utf-16, utf-32 (each
	// of those two also with -le or -be), ascii, latin-1, iso-8859-15, cp1251 or cp1252.
	Charset string `arg:"encoding"`
	// Errors says what becomes of a character that the encoding lacks: strict, ignore, replace or xmlcharrefreplace.
	Errors string `arg:"encoding_errors" default:"strict"`
}

func charsetNamed(name string) encoding.Encoding {
	switch name {
	case "utf8":
		return unicode.UTF8
	case "utf8sig":
		return unicode.UTF8BOM
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "ascii", "latin1", "iso88591":
		return charmap.ISO8859_1
	case "latin9", "iso885915":
		return charmap.ISO8859_15
	case "cp1251", "windows1251":
		return charmap.Windows1251
	case "cp1252", "windows1252":
		return charmap.Windows1252
	}
	return nil
}

func (e Encoding) encode(ctx context.Context, content *fetch.File) (*fetch.File, error) {
	if e.Charset == "" {
		return content, nil
	}
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(e.Charset))
	charset := charsetNamed(name)
	if charset == nil {
		return nil, fmt.Errorf("the encoding '%s' is not supported by Pinch", e.Charset)
	}
	text, err := content.Read(ctx)
	if err != nil {
		return nil, err
	}
	if host.Windows {
		text = []byte(fetch.CRLF(string(text))) // which Salt does to a serializer's output only here
	}
	if table, ok := charset.(*charmap.Charmap); ok {
		text, err = e.narrow(string(text), table, name == "ascii")
	} else {
		text, err = charset.NewEncoder().Bytes(text)
	}
	return fetch.Bytes(text), err
}

func (e Encoding) narrow(text string, table *charmap.Charmap, ascii bool) ([]byte, error) {
	var encoded []byte
	for at, r := range text {
		switch c, ok := table.EncodeRune(r); {
		case ok && (!ascii || r < 0x80):
			encoded = append(encoded, c)
		case e.Errors == "replace":
			encoded = append(encoded, '?')
		case e.Errors == "xmlcharrefreplace":
			encoded = fmt.Appendf(encoded, "&#%d;", r)
		case e.Errors != "ignore":
			return nil, fmt.Errorf("line %d of the content has a character that %s lacks", 1+strings.Count(text[:at], "\n"), e.Charset)
		}
	}
	return encoded, nil
}
