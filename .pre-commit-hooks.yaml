# It takes no file names, since a changed header bears on files that are not in the commit. The
# project's kjit.toml says what to check, and the cache skips what has not changed.
- id: kjit-check
  name: kjit check
  description: Finds the code that would not link into a 32-bit Linux kernel.
  language: rust
  entry: kjit check
  files: (\.[ch]|Kbuild|Makefile|kjit\.toml)$
  pass_filenames: false
