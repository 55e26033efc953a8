name: riskbook
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch-cpu=2.13.0
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
