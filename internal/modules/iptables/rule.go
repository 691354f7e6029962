package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// targetOptions belong to a target, so they have to follow the jump. They are written in this order.
const targetOptions = `j jump add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set
ecn-tcp-remove exist expevents gateway hash-init hashmode helper label local-node log-ip-options log-level log-prefix
log-tcp-options log-tcp-sequence log-uid mask new nfmask nflog-group nflog-prefix nflog-range nflog-threshold nodst
notrack on-ip on-port or-mark or-tos persistent queue-balance queue-bypass queue-num random rateest-ewmalog
rateest-interval rateest-name reject-with restore restore-mark save-mark selctx set-class set-dscp set-dscp-class
set-mark set-mss set-tos set-xmark strip-options timeout to to-destination to-ports to-source total-nodes tproxy-mark
ttl-dec ttl-inc ttl-set type ulog-cprange ulog-nlgroup ulog-prefix ulog-qthreshold xor-mark xor-tos zone dst-pfx hl-dec
hl-inc hl-set hmark-dport-mask hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi-mask
hmark-sport-mask hmark-src-prefix hmark-tuple led-always-blink led-delay led-trigger-id queue-cpu-fanout src-pfx
to-port addr and-mask delude honeypot or-mask prefix reset reuse set-mac shift static tarpit tname ttl`

// builder moves options, in the order that iptables needs, into the parts of a rule.
type builder struct {
	options *value.Dict
	parts   []string
}

// build writes options as a rule. The order is Salt's, since iptables takes another order for another rule.
func build(options *value.Dict) (string, error) {
	b := builder{options: options.Clone()}
	for _, name := range options.Names() {
		if compile.IsKeyword(name) || strings.HasPrefix(name, "__") || slices.Contains([]string{"name", "state", "fun", "save"}, name) {
			b.options.Delete(name)
		}
	}
	b.rename("target", "jump")
	b.move("if", "-i")
	b.move("of", "-o")
	if b.options.Text("match") != "policy" {
		b.rename("proto", "protocol")
	}
	hasProtocol := b.options.Has("protocol") || b.options.Has("p")
	b.move("protocol", "-p")
	b.matches()
	if b.options.Has("connstate") {
		b.load("state")
	}
	b.move("connstate", "--state")
	b.move("dport", "--dport")
	b.move("sport", "--sport")
	if !hasProtocol && (b.options.Has("dports") || b.options.Has("sports")) {
		return "", errors.New("dports and sports need a protocol")
	}
	b.multiport("dports")
	b.multiport("sports")
	if b.options.Has("comment") {
		b.load("comment")
		b.parts = append(b.parts, "--comment "+quote(b.take("comment")))
	}
	if value.Truth(b.options.Get("set")) {
		b.move("set", "--match-set")
	}
	target := b.target()
	for _, name := range b.options.Names() {
		b.move(name, "--"[:min(len(name), 2)]+name)
	}
	return strings.Join(append(b.parts, target...), " "), nil
}

func (b *builder) take(name string) string {
	defer b.options.Delete(name)
	return b.options.Text(name)
}

func (b *builder) takeList(name string) []string {
	if items, ok := value.Items(b.options.Get(name)); ok {
		b.options.Delete(name)
		return value.Strings(items)
	}
	if text := b.take(name); text != "" {
		return []string{text}
	}
	return nil
}

func (b *builder) rename(from, to string) {
	if b.options.Has(from) {
		b.options.Set(to, b.take(from))
	}
}

func (b *builder) move(name, flag string) {
	if b.options.Has(name) {
		not, text := negation(b.take(name))
		b.parts = append(b.parts, strings.TrimSuffix(not+flag+" "+text, " "))
	}
}

func (b *builder) load(match string) {
	if !slices.Contains(b.parts, "-m "+match) {
		b.parts = append(b.parts, "-m "+match)
	}
}

func (b *builder) matches() {
	for match := range strings.SplitSeq(strings.Join(b.takeList("match"), ","), ",") {
		if match == "" {
			continue
		}
		b.parts = append(b.parts, "-m "+match)
		if slices.Contains([]string{"pknock", "quota2", "recent"}, strings.TrimSpace(match)) {
			b.move("name_", "--name")
		}
	}
	b.move("proto", "--proto")
	for _, set := range b.takeList("match-set") {
		not, text := negation(set)
		b.parts = append(b.parts, "-m set "+not+"--match-set "+text)
	}
}

// multiport negates the whole list if any of its ports is negated.
func (b *builder) multiport(name string) {
	if !b.options.Has(name) {
		return
	}
	b.load("multiport")
	ports, negated := b.takeList(name), ""
	for i, port := range ports {
		var not string
		not, ports[i] = negation(port)
		negated = cmp.Or(negated, not)
	}
	b.parts = append(b.parts, negated+"--"+name+" "+strings.Join(ports, ","))
}

func (b *builder) target() (parts []string) {
	for name := range strings.FieldsSeq(targetOptions) {
		if !b.options.Has(name) {
			continue
		}
		text := b.take(name)
		if strings.ContainsAny(text, " \t\r\n") {
			text = quote(text)
		}
		parts = append(parts, strings.TrimSuffix("--"+name+" "+text, " "))
	}
	return parts
}

func negation(text string) (not, rest string) {
	for _, prefix := range []string{"! ", "!", "not "} {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return "! ", rest
		}
	}
	return "", text
}

// quote makes text one word. Quotes around the whole of it are dropped, as they are in Salt.
func quote(text string) string {
	if len(text) > 1 && text[0] == '"' && strings.IndexByte(text[1:], '"') == len(text)-2 {
		text = text[1 : len(text)-1]
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

type buildArgs struct {
	Place
	// With full: the command, such as A or insert.
	Command string `arg:"command"`
	// With full: the rule's number.
	Position string `arg:"position"`
	// Return a whole command line.
	Full bool `arg:"full"`
	Stack
	// The rule's options, as for the state iptables.append.
	Options *value.Dict `arg:"**"`
}

// buildRule writes options as a rule for the other functions.
func buildRule(_ context.Context, job *engine.Job, args buildArgs) (string, error) {
	rule, err := build(args.Options)
	if err != nil || !args.Full {
		return rule, err
	}
	if args.Chain == "" || args.Command == "" {
		return "", errors.New("full needs a chain and a command")
	}
	program := cmp.Or(job.Host.Which(args.program()), args.program())
	dashes := "--"[:min(len(args.Command), 2)]
	return fmt.Sprintf("%s --wait -t %s %s%s %s %s %s", program, args.Table, dashes, args.Command, args.Chain, args.Position, rule), nil
}
