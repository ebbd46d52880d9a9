package modelio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/table"
)

// jsonFile streams a JSON file, and words its errors with the line.
type jsonFile struct {
	*jsontext.Decoder
	path     string
	text     *bufio.Reader
	newlines int
	readErr  error
}

func openJSON(path string, text io.Reader) *jsonFile {
	f := &jsonFile{path: path, text: bufio.NewReaderSize(text, 64<<10)}
	f.Decoder = jsontext.NewDecoder(f)
	return f
}

func (f *jsonFile) Read(p []byte) (int, error) {
	n, err := f.text.Read(p)
	f.newlines += bytes.Count(p[:n], []byte("\n"))
	if err != nil && !errors.Is(err, io.EOF) {
		f.readErr = err
	}
	return n, err
}

// firstMember peeks at the name of the top object's first member.
func (f *jsonFile) firstMember() string {
	head, _ := f.text.Peek(1 << 10) // a lasting error comes again from Read
	ahead := jsontext.NewDecoder(bytes.NewReader(head))
	if open, _ := ahead.ReadToken(); open.Kind() != '{' {
		return ""
	}
	name, _ := ahead.ReadToken()
	return name.String()
}

// decode reads the whole file into a value.
func (f *jsonFile) decode(value any) error {
	return f.finish(json.UnmarshalDecode(f.Decoder, value, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)))
}

// finish explains the error that reading ended with or, if there was none, checks that nothing follows.
func (f *jsonFile) finish(err error) error {
	if err == nil {
		if _, err = f.ReadToken(); errors.Is(err, io.EOF) && f.readErr == nil {
			return nil
		}
		err = errors.New("more follows the JSON value: keep one value in a file")
	}
	if f.readErr != nil {
		return f.readErr
	} else if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	unread := f.UnreadBuffer()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread = unread[min(max(int(syntax.ByteOffset-f.InputOffset()), 0), len(unread)):]
		err = explainSyntax(syntax)
	} else if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		err = explainMismatch(semantic)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Input("%s ends before its JSON does: the file is empty or cut short", f.path)
	}
	return fault.Input("%s: %w", atLine(f.path, 1+f.newlines-bytes.Count(unread, []byte("\n"))), err)
}

func explainSyntax(e *jsontext.SyntacticError) error {
	switch {
	case errors.Is(e.Err, jsontext.ErrDuplicateName):
		return fmt.Errorf("member %q occurs twice in one object: remove one", e.JSONPointer.LastToken())
	case strings.Contains(e.Err.Error(), "UTF-8"): // jsontext does not export this error
		return fmt.Errorf("%w: save the file as UTF-8", e.Err)
	}
	return fmt.Errorf("this is not valid JSON (%w): JSON allows no comment, trailing comma, NaN or Infinity", e.Err)
}

func explainMismatch(e *json.SemanticError) error {
	if errors.Is(e.Err, json.ErrUnknownName) {
		return fmt.Errorf("unknown member %q: remove it, or mend its spelling", e.JSONPointer.LastToken())
	} else if inner, ok := errors.AsType[*json.SemanticError](e.Err); ok {
		return explainMismatch(inner)
	} else if e.Err != nil && !errors.Is(e.Err, strconv.ErrSyntax) {
		return fmt.Errorf("at %s: %w", e.JSONPointer, e.Err)
	}
	want := "an object"
	switch e.GoType.Kind() {
	case reflect.Slice:
		want = "a list"
	case reflect.String:
		want = "text in quotes"
	case reflect.Bool:
		want = "true or false"
	case reflect.Int, reflect.Int32:
		want = "a whole number, without a point or quotes"
	case reflect.Float64:
		want = "a number, without quotes"
	}
	return fmt.Errorf("%q must be %s", e.JSONPointer, want)
}

// eachItem calls read, which must consume one value, for each item of the list that comes next.
func eachItem(d *jsontext.Decoder, what string, read func(i int) error) error {
	if open, err := d.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '[' {
		return fmt.Errorf("expected %s", what)
	}
	for i := 0; d.PeekKind() != ']'; i++ {
		if err := read(i); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// eachEntry calls read on each member of an object, or item of a list, with its label.
func eachEntry(d *jsontext.Decoder, what string, read func(label []byte) error) error {
	if d.PeekKind() != '{' {
		return eachItem(d, what, func(i int) error { return read(strconv.AppendInt(nil, int64(i), 10)) })
	}
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var label []byte
		if label, err = readScalar(d); err == nil {
			err = read(label)
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// readScalar returns the text of the next number, string or literal, valid until the next read.
func readScalar(d *jsontext.Decoder) ([]byte, error) {
	value, err := d.ReadValue()
	if err == nil && value.Kind() == '"' {
		return jsontext.AppendUnquote(nil, value)
	}
	return value, err
}

func readNumber(d *jsontext.Decoder) (float64, error) {
	text, err := readScalar(d)
	x, ok := table.ParseNumber(text)
	if err == nil && !ok {
		err = fmt.Errorf("%.40q is not a finite number", text)
	}
	return x, err
}

// appendString appends a JSON string. Write has checked that labels are valid UTF-8.
func appendString(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s)
	return text
}
