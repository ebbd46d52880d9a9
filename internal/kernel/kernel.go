//go:build !windows || gophernotes

// Package kernel answers Jupyter's requests with a cell.Session.
//
// The sockets and the wire format are gophernotes': gophernotes/main.go joins the two. The program in bind/
// writes the bindings that make compiled packages visible to cells, and package jupyter builds the whole.
package kernel

import (
	"context"
	"encoding/json/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/crlkit/lab/internal/cell"
	"github.com/crlkit/lab/internal/progress"
)

// Object is the content of a message, or a value in each of its media types.
type Object = map[string]any

// Request is a message from a front end, with the means to answer it.
type Request struct {
	Type    string
	Content Object
	Reply   func(kind string, content Object) // to the sender, on the socket that it used
	Publish func(kind string, content Object) // to every front end
}

// Host is what the kernel borrows from the program around it.
type Host struct {
	Docs     []byte                         // JSON, as cell.Session.Describe wants it
	Rich     func(value any) (Object, bool) // renders images, Markdown, LaTeX and the like
	Complete func(code string) string       // "complete", "incomplete", "invalid" or "unknown"
}

// Kernel is one notebook's interpreter.
type Kernel struct {
	host    Host
	session *cell.Session
	streams *streams
	docs    func() map[string]string
	output  atomic.Pointer[output] // of the latest cell
	count   int
}

// New starts a kernel. It takes over the process's standard output, standard error and log.
func New(host Host) (*Kernel, error) {
	k := &Kernel{host: host}
	k.output.Store(&output{publish: func(string, Object) {}})
	k.docs = sync.OnceValue(func() (docs map[string]string) {
		_ = json.Unmarshal(host.Docs, &docs) // without docs, help still gives types
		return docs
	})
	var err error
	if k.streams, err = captureStreams(func(name, text string) { k.output.Load().stream(name, text) }); err != nil {
		return nil, err
	}
	ctx := progress.With(context.Background(), func(report progress.Report) { k.output.Load().progress(report) })
	k.session = cell.NewSession(ctx, cell.Output{
		Result:  k.showResult,
		Display: k.display,
		Note:    func(text string) { os.Stderr.WriteString(text + "\n") },
	})
	return k, nil
}

// Interrupt interrupts the running cell, if there is one.
func (k *Kernel) Interrupt() { k.session.Interrupt() }

// Serve answers requests until one asks it to shut down. Control requests are answered even while a cell runs.
func (k *Kernel) Serve(shell, control <-chan Request) {
	stop := make(chan struct{}, 2)
	go func() {
		for request := range control {
			k.handle(request, stop)
		}
	}()
	go func() {
		for request := range shell {
			for _, waiting := range k.handleShell(request, shell, stop) {
				k.skip(waiting, stop)
			}
		}
	}()
	<-stop
}

func busy(request Request) (idle func()) {
	request.Publish("status", Object{"execution_state": "busy"})
	return func() { request.Publish("status", Object{"execution_state": "idle"}) }
}

// handleShell returns the requests that were waiting behind a cell that failed.
func (k *Kernel) handleShell(request Request, queue <-chan Request, stop chan<- struct{}) (waiting []Request) {
	code, _ := request.Content["code"].(string)
	var reply Object
	switch request.Type {
	case "execute_request":
		defer busy(request)()
		reply = k.execute(request, code)
		if (reply["status"] != "ok" || k.session.Interrupted()) && request.Content["stop_on_error"] != false {
			waiting = drain(queue)
		}
	case "complete_request":
		defer busy(request)()
		reply = k.complete(code, cursor(request, code))
	case "inspect_request":
		defer busy(request)()
		reply = k.inspect(code, cursor(request, code))
	default:
		k.handle(request, stop)
		return nil
	}
	answer(request, reply)
	return waiting
}

// skip answers a request without running its code, so that Run All stops at the first failure.
func (k *Kernel) skip(request Request, stop chan<- struct{}) {
	if request.Type != "execute_request" {
		k.handleShell(request, nil, stop)
		return
	}
	defer busy(request)()
	answer(request, Object{"status": "aborted"})
}

// handle answers the requests that do not need the interpreter.
func (k *Kernel) handle(request Request, stop chan<- struct{}) {
	idle := busy(request)
	reply := Object{"status": "ok"}
	switch request.Type {
	case "kernel_info_request":
		reply = info()
	case "interrupt_request":
		k.Interrupt()
	case "is_complete_request":
		code, _ := request.Content["code"].(string)
		reply = Object{"status": k.host.Complete(code), "indent": ""}
	case "history_request":
		reply["history"] = []any{}
	case "comm_info_request":
		reply["comms"] = Object{}
	case "shutdown_request":
		reply["restart"] = request.Content["restart"] == true
		defer func() { stop <- struct{}{} }()
	default:
		reply = Object{"status": "error", "ename": "unsupported", "evalue": request.Type, "traceback": []string{}}
	}
	answer(request, reply)
	idle()
}

func answer(request Request, reply Object) {
	if topic, wantsReply := strings.CutSuffix(request.Type, "_request"); wantsReply {
		request.Reply(topic+"_reply", reply)
	}
}

// ProtocolVersion is the version of Jupyter's messages that the kernel speaks.
const ProtocolVersion = "5.3"

func info() Object {
	return Object{
		"status":                 "ok",
		"protocol_version":       ProtocolVersion,
		"implementation":         "gophernotes",
		"implementation_version": "0.7.5",
		"banner":                 "Go with crlkit, gonum and gota. Shift-Tab shows a name's documentation.",
		"help_links":             []Object{{"text": "Go", "url": "https://go.dev/doc/"}},
		"language_info": Object{
			"name":            "go",
			"version":         strings.TrimPrefix(runtime.Version(), "go"),
			"mimetype":        "text/x-go",
			"file_extension":  ".go",
			"pygments_lexer":  "go",
			"codemirror_mode": "go",
		},
	}
}
