package httpquery

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// request is what to send, other than the URL.
type request struct {
	// The method.
	Method string `arg:"method" default:"GET"`
	// Parameters to add to the URL's query.
	Params *value.Dict `arg:"params"`
	// The body: text, or a mapping to send as a form.
	Data any `arg:"data"`
	// A file on the host that holds the body.
	DataFile string `arg:"data_file"`
	// Headers, as a mapping.
	HeaderDict *value.Dict `arg:"header_dict"`
	// Headers, each as `Name: value`.
	HeaderList []string `arg:"header_list"`
	// A file on the host that has a header on each line.
	HeaderFile string `arg:"header_file"`
	// The user for basic authentication.
	Username string `arg:"username"`
	// The password.
	Password string `arg:"password"`
	// When False, accept any certificate.
	VerifySSL *bool `arg:"verify_ssl"`
	// A file of the authorities to trust, in place of the host's.
	CABundle string `arg:"ca_bundle"`
	// A file with the client's certificate and key, or a list of the two files.
	Cert []string `arg:"cert"`
	// The User-Agent header.
	Agent string `arg:"agent" default:"Pinch"`
}

func encode(form *value.Dict) string {
	var pairs []string
	for name, v := range form.All() {
		pairs = append(pairs, url.QueryEscape(value.Str(name))+"="+url.QueryEscape(value.Str(v)))
	}
	return strings.Join(pairs, "&")
}

func (r request) body() (string, error) {
	if r.DataFile != "" {
		content, err := os.ReadFile(r.DataFile)
		return string(content), err
	}
	if form, ok := r.Data.(*value.Dict); ok || r.Data == nil {
		return encode(form), nil
	}
	return value.Raw(r.Data), nil
}

func (r request) build(ctx context.Context, address string) (*http.Request, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	built, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), address, strings.NewReader(body))
	if err != nil || built.URL.Scheme != "http" && built.URL.Scheme != "https" {
		return nil, fmt.Errorf("%s %s is not a valid HTTP request", r.Method, fetch.Redact(address))
	}
	if r.Params.Len() > 0 {
		built.URL.RawQuery = strings.TrimPrefix(built.URL.RawQuery+"&"+encode(r.Params), "&")
	}
	if r.Username != "" {
		built.SetBasicAuth(r.Username, r.Password)
	}
	if built.Method == http.MethodPost {
		built.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	built.Header.Set("User-Agent", r.Agent)
	err = r.setHeaders(built.Header)
	built.Host = cmp.Or(built.Header.Get("Host"), built.Host)
	return built, err
}

func (r request) setHeaders(header http.Header) error {
	for name, v := range r.HeaderDict.All() {
		header.Set(value.Str(name), value.Str(v))
	}
	lines := r.HeaderList
	if r.HeaderFile != "" {
		content, err := os.ReadFile(r.HeaderFile)
		if err != nil {
			return err
		}
		lines = strings.Split(string(content), "\n")
	}
	for _, line := range lines {
		if name, text, ok := strings.Cut(line, ":"); ok {
			header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
		}
	}
	return nil
}

func (r request) client(job *engine.Job) (*http.Client, error) {
	verify := job.Opts.Get("verify_ssl") != false
	if r.VerifySSL != nil {
		verify = *r.VerifySSL
	}
	shared := fetch.Client(job, verify)
	bundle := cmp.Or(r.CABundle, job.Opts.Text("ca_bundle"))
	if bundle == "" && len(r.Cert) == 0 {
		return shared, nil
	}
	transport := shared.Transport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true
	if bundle != "" {
		authorities, err := os.ReadFile(bundle)
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.Join(fmt.Errorf("the ca_bundle %s has no certificate", bundle), err)
		}
	}
	if len(r.Cert) > 0 {
		pair, err := tls.LoadX509KeyPair(r.Cert[0], r.Cert[len(r.Cert)-1])
		if err != nil {
			return nil, fmt.Errorf("cert: %w", err)
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return &http.Client{Transport: transport}, nil
}
