package agents

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"math/bits"
	"os"
)

// Digest identifies a program's contents.
type Digest struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// CRC is what POSIX cksum prints. A host works it out much faster than SHA256, so it guards the cache on every run.
	CRC uint32 `json:"cksum"`
}

func digestFile(path string) (Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return Digest{}, err
	}
	defer file.Close()
	return digestOf(file)
}

func digestOf(program io.Reader) (Digest, error) {
	hash, crc := sha256.New(), cksum{state: ^uint32(0)}
	size, err := io.Copy(io.MultiWriter(hash, &crc), program)
	return Digest{Size: size, SHA256: hex.EncodeToString(hash.Sum(nil)), CRC: crc.finish(size)}, err
}

// cksum is POSIX's CRC. It is IEEE's with each byte's bits in the other order, which lets hash/crc32 do the work.
type cksum struct {
	state    uint32
	mirrored []byte
}

func (c *cksum) Write(data []byte) (int, error) {
	mirrored, rest := c.mirrored[:0], data
	for ; len(rest) >= 8; rest = rest[8:] {
		mirrored = binary.BigEndian.AppendUint64(mirrored, bits.Reverse64(binary.LittleEndian.Uint64(rest)))
	}
	for _, b := range rest {
		mirrored = append(mirrored, bits.Reverse8(b))
	}
	c.state, c.mirrored = crc32.Update(c.state, crc32.IEEETable, mirrored), mirrored
	return len(data), nil
}

func (c *cksum) finish(size int64) uint32 {
	for ; size > 0; size >>= 8 {
		_, _ = c.Write([]byte{byte(size)})
	}
	return bits.Reverse32(c.state)
}
