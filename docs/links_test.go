package docs

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/notebook"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```.*?^```")
	codeOrMath  = regexp.MustCompile("(?s)`[^`]*`|\\$\\$.*?\\$\\$")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose returns a page or a lesson without its blocks of code.
func prose(t *testing.T, path string) string {
	if filepath.Ext(path) == ".ipynb" {
		n, err := notebook.Read(path)
		must(t, err)
		return fencedBlock.ReplaceAllString(n.Text(), "")
	}
	text, err := os.ReadFile(path)
	must(t, err)
	return fencedBlock.ReplaceAllString(string(text), "")
}

// anchors are those that GitHub gives to a page's headings.
func anchors(text string) (list []string) {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		list = append(list, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return list
}

func matching(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		if len(found) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

// listPages returns the paths of all Markdown pages and lessons.
func listPages(t *testing.T) []string {
	return matching(t, "*.md", "../*.md", "../data/*.md", "../notebooks/*.ipynb")
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, path := range listPages(t) {
		for _, match := range link.FindAllStringSubmatch(codeOrMath.ReplaceAllString(prose(t, path), ""), -1) {
			address, err := url.Parse(match[1])
			must(t, err)
			if address.IsAbs() {
				continue
			}
			target := path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(path), address.Path)
			}
			switch _, err := os.Stat(target); {
			case err != nil:
				t.Errorf("%s links to %s, which is not there", path, match[1])
			case filepath.Ext(path) == ".ipynb" && filepath.Ext(target) != ".ipynb":
				t.Errorf("%s links to %s, which the static site lacks", path, match[1])
			case address.Fragment != "" && !slices.Contains(anchors(prose(t, target)), address.Fragment):
				t.Errorf("%s links to %s, which has no such heading", path, match[1])
			}
		}
	}
}

func TestIndexListsEveryLesson(t *testing.T) {
	index := prose(t, "../notebooks/index.ipynb")
	for _, path := range matching(t, "../notebooks/*.ipynb") {
		if name := filepath.Base(path); name != "index.ipynb" && !strings.Contains(index, "("+name+")") {
			t.Errorf("the index has no link to %s", name)
		}
	}
}

func TestSourcesNameRealTests(t *testing.T) {
	var all strings.Builder
	for _, path := range matching(t, "../*/*_test.go", "../*/*/*_test.go") {
		text, err := os.ReadFile(path)
		must(t, err)
		all.Write(text)
	}
	for _, name := range regexp.MustCompile(`\b(Test|Example)[A-Z_]\w+`).FindAllString(prose(t, "sources.md"), -1) {
		if !strings.Contains(all.String(), "func "+name+"(") {
			t.Errorf("sources.md names %s, which does not exist", name)
		}
	}
}
