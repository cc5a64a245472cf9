name: mvela
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  - pip:
      - -e .[benchmarks]
