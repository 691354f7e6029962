package provider

import (
	"crypto/rand"
	"strconv"
	"sync"
)

// idClaims finds two hosts with one ID. A provider is not told which resource it is planning, and one that is to be
// replaced is planned twice. So a claim comes with a ticket, which Terraform hands from the first time to the second.
type idClaims struct {
	mutex   sync.Mutex
	tickets map[string]string
}

func (c *idClaims) reset() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.tickets = map[string]string{}
}

// claim returns an ID's ticket, as JSON. It reports false if another resource holds it.
func (c *idClaims) claim(id string, held []byte) (ticket []byte, ok bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if issued, taken := c.tickets[id]; taken {
		return held, issued == string(held)
	}
	c.tickets[id] = strconv.Quote(rand.Text())
	return []byte(c.tickets[id]), true
}
