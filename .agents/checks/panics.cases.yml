version: 1
cases:
  - name: reports a slice inside a character
    after:
      src/title.rs: |
        /// The start of a pull request's title.
        pub fn start(title: &str) -> &str {
            &title[..title.len().min(20)]
        }
    must:
      - {path: src/title.rs, lines: [3, 3], severity: medium}
  - name: accepts a slice at a boundary
    after:
      src/title.rs: |
        /// The start of a pull request's title.
        pub fn start(title: &str) -> &str {
            &title[..title.floor_char_boundary(20)]
        }
    must_not:
      - {severity: low}
