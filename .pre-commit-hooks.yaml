- id: treegen-check
  name: generated code is up to date
  description: Fails when a generated file is stale. Its `args` are those of `treegen build`.
  entry: treegen build --check
  language: python
  pass_filenames: false
  always_run: true
