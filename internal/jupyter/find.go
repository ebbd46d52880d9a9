package jupyter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// findLab returns the user's jupyter-lab program or else a private one, which it installs from conda-forge if need be.
func findLab(ctx context.Context, log io.Writer) (string, error) {
	if program, err := exec.LookPath("jupyter-lab"); err == nil {
		return program, nil
	}
	prefix, err := CondaPrefix(ctx, log, "jupyter", "python=3.14", "jupyterlab=4.6")
	if errors.Is(err, errNoInstaller) {
		return "", fmt.Errorf("no JupyterLab found: run `pip install jupyterlab`, or %w", err)
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(prefix, "Scripts", executable("jupyter-lab")), err
	}
	return filepath.Join(prefix, "bin", "jupyter-lab"), err
}

var errNoInstaller = errors.New("install micromamba (https://mamba.readthedocs.io) and crlkit will fetch its own")

// CondaPrefix returns a private environment of the given name, and installs its packages from conda-forge on first use.
func CondaPrefix(ctx context.Context, log io.Writer, name string, packages ...string) (string, error) {
	cache, err := cacheDir(name)
	if err != nil {
		return "", err
	}
	unlock, err := lock(ctx, cache)
	if err != nil {
		return "", err
	}
	defer unlock()
	prefix := filepath.Join(cache, "env")
	finished := filepath.Join(prefix, "finished")
	if _, err := os.Stat(finished); err == nil {
		return prefix, nil
	}
	installer := findInstaller()
	if installer == "" {
		return "", errNoInstaller
	}
	fmt.Fprintf(log, "Installing %s from conda-forge into %s, once.\n", strings.Join(packages, ", "), prefix)
	if err := os.RemoveAll(prefix); err != nil { // what an interrupted installation left
		return "", err
	}
	// No --quiet: with it, micromamba omits its error messages.
	create := exec.CommandContext(ctx, installer, append([]string{"create", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge"}, packages...)...)
	if output, err := create.CombinedOutput(); err != nil {
		return "", errors.Join(ctx.Err(), fmt.Errorf("installing from conda-forge: %w\n%s", err, output))
	}
	return prefix, os.WriteFile(finished, nil, 0o644)
}

func findInstaller() string {
	// The variables are set by the shell functions that usually stand in for the programs.
	for _, name := range []string{"micromamba", "mamba", "conda", os.Getenv("MAMBA_EXE"), os.Getenv("CONDA_EXE")} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	return ""
}
