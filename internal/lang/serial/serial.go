// Package serial is Salt's serializers, by name.
package serial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

type format struct {
	write func(v any, options *value.Dict) (string, error)
	read  func(text string, options *value.Dict) (any, error) // nil if there is none
}

var formats = map[string]format{
	"configparser": {writeINI, readINI},
	"json":         {writeJSON, readJSON},
	"keyvalue":     {writeKeyValue, readKeyValue},
	"python":       {writePython, nil},
	"toml":         {writeTOML, readTOML},
	"yaml":         {writeYAML, readYAML},
}

// Names returns the names of the serializers.
func Names() []string { return slices.Sorted(maps.Keys(formats)) }

// Serialize writes v as Salt's serializer of that name does, given its keyword arguments, which may be nil.
// As there, the text of yaml, json, python and keyvalue has no final line end.
func Serialize(name string, v any, options *value.Dict) (string, error) {
	f, err := lookUp(name)
	if err != nil {
		return "", err
	}
	return f.write(v, options)
}

// Deserialize is the reverse of Serialize. The python serializer has none.
func Deserialize(name, text string, options *value.Dict) (any, error) {
	f, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	if f.read == nil {
		return nil, fmt.Errorf("the %s serializer only writes", name)
	}
	v, err := f.read(strings.TrimPrefix(text, "\ufeff"), options)
	if err != nil {
		return nil, fmt.Errorf("invalid %s: %w", name, err)
	}
	return v, nil
}

func lookUp(name string) (format, error) {
	f, ok := formats[strings.ToLower(name)]
	if !ok {
		return f, fmt.Errorf("the serializer '%s' is not supported; use one of %s", name, strings.Join(Names(), ", "))
	}
	return f, nil
}

// decode reads options into a struct, and refuses those that it lacks.
func decode[T any](options *value.Dict) (T, error) {
	decoded, err := bind.Call[T](value.Args{Named: options})
	if err != nil {
		err = fmt.Errorf("the serializer's options: %w", err)
	}
	return decoded, err
}
