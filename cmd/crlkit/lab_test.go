package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/crlkit/lab/internal/browser"
	"github.com/crlkit/lab/internal/kernel/kerneltest"
	"github.com/crlkit/lab/internal/testkit"
)

func TestKernelInstall(t *testing.T) {
	data := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", data)
	cli(t, "kernel", "install").exits(0, data)
	spec, err := os.ReadFile(filepath.Join(data, "kernels", "crlkit", "kernel.json"))
	if err != nil || !strings.Contains(string(spec), "{connection_file}") {
		t.Fatalf("%v\n%s", err, spec)
	}
	if got := installedKernel(t, data).Run("6 * 7").Text(); got != "42" {
		t.Error(got)
	}
	t.Setenv("PATH", "")
	cli(t, "kernel", "install", "--prefix", data).exits(0, filepath.Join(data, "share", "jupyter")) // once built, it needs no Go
}

func TestLabAndKernelRefuseBadInput(t *testing.T) {
	t.Setenv("JUPYTER_DATA_DIR", t.TempDir())
	cli(t, "kernel", "install", "--with", "./nowhere").exits(2, "no such folder")
	cli(t, "kernel", "install", "--with", t.TempDir()).exits(2, "go mod init")
	invalidModule := t.TempDir()
	writeFiles(t, invalidModule, map[string]string{"go.mod": "modul example.com/sim", "sim.go": "package sim"})
	cli(t, "kernel", "install", "--with", invalidModule).exits(2, "cannot load the package", "unknown directive")
	cli(t, "kernel", "install", "--with", ".").exits(2, "main or internal")
	cli(t, "lab", "one", "two").exits(2, "one folder")
	cli(t, "lab", "--port", "70000").exits(2, "65535")
	t.Setenv("CRLKIT_CACHE", t.TempDir())
	for _, name := range []string{"PATH", "MAMBA_EXE", "CONDA_EXE"} {
		t.Setenv(name, "")
	}
	cli(t, "lab", t.TempDir()).exits(1, "pip install jupyterlab", "micromamba")
	cli(t, "kernel", "install").exits(1, "install Go")
}

func installedKernel(t *testing.T, dataDir string) *kerneltest.Client {
	program, err := exec.LookPath(filepath.Join(dataDir, "kernels", "crlkit", "crlkit-kernel"))
	if err != nil {
		t.Fatal(err)
	}
	return kerneltest.StartProgram(t, program, ".")
}

// privateJupyter gives a long test a Jupyter that shares nothing with the user's, and returns its data folder.
func privateJupyter(t *testing.T) string {
	if !testkit.Long() {
		t.Skip("set CRLKIT_LONG=1 to start JupyterLab")
	}
	t.Setenv("PATH", filepath.Dir(testkit.Python(t))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	dir := t.TempDir()
	if err := browser.WriteSettings(dir); err != nil {
		t.Fatal(err)
	}
	t.Setenv("JUPYTER_CONFIG_DIR", dir)
	t.Setenv("JUPYTER_DATA_DIR", dir)
	return dir
}

// serve starts a `crlkit lab` command, and requires it to end well on Ctrl-C when the test does.
func serve(t *testing.T, lab *exec.Cmd) *url.URL {
	lab.Args = slices.Insert(lab.Args, 2, "--port=0") // other tests may want the usual one at the same moment
	lab.Stderr, lab.Cancel = t.Output(), func() error { return lab.Process.Signal(os.Interrupt) }
	printed, _ := lab.StdoutPipe()
	if err := lab.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = lab.Wait(); !lab.ProcessState.Success() {
			t.Errorf("lab ended with %v", lab.ProcessState)
		}
	})
	address, err := browser.Address(printed)
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func httpStatus(t *testing.T, address url.URL, path string) int {
	address.Path = path
	response, err := http.Get(address.String())
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func TestLabStaysPrivateWhateverJupyterIsSetTo(t *testing.T) {
	open := `{"ServerApp": {"ip": "127.0.0.2", "token": ""}, "IdentityProvider": {"token": ""}}`
	if err := os.WriteFile(filepath.Join(privateJupyter(t), "jupyter_server_config.json"), []byte(open), 0o644); err != nil {
		t.Fatal(err)
	}
	address := *serve(t, process(t, "lab", t.TempDir(), "--no-browser"))
	if status := httpStatus(t, address, "/api/contents"); address.Hostname() != "127.0.0.1" || status != http.StatusOK {
		t.Errorf("%s answers %d", &address, status)
	}
	address.RawQuery = ""
	if status := httpStatus(t, address, "/api/contents"); status != http.StatusForbidden {
		t.Errorf("without the token the server answers %d", status)
	}
}

func TestInTheBrowser(t *testing.T) {
	privateJupyter(t)
	address := serve(t, process(t, "lab", t.TempDir(), "--no-browser", "--", browser.Flag))
	page := browser.New(t.Context())
	defer page.Close()
	page.Open(address)
	page.RunAll()

	const cell = "jupyterapp.shell.currentWidget.content.activeCell"
	run := func(code string) {
		page.Eval(`jupyterapp.commands.execute("notebook:insert-cell-below")`)
		page.Eval(fmt.Sprintf("%s.model.sharedModel.setSource(%q)", cell, code))
		page.Command("notebook:run-cell")
	}
	output := cell + `.node.querySelector(".jp-OutputArea")`

	run(`view.Slider("slope", []float64{1, 2, 3}, func(a float64) *view.Figure { return view.NewFigure("", "x", "y").Line("", nil, []float64{0, a}) })`)
	page.Await(output + `?.querySelector("input[type=range]")?.offsetWidth`)
	page.Click(`input[aria-label="slope"]`) // in the middle
	page.Await(output + `.innerText.includes("slope = 2")`)
	page.Do(chromedp.KeyEvent(kb.ArrowRight))
	page.Await(output + `.innerText.includes("slope = 3") && String([...` + output + `.querySelectorAll("img")].map(image => image.offsetWidth > 0)) == "false,false,true"`)

	run(`model := envs.Garnet(envs.GarnetConfig{States: 3000, Costs: 1})
budget := []mdp.Constraint{mdp.Expected("cost1").AtMost(400)}
stopped := Must(crlkit.Solve(ctx, mdp.Problem{Model: model, Discount: 0.999, Constraints: budget}, &mdp.Settings{Method: "flow"}))
stopped`)
	page.Await(output + `?.querySelector("progress")`)
	page.Command("kernelmenu:interrupt")
	page.Await(output + `.innerText.includes("limit") && !` + output + `.querySelector("progress")`)

	run(`fmt.Print("went on with ", len(budget), " budget: ", stopped.Value > 0)`)
	page.Await(output + `?.innerText.includes("went on with 1 budget: true")`)
	if page.Err != nil {
		t.Fatal(page.Err)
	}
}
