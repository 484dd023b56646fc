- id: briefed
  name: briefed check
  description: Check what Claude Code really loads from this repository.
  entry: briefed check
  language: node
  pass_filenames: false
  # Deleting or moving any file can break an import, and pre-commit matches no deleted file.
  always_run: true
