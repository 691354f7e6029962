package output

import (
	"crypto/sha256"
	"io"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/lang/junit"
	"github.com/pinch/pinch/internal/lang/value"
)

// Static gathers hosts' returns into one document, in the order of their IDs.
type Static interface {
	// Add takes one host's return.
	Add(id string, returned any, failed bool) error
	// Write prints the document, unless it is empty.
	Write(w io.Writer) error
}

// Static returns an empty document. Where the layout allows, it keeps only what it will print, which takes a fraction of the memory.
func (o Options) Static() Static {
	switch {
	case o.joins():
		return &joined{options: o, texts: map[string]string{}, escaped: map[string]string{}}
	case o.Format == "junit":
		return suites{}
	case o.Format == "summary":
		return &grouped{options: o, hosts: map[string]*example{}, byContent: map[[sha256.Size]byte]*example{}}
	}
	return whole{o, map[string]any{}}
}

// whole keeps every return.
type whole struct {
	options Options
	returns map[string]any
}

func (d whole) Add(id string, returned any, _ bool) error {
	d.returns[id] = returned
	return nil
}

func (d whole) Write(w io.Writer) error {
	if len(d.returns) == 0 {
		return nil
	}
	all := value.NewDict()
	for _, id := range slices.Sorted(maps.Keys(d.returns)) {
		all.Set(id, d.returns[id])
	}
	return d.options.Write(w, all)
}

// grouped keeps one return for all the hosts that a summary shows together.
type grouped struct {
	options   Options
	hosts     map[string]*example
	byContent map[[sha256.Size]byte]*example
}

// example is the return of a group's first host.
type example struct {
	id       string
	returned any
}

func (d *grouped) Add(id string, returned any, _ bool) error {
	content := sha256.Sum256([]byte(newGroup(returned, d.options.StateRuns).content()))
	if first := d.byContent[content]; first == nil {
		d.byContent[content] = &example{id, returned}
	} else if id < first.id {
		*first = example{id, returned}
	}
	d.hosts[id] = d.byContent[content]
	return nil
}

func (d *grouped) Write(w io.Writer) error {
	all := whole{d.options, map[string]any{}}
	for id, first := range d.hosts {
		all.returns[id] = first.returned
	}
	return all.Write(w)
}

// suites keeps each host's test cases.
type suites map[string]junit.Suite

func (d suites) Add(id string, returned any, failed bool) error {
	d[id] = suiteOf(id, returned, failed)
	return nil
}

func (d suites) Write(w io.Writer) error {
	if len(d) == 0 {
		return nil
	}
	var sorted []junit.Suite
	for _, id := range slices.Sorted(maps.Keys(d)) {
		sorted = append(sorted, d[id])
	}
	document, err := junitDocument(sorted)
	if err == nil {
		_, err = io.WriteString(w, document)
	}
	return err
}
