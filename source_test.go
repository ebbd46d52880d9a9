package lab

import (
	"os/exec"
	"strings"
	"testing"
)

func TestCourseHoldsEveryCommittedFile(t *testing.T) {
	tracked, err := exec.Command("git", "ls-files", "data", "notebooks").Output()
	if err != nil {
		t.Skip("this is not a git checkout")
	}
	for name := range strings.FieldsSeq(string(tracked)) {
		if _, err := Course.ReadFile(name); err != nil {
			t.Errorf("source.go lacks the line\n//go:embed %s", name)
		}
	}
}
