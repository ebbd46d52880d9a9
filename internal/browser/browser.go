// Package browser drives JupyterLab in a headless Chromium, for tests and for pictures of the lessons.
package browser

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

// Flag is the argument that JupyterLab needs for a Page to drive it.
const Flag = "--expose-app-in-browser"

// The size of the window, in pixels.
const (
	Width  = 1000
	Height = 1500
)

// Page is a browser tab. After a step has failed, the others do nothing.
type Page struct {
	ctx   context.Context
	Close func()
	Err   error
}

// WriteSettings fills a JUPYTER_CONFIG_DIR, so that JupyterLab draws all cells at once and asks no questions.
func WriteSettings(dir string) (err error) {
	for name, content := range map[string]string{
		"notebook-extension/tracker":      `{"windowingMode": "none"}`,
		"apputils-extension/notification": `{"fetchNews": "false", "checkForUpdates": false}`,
		"docmanager-extension/plugin":     `{"autosave": false}`,
	} {
		path := filepath.Join(dir, "lab", "user-settings", "@jupyterlab", name+".jupyterlab-settings")
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return err
}

// Address returns the first address that `crlkit lab` prints.
func Address(output io.Reader) (*url.URL, error) {
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http://") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return url.Parse(line)
		}
	}
	return nil, errors.New("JupyterLab ended without giving its address")
}

// New starts the Chromium or Chrome on the PATH.
func New(ctx context.Context) *Page {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(Width, Height), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), // pages reach this machine only
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	return &Page{ctx: ctx, Close: func() { closeTab(); closeBrowser() }}
}

// Do runs actions in the tab.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	if p.Err == nil {
		p.Err = chromedp.Do(p.ctx, actions...)
	}
}

// Eval returns the value of a JavaScript expression as text, waiting for it if it is a promise.
func (p *Page) Eval(expression string) (value string) {
	if p.Err == nil {
		value, p.Err = chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	}
	return value
}

// Await waits until a JavaScript expression is true.
func (p *Page) Await(condition string) {
	for deadline := time.Now().Add(time.Minute); p.Err == nil && p.Eval("!!("+condition+")") != "true"; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Err = fmt.Errorf("gave up waiting for %s; the page says:\n%s", condition, p.Eval("document.body.innerText.slice(-1000)"))
		}
	}
}

// Click clicks the centre of the first visible element that matches a CSS selector. It uses coordinates because
// JupyterLab replaces elements as it renders, which invalidates the node id that chromedp.Click holds.
func (p *Page) Click(selector string) {
	p.Await(fmt.Sprintf(`(element => {
		element?.scrollIntoViewIfNeeded()
		return window.clickTarget = element?.getBoundingClientRect()
	})([...document.querySelectorAll(%q)].find(element => element.offsetHeight))`, selector))
	var x, y float64
	if centre := p.Eval("[clickTarget.x + clickTarget.width/2, clickTarget.y + clickTarget.height/2]"); p.Err == nil {
		_, p.Err = fmt.Sscanf(centre, "%g,%g", &x, &y)
	}
	p.Do(chromedp.MouseClickXY(x, y))
}

// Open shows a notebook of the JupyterLab at address, and waits for its kernel.
func (p *Page) Open(address *url.URL) {
	p.Do(chromedp.Navigate(address.String()))
	p.Await(`document.querySelector(".jp-Cell") && !document.querySelector("#jupyterlab-splash")`)
	p.Click(".jp-InputPrompt") // a headless window has no focus until then
	p.Await(kernelIsIdle)
}

const kernelIsIdle = `jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status == "idle"`

// Switch opens another notebook beside the first.
func (p *Page) Switch(path string) {
	p.Eval(fmt.Sprintf(`jupyterapp.commands.execute("docmanager:open", {path: %q}).then(() => "")`, path))
	p.Await(fmt.Sprintf(`jupyterapp.shell.currentWidget?.context.path == %q && %s`, path, kernelIsIdle))
}

// Command runs one of JupyterLab's commands, as its menu would, without waiting for it to end.
func (p *Page) Command(id string) { p.Eval(fmt.Sprintf("void jupyterapp.commands.execute(%q)", id)) }

// Pictures returns the open notebook in a theme, Light or Dark, as one PNG for each windowful.
func (p *Page) Pictures(theme string) (pictures [][]byte) {
	const panel = `jupyterapp.shell.currentWidget.node.querySelector(".jp-WindowedPanel-outer")`
	p.Eval(fmt.Sprintf(`jupyterapp.commands.execute("apputils:change-theme", {theme: "JupyterLab %s"})`, theme))
	p.Await(fmt.Sprintf(`document.body.dataset.jpThemeName == "JupyterLab %s" && !document.querySelector("#jupyterlab-splash")`, theme))
	p.Eval(`jupyterapp.shell.collapseLeft(), document.querySelectorAll("details").forEach(fold => fold.open = true)`)
	for page := 0; p.Err == nil; page++ {
		p.Eval(fmt.Sprintf("%s.scrollTop = %d * (%[1]s.clientHeight - 60)", panel, page))
		time.Sleep(500 * time.Millisecond) // for editors and formulas to be drawn
		var picture []byte
		if p.Err == nil {
			picture, p.Err = chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		}
		pictures = append(pictures, picture)
		if p.Eval(`[...document.querySelectorAll(".jp-Cell")].at(-1).getBoundingClientRect().bottom < innerHeight - 30`) == "true" {
			break
		}
	}
	return pictures
}

// RunAll clears the open notebook's outputs and runs its cells. It fails unless all succeed and one shows a picture.
func (p *Page) RunAll() {
	const cells = `[...jupyterapp.shell.currentWidget.content.model.cells].filter(cell => cell.type == "code").map(cell => cell.toJSON())`
	p.Eval(`jupyterapp.commands.execute("notebook:clear-all-cell-outputs")`)
	p.Eval(`jupyterapp.commands.execute("notebook:run-all-cells")`)
	if failed := p.Eval(cells + `.find(cell => !cell.execution_count || cell.outputs.some(output => output.ename))?.source ?? ""`); failed != "" {
		p.Err = fmt.Errorf("this cell did not run, or failed:\n%s", failed)
	}
	p.Eval(`jupyterapp.shell.currentWidget.content.scrollToItem(jupyterapp.shell.currentWidget.content.widgets.findIndex(cell => /image\//.test(JSON.stringify(cell.model.toJSON().outputs))))`)
	p.Await(`[...jupyterapp.shell.currentWidget.node.querySelectorAll(".jp-OutputArea img")].some(image => image.naturalWidth > 100)`)
}
