package testbed

import (
	"context"
	"net"
)

// DialContext connects to an IP address and port from inside the bed's network.
func (b *Bed) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return inNetwork(b.network(), func() (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	})
}

// Listen listens inside the bed's network. Hosts reach 10.77.0.1.
func (b *Bed) Listen(ctx context.Context, network, address string) (net.Listener, error) {
	return inNetwork(b.network(), func() (net.Listener, error) {
		return new(net.ListenConfig).Listen(ctx, network, address)
	})
}
