// Package kerneltest talks to the real kernel over Jupyter's protocol, as a front end does.
package kerneltest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/crlkit/lab/internal/jupyter"
)

const (
	delimiter = "<IDS|MSG>"
	patience  = time.Minute
)

// Object is the content of a message.
type Object = map[string]any

// Message is a message from the kernel.
type Message struct {
	Type    string
	Content Object
	reply   bool
}

// Client is a kernel's process and the sockets to it.
type Client struct {
	Process *os.Process

	t              testing.TB
	key            string
	shell, control zmq4.Socket
	inboxes        sync.Map // request's id → chan Message
}

var built = sync.OnceValues(func() (string, error) { return jupyter.Build(context.Background(), nil, io.Discard) })

// Start starts this source's kernel in dir, building it if need be.
func Start(t testing.TB, dir string) *Client {
	t.Helper()
	program, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return StartProgram(t, program, dir)
}

// StartProgram starts a kernel in dir, and ends it with the test.
func StartProgram(t testing.TB, program, dir string) *Client {
	t.Helper()
	c := &Client{t: t, key: rand.Text()}
	connection := Object{"transport": "tcp", "ip": "127.0.0.1", "signature_scheme": "hmac-sha256", "key": c.key}
	var reserved []net.Listener
	for _, channel := range []string{"shell", "control", "iopub", "stdin", "hb"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		c.must(err)
		connection[channel+"_port"], reserved = listener.Addr().(*net.TCPAddr).Port, append(reserved, listener)
	}
	file := filepath.Join(t.TempDir(), "connection.json")
	c.must(os.WriteFile(file, c.encode(connection), 0o600))
	for _, listener := range reserved {
		listener.Close()
	}
	command := exec.CommandContext(t.Context(), program, file)
	command.Dir, command.Stderr, command.Env = dir, t.Output(), append(os.Environ(), "GOTRACEBACK=none")
	c.must(command.Start())
	c.Process = command.Process
	t.Cleanup(func() { _ = command.Wait() })

	dial := func(newSocket func(context.Context, ...zmq4.Option) zmq4.Socket, channel string) zmq4.Socket {
		socket := newSocket(t.Context(), zmq4.WithID([]byte(rand.Text())), zmq4.WithDialerRetry(5*time.Millisecond), zmq4.WithDialerMaxRetries(5000))
		c.must(socket.Dial(fmt.Sprint("tcp://127.0.0.1:", connection[channel+"_port"])))
		t.Cleanup(func() { socket.Close() })
		go c.receive(socket, channel != "iopub")
		return socket
	}
	c.must(dial(zmq4.NewSub, "iopub").SetOption(zmq4.OptionSubscribe, ""))
	c.shell, c.control = dial(zmq4.NewDealer, "shell"), dial(zmq4.NewDealer, "control")
	c.awaitSubscription()
	return c
}

// awaitSubscription asks until a broadcast arrives: those sent before the subscription takes hold are lost.
func (c *Client) awaitSubscription() {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		inbox := c.Send("kernel_info_request", Object{}).inbox
		for waiting := true; waiting; {
			select {
			case message := <-inbox:
				if !message.reply {
					return
				}
			case <-time.After(20 * time.Millisecond):
				waiting = false
			}
		}
	}
	c.t.Fatal("the kernel does not answer")
}

func (c *Client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Client) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	c.must(err)
	return encoded
}

func (c *Client) receive(socket zmq4.Socket, replies bool) {
	for {
		wire, err := socket.Recv()
		if err != nil {
			return
		}
		parts := wire.Frames[slices.IndexFunc(wire.Frames, func(frame []byte) bool { return string(frame) == delimiter })+2:]
		var header, parent, content Object
		_, _, _ = json.Unmarshal(parts[0], &header), json.Unmarshal(parts[1], &parent), json.Unmarshal(parts[3], &content)
		if inbox, ok := c.inboxes.Load(parent["msg_id"]); ok {
			inbox.(chan Message) <- Message{fmt.Sprint(header["msg_type"]), content, replies}
		}
	}
}

// Send sends a request on the shell socket.
func (c *Client) Send(kind string, content Object) *Exchange { return c.send(c.shell, kind, content) }

// Control sends a request on the control socket.
func (c *Client) Control(kind string, content Object) *Exchange {
	return c.send(c.control, kind, content)
}

func (c *Client) send(socket zmq4.Socket, kind string, content Object) *Exchange {
	id, exchange := rand.Text(), &Exchange{t: c.t, inbox: make(chan Message, 1024)}
	c.inboxes.Store(id, exchange.inbox)
	header := Object{"msg_id": id, "msg_type": kind, "session": "test", "username": "test", "version": "5.3"}
	parts := [][]byte{c.encode(header), []byte("{}"), []byte("{}"), c.encode(content)}
	signature := hmac.New(sha256.New, []byte(c.key))
	signature.Write(bytes.Join(parts, nil))
	frames := append([][]byte{[]byte(delimiter), fmt.Appendf(nil, "%x", signature.Sum(nil))}, parts...)
	c.must(socket.SendMulti(zmq4.NewMsgFrom(frames...)))
	return exchange
}

// Submit sends a cell without waiting for it.
func (c *Client) Submit(code string) *Exchange {
	return c.Send("execute_request", Object{"code": code, "silent": false, "stop_on_error": true})
}

// Run runs a cell to its end.
func (c *Client) Run(code string) *Exchange {
	c.t.Helper()
	return c.Send("execute_request", Object{"code": code, "silent": false, "stop_on_error": false}).Wait()
}

// Interrupt interrupts the kernel, as JupyterLab does.
func (c *Client) Interrupt() { c.Control("interrupt_request", Object{}).Wait() }

// Exchange is a request, and what has come of it so far.
type Exchange struct {
	Reply     Object
	Published []Message

	t     testing.TB
	inbox chan Message
	idle  bool
}

// Until reads messages until done reports true.
func (e *Exchange) Until(done func() bool) *Exchange {
	e.t.Helper()
	for timeout := time.After(patience); !done(); {
		select {
		case message := <-e.inbox:
			if message.reply {
				e.Reply = message.Content
			} else {
				e.Published, e.idle = append(e.Published, message), e.idle || message.Content["execution_state"] == "idle"
			}
		case <-timeout:
			e.t.Fatalf("the kernel went silent after:\n%s", e.Text())
		}
	}
	return e
}

// Wait reads messages until the kernel has replied and is idle.
func (e *Exchange) Wait() *Exchange {
	e.t.Helper()
	return e.Until(func() bool { return e.Reply != nil && e.idle })
}

// Shown returns what the cell has shown in a media type. Streams and errors count as text/plain.
func (e *Exchange) Shown(mediaType string) string {
	var text strings.Builder
	for _, message := range e.Published {
		data, _ := message.Content["data"].(Object)
		traceback, _ := message.Content["traceback"].([]any)
		if data[mediaType] != nil {
			fmt.Fprintln(&text, data[mediaType])
		} else if mediaType == "text/plain" && message.Type == "stream" {
			fmt.Fprint(&text, message.Content["text"])
		} else if mediaType == "text/plain" {
			for _, line := range traceback {
				fmt.Fprintln(&text, line)
			}
		}
	}
	return strings.TrimSpace(text.String())
}

// Text returns what the cell has shown, as plain text.
func (e *Exchange) Text() string { return e.Shown("text/plain") }

// OK reports whether the request succeeded.
func (e *Exchange) OK() bool { return e.Reply["status"] == "ok" }
