package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const modulePath = "github.com/crlkit/lab"

// shell runs a program in dir, and returns what it printed.
func shell(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// worksAnywhere uses a crlkit from a folder that holds nothing but a student's edited lesson.
func worksAnywhere(t *testing.T, program string) {
	const tour, edited = "crlkit-lessons/notebooks/00-tour.ipynb", `{"my": "work"}`
	dir := t.TempDir()
	t.Setenv("CRLKIT_CACHE", t.TempDir())
	writeFiles(t, dir, map[string]string{"model.csv": "state,action,next,probability,reward\ns,stay,s,1,1\n", tour: edited})
	if answer := shell(t, dir, program, "solve", "model.csv", "--start", "s", "--discount", "0.75", "--json"); !strings.Contains(answer, `"optimal"`) {
		t.Error(answer)
	}
	shell(t, dir, program, "kernel", "install")
	if got := installedKernel(t, os.Getenv("JUPYTER_DATA_DIR")).Run("envs.Queue(envs.QueueConfig{}).Name").Text(); got != "queue" {
		t.Error(got)
	}
	lab := exec.CommandContext(t.Context(), program, "lab", "--no-browser")
	lab.Dir = dir
	if status := httpStatus(t, *serve(t, lab), "/api/contents/data/README.md"); status != http.StatusOK {
		t.Errorf("the course's data is not served: %d", status)
	}
	if kept, _ := os.ReadFile(filepath.Join(dir, tour)); string(kept) != edited {
		t.Error("the student's lesson was replaced")
	}
}

func TestBuiltInACloneThatIsThenDeleted(t *testing.T) {
	privateJupyter(t)
	clone, program := t.TempDir(), filepath.Join(t.TempDir(), "crlkit")
	shell(t, ".", "git", "clone", "--quiet", "file://"+shell(t, ".", "git", "rev-parse", "--show-toplevel"), clone)
	shell(t, clone, "go", "build", "-o", program, "./cmd/crlkit")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	worksAnywhere(t, program)
}

// publish serves the checkout from a file proxy, under a version that no other run has left in the module cache.
func publish(t *testing.T) (version string) {
	version = "v0.0.1-test" + strings.ToLower(rand.Text())
	proxy, cache := t.TempDir(), shell(t, ".", "go", "env", "GOMODCACHE")
	var archive strings.Builder
	goMod, err := os.ReadFile("../../go.mod")
	if err := errors.Join(err, zip.CreateFromDir(&archive, module.Version{Path: modulePath, Version: version}, "../..")); err != nil {
		t.Fatal(err)
	}
	writeFiles(t, filepath.Join(proxy, modulePath, "@v"), map[string]string{
		"list": version, version + ".info": fmt.Sprintf(`{"Version": %q}`, version), version + ".mod": string(goMod), version + ".zip": archive.String(),
	})
	t.Setenv("GOPROXY", "file://"+proxy+",file://"+filepath.Join(cache, "cache", "download")+","+shell(t, ".", "go", "env", "GOPROXY"))
	t.Setenv("GONOSUMDB", modulePath+",example.com")
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Cleanup(func() {
		downloads, _ := filepath.Glob(filepath.Join(cache, "cache", "download", modulePath, "@v", version+".*"))
		for _, path := range append(downloads, filepath.Join(cache, modulePath+"@"+version)) {
			os.RemoveAll(path)
		}
	})
	return version
}

func TestInstalledFromAProxy(t *testing.T) {
	data := privateJupyter(t)
	version, bin, mine := publish(t), t.TempDir(), t.TempDir()
	t.Setenv("GOBIN", bin)
	shell(t, bin, "go", "install", modulePath+"/cmd/crlkit@"+version)
	program := filepath.Join(bin, "crlkit")
	worksAnywhere(t, program)

	// Another module imports the library, and is linked into the kernel.
	writeFiles(t, mine, map[string]string{"sim/sim.go": `package sim
import ("github.com/crlkit/lab/crlkit/envs"; "github.com/crlkit/lab/crlkit/mdp")
// Problem is my own problem.
func Problem() mdp.Problem { return mdp.Problem{Model: envs.Queue(envs.QueueConfig{}), Discount: 0.9} }`})
	shell(t, mine, "go", "mod", "init", "example.com/mine")
	shell(t, mine, "go", "get", modulePath+"/crlkit/envs@"+version)
	shell(t, mine, "go", "build", "./sim")
	shell(t, mine, program, "kernel", "install", "--with", "./sim", "--with", "gonum.org/v1/gonum/stat/combin", "--with", "log/slog")
	lab := exec.CommandContext(t.Context(), program, "lab", t.TempDir(), "--no-browser")
	serve(t, lab) // which must keep what was linked in
	cell := installedKernel(t, data).Run(`import "example.com/mine/sim"
fmt.Print(Must(crlkit.Solve(ctx, sim.Problem(), nil)).Status, " ", combin.Binomial(5, 2), slog.LevelWarn)`)
	if cell.Text() != "optimal 10 WARN" {
		t.Error(cell.Text())
	}
}
