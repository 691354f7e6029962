package archive

import (
	"archive/zip"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
)

// From the ZIP specification, PKWARE's APPNOTE.
const (
	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3
	methodBzip2    = 12
)

var errPassword = errors.New("the password is wrong")

func unpackBzip2(packed io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(packed)) }

// decrypt opens a member that has ZIP's traditional encryption, which archive/zip lacks.
func decrypt(member *zip.File, password string) (io.ReadCloser, error) {
	unpack, known := map[uint16]zip.Decompressor{zip.Store: io.NopCloser, zip.Deflate: flate.NewReader, methodBzip2: unpackBzip2}[member.Method]
	if !known {
		return nil, fmt.Errorf("ZIP method %d, such as AES encryption, is not supported", member.Method)
	}
	raw, err := member.OpenRaw()
	if err != nil {
		return nil, err
	}
	plain := &cipher{raw, [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, b := range []byte(password) {
		plain.absorb(b)
	}
	var header [12]byte
	if _, err := io.ReadFull(plain, header[:]); err != nil {
		return nil, err
	}
	check := byte(member.CRC32 >> 24)
	if member.Flags&flagDescriptor != 0 {
		check = byte(member.ModifiedTime >> 8)
	}
	if header[11] != check {
		return nil, errPassword
	}
	return &checked{unpack(plain), crc32.NewIEEE(), member.CRC32}, nil
}

type cipher struct {
	source io.Reader
	keys   [3]uint32
}

func (c *cipher) absorb(b byte) {
	step := func(sum uint32, b byte) uint32 { return crc32.IEEETable[byte(sum)^b] ^ sum>>8 }
	c.keys[0] = step(c.keys[0], b)
	c.keys[1] = (c.keys[1]+c.keys[0]&0xff)*134775813 + 1
	c.keys[2] = step(c.keys[2], byte(c.keys[1]>>24))
}

func (c *cipher) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	for i := range n {
		key := c.keys[2] | 2
		p[i] ^= byte(key * (key ^ 1) >> 8)
		c.absorb(p[i])
	}
	return n, err
}

// checked catches the one wrong password in 256 that passes the header's check.
type checked struct {
	io.ReadCloser
	sum  hash.Hash32
	want uint32
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && c.sum.Sum32() != c.want {
		err = errPassword
	}
	return n, err
}
