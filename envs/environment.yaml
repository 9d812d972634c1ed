# For conda users: conda env create --file envs/environment.yaml
name: scalesweep
channels: [conda-forge]
dependencies:
  - python >=3.11,<3.14
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable ..
