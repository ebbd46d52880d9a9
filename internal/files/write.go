package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/natefinch/atomic"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/progress"
)

// Write replaces the file at path with what fill writes, gzipped if the name
// ends in ".gz". If fill fails or ctx ends first, the old file stays whole.
// The writer is buffered and remembers its first error, which Write returns,
// so fill need not check each write.
func Write(ctx context.Context, path string, fill func(w io.Writer) error) error {
	if err := Writable(path); err != nil {
		return err
	}
	err := replaceFile(ctx, path, fill)
	// Name the target, since the operating system's error names the temporary file.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Op == "open" {
		return cannot("write", path, err)
	} else if ok {
		return fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, linkErr.Err)
	}
	return err
}

func replaceFile(ctx context.Context, path string, fill func(w io.Writer) error) error {
	stage := "writing " + filepath.Base(path)
	gzipped := strings.EqualFold(filepath.Ext(path), ".gz")
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() { // a pipe or a device cannot be replaced
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(pour(watched{ctx, stage, device}, gzipped, fill), device.Close())
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	temporary, err := CreateTemporary(filepath.Dir(path), 0o666)
	if err != nil {
		return err
	}
	defer RemoveTemporary(temporary)
	if exists {
		if err := temporary.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	if err := pour(watched{ctx, stage, temporary}, gzipped, fill); err != nil {
		return err
	}
	if err := errors.Join(temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(temporary.Name(), path)
}

// Writable reports a path that cannot name an output file, so that a command
// can refuse it before a long computation.
func Writable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fault.Input("cannot write %s: it is a folder; name a file in it", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fault.Input("cannot write %s: there is no folder %s; create it first", path, filepath.Dir(path))
	}
	return nil
}

func pour(w io.Writer, gzipped bool, fill func(io.Writer) error) error {
	if gzipped {
		deflater := gzip.NewWriter(w)
		if err := pour(deflater, false, fill); err != nil {
			return err
		}
		return deflater.Close()
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// watched reports each write, and fails once its context is done.
type watched struct {
	ctx   context.Context
	stage string
	io.Writer
}

func (w watched) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	progress.Count(w.ctx, w.stage, 0, 0)
	return w.Writer.Write(p)
}
