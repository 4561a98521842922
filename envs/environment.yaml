# From the top of the checkout: conda env create --file envs/environment.yaml
name: layerlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint requirements.txt
      - ..
