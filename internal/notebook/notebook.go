// Package notebook reads, writes, runs and checks the lessons.
package notebook

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/crlkit/lab/internal/files"
	"github.com/crlkit/lab/internal/jupyter"
)

// The tags of the three cells of an exercise, in their order.
const (
	exercise = "exercise"
	check    = "check"
	solution = "solution"
)

// Notebook is a Jupyter notebook, in format 4.5.
type Notebook struct {
	Cells []Cell `json:"cells"`
}

// Cell is a cell of code or of Markdown.
type Cell struct {
	Type     string `json:"cell_type"`
	Source   Text   `json:"source"`
	Metadata struct {
		Tags []string `json:"tags,omitempty"`
	} `json:"metadata"`
	Count   *int     `json:"execution_count"`
	Outputs []Output `json:"outputs"`
}

// Output is something that a cell showed: a stream, a result, a display or an error.
type Output map[string]any

// Text is a string, which a notebook file may split into lines.
type Text string

// UnmarshalJSONFrom accepts a string or a list of lines.
func (t *Text) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var value any
	err := json.UnmarshalDecode(decoder, &value)
	*t = Text(joined(value))
	return err
}

func joined(value any) string {
	if lines, ok := value.([]any); ok {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(joined(line))
		}
		return text.String()
	}
	text, _ := value.(string)
	return text
}

// Plain returns the output as a terminal would show it.
func (o Output) Plain() string {
	if data, ok := o["data"].(map[string]any); ok {
		return joined(data["text/plain"])
	}
	if lines, ok := o["traceback"].([]any); ok {
		var text strings.Builder
		for _, line := range lines {
			fmt.Fprintln(&text, line)
		}
		return text.String()
	}
	return joined(o["text"])
}

// IsFigure reports whether the output holds a picture.
func (o Output) IsFigure() bool {
	data, _ := o["data"].(map[string]any)
	return data["image/png"] != nil || data["image/svg+xml"] != nil || strings.Contains(joined(data["text/html"]), "<img")
}

func (c Cell) has(tag string) bool { return slices.Contains(c.Metadata.Tags, tag) }

// Printed returns all of the cell's outputs as text.
func (c Cell) Printed() string {
	var parts []string
	for _, output := range c.Outputs {
		parts = append(parts, strings.TrimRight(output.Plain(), "\n"))
	}
	return strings.Join(parts, "\n")
}

// Read reads a notebook file.
func Read(path string) (n Notebook, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return n, err
	}
	if err := json.Unmarshal(content, &n); err != nil {
		return n, fmt.Errorf("%s: %w", path, err)
	}
	return n, nil
}

// Write replaces a notebook file.
func (n Notebook) Write(ctx context.Context, path string) error {
	return files.Write(ctx, path, n.encode)
}

// encode lays the notebook out as Jupyter does, with nothing in it that varies from run to run.
func (n Notebook) encode(w io.Writer) error {
	type object = map[string]any
	cells := []object{}
	for i, c := range n.Cells {
		cell := object{
			"cell_type": c.Type, "id": fmt.Sprint("cell-", i+1), "metadata": c.Metadata,
			"source": slices.AppendSeq([]string{}, strings.Lines(string(c.Source))),
		}
		if c.Type == "code" {
			cell["execution_count"], cell["outputs"] = c.Count, append([]Output{}, c.Outputs...)
		}
		cells = append(cells, cell)
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent(" ")), object{
		"cells": cells, "nbformat": 4, "nbformat_minor": 5,
		"metadata": object{
			"kernelspec":    object{"name": jupyter.KernelName, "display_name": jupyter.DisplayName, "language": "go"},
			"language_info": object{"name": "go", "file_extension": ".go", "mimetype": "text/x-go", "codemirror_mode": "go", "pygments_lexer": "go"},
		},
	}, json.Deterministic(true))
}
