package vsphere

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/pinch/pinch/internal/hub/enroll"
)

const (
	// apiVersion is the oldest that has all that is used here. Later servers still speak it.
	apiVersion = "urn:vim25/6.0"
	maxReply   = 256 << 20

	envelopeStart = xml.Header + `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsd="http://www.w3.org/2001/XMLSchema" ` +
		`xmlns:xsi="` + schemaInstance + `"><s:Body xmlns="urn:vim25">`
	envelopeEnd = `</s:Body></s:Envelope>`
)

// client speaks vSphere's SOAP. govmomi would do, but it registers thousands of types at the start of every command.
type client struct {
	address *url.URL
	trust   trust
	http    *http.Client
	// services has a reference to each of the server's managers.
	services node
}

// fault is an error that vSphere reports.
type fault struct{ kind, message string }

func (f fault) Error() string { return cmp.Or(f.message, f.kind) }

func isFault(err error, kind string) bool {
	found, ok := errors.AsType[fault](err)
	return ok && found.kind == kind
}

func localizedFault(n node) fault { return fault{n.at("fault").kind, n.at("localizedMessage").text} }

func (c *client) service(name string) reference { return c.services.at(name).reference() }

// call returns a method's first returned value.
func (c *client) call(ctx context.Context, object reference, method string, args ...node) (node, error) {
	var body strings.Builder
	body.WriteString(envelopeStart)
	group(method, append([]node{object.as("_this")}, args...)...).write(&body)
	body.WriteString(envelopeEnd)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), strings.NewReader(body.String()))
	if err != nil {
		return node{}, err
	}
	request.Header.Set("Content-Type", `text/xml; charset="utf-8"`)
	request.Header.Set("SOAPAction", apiVersion)
	response, err := c.http.Do(request)
	if err != nil {
		return node{}, err
	}
	defer response.Body.Close()
	var envelope node
	err = xml.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(&envelope)
	if failed := envelope.at("Body", "Fault"); failed.name != "" {
		detail := append(failed.at("detail").children, node{})[0]
		return node{}, fault{cmp.Or(detail.kind, strings.TrimSuffix(detail.name, "Fault")), failed.at("faultstring").text}
	}
	reply := envelope.at("Body", method+"Response")
	if err != nil || reply.name == "" {
		return node{}, errors.Join(fmt.Errorf("%s answered %s with %s, and no reply of vSphere's", c.address, method, response.Status), err)
	}
	return reply.at("returnval"), nil
}

// task calls a method that starts a task, and waits for that.
func (c *client) task(ctx context.Context, object reference, method string, args ...node) error {
	task, err := c.call(ctx, object, method, args...)
	if err != nil {
		return err
	}
	return enroll.Until(ctx, "vSphere's "+method, func() (bool, error) {
		found, err := c.properties(ctx, task.reference(), "info")
		info := found["info"]
		if info.at("state").text == "error" {
			return false, localizedFault(info.at("error"))
		}
		return info.at("state").text == "success", err
	})
}

// properties returns those of an object's that are set, by their paths.
func (c *client) properties(ctx context.Context, object reference, paths ...string) (map[string]node, error) {
	found, err := c.retrieve(ctx, wanted(object.class, paths...), group("objectSet", object.as("obj")))
	return found[object], err
}

func wanted(class string, paths ...string) node {
	set := group("propSet", leaf("type", class))
	for _, path := range paths {
		set.children = append(set.children, leaf("pathSet", path))
	}
	return set
}

func (c *client) retrieve(ctx context.Context, filter ...node) (map[reference]map[string]node, error) {
	objects, collector := map[reference]map[string]node{}, c.service("propertyCollector")
	page, err := c.call(ctx, collector, "RetrievePropertiesEx", group("specSet", filter...), group("options"))
	for ; err == nil; page, err = c.call(ctx, collector, "ContinueRetrievePropertiesEx", page.at("token")) {
		for _, object := range page.all("objects") {
			if missing := localizedFault(object.at("missingSet", "fault")); missing.kind == "NotAuthenticated" {
				return nil, missing
			}
			found := map[string]node{}
			for _, property := range object.all("propSet") {
				found[property.at("name").text] = property.at("val")
			}
			objects[object.at("obj").reference()] = found
		}
		if page.at("token").text == "" {
			break
		}
	}
	return objects, err
}

// transfer puts a file, or gets the start of one.
func transfer(ctx context.Context, via *http.Client, method string, address *url.URL, content []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(content))
	if err != nil {
		return nil, withoutTicket(err)
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := via.Do(request)
	if err != nil {
		return nil, withoutTicket(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxOutput))
}

// withoutTicket drops the address from a transfer's error, since it is all that the transfer needs.
func withoutTicket(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
