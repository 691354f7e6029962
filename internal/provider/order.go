package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/pinch/pinch"
)

// order is what one salt_apply asks for.
type order struct {
	host             entry
	peers            []entry // by ID
	sls, exports     []string
	pillar, triggers any
}

// orderOf reads a salt_apply whose arguments are all known.
func (p *salt) orderOf(resource attributes) (o order, err error) {
	o = order{
		sls: textsIn(plain(resource["sls"])), exports: textsIn(plain(resource["export_grains"])),
		pillar: plain(resource["pillar"]), triggers: plain(resource["triggers"]),
	}
	if o.host, err = p.entryOf(resource["host"]); err != nil {
		return o, fmt.Errorf("in host: %w", err)
	}
	if o.peers, err = p.peersOf(resource["peers"], o.host); err != nil {
		return o, fmt.Errorf("in peers: %w", err)
	}
	return o, nil
}

// peersOf reads a list or a map of hosts, which is what count and for_each make of a salt_host.
func (p *salt) peersOf(given tftypes.Value, self entry) ([]entry, error) {
	hosts := slices.Collect(maps.Values(attributesOf(given)))
	if !isObject(given) && given.As(&hosts) != nil {
		return nil, errors.New("it must be a list or a map of salt_host resources")
	}
	byID := map[string]entry{self.id: self}
	for _, host := range hosts {
		peer, err := p.entryOf(host)
		if err != nil {
			return nil, err
		}
		if self.enrolment != nil || peer.enrolment != nil {
			return nil, errors.New("an enrolled host's peers are all the hub's hosts, and it is a peer of no other")
		}
		if other, taken := byID[peer.id]; !taken {
			byID[peer.id] = peer
		} else if fmt.Sprint(other.location()) != fmt.Sprint(peer.location()) {
			return nil, fmt.Errorf("two hosts have the ID '%s'", peer.id)
		}
	}
	delete(byID, self.id)
	return slices.SortedFunc(maps.Values(byID), func(a, b entry) int { return cmp.Compare(a.id, b.id) }), nil
}

func (o order) entries() []entry { return append([]entry{o.host}, o.peers...) }

// call returns the state run. It queues, since two salt_apply resources may share a host.
func (o order) call(more ...any) pinch.Call {
	args := append(more, pinch.Named{Name: "queue", Value: true})
	if len(o.sls) > 0 {
		args = append(args, strings.Join(o.sls, ","))
	}
	if o.pillar != nil {
		args = append(args, pinch.Named{Name: "pillar", Value: o.pillar})
	}
	return pinch.Call{Function: "state.apply", Args: args}
}

// inputs returns the parts whose change calls for another run. Credentials are not among them.
func (o order) inputs() []any {
	inputs := []any{o.host.location(), o.sls, o.exports, o.pillar, o.triggers}
	for _, peer := range o.peers {
		inputs = append(inputs, peer.location(), peer.fields["grains"], peer.fields["mine_functions"])
	}
	return inputs
}

func (o order) secrets() []string {
	secrets := textsIn(o.pillar)
	for _, host := range o.entries() {
		secrets = append(secrets, host.secrets()...)
	}
	return secrets
}
