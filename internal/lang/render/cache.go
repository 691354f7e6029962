package render

import (
	"sync"

	"github.com/pinch/pinch/internal/lang/jinja/syntax"
)

// maxCached is how much template text a Cache holds before it starts afresh.
const maxCached = 32 << 20

// Cache keeps parsed templates by their content. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	mu     sync.Mutex
	parsed map[cacheKey]func() (*syntax.File, error)
	size   int
}

type cacheKey struct {
	name, text string
	options    syntax.Options
}

func (c *Cache) parse(name, text string, options syntax.Options) (*syntax.File, error) {
	if c == nil {
		return syntax.Parse(name, text, options)
	}
	file, err := c.entry(cacheKey{name, text, options})()
	if err != nil {
		return syntax.Parse(name, text, options) // callers add to an error, so each needs its own
	}
	return file, nil
}

func (c *Cache) entry(key cacheKey) func() (*syntax.File, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parsed[key] == nil {
		if c.parsed == nil || c.size > maxCached {
			c.parsed, c.size = map[cacheKey]func() (*syntax.File, error){}, 0
		}
		c.size += len(key.name) + len(key.text)
		c.parsed[key] = sync.OnceValues(func() (*syntax.File, error) { return syntax.Parse(key.name, key.text, key.options) })
	}
	return c.parsed[key]
}
