package jupyter

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/natefinch/atomic"
)

// The kernel's name in notebook files, and in Jupyter's menus.
const (
	KernelName  = "crlkit"
	DisplayName = "Go (crlkit)"
)

// spec is a kernel.json.
type spec struct {
	Argv          []string `json:"argv"`
	DisplayName   string   `json:"display_name"`
	Language      string   `json:"language"`
	InterruptMode string   `json:"interrupt_mode"`
	Metadata      struct {
		With []string `json:"crlkit_with,omitempty"`
	} `json:"metadata"`
}

// DataDir returns the folder in which Jupyter looks for a user's kernels, by the rules of jupyter_core.
func DataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("APPDATA"); dir != "" && runtime.GOOS == "windows" {
		return filepath.Join(dir, "jupyter"), nil
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" {
		return filepath.Join(dir, "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}

func specDir(dataDir string) string { return filepath.Join(dataDir, "kernels", KernelName) }

// Install builds the kernel, with extra packages if any, and registers it in a Jupyter data folder.
// It returns the kernel's folder, which needs neither Go nor the cache afterwards.
func Install(ctx context.Context, dataDir string, with []string, log io.Writer) (string, error) {
	dir, err := filepath.Abs(specDir(dataDir))
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, executable("crlkit-kernel"))
	kernel := spec{Argv: []string{program, "{connection_file}"}, DisplayName: DisplayName, Language: "go", InterruptMode: "message"}
	for _, name := range with {
		located, err := locate(ctx, name)
		if err != nil {
			return "", err
		}
		kernel.Metadata.With = append(kernel.Metadata.With, located)
	}
	binary, err := Build(ctx, kernel.Metadata.With, log)
	if err != nil {
		return "", err
	}
	if err := installProgram(binary, program); err != nil {
		return "", err
	}
	encoded, err := json.Marshal(kernel, jsontext.WithIndent("  "))
	if err != nil {
		return "", err
	}
	return dir, replaceFile(filepath.Join(dir, "kernel.json"), append(encoded, '\n'), 0o644)
}

// installProgram leaves an identical program alone: Windows cannot replace one that is running.
func installProgram(binary, program string) error {
	content, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	if installed, _ := os.ReadFile(program); bytes.Equal(installed, content) {
		return nil
	}
	return replaceFile(program, content, 0o755)
}

func replaceFile(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return errors.Join(atomic.WriteFile(path, bytes.NewReader(content)), os.Chmod(path, mode))
}

// installedExtras returns the packages that the last Install linked in.
func installedExtras(dataDir string) []string {
	var kernel spec
	content, _ := os.ReadFile(filepath.Join(specDir(dataDir), "kernel.json"))
	_ = json.Unmarshal(content, &kernel) // no kernel, no extras
	return kernel.Metadata.With
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
