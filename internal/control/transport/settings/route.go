package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

const maxHops = 10

var errTooManyHops = fmt.Errorf("the way to the host has more than %d jumps; does a ProxyJump apply to its own jump host?", maxHops)

// route sets how a server is reached. The roster's bastion or gateway comes before OpenSSH's options.
func (r *Resolver) route(ctx context.Context, e *Endpoint, f *Fields, opts options, tokens *strings.Replacer, depth int) (err error) {
	if depth > maxHops {
		return errTooManyHops
	}
	hop := hopFields(f)
	fallbackUser := defaultUser
	switch jumps := opts.text("proxyjump"); {
	case f.BastionHost != "" && f.Gateway != "":
		return errors.New("bastion_host and ssh_gateway are both set; keep one")
	case f.BastionHost != "":
		// As in Terraform, what is not given for the bastion is the same as for the host.
		hop.Host, hop.Port, hop.User = f.BastionHost, cmp.Or(f.BastionPort, f.Port), cmp.Or(f.BastionUser, f.User)
		hop.Password, hop.HostKey = cmp.Or(f.BastionPassword, f.Password), f.BastionHostKey
		hop.PrivateKey, hop.Certificate = cmp.Or(f.BastionPrivateKey, f.PrivateKey), cmp.Or(f.BastionCertificate, f.Certificate)
		if f.BastionPrivateKey != "" && f.BastionPrivateKey != f.PrivateKey {
			// With each host's credentials added to its own, no two hosts would share a login.
			hop.KeyFile, hop.Password, hop.Certificate = "", f.BastionPassword, f.BastionCertificate
		}
	case f.Gateway != "":
		err = hop.takeAddress(f.Gateway)
		hop.Port, hop.User = cmp.Or(f.GatewayPort, hop.Port), cmp.Or(f.GatewayUser, hop.User)
		hop.KeyFile = cmp.Or(f.GatewayKey, hop.KeyFile)
		e.ViaCommand = tokens.Replace(f.GatewayCommand)
	case jumps != "":
		last := strings.LastIndex(jumps, ",")
		err = hop.takeAddress(strings.TrimPrefix(strings.TrimSpace(tokens.Replace(jumps[last+1:])), "ssh://"))
		if last > 0 {
			hop.SSHOptions = append(hop.SSHOptions, "ProxyJump="+jumps[:last])
		}
		fallbackUser = localUser()
	default:
		e.ProxyCommand = tokens.Replace(opts.text("proxycommand"))
		return nil
	}
	if err == nil {
		e.Via, err = r.hop(ctx, hop, fallbackUser, depth+1)
	}
	if err != nil && !errors.Is(err, errTooManyHops) {
		return fmt.Errorf("the bastion: %w", err)
	}
	return err
}

// hop resolves a bastion. The result is shared, so it is read-only.
func (r *Resolver) hop(ctx context.Context, f *Fields, fallbackUser string, depth int) (*Endpoint, error) {
	identity, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	key := fallbackUser + string(identity)
	if known, ok := r.hops.Load(key); ok {
		return known.(*Endpoint), nil
	}
	server, _, err := r.endpoint(ctx, f, fallbackUser, depth)
	if err == nil {
		r.hops.Store(key, server)
	}
	return server, err
}

// hopFields returns what a bastion takes from the host behind it: its keys, and how host keys are checked.
func hopFields(f *Fields) *Fields {
	shared := []string{
		"userknownhostsfile", "globalknownhostsfile", "stricthostkeychecking", "hashknownhosts", "batchmode", "connecttimeout",
		"identityfile", "identityagent", "certificatefile", "serveraliveinterval", "serveralivecountmax",
	}
	return &Fields{
		KeyFile: f.KeyFile, PrivateKey: f.PrivateKey, Certificate: f.Certificate, Passphrase: f.Passphrase,
		IdentitiesOnly: f.IdentitiesOnly, Timeout: f.Timeout,
		SSHOptions: slices.DeleteFunc(slices.Clone(f.SSHOptions), func(option string) bool {
			name, _ := splitOption(option)
			return !slices.Contains(shared, strings.ToLower(name))
		}),
	}
}

// takeAddress reads [user@]host[:port].
func (f *Fields) takeAddress(address string) error {
	if at := strings.LastIndex(address, "@"); at >= 0 {
		f.User, address = address[:at], address[at+1:]
	}
	f.Host = address
	if host, port, err := net.SplitHostPort(address); err == nil {
		f.Host = host
		if f.Port, err = strconv.Atoi(port); err != nil {
			return fmt.Errorf("%q has no number for its port", address)
		}
	}
	return nil
}
