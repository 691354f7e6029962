package winrm

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/transport/remote"
)

const (
	addressingURI = "http://schemas.xmlsoap.org/ws/2004/08/addressing"
	transferURI   = "http://schemas.xmlsoap.org/ws/2004/09/transfer"
	shellURI      = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
	configURI     = "http://schemas.microsoft.com/wbem/wsman/1/config"
)

// operationTimeout is the most that Windows allows by default.
const operationTimeout = time.Minute

// request is one operation of WS-Management.
type request struct {
	action string
	// resource is the command shell unless it is set. shell picks one that exists.
	resource, shell string
	options         [][2]string
	body            string
	// timeout is how long the server may take, if not operationTimeout.
	timeout time.Duration
}

// envelope returns the request's XML. size is the most that the reply may have.
func (r request) envelope(url string, size int) []byte {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80

	text := bytes.NewBuffer(make([]byte, 0, 2048+len(r.body)))
	fmt.Fprintf(text, `<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:a="`+addressingURI+`"`+
		` xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" xmlns:rsp="`+shellURI+`"><s:Header>`+
		`<a:To>%s</a:To><a:ReplyTo><a:Address s:mustUnderstand="true">`+addressingURI+`/role/anonymous</a:Address></a:ReplyTo>`+
		`<a:Action s:mustUnderstand="true">%s</a:Action><a:MessageID>uuid:%X-%X-%X-%X-%X</a:MessageID>`+
		`<w:ResourceURI s:mustUnderstand="true">%s</w:ResourceURI><w:MaxEnvelopeSize s:mustUnderstand="true">%d</w:MaxEnvelopeSize>`+
		`<w:Locale xml:lang="en-US" s:mustUnderstand="false"/><w:OperationTimeout>PT%.3fS</w:OperationTimeout>`,
		escape(url), r.action, id[:4], id[4:6], id[6:8], id[8:10], id[10:],
		cmp.Or(r.resource, shellURI+"/cmd"), size, cmp.Or(r.timeout, operationTimeout).Seconds())
	if r.shell != "" {
		text.WriteString(`<w:SelectorSet><w:Selector Name="ShellId">` + escape(r.shell) + `</w:Selector></w:SelectorSet>`)
	}
	if len(r.options) > 0 {
		text.WriteString(`<w:OptionSet>`)
		for _, option := range r.options {
			fmt.Fprintf(text, `<w:Option Name="%s">%s</w:Option>`, option[0], option[1])
		}
		text.WriteString(`</w:OptionSet>`)
	}
	text.WriteString(`</s:Header><s:Body>`)
	text.WriteString(r.body)
	text.WriteString(`</s:Body></s:Envelope>`)
	return text.Bytes()
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return escaped.String()
}

// response holds what is read from the reply to any request.
type response struct {
	XMLName   xml.Name `xml:"Envelope"`
	Fault     *fault   `xml:"Body>Fault"`
	ShellID   string   `xml:"Body>Shell>ShellId"`
	Selector  string   `xml:"Body>ResourceCreated>ReferenceParameters>SelectorSet>Selector"`
	CommandID string   `xml:"Body>CommandResponse>CommandId"`
	Streams   []struct {
		Name string `xml:",attr"`
		Data string `xml:",chardata"`
	} `xml:"Body>ReceiveResponse>Stream"`
	Command struct {
		State    string `xml:",attr"`
		ExitCode *int64
	} `xml:"Body>ReceiveResponse>CommandState"`
	MaxEnvelopeKB int `xml:"Body>Config>MaxEnvelopeSizekb"`
}

// fault is a server's refusal. Its text is in the host's language, so only its codes are acted on.
type fault struct {
	Subcode string `xml:"Code>Subcode>Value"`
	Reason  string `xml:"Reason>Text"`
	Detail  struct {
		Code    int64 `xml:",attr"`
		Message struct {
			Text     string `xml:",chardata"`
			Provider string `xml:"ProviderFault"`
		}
	} `xml:"Detail>WSManFault"`
}

// The faults that are acted on, for errors.Is.
var (
	errTooLarge = errors.New("refused a message as too large")
	errTimedOut = errors.New("timed out")
	errGone     = errors.New("has no such shell or command")
	errDenied   = errors.New("denied access")
	errQuota    = errors.New("is at a quota")
	errNoShells = errors.New("allows no remote shells")
)

func (f *fault) Error() string {
	message := f.Detail.Message
	text := cmp.Or(strings.TrimSpace(message.Text), strings.TrimSpace(message.Provider), strings.TrimSpace(f.Reason), f.Subcode)
	return fmt.Sprintf("%s (0x%08X)", remote.Excerpt(strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")), uint32(f.Detail.Code))
}

// Unwrap returns the kind of fault. Windows gives some kinds as an InternalError, with a code from wsmerror.h.
func (f *fault) Unwrap() error {
	subcode, code := strings.TrimSpace(f.Subcode[strings.LastIndex(f.Subcode, ":")+1:]), uint32(f.Detail.Code)
	switch {
	case subcode == "TimedOut", code == 0x80338029:
		return errTimedOut
	case subcode == "EncodingLimit":
		return errTooLarge
	case subcode == "InvalidSelectors":
		return errGone
	case subcode == "AccessDenied", code == 5, code == 0x80070005:
		return errDenied
	case subcode == "QuotaLimit", code >= 0x803381A5 && code <= 0x803381A8, code == 0x803381AB, code >= 0x803381E4 && code <= 0x803381EA:
		return errQuota
	case code == 0x803381AC:
		return errNoShells
	}
	return nil
}
