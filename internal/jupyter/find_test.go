package jupyter

import (
	"io"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

func TestFailedInstallationNamesItsCause(t *testing.T) {
	if !testkit.Long() || findInstaller() == "" {
		t.Skip("set CRLKIT_LONG=1 and install micromamba to run the installer")
	}
	t.Setenv("CRLKIT_CACHE", t.TempDir())
	_, err := CondaPrefix(t.Context(), io.Discard, "test", "jupyterlab=999")
	if err == nil || !strings.Contains(err.Error(), "999") {
		t.Errorf("the error is %v, expected one that names the missing version", err)
	}
}
