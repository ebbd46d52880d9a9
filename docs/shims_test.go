package docs

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/browser"
	"github.com/crlkit/lab/internal/testkit"
)

const (
	checkoutVariable = "CRLKIT_TEST_CHECKOUT"
	realPathVariable = "CRLKIT_TEST_PATH"
	realCrlkit       = "crlkit-itself"
)

// shims stand between the pages and the commands that never end, need the network, or would start this test again.
var shims = map[string]func(args []string) error{
	"crlkit": crlkit,
	"go":     goCommand,
	"git":    git,
	"docker": namesRealFiles,
	"sbatch": namesRealFiles,
}

// TestMain lets the test binary be each of the shims.
func TestMain(m *testing.M) {
	shim := shims[filepath.Base(os.Args[0])]
	if shim == nil {
		os.Exit(m.Run())
	}
	err := shim(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// installShims returns a folder for the front of the PATH.
func installShims(t *testing.T, root string) string {
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-C", root, "-o", filepath.Join(dir, realCrlkit), "./cmd/crlkit").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	self, err := os.Executable()
	must(t, err)
	for name := range shims {
		must(t, os.Symlink(self, filepath.Join(dir, name)))
	}
	return dir
}

// unshimmed prepares a program, to be found and run with the shims off the PATH.
func unshimmed(program string, args ...string) *exec.Cmd {
	os.Setenv("PATH", os.Getenv(realPathVariable))
	command := exec.Command(program, args...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command
}

// crlkit is the real one. Its lab is stopped once it serves a page or, in a short run, only has its flags checked.
func crlkit(args []string) error {
	program, err := exec.LookPath(realCrlkit)
	if err != nil {
		return err
	}
	if len(args) == 0 || args[0] != "lab" {
		return unshimmed(program, args...).Run()
	}
	if _, err := exec.LookPath("jupyter-lab"); err != nil || !testkit.Long() {
		return unshimmed(program, slices.Insert(args, 1, "--help")...).Run()
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--no-browser" })
	lab := unshimmed(program, slices.Insert(args, 1, "--no-browser", "--port=0")...)
	lab.Stdout = nil
	printed, err := lab.StdoutPipe()
	if err := errors.Join(err, lab.Start()); err != nil {
		return err
	}
	defer func() { _, _ = lab.Process.Signal(os.Interrupt), lab.Wait() }()
	address, err := browser.Address(printed)
	if err != nil {
		return err
	}
	page, err := http.Get(address.String())
	if err == nil && page.StatusCode != http.StatusOK {
		err = errors.New(page.Status)
	}
	return err
}

// goCommand runs crlkit for `go run ./cmd/crlkit` and, in a long run, the course tool on the page's own lessons.
// Of other work on the checkout, such as its tests and benchmarks, it checks that the packages exist.
func goCommand(args []string) error {
	if len(args) > 1 && args[0] == "run" && args[1] == "./cmd/crlkit" {
		return crlkit(args[2:])
	}
	if len(args) > 1 && args[0] == "run" && args[1] == "./tools/course" && testkit.Long() {
		program, err := filepath.Abs("course")
		if err := errors.Join(err, unshimmed("go", "build", "-C", os.Getenv(checkoutVariable), "-o", program, args[1]).Run()); err != nil {
			return err
		}
		return unshimmed(program, args[2:]...).Run()
	}
	local := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "./") })
	if _, err := os.Stat("go.mod"); err == nil || local < 0 {
		return unshimmed("go", args...).Run()
	}
	return unshimmed("go", "list", "-C", os.Getenv(checkoutVariable), args[local]).Run()
}

// git makes the page's folder stand for a clone.
func git(args []string) error {
	if len(args) > 1 && args[0] == "clone" {
		return os.Symlink(".", strings.TrimSuffix(filepath.Base(args[len(args)-1]), ".git"))
	}
	return unshimmed("git", args...).Run()
}

// namesRealFiles stands in for a service that tests do not have.
func namesRealFiles(args []string) error {
	for _, arg := range args {
		if strings.Contains(arg, "/") && !strings.ContainsAny(arg, ":=") && !filepath.IsAbs(arg) {
			_, here := os.Stat(arg)
			if _, err := os.Stat(filepath.Join(os.Getenv(checkoutVariable), arg)); err != nil && here != nil {
				return err
			}
		}
	}
	return nil
}
