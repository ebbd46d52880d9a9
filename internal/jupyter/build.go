// Package jupyter builds the Go kernel, registers it with Jupyter, and starts JupyterLab on the lessons.
package jupyter

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	lab "github.com/crlkit/lab"
)

const (
	modulePath  = "github.com/crlkit/lab"
	gophernotes = "github.com/gopherdata/gophernotes"
	gomacro     = "github.com/cosmos72/gomacro"
	mainPackage = "internal/kernel/gophernotes"
	keptKernels = 8
)

// cacheDir returns the folder for what can be made again: $CRLKIT_CACHE, or crlkit in the user's cache.
func cacheDir(name string) (string, error) {
	root := os.Getenv("CRLKIT_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: set CRLKIT_CACHE to a folder", err)
		}
		root = filepath.Join(user, "crlkit")
	}
	dir, err := filepath.Abs(filepath.Join(root, name))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o755)
}

// lock keeps other processes out of dir until unlock is called.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	file := flock.New(filepath.Join(dir, "lock"))
	_, err = file.TryLockContext(ctx, 100*time.Millisecond)
	return func() { _ = file.Unlock() }, err
}

// sourceFiles returns the files that the kernel is built from, and a hash of them.
func sourceFiles() (names []string, hash string, err error) {
	sum := sha256.New()
	fmt.Fprintln(sum, runtime.GOOS, runtime.GOARCH)
	err = fs.WalkDir(lab.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		content, err := lab.Source.ReadFile(name)
		fmt.Fprintln(sum, name, len(content))
		sum.Write(content)
		names = append(names, name)
		return err
	})
	return names, fmt.Sprintf("%x", sum.Sum(nil)[:8]), err
}

// Build returns the path of a kernel with the extra packages, building it if need be.
// One with extras is always built again, since they may have changed.
func Build(ctx context.Context, with []string, log io.Writer) (string, error) {
	cache, err := cacheDir("kernel")
	if err != nil {
		return "", err
	}
	names, hash, err := sourceFiles()
	if err != nil {
		return "", err
	}
	if len(with) > 0 {
		hash = fmt.Sprintf("%s-%.8x", hash, sha256.Sum256([]byte(strings.Join(with, "\n"))))
	}
	binary := filepath.Join(cache, "kernel-"+hash)
	isCached := func() bool { return len(with) == 0 && os.Chtimes(binary, time.Time{}, time.Now()) == nil }
	if isCached() {
		return binary, nil
	}
	fmt.Fprintln(log, "Building the Go kernel, which takes a minute or two the first time.")
	unlock, err := lock(ctx, cache)
	if err != nil {
		return "", err
	}
	defer unlock()
	if isCached() {
		return binary, nil
	}
	// Always the same folder, so that Go's build cache spares whatever has not changed.
	work := module{ctx, filepath.Join(cache, "source")}
	if err := work.build(names, with, binary); err != nil {
		return "", fmt.Errorf("building the kernel: %w", err)
	}
	removeOldKernels(cache)
	return binary, nil
}

func removeOldKernels(cache string) {
	entries, _ := os.ReadDir(cache)
	var kernels []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "kernel-") {
			kernels = append(kernels, info)
		}
	}
	slices.SortFunc(kernels, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range kernels[min(len(kernels), keptKernels):] {
		os.Remove(filepath.Join(cache, old.Name()))
	}
}

// module is a folder in which to run the go command.
type module struct {
	ctx context.Context
	dir string
}

// build unpacks our source, adds gophernotes' around our main.go, writes the bindings, and compiles.
func (m module) build(names, with []string, binary string) error {
	if err := os.RemoveAll(m.dir); err != nil {
		return err
	}
	for _, name := range names {
		if err := copyFile(lab.Source, name, filepath.Join(m.dir, name)); err != nil {
			return err
		}
	}
	if err := m.addGophernotes(); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		if err := m.dropSyslog(); err != nil {
			return err
		}
	}
	extras, err := m.require(with)
	if err != nil {
		return err
	}
	if _, err := m.run(append([]string{"run", "-tags=gophernotes", "./internal/kernel/bind", mainPackage}, extras...)...); err != nil {
		return err
	}
	if _, err := m.run("build", "-tags=gophernotes", "-ldflags=-s -w", "-o", "kernel.exe", "./"+mainPackage); err != nil {
		return err
	}
	return os.Rename(filepath.Join(m.dir, "kernel.exe"), binary)
}

// download returns the source of a module that go.mod requires.
func (m module) download(path string) (fs.FS, error) {
	var downloaded struct{ Dir string }
	err := m.query(&downloaded, "mod", "download", "-json", path)
	return os.DirFS(downloaded.Dir), err
}

// dropSyslog replaces gomacro by a copy that does not bind log/syslog, which Windows lacks.
func (m module) dropSyslog() error {
	source, err := m.download(gomacro)
	if err != nil {
		return err
	}
	dir := filepath.Join(m.dir, "gomacro")
	if err := errors.Join(os.CopyFS(dir, source), os.Remove(filepath.Join(dir, "imports", "log_syslog.go"))); err != nil {
		return err
	}
	_, err = m.run("mod", "edit", "-replace="+gomacro+"=./gomacro")
	return err
}

func (m module) addGophernotes() error {
	source, err := m.download(gophernotes)
	if err != nil {
		return err
	}
	names, err := fs.Glob(source, "*.go")
	for _, name := range names {
		if name != "main.go" && !strings.HasSuffix(name, "_test.go") {
			err = errors.Join(err, copyFile(source, name, filepath.Join(m.dir, mainPackage, name)))
		}
	}
	return err
}

func copyFile(source fs.FS, name, target string) error {
	content, err := fs.ReadFile(source, name)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, content, 0o644))
}

// run runs the go command, for this machine whatever the environment asks for.
func (m module) run(args ...string) ([]byte, error) {
	command := exec.CommandContext(m.ctx, "go", args...)
	command.Dir = m.dir
	command.Env = append(command.Environ(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOWORK=off", "GOFLAGS=-buildvcs=false")
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is needed once, and is not on the PATH: install Go from https://go.dev/dl")
	case m.ctx.Err() != nil:
		return nil, m.ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("go %s: %w\n%s%s", args[0], err, output, bytes.TrimSpace(complaints.Bytes()))
	}
	return output, nil
}

func (m module) query(answer any, args ...string) error {
	output, err := m.run(args...)
	if err != nil {
		return err
	}
	return json.Unmarshal(output, answer)
}
