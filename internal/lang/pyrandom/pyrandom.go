// Package pyrandom gives the numbers that Python's random gives for a seed, so that
// a seeded choice stays as it was under Salt. It is not for secrets.
package pyrandom

import (
	"bytes"
	"crypto/sha512"
	"math/bits"
	"slices"
)

const size = 624

// Random is the Mersenne Twister, MT19937.
type Random struct {
	state [size]uint32
	next  int
}

// New is random.Random(seed) for a seed that is text.
func New(seed string) *Random {
	// Python reads the text and its hash as one integer, and keys the generator with its words, lowest first.
	sum := sha512.Sum512([]byte(seed))
	number := bytes.TrimLeft(append([]byte(seed), sum[:]...), "\x00")
	slices.Reverse(number)
	key := make([]uint32, (len(number)+3)/4)
	for i, b := range number {
		key[i/4] |= uint32(b) << (i % 4 * 8)
	}
	return keyed(key)
}

// FromNumber is random.Random(seed) for a seed that is a whole number.
func FromNumber(seed int64) *Random {
	magnitude := uint64(max(seed, -seed))
	if high := uint32(magnitude >> 32); high != 0 {
		return keyed([]uint32{uint32(magnitude), high})
	}
	return keyed([]uint32{uint32(magnitude)})
}

func keyed(key []uint32) *Random {
	r := &Random{}
	s := &r.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < size; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i, keyedRounds := 1, max(size, len(key))
	for round := range keyedRounds + size - 1 {
		if j := round % len(key); round < keyedRounds {
			s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		} else {
			s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		}
		if i++; i == size {
			s[0], i = s[size-1], 1
		}
	}
	s[0] = 1 << 31
	return r
}

func (r *Random) uint32() uint32 {
	s, i := &r.state, r.next
	r.next = (i + 1) % size
	y := s[i]&(1<<31) | s[r.next]&(1<<31-1)
	s[i] = s[(i+397)%size] ^ y>>1 ^ (y&1)*0x9908b0df
	y = s[i] ^ s[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below is randrange(n), for n from 1 to 2³¹-1.
func (r *Random) Below(n int) int {
	for {
		if drawn := r.uint32() >> bits.LeadingZeros32(uint32(n)); drawn < uint32(n) {
			return int(drawn)
		}
	}
}

// Sample is random.sample. count must be from 0 to the number of items.
func Sample[T any](r *Random, items []T, count int) []T {
	// Python draws from a shrinking copy when that is smaller than a set of the chosen would be.
	setSize := 21
	if count > 5 {
		table := 1
		for table < 3*count {
			table *= 4
		}
		setSize += table
	}
	chosen := make([]T, 0, count)
	if len(items) <= setSize {
		for pool := slices.Clone(items); len(chosen) < count; pool = pool[:len(pool)-1] {
			i := r.Below(len(pool))
			chosen, pool[i] = append(chosen, pool[i]), pool[len(pool)-1]
		}
		return chosen
	}
	for taken := map[int]bool{}; len(chosen) < count; {
		if i := r.Below(len(items)); !taken[i] {
			chosen, taken[i] = append(chosen, items[i]), true
		}
	}
	return chosen
}
