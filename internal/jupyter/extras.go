package jupyter

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/crlkit/lab/internal/fault"
)

// listing is what `go list` says of a package.
type listing struct {
	Dir, ImportPath, Name string
	Standard              bool
	Module                struct {
		Path, Version, Dir, GoMod string
		Main                      bool
		Replace                   *struct{ Version string }
	}
}

// locate turns what the user wrote after --with into a form that means the same from any folder:
// the absolute folder of a package on this machine, or else an import path with its version if that is known.
func locate(ctx context.Context, name string) (string, error) {
	if name == "" || strings.HasPrefix(name, "-") || strings.Contains(name, "...") {
		return "", fault.Input("--with takes one package's folder or import path, not %q", name)
	}
	here, pattern := module{ctx, "."}, name
	info, err := os.Stat(name)
	isFolder := err == nil && info.IsDir() || modfile.IsDirectoryPath(name)
	if isFolder {
		if err != nil || !info.IsDir() {
			return "", fault.Input("--with %s: there is no such folder", name)
		}
		here.dir, pattern = name, "."
	}
	var found listing
	switch err := here.query(&found, "list", "-find", "-json", pattern); {
	case err != nil && isFolder && strings.Contains(err.Error(), "go.mod file not found"):
		return "", fault.Input("--with %s: the directory is not in a Go module: run go mod init there", name)
	case err != nil && isFolder:
		return "", fault.Input("--with %s: cannot load the package: %w", name, err)
	case err != nil || found.Standard:
		return name, nil
	case found.Name == "main" || strings.Contains(found.ImportPath+"/", "/internal/"):
		return "", fault.Input("--with %s: a main or internal package cannot be imported; move the code to an ordinary one", name)
	case found.Module.Main || found.Module.Replace != nil && found.Module.Replace.Version == "":
		return found.Dir, nil
	default:
		return found.ImportPath + "@" + found.Module.Version, nil
	}
}

// require adds located packages to the module, and returns their import paths.
func (m module) require(with []string) (paths []string, err error) {
	if len(with) == 0 {
		return nil, nil
	}
	edits := []string{"mod", "edit", "-replace=" + modulePath + "=./"} // a user's module may require ours
	wanted := []string{"get"}
	for _, name := range with {
		path, _, _ := strings.Cut(name, "@")
		if filepath.IsAbs(name) {
			var found listing
			if err := (module{m.ctx, name}).query(&found, "list", "-find", "-json", "."); err != nil {
				return nil, fault.Input("%s was linked in and cannot be loaded; repair it, or run `crlkit kernel install` to drop it: %w", name, err)
			}
			local, err := localEdits(found)
			if err != nil {
				return nil, err
			}
			path, name, edits = found.ImportPath, found.ImportPath+"@v0.0.0", append(edits, local...)
		}
		paths = append(paths, path)
		if first, _, _ := strings.Cut(path, "/"); !strings.HasPrefix(path, modulePath+"/") && (strings.Contains(first, ".") || name != path) {
			wanted = append(wanted, name)
		}
	}
	if _, err := m.run(edits...); err != nil || len(wanted) == 1 {
		return paths, err
	}
	if _, err := m.run(wanted...); err != nil {
		return nil, fault.Input("--with: %w", err)
	}
	return paths, nil
}

// localEdits points go.mod at a module on this machine, and at those that it points at.
func localEdits(found listing) (edits []string, err error) {
	if found.Module.Path == modulePath {
		return nil, nil
	}
	content, err := os.ReadFile(found.Module.GoMod)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(found.Module.GoMod, content, nil)
	if err != nil {
		return nil, err
	}
	for _, replace := range file.Replace {
		target := replace.New.String()
		if modfile.IsDirectoryPath(target) && !filepath.IsAbs(target) {
			target = filepath.Join(found.Module.Dir, target)
		}
		if replace.Old.Path != modulePath {
			edits = append(edits, "-replace="+replace.Old.String()+"="+target)
		}
	}
	return append(edits, "-replace="+found.Module.Path+"="+found.Module.Dir), nil
}
