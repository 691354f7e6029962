package wire

import (
	"github.com/pinch/pinch/internal/lang/value"
)

// Marshal encodes a message as a tunnel does, for the hub's other channels.
func Marshal(message any) ([]byte, error) { return encoding.Marshal(message) }

// Unmarshal is the inverse of Marshal.
func Unmarshal(data []byte, message any) error { return decoding.Unmarshal(data, message) }

// MarshalJSON implements json.Marshaler. It keeps the order of keys.
func (v Value) MarshalJSON() ([]byte, error) {
	text, err := value.JSON(value.Of(v.Any), value.JSONStyle{FiniteOnly: true})
	return []byte(text), err
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	v.Any, err = value.ParseJSON(data)
	return err
}
