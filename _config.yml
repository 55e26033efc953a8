title: riskbook
author: The riskbook contributors
copyright: "2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off" # papermill has run them
bibtex_bibfiles: [book/references.bib]
html:
  use_multitoc_numbering: false
parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]
sphinx:
  recursive_update: true
  extra_extensions: [sphinx-mathjax-offline]
  config:
    bibtex_reference_style: author_year
    html_copy_source: false
    html_static_path: [book/_static]
    html_css_files: [riskbook.css]
    html_js_files: [riskbook.js]
    numfig: false
    myst_heading_anchors: 3
    nb_code_prompt_show: Code
    nb_code_prompt_hide: Hide code
    # A link to a chapter that this study lacks becomes plain text.
    suppress_warnings: [myst.xref_missing]
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
