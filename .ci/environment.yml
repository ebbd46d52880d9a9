# Jupyter, and the peers that tests compare with. Python is the newest for which every peer has a build.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - jupyterlab=4.6
  - nbclient=0.11
  - nbconvert=7.17
  - highspy=1.15
  - gymnasium>=1.2.3
  - numpy=2.5
  - scipy=1.18
  - pandas=3.0
