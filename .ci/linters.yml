# The linters, apart from environment.yml so that the peers' Python version does not hold mypy back.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint=1.7
  - mypy=2.3
  - ruff=0.16
  - shellcheck=0.11
