package host

import (
	"maps"
	"os"
	"strings"
	"sync"
)

// Environ is a job's environment variables. A nil *Environ reads as the process's own.
type Environ struct {
	mutex     sync.RWMutex
	variables map[string]string
}

// NewEnviron returns a copy of the process's environment.
func NewEnviron() *Environ { return &Environ{variables: parseVariables(os.Environ())} }

func parseVariables(pairs []string) map[string]string {
	variables := map[string]string{}
	for _, pair := range pairs {
		if name, text, _ := strings.Cut(pair, "="); name != "" {
			variables[name] = text
		}
	}
	return variables
}

// spelling returns a name as the variables have it, since its case does not matter on Windows.
func spelling(variables map[string]string, name string) string {
	if Windows {
		for known := range variables {
			if strings.EqualFold(known, name) {
				return known
			}
		}
	}
	return name
}

// Variable returns one of the variables, or "".
func Variable(variables map[string]string, name string) string {
	return variables[spelling(variables, name)]
}

// SetVariables copies some variables over others.
func SetVariables(variables, more map[string]string) {
	for name, text := range more {
		variables[spelling(variables, name)] = text
	}
}

// All returns a copy of the variables.
func (e *Environ) All() map[string]string {
	if e == nil {
		return NewEnviron().variables
	}
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	return maps.Clone(e.variables)
}

// Get returns a variable, or "".
func (e *Environ) Get(name string) string {
	if e == nil {
		return os.Getenv(name)
	}
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	return Variable(e.variables, name)
}

// Set sets a variable for the rest of the job.
func (e *Environ) Set(name, text string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.variables[spelling(e.variables, name)] = text
}

// Unset removes a variable for the rest of the job.
func (e *Environ) Unset(name string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.variables, spelling(e.variables, name))
}
