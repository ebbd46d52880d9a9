package files

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
)

// temporaryFiles holds the files that CreateTemporary has created and RemoveTemporary has not yet removed.
var temporaryFiles = struct {
	sync.Mutex
	files map[*os.File]bool
}{files: map[*os.File]bool{}}

// CreateTemporary creates a hidden file in a directory, for reading and writing. The caller must call RemoveTemporary.
func CreateTemporary(directory string, permissions os.FileMode) (*os.File, error) {
	temporaryFiles.Lock()
	defer temporaryFiles.Unlock()
	file, err := os.OpenFile(filepath.Join(directory, ".crlkit-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, permissions)
	if err == nil {
		temporaryFiles.files[file] = true
	}
	return file, err
}

// RemoveTemporary closes a file from CreateTemporary, and removes it unless it has been renamed.
func RemoveTemporary(file *os.File) {
	temporaryFiles.Lock()
	defer temporaryFiles.Unlock()
	removeTemporaryLocked(file)
}

// RemoveAllTemporary is for a process that is about to exit without running deferred calls.
// It removes every temporary file, and blocks all later calls of CreateTemporary and RemoveTemporary.
func RemoveAllTemporary() {
	temporaryFiles.Lock()
	for file := range temporaryFiles.files {
		removeTemporaryLocked(file)
	}
}

func removeTemporaryLocked(file *os.File) {
	file.Close()
	os.Remove(file.Name())
	delete(temporaryFiles.files, file)
}
