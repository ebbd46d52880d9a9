# The environment of both Binder and the Docker image.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - jupyterlab=4.6.4
  # The versions of these two in Binder's base environment are too old for this JupyterLab.
  - notebook=7.6
  - nodejs=26
  # The newest Go on conda-forge. It downloads the toolchain that go.mod names: see postBuild.
  - go-nocgo=1.26.3
