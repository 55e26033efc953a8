format: jb-book
root: book/intro
parts:
  - caption: This study
    chapters:
      - file: notebooks/00_in_brief
      - file: notebooks/01_data
  - caption: The notes paper
    chapters:
      - file: notebooks/02_embeddings
      - file: notebooks/03_training
      - file: notebooks/04_calibration
      - file: notebooks/05_permutation_tests
      - file: notebooks/06_shap_n
      - file: notebooks/07_attention
      - file: notebooks/07b_when_it_helps
  - caption: The registry paper
    chapters:
      - file: notebooks/08_uan
      - file: notebooks/09_uncertainty
  - caption: Beyond the papers
    chapters:
      - file: notebooks/10_audit
      - file: notebooks/11_better_models
      - file: notebooks/12_clinical_use
  - caption: Background
    chapters:
      - file: book/paper-map
      - file: book/mock-data
      - file: book/public-cohorts
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/install
      - file: book/own-data
      - file: book/study-file
      - file: book/commands
      - file: book/calculator
      - file: book/validating
      - file: book/python
      - file: book/editing
      - file: book/performance
      - file: book/privacy
      - file: book/code
