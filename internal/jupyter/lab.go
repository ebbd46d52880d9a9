package jupyter

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/crlkit/lab/internal/fault"
)

const (
	loopback  = "127.0.0.1"
	usualPort = 8888
	firstPage = "/lab/tree/" + firstLesson
)

// Lab says how to start JupyterLab.
type Lab struct {
	Dir       string    // the folder of the lessons
	Port      int       // 0 for any that is free
	NoBrowser bool      // only print the address
	Extra     []string  // further arguments for JupyterLab
	Out, Log  io.Writer // for the address, and for everything else
}

// Run installs the kernel, writes the lessons, and serves them to this machine alone until ctx ends.
func (l Lab) Run(ctx context.Context) error {
	if l.Port < 0 || l.Port > 65535 {
		return fault.Input("--port %d: a port is from 1 to 65535", l.Port)
	}
	program, err := findLab(ctx, l.Log)
	if err != nil {
		return err
	}
	unedited, err := WriteLessons(l.Dir)
	if err != nil {
		return err
	}
	dataDir, err := DataDir()
	if err != nil {
		return err
	}
	if _, err := Install(ctx, dataDir, installedExtras(dataDir), l.Log); err != nil {
		return err
	}
	trust(ctx, filepath.Join(filepath.Dir(program), executable("jupyter-trust")), l.Dir, unedited)
	return l.serve(ctx, program)
}

// trust signs lessons, because Jupyter removes the sliders from a notebook that it does not trust.
// They come back when it is run, so a failure is harmless.
func trust(ctx context.Context, program, dir string, lessons []string) {
	// A crlkit built in this clone carries whatever has been put there, which may be a stranger's work.
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		changed, _ := exec.CommandContext(ctx, "git", "-C", dir, "diff", "--name-only", "HEAD").Output()
		lessons = slices.DeleteFunc(lessons, func(path string) bool { return bytes.Contains(changed, []byte(filepath.Base(path))) })
	}
	if len(lessons) > 0 {
		_ = exec.CommandContext(ctx, program, lessons...).Run()
	}
}

func (l Lab) serve(ctx context.Context, program string) error {
	port, err := freePort(l.Port)
	if err != nil {
		return err
	}
	token := cmp.Or(os.Getenv("JUPYTER_TOKEN"), rand.Text())
	config, err := writeToken(token)
	if err != nil {
		return err
	}
	defer os.Remove(config)
	root, err := filepath.Abs(l.Dir)
	if err != nil {
		return err
	}
	args := []string{
		"--config=" + config, "--ServerApp.ip=" + loopback, "--ServerApp.port=" + port, "--ServerApp.port_retries=0",
		"--ServerApp.root_dir=" + root, "--LabApp.default_url=" + firstPage, "--ServerApp.allow_root=True",
		"--ServerApp.log_level=WARN", "--LabApp.log_level=WARN", "-y",
	}
	if l.NoBrowser {
		args = append(args, "--no-browser")
	}
	server := exec.CommandContext(ctx, program, append(args, l.Extra...)...)
	server.Stdout, server.Stderr = l.Log, l.Log
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) } // so that it ends its kernels
	server.WaitDelay = 10 * time.Second
	if err := server.Start(); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		if address := net.JoinHostPort(loopback, port); awaitListener(running, address) {
			fmt.Fprintf(l.Out, "The lessons in %s are at\n\n    http://%s%s?token=%s\n\nPress Ctrl-C to stop.\n", root, address, firstPage, url.QueryEscape(token))
		}
	}()
	if err := server.Wait(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab stopped: %w", err)
	}
	return nil
}

// writeToken puts the token in a file that only the user can read. In an argument, every user could.
func writeToken(token string) (path string, err error) {
	file, err := os.CreateTemp("", "crlkit-*.json")
	if err != nil {
		return "", err
	}
	defer file.Close()
	return file.Name(), json.MarshalWrite(file, map[string]any{"IdentityProvider": map[string]string{"token": token}})
}

// UsualPort returns Jupyter's usual port if that is free, and otherwise 0.
func UsualPort() int {
	if _, err := freePort(usualPort); err != nil {
		return 0
	}
	return usualPort
}

func freePort(wanted int) (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(wanted)))
	if err != nil {
		return "", fault.Input("port %d is not free: choose another with --port (%w)", wanted, err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

func awaitListener(ctx context.Context, address string) bool {
	for ctx.Err() == nil {
		if connection, err := net.Dial("tcp", address); err == nil {
			return connection.Close() == nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}
