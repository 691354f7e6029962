package wsman

import (
	"context"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"html"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
)

const (
	nsTransfer = "http://schemas.xmlsoap.org/ws/2004/09/transfer"
	nsShell    = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
	nsConfig   = "http://schemas.microsoft.com/wbem/wsman/1/config"
	anonymous  = "http://schemas.xmlsoap.org/ws/2004/08/addressing/role/anonymous"
	// smallestEnvelope is the least MaxEnvelopeSize that a request may ask for.
	smallestEnvelope = 8192
)

// named is an element with a Name: a selector, an option or a stream.
type named struct {
	Name      string `xml:",attr"`
	CommandID string `xml:"CommandId,attr"`
	End       bool   `xml:",attr"`
	Text      string `xml:",chardata"`
}

// envelope is a request. An element in the wrong namespace is missed, as it should be.
type envelope struct {
	XMLName xml.Name `xml:"http://www.w3.org/2003/05/soap-envelope Envelope"`
	Header  struct {
		To               string  `xml:"http://schemas.xmlsoap.org/ws/2004/08/addressing To"`
		ReplyTo          string  `xml:"http://schemas.xmlsoap.org/ws/2004/08/addressing ReplyTo>Address"`
		Action           string  `xml:"http://schemas.xmlsoap.org/ws/2004/08/addressing Action"`
		MessageID        string  `xml:"http://schemas.xmlsoap.org/ws/2004/08/addressing MessageID"`
		ResourceURI      string  `xml:"http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd ResourceURI"`
		MaxEnvelopeSize  int     `xml:"http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd MaxEnvelopeSize"`
		OperationTimeout string  `xml:"http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd OperationTimeout"`
		Selector         named   `xml:"http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd SelectorSet>Selector"`
		Options          []named `xml:"http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd OptionSet>Option"`
	} `xml:"http://www.w3.org/2003/05/soap-envelope Header"`
	Body struct {
		OutputStreams string   `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell Shell>OutputStreams"`
		Command       string   `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell CommandLine>Command"`
		Arguments     []string `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell CommandLine>Arguments"`
		Send          named    `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell Send>Stream"`
		Receive       named    `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell Receive>DesiredStream"`
		Signal        struct {
			CommandID string `xml:"CommandId,attr"`
			Code      string `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell Code"`
		} `xml:"http://schemas.microsoft.com/wbem/wsman/1/windows/shell Signal"`
	} `xml:"http://www.w3.org/2003/05/soap-envelope Body"`
}

func (e *envelope) option(name, text string) bool {
	for _, option := range e.Header.Options {
		if option.Name == name {
			return strings.EqualFold(option.Text, text)
		}
	}
	return false
}

// fault is a SOAP fault, with Windows's error code.
type fault struct {
	subcode string
	code    uint32
	reason  string
}

func (f *fault) body() string {
	side := "Sender"
	if f.subcode == "w:TimedOut" || f.subcode == "w:InternalError" {
		side = "Receiver"
	}
	return fmt.Sprintf(`<s:Fault><s:Code><s:Value>s:%s</s:Value><s:Subcode><s:Value>%s</s:Value></s:Subcode></s:Code>`+
		`<s:Reason><s:Text xml:lang="en-US">%s </s:Text></s:Reason><s:Detail>`+
		`<f:WSManFault xmlns:f="http://schemas.microsoft.com/wbem/wsman/1/wsmanfault" Code="%d" Machine="win1">`+
		`<f:Message>%[3]s </f:Message></f:WSManFault></s:Detail></s:Fault>`, side, f.subcode, html.EscapeString(f.reason), f.code)
}

func timedOut() *fault {
	return &fault{"w:TimedOut", 0x80338029, "The operation was not completed within OperationTimeout."}
}

func denied() *fault { return &fault{"w:AccessDenied", 5, "Access is denied."} }

func invalid(reason string) *fault { return &fault{"w:InvalidParameter", 87, reason} }

func newID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	return fmt.Sprintf("%X-%X-%X-%X-%X", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// operate carries out a request, and returns the reply's HTTP status and envelope.
func (s *Server) operate(ctx context.Context, text []byte) (int, []byte) {
	var request envelope
	body, failure := "", &fault{"w:SchemaValidationError", 0x80338041, "The XML is invalid."}
	if xml.Unmarshal(text, &request) == nil {
		body, failure = s.dispatch(ctx, &request, len(text))
	}
	status, action := http.StatusOK, request.Header.Action+"Response"
	if failure != nil {
		s.note(failure.subcode[2:])
		status, action, body = http.StatusInternalServerError, "http://schemas.dmtf.org/wbem/wsman/1/wsman/fault", failure.body()
	} else {
		s.note(path.Base(request.Header.Action))
	}
	if s.config.Intercept != nil && !s.config.Intercept(path.Base(request.Header.Action)) {
		panic(http.ErrAbortHandler)
	}
	return status, fmt.Appendf(nil, `<s:Envelope xml:lang="en-US" xmlns:s="http://www.w3.org/2003/05/soap-envelope"`+
		` xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" xmlns:x="`+nsTransfer+`"`+
		` xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" xmlns:rsp="`+nsShell+`"><s:Header><a:Action>%s</a:Action>`+
		`<a:MessageID>uuid:%s</a:MessageID><a:To>`+anonymous+`</a:To><a:RelatesTo>%s</a:RelatesTo></s:Header><s:Body>%s</s:Body></s:Envelope>`,
		html.EscapeString(action), newID(), html.EscapeString(request.Header.MessageID), body)
}

func (s *Server) dispatch(ctx context.Context, request *envelope, size int) (string, *fault) {
	header, limit := &request.Header, s.config.MaxEnvelopeKB<<10
	timeout, valid := s.timeout(header.OperationTimeout)
	switch {
	case header.To == "" || header.MessageID == "" || header.ReplyTo != anonymous:
		return "", &fault{"a:MessageInformationHeaderRequired", 0x80338011, "An addressing header is missing."}
	case !valid:
		return "", &fault{"a:InvalidMessageInformationHeader", 0x8033800F, "The timeout is invalid."}
	case size > limit, header.MaxEnvelopeSize > limit && s.config.EncodingLimit:
		return "", &fault{"w:EncodingLimit", 0x80338047, "The envelope is larger than the service allows."}
	case header.MaxEnvelopeSize != 0 && header.MaxEnvelopeSize < smallestEnvelope:
		return "", &fault{"w:EncodingLimit", 0x8033807E, "MaxEnvelopeSize is below the minimum."}
	case header.ResourceURI == nsConfig && s.config.NoConfig, header.ResourceURI == nsShell+"/cmd" && s.config.NoShell:
		return "", denied()
	case header.ResourceURI == nsConfig && header.Action == nsTransfer+"/Get":
		return fmt.Sprintf(`<cfg:Config xmlns:cfg="`+nsConfig+`"><cfg:MaxEnvelopeSizekb>%d</cfg:MaxEnvelopeSizekb>`+
			`<cfg:MaxTimeoutms>%d</cfg:MaxTimeoutms></cfg:Config>`, s.config.MaxEnvelopeKB, s.config.MaxTimeout.Milliseconds()), nil
	case header.ResourceURI != nsShell+"/cmd":
		return "", &fault{"a:DestinationUnreachable", 0x8033803A, "The resource URI is unknown."}
	}
	if header.MaxEnvelopeSize == 0 || header.MaxEnvelopeSize > limit {
		header.MaxEnvelopeSize = limit
	}
	if header.Action == nsShell+"/Receive" && s.config.MaxReceive > 0 {
		timeout = min(timeout, s.config.MaxReceive)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.operateShell(ctx, request)
}

// timeout reads an xs:duration of less than a day, and holds it to the service's limit.
func (s *Server) timeout(text string) (time.Duration, bool) {
	if text == "" {
		return s.config.MaxTimeout, true
	}
	timeout, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(text, "PT")))
	return min(timeout, s.config.MaxTimeout), err == nil && regexp.MustCompile(`^PT(\d+H)?(\d+M)?(\d+(\.\d+)?S)?$`).MatchString(text)
}
