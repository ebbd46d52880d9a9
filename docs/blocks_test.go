package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/kernel/kerneltest"
)

// block is a fenced block of a page. One with a name, as in ```csv model.csv, is a file for the blocks after it.
type block struct {
	language, name, text string
	line                 int
}

var fence = regexp.MustCompile("^( *)```+(\\w*) *(\\S*)")

func blocks(page string) (found []block) {
	var open *block
	var indent string
	for i, line := range strings.Split(page, "\n") {
		switch match := fence.FindStringSubmatch(line); {
		case match != nil && open == nil:
			indent, open = match[1], &block{language: match[2], name: match[3], line: i + 1}
		case match != nil:
			found, open = append(found, *open), nil
		case open != nil:
			open.text += strings.TrimPrefix(line, indent) + "\n"
		}
	}
	return found
}

// TestBlocks runs each page from top to bottom in a folder of its own: sh blocks in a shell,
// go blocks as cells of one notebook or, if they are whole programs, in a module that imports the library.
func TestBlocks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for a POSIX shell")
	}
	root, err := filepath.Abs("..")
	must(t, err)
	programs := installShims(t, root)
	manual, _ := filepath.Glob("*.md")
	front, _ := filepath.Glob("../*.md")
	for _, path := range append(manual, front...) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".md"), func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile(path)
			must(t, err)
			r := newReader(t, root, programs)
			for _, b := range blocks(string(page)) {
				if output, ok := r.follow(b); !ok {
					t.Fatalf("%s:%d:\n%s\n%s", path, b.line, b.text, output)
				}
			}
		})
	}
}

// reader is someone who follows one page.
type reader struct {
	t         *testing.T
	root, dir string
	env       []string
	kernel    *kerneltest.Client
}

func newReader(t *testing.T, root, programs string) *reader {
	r := &reader{t: t, root: root, dir: t.TempDir()}
	for _, name := range []string{"data", "notebooks"} {
		must(t, os.CopyFS(filepath.Join(r.dir, name), os.DirFS(filepath.Join(root, name))))
	}
	r.env = append(os.Environ(), checkoutVariable+"="+root, realPathVariable+"="+os.Getenv("PATH"),
		"PATH="+programs+":"+os.Getenv("PATH"), "JUPYTER_DATA_DIR="+t.TempDir(), "JUPYTER_CONFIG_DIR="+t.TempDir())
	return r
}

func (r *reader) follow(b block) (output string, ok bool) {
	switch {
	case b.name != "":
		r.write(filepath.Join(r.dir, b.name), b.text)
	case b.language == "sh":
		return r.run(r.env, r.dir, "sh", "-e", "-c", b.text)
	case b.language == "go" && strings.Contains("\n"+b.text, "\npackage main\n"):
		return r.program(b.text)
	case b.language == "go":
		if r.kernel == nil {
			r.kernel = kerneltest.Start(r.t, r.dir)
		}
		cell := r.kernel.Run(b.text)
		return cell.Text(), cell.OK()
	}
	return "", true
}

func (r *reader) program(source string) (output string, ok bool) {
	module := r.t.TempDir()
	r.write(filepath.Join(module, "main.go"), source)
	for _, args := range [][]string{{"mod", "init", "example.com/reader"}, {"work", "init", ".", r.root}, {"build", "-o", "program", "."}} {
		if output, ok := r.run(append(os.Environ(), "GOFLAGS="), module, "go", args...); !ok {
			return output, false
		}
	}
	return r.run(r.env, r.dir, filepath.Join(module, "program"))
}

func (r *reader) run(env []string, dir, program string, args ...string) (output string, ok bool) {
	command := exec.CommandContext(r.t.Context(), program, args...)
	command.Dir, command.Env = dir, env
	printed, err := command.CombinedOutput()
	if err != nil {
		return string(printed) + err.Error(), false
	}
	return string(printed), true
}

func (r *reader) write(path, text string) {
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(r.t, os.WriteFile(path, []byte(text), 0o755))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
