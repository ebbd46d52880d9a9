package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/internal/jupyter"
)

func kernelCommand() *cobra.Command {
	kernel := &cobra.Command{Use: "kernel", Short: "Manage the Go kernel for Jupyter"}
	kernel.AddCommand(kernelInstallCommand())
	return kernel
}

func kernelInstallCommand() *cobra.Command {
	var with []string
	var prefix string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Register the Go kernel with an existing Jupyter",
		Long: `Build the Go kernel and register it where Jupyter looks for kernels: in
JUPYTER_DATA_DIR if that is set, or else in your own Jupyter data folder.

Cells can import crlkit, gonum, gota and the standard packages of Go 1.18.
--with compiles further packages in, until the next install. Needs the go command.`,
		Example: `  crlkit kernel install
  crlkit kernel install --with ./mysimulator --with gonum.org/v1/gonum/graph/path`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			dataDir := filepath.Join(prefix, "share", "jupyter")
			if prefix == "" {
				if dataDir, err = jupyter.DataDir(); err != nil {
					return err
				}
			}
			dir, err := jupyter.Install(cmd.Context(), dataDir, with, cmd.ErrOrStderr())
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Installed the kernel %q in %s\n", jupyter.DisplayName, dir)
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&with, "with", nil, "link in a `package`: a folder, or an import path with an optional @version")
	cmd.Flags().StringVar(&prefix, "prefix", "", "install for the Python or conda environment in this `folder`")
	return cmd
}
