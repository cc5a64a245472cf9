site_name: mvela
site_dir: build/site
strict: true
theme: readthedocs
hooks: [docs/outside_files.py]
exclude_docs: "/*.py"
not_in_nav: /tests/
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            heading_level: 2
            show_root_members_full_path: true
            show_root_heading: true
            show_source: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: true

nav:
  - Quick start: index.md
  - jobs.md
  - Concepts:
      - spaces.md
      - optimizing.md
      - goals.md
      - extending.md
      - long-runs.md
      - integrations.md
      - trials.md
      - advice.md
      - report.md
      - features.md
      - selector.md
      - studies.md
      - neural.md
      - benchmarks.md
      - pflacco.md
  - Reference:
      - api.md
      - feature-reference.md
  - Results:
      - auto.md
      - thesis.md
      - bbob.md
      - speed.md
      - set-speed.md
      - timings.md
  - limits.md
  - glossary.md
  - architecture.md
  - contributing.md
  - Changelog: CHANGELOG.md
