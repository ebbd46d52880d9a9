//go:build !windows || gophernotes

// Command bind writes the bindings through which cells see compiled packages, and their documentation.
//
//	bind DIR [PACKAGE]...
//
// DIR is the kernel's main package. Bindings are made whenever the kernel is built, so they cannot be out of date.
package main

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// linked is what every kernel has. gomacro brings the rest of the standard library, as it was in Go 1.18.
var linked = strings.Fields(`
	github.com/crlkit/lab/crlkit/...
	github.com/go-gota/gota/dataframe github.com/go-gota/gota/series
	gonum.org/v1/gonum/floats gonum.org/v1/gonum/floats/scalar gonum.org/v1/gonum/mat gonum.org/v1/gonum/optimize
	gonum.org/v1/gonum/stat gonum.org/v1/gonum/stat/distuv gonum.org/v1/gonum/diff/fd
	gonum.org/v1/plot gonum.org/v1/plot/plotter gonum.org/v1/plot/plotutil gonum.org/v1/plot/palette
	gonum.org/v1/plot/vg gonum.org/v1/plot/vg/draw
	bytes context errors fmt io math math/rand/v2 os path/filepath sort strconv strings sync sync/atomic time`)

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(dir string, extra []string) error {
	config := &packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes}
	loaded, err := packages.Load(config, slices.Concat(linked, extra)...)
	if err != nil {
		return err
	}
	files, docs := map[string]string{}, map[string]string{}
	var links strings.Builder
	links.WriteString(header + "package main\n\n")
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return errors.New(pkg.Errors[0].Msg)
		}
		if pkg.Name == "main" || len(pkg.GoFiles) == 0 || slices.Contains(strings.Split(pkg.PkgPath, "/"), "internal") {
			continue
		}
		// One Go package for each, so that a change recompiles only its own bindings.
		packageDirectory := "bindings/" + strings.ReplaceAll(pkg.PkgPath, "/", "_")
		files[packageDirectory+"/bindings.go"] = bindings(pkg.Types)
		fmt.Fprintf(&links, "import _ %q\n", "github.com/crlkit/lab/"+filepath.ToSlash(dir)+"/"+packageDirectory)
		if err := addDocs(docs, pkg); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(docs, json.Deterministic(true))
	if err != nil {
		return err
	}
	files["links.go"], files["docs.json"] = links.String(), string(encoded)
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
