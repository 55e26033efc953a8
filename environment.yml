name: riskbook
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip:
      - --extra-index-url https://download.pytorch.org/whl/cpu
      - --constraint constraints.txt
      - --editable .
