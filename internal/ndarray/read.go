package ndarray

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"
	"github.com/klauspost/compress/zip"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/files"
)

const (
	// MaxElements is the most elements, zeros included, that an array may have.
	MaxElements = 1 << 30
	maxText     = 256 << 20 // bytes in an array of strings
	maxHeader   = 1 << 16
)

// Archive is an open .npz file.
type Archive struct {
	Arrays []*Array
	spool  *os.File
}

// Array is one array of an archive, not yet read.
type Array struct {
	Name  string
	Shape []int

	path    string
	entry   *zip.File
	dtype   string // such as <f8
	fortran bool
	broken  error // matters only if the array is used
}

// Open lists the arrays of a file, which must stay open while they are read.
func Open(file *files.File) (*Archive, error) {
	a := &Archive{}
	if err := a.list(file); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *Archive) list(file *files.File) (err error) {
	content, ok := file.Seekable()
	if !ok { // a zip file is read from its end
		if a.spool, err = files.CreateTemporary(os.TempDir(), 0o600); err != nil {
			return err
		}
		size, err := io.Copy(a.spool, file)
		if err != nil {
			return err
		}
		content = io.NewSectionReader(a.spool, 0, size)
	}
	directory, err := zip.NewReader(content, content.Size())
	if err != nil {
		return fault.Input("%s is not a whole .npz file (%v): save it again with numpy.savez", file.Path, err)
	}
	for _, entry := range directory.File {
		if name, ok := strings.CutSuffix(entry.Name, ".npy"); ok {
			array := &Array{Name: name, path: file.Path, entry: entry}
			array.broken = array.read(array.adopt)
			a.Arrays = append(a.Arrays, array)
		}
	}
	return nil
}

// Close removes the inflated copy of a gzipped archive.
func (a *Archive) Close() error {
	if a.spool != nil {
		files.RemoveTemporary(a.spool)
	}
	return nil
}

// Errorf formats an input error that starts with the file and the array.
func (a *Array) Errorf(format string, args ...any) error {
	return fault.Input("%s, array %q: %w", a.path, a.Name, fmt.Errorf(format, args...))
}

// Err says why the array cannot be read, if its header shows that.
func (a *Array) Err() error { return a.broken }

// IsText reports whether the array holds strings.
func (a *Array) IsText() bool { return len(a.dtype) > 1 && (a.dtype[1] == 'U' || a.dtype[1] == 'S') }

// Len is the number of elements.
func (a *Array) Len() int {
	n := 1
	for _, size := range a.Shape {
		n *= size
	}
	return n
}

// read parses the header and hands use the parser and the bytes that follow.
func (a *Array) read(use func(*npy.Reader, io.Reader) error) error {
	inflater, err := a.entry.Open()
	if err != nil {
		return a.damaged(err)
	}
	defer inflater.Close()
	data := bufio.NewReader(inflater)
	if head, _ := data.Peek(12); len(head) == 12 && head[6] > 1 && binary.LittleEndian.Uint32(head[8:]) > maxHeader {
		return a.damaged("its header is too long")
	}
	var parser *npy.Reader
	if err := a.guard(func() (err error) { parser, err = npy.NewReader(data); return err }); err != nil {
		return err
	}
	return use(parser, data)
}

// guard runs a call into npyio, which panics on some malformed headers.
func (a *Array) guard(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = a.damaged("its header is malformed")
		}
	}()
	if err := call(); err != nil {
		return a.damaged(err)
	}
	return nil
}

func (a *Array) damaged(cause any) error {
	return a.Errorf("the array is damaged (%v): save it again with numpy.savez", cause)
}

func (a *Array) adopt(parser *npy.Reader, _ io.Reader) error {
	header := parser.Header.Descr
	a.dtype, a.fortran = strings.Trim(header.Type, "'"), header.Fortran
	if len(a.dtype) < 3 || decoderOf(a.dtype) == nil && !a.IsText() {
		return a.Errorf("type %.40s is not read: save plain numbers, as astype(float) or toarray() gives, or strings", a.dtype)
	}
	elements := 1.0
	for _, size := range header.Shape {
		if elements *= float64(max(size, 1)); size < 0 || elements > MaxElements {
			return a.Errorf("shape %v has more than %d elements, which is the limit: write a model this large as CSV", header.Shape, MaxElements)
		}
	}
	a.Shape = header.Shape
	if a.width() <= 0 || float64(a.Len())*float64(a.width()) > float64(a.entry.UncompressedSize64) {
		return a.damaged("it is shorter than its shape says")
	}
	return nil
}

// width is the bytes in an element.
func (a *Array) width() int {
	width, _ := strconv.ParseInt(a.dtype[2:], 10, 29)
	if a.dtype[1] == 'U' {
		return 4 * int(width)
	}
	return int(width)
}

// Nonzero visits the elements that are not 0, in the file's order, with their index in C order.
func (a *Array) Nonzero(ctx context.Context, visit func(index int, x float64) error) error {
	if a.broken != nil {
		return a.broken
	} else if a.IsText() {
		return a.Errorf("it holds text, not numbers")
	}
	return a.read(func(_ *npy.Reader, data io.Reader) error {
		const block = 1 << 13
		decode, width := decoderOf(a.dtype), a.width()
		buffer := make([]byte, block*width+8)
		for done, total := 0, a.Len(); done < total; done += block {
			size := min(block, total-done) * width
			if _, err := io.ReadFull(data, buffer[:size]); err != nil {
				return a.damaged(err)
			}
			for at := 0; at < size; {
				if binary.LittleEndian.Uint64(buffer[at:]) == 0 {
					at += 8
					continue
				}
				if x := decode(buffer[at:]); x != 0 {
					if err := visit(a.inCOrder(done+at/width), x); err != nil {
						return err
					}
				}
				at += width
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		if _, err := io.CopyN(io.Discard, data, 1); !errors.Is(err, io.EOF) && err != nil {
			return a.damaged(err) // the checksum is tested at the end
		}
		return nil
	})
}

func (a *Array) inCOrder(stored int) int {
	if !a.fortran {
		return stored
	}
	index := 0
	for _, size := range a.Shape {
		index, stored = index*size+stored%size, stored/size
	}
	return index
}

// Numbers reads a small array whole, in C order.
func (a *Array) Numbers(ctx context.Context) ([]float64, error) {
	numbers := make([]float64, a.Len())
	return numbers, a.Nonzero(ctx, func(index int, x float64) error {
		numbers[index] = x
		return nil
	})
}

// Strings reads an array of text.
func (a *Array) Strings() (texts []string, err error) {
	switch {
	case a.broken != nil:
		return nil, a.broken
	case !a.IsText():
		return nil, a.Errorf("it holds numbers, not text")
	case a.Len()*max(a.width(), 16) > maxText:
		return nil, a.Errorf("it holds more than %d MiB of text, which is the limit", maxText>>20)
	}
	err = a.read(func(parser *npy.Reader, _ io.Reader) error {
		if len(a.Shape) == 0 {
			texts = make([]string, 1)
			return a.guard(func() error { return parser.Read(&texts[0]) })
		}
		return a.guard(func() error { return parser.Read(&texts) })
	})
	return texts, err
}

// decoderOf returns the reader of one element of a numeric type, or nil.
func decoderOf(dtype string) func([]byte) float64 {
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	switch dtype[1:] {
	case "f8":
		return func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }
	case "f4":
		return func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }
	case "f2":
		return func(b []byte) float64 { return float64(float16.Float16Frombits(order.Uint16(b)).Float32()) }
	case "i8":
		return func(b []byte) float64 { return float64(int64(order.Uint64(b))) }
	case "i4":
		return func(b []byte) float64 { return float64(int32(order.Uint32(b))) }
	case "i2":
		return func(b []byte) float64 { return float64(int16(order.Uint16(b))) }
	case "i1":
		return func(b []byte) float64 { return float64(int8(b[0])) }
	case "u8":
		return func(b []byte) float64 { return float64(order.Uint64(b)) }
	case "u4":
		return func(b []byte) float64 { return float64(order.Uint32(b)) }
	case "u2":
		return func(b []byte) float64 { return float64(order.Uint16(b)) }
	case "u1", "b1":
		return func(b []byte) float64 { return float64(b[0]) }
	}
	return nil
}
