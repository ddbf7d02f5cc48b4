- id: laurus-dsl-check
  name: laurus-dsl check
  description: Lint laurus query files.
  entry: laurus-dsl check
  language: python
  files: \.(laurus|lq|query|queries)$
  require_serial: true

- id: laurus-dsl-fmt
  name: laurus-dsl fmt
  description: Tidy laurus query files.
  entry: laurus-dsl fmt
  language: python
  files: \.(laurus|lq|query|queries)$
  require_serial: true
