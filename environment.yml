name: riskbook
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch-cpu>=2.6
  - pip
  - pip:
      - -e .
